package ordmap

import (
	"context"

	"github.com/google/uuid"

	"treecms/internal/codec"
	"treecms/store"
	"treecms/store/cache"
	"treecms/store/loader"
)

// Page is one immutable node of a map's tree. At level 0 its entries are the map's. Above, each entry
// is the last key below a child page, with that page's hash and its number of map entries.
// The nil *Page is the empty map.
type Page struct {
	data  string
	spans []span
	level int
	count int
}

// span holds offsets, not strings, so that the garbage collector has nothing to follow.
type span struct{ key, value, end uint32 }

func newPage(level int, entries []Entry) (*Page, []byte) {
	size := 8
	for _, e := range entries {
		size += len(e.Key) + len(e.Value) + 2
	}
	w := codec.Begin(codec.Page, size).Int(level).Int(len(entries))
	for _, e := range entries {
		w = w.Int(len(e.Key)).Int(len(e.Value)).Raw(e.Key).Raw(e.Value)
	}
	page, _ := ParsePage(w.Done()) // cannot fail on what was just written
	return page, w
}

// ParsePage reads what Page.Encoded returns.
func ParsePage(data string) (*Page, error) {
	if data == "" {
		return nil, nil
	}
	r, err := codec.Open(codec.Page, data)
	if err != nil {
		return nil, err
	}
	p := &Page{data: data, level: r.Int()}
	p.spans = make([]span, r.Count())
	for i := range p.spans {
		keyLen, valueLen := r.Int(), r.Int()
		start := len(data) - len(r.Rest())
		r.Raw(keyLen + valueLen)
		p.spans[i] = span{uint32(start), uint32(start + keyLen), uint32(start + keyLen + valueLen)}
	}
	if err := r.Close(); err != nil {
		return nil, err
	}
	for i := range p.spans {
		p.count += p.countAt(i)
	}
	return p, nil
}

func loadPage(ctx context.Context, l *loader.Loader, hash store.Hash) (*Page, error) {
	return loader.Load[*Page](ctx, l, store.Key{Hash: hash}, func(data string) (cache.Value, error) { return ParsePage(data) })
}

func stagePage(l *loader.Loader, p *Page, data []byte) store.Hash { return l.Stage(uuid.Nil, data, p) }

// Encoded returns the page's bytes, for a record that holds a map's root inline.
func (p *Page) Encoded() string {
	if p == nil {
		return ""
	}
	return p.data
}

// Len returns the number of map entries in and below the page.
func (p *Page) Len() int {
	if p == nil {
		return 0
	}
	return p.count
}

// Weight implements cache.Value.
func (p *Page) Weight() int {
	if p == nil {
		return 0
	}
	return 64 + len(p.data) + 12*len(p.spans)
}

func (p *Page) key(i int) string { return p.data[p.spans[i].key:p.spans[i].value] }

func (p *Page) entry(i int) Entry {
	s := p.spans[i]
	return Entry{p.data[s.key:s.value], p.data[s.value:s.end]}
}

// search returns the index of the first entry whose key is not below key.
func (p *Page) search(key string) int {
	low, high := 0, len(p.spans)
	for low < high {
		if mid := (low + high) / 2; p.key(mid) < key {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

// link reads the value of an entry above level 0.
func link(value string) (child store.Hash, count int) {
	r := codec.Read(value)
	return r.Hash(), r.Int()
}

func (p *Page) childHash(i int) store.Hash {
	hash, _ := link(p.entry(i).Value)
	return hash
}

func (p *Page) countAt(i int) int {
	if p.level == 0 {
		return 1
	}
	_, count := link(p.entry(i).Value)
	return count
}
