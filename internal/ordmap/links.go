package ordmap

import (
	"iter"

	"treecms/store"
)

// Pages yields the hashes of the pages directly below p.
func (p *Page) Pages() iter.Seq[store.Hash] {
	return func(yield func(store.Hash) bool) {
		for i := 0; p != nil && p.level > 0 && i < len(p.spans); i++ {
			if !yield(p.childHash(i)) {
				return
			}
		}
	}
}

// Entries yields the map's entries that p itself holds.
func (p *Page) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for i := 0; p != nil && p.level == 0 && i < len(p.spans); i++ {
			if !yield(p.entry(i)) {
				return
			}
		}
	}
}
