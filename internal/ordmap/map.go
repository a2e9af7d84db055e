// Package ordmap is a persistent ordered map from byte strings to byte strings: a prolly tree.
//
// Page boundaries depend on the keys alone, never on the order of edits, so equal maps have equal pages.
// A change copies one page on each level, and a diff skips what two maps share without reading it.
package ordmap

import (
	"context"
	"math"

	"treecms/store"
	"treecms/store/loader"
)

// Entry is a key and its value.
type Entry struct{ Key, Value string }

// Map is one version of a map. The root page is held by its owner, inline or by hash.
type Map struct {
	Loader *loader.Loader
	Root   *Page
}

// Open returns the map that Save gave the hash for.
func Open(ctx context.Context, l *loader.Loader, root store.Hash) (Map, error) {
	if root.IsZero() {
		return Map{Loader: l}, nil
	}
	page, err := loadPage(ctx, l, root)
	return Map{l, page}, err
}

// Save stages the root page and returns its hash, which is zero for the empty map.
func (m Map) Save() store.Hash {
	if m.Root == nil {
		return store.Hash{}
	}
	return stagePage(m.Loader, m.Root, []byte(m.Root.data))
}

// Len returns the number of entries.
func (m Map) Len() int { return m.Root.Len() }

// Get returns a key's value, and whether the map has the key.
func (m Map) Get(ctx context.Context, key string) (string, bool, error) {
	for page := m.Root; page != nil; {
		i := page.search(key)
		if i == len(page.spans) {
			break
		}
		if page.level == 0 {
			if e := page.entry(i); e.Key == key {
				return e.Value, true, nil
			}
			break
		}
		var err error
		if page, err = loadPage(ctx, m.Loader, page.childHash(i)); err != nil {
			return "", false, err
		}
	}
	return "", false, nil
}

// Lookup is Open and Get.
func Lookup(ctx context.Context, l *loader.Loader, root store.Hash, key string) (string, bool, error) {
	m, err := Open(ctx, l, root)
	if err != nil {
		return "", false, err
	}
	return m.Get(ctx, key)
}

// few is the most entries that Glance goes through.
const few = 24

// Glance returns the first entry that matches, if the map is so small that a scan beats a lookup in another map.
// It reads nothing, and finds nothing in a larger map.
func (m Map) Glance(matches func(Entry) bool) (Entry, bool) {
	if page := m.Root; page != nil && page.level == 0 && len(page.spans) <= few {
		for i := range page.spans {
			if e := page.entry(i); matches(e) {
				return e, true
			}
		}
	}
	return Entry{}, false
}

// Rank returns how many keys are below key.
func (m Map) Rank(ctx context.Context, key string) (int, error) {
	rank := 0
	for page := m.Root; page != nil; {
		i := page.search(key)
		for before := range i {
			rank += page.countAt(before)
		}
		if page.level == 0 || i == len(page.spans) {
			break
		}
		var err error
		if page, err = loadPage(ctx, m.Loader, page.childHash(i)); err != nil {
			return 0, err
		}
	}
	return rank, nil
}

// KeyAt returns the key that has rank keys below it, and whether there is one.
func (m Map) KeyAt(ctx context.Context, rank int) (string, bool, error) {
	if rank < 0 || rank >= m.Len() {
		return "", false, nil
	}
	for page := m.Root; ; {
		i := 0
		for ; rank >= page.countAt(i); i++ {
			rank -= page.countAt(i)
		}
		if page.level == 0 {
			return page.key(i), true, nil
		}
		var err error
		if page, err = loadPage(ctx, m.Loader, page.childHash(i)); err != nil {
			return "", false, err
		}
	}
}

// Range selects the entries with From <= key < To.
type Range struct {
	From    string
	To      string // "" for no bound
	Reverse bool   // from the highest key down
	Limit   int    // 0 for all
}

// After returns the lowest key above key.
func After(key string) string { return key + "\x00" }

// Prefix returns the range of all keys that start with prefix.
func Prefix(prefix string) Range {
	for end := len(prefix) - 1; end >= 0; end-- {
		if prefix[end] != 0xff {
			return Range{From: prefix, To: prefix[:end] + string([]byte{prefix[end] + 1})}
		}
	}
	return Range{From: prefix}
}

// Count returns the number of entries between a range's bounds, without reading them.
func (m Map) Count(ctx context.Context, r Range) (int, error) {
	low, err := m.Rank(ctx, r.From)
	high := m.Len()
	if err == nil && r.To != "" {
		high, err = m.Rank(ctx, r.To)
	}
	return max(high-low, 0), err
}

// List returns a range's entries. It reads the pages of each level together.
func (m Map) List(ctx context.Context, r Range) ([]Entry, error) {
	if m.Root == nil {
		return nil, nil
	}
	if r.Limit == 0 {
		r.Limit = math.MaxInt
	}
	pages := []*Page{m.Root}
	for len(pages) > 0 && pages[0].level > 0 {
		var err error
		pages, err = loader.Map(ctx, r.pick(pages), func(ctx context.Context, e Entry) (*Page, error) {
			hash, _ := link(e.Value)
			return loadPage(ctx, m.Loader, hash)
		})
		if err != nil {
			return nil, err
		}
	}
	return r.pick(pages), nil
}

// pick returns the entries of neighbouring pages that the range needs, in its direction.
func (r Range) pick(pages []*Page) []Entry {
	var picked []Entry
	covered := 0
	for _, page := range pages {
		low, high := 0, len(page.spans)
		if r.From != "" {
			low = page.search(r.From)
		}
		if r.To != "" {
			// Above level 0, the child that holds To may hold lower keys too.
			high = min(page.search(r.To)+min(page.level, 1), high)
		}
		if picked == nil && high > low {
			picked = make([]Entry, 0, min((high-low)*len(pages)-1, r.Limit)+1)
		}
		for n := range max(high-low, 0) {
			i := low + n
			if r.Reverse {
				i = high - 1 - n
			}
			// The first child may lie almost wholly outside the range, so its entries do not count.
			if page.level == 0 || len(picked) > 0 {
				covered += page.countAt(i)
			}
			picked = append(picked, page.entry(i))
			if covered >= r.Limit {
				return picked
			}
		}
	}
	return picked
}

// Scan calls visit with a range's entries in growing groups, until it returns false or an error.
// The range's Limit is the size of the first group.
func (m Map) Scan(ctx context.Context, r Range, visit func([]Entry) (more bool, err error)) error {
	const firstGroup, largestGroup = 64, 2048
	if r.Limit == 0 {
		r.Limit = firstGroup
	}
	for {
		entries, err := m.List(ctx, r)
		if err != nil || len(entries) == 0 {
			return err
		}
		last := entries[len(entries)-1].Key
		if more, err := visit(entries); err != nil || !more || len(entries) < r.Limit {
			return err
		}
		if !r.Reverse {
			r.From = After(last)
		} else if r.To = last; last == "" {
			return nil
		}
		r.Limit = min(2*r.Limit, largestGroup)
	}
}
