package ordmap

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"

	"github.com/cespare/xxhash/v2"

	"treecms/internal/codec"
	"treecms/store"
	"treecms/store/loader"
)

// A page ends after minEntries to maxEntries entries, at about one key in boundaryOdds. That makes pages
// of about 40 entries, or 2 to 4 KiB. These numbers are part of the storage format.
const (
	minEntries   = 16
	maxEntries   = 96
	boundaryOdds = 24
)

func endsPage(level int, key string, entries int) bool {
	if entries < minEntries {
		return false
	}
	h := (xxhash.Sum64String(key) + uint64(level)) * 0x9e3779b97f4a7c15
	h = (h ^ h>>32) * 0x9e3779b97f4a7c15
	return entries >= maxEntries || (h>>32)%boundaryOdds == 0
}

// Edit sets or deletes a key.
type Edit struct {
	Key, Value string
	Delete     bool
}

// Apply returns the map with the edits made; of several edits of one key, the last counts. It
// stages every new page but the root in the map's loader.
func (m Map) Apply(ctx context.Context, edits []Edit) (Map, error) {
	if len(edits) == 0 {
		return m, nil
	}
	edits = inOrder(edits)
	b := builder{loader: m.Loader, expected: min(m.Len()+len(edits), maxEntries)}
	root := m.Root
	if root == nil {
		root = &Page{}
	}
	if err := b.rewrite(ctx, root, edits); err != nil {
		return Map{}, err
	}
	root, err := b.finish(ctx)
	return Map{m.Loader, root}, err
}

// inOrder returns the last edit of each key, in the order of keys. A stable sort would take several times as long.
func inOrder(edits []Edit) []Edit {
	if len(edits) == 1 {
		return edits
	}
	type numbered struct {
		key string
		at  int
	}
	order := make([]numbered, len(edits))
	for i, edit := range edits {
		order[i] = numbered{edit.Key, i}
	}
	slices.SortFunc(order, func(a, b numbered) int { return cmp.Or(strings.Compare(a.key, b.key), b.at-a.at) })
	sorted := make([]Edit, 0, len(edits))
	for _, e := range slices.CompactFunc(order, func(a, b numbered) bool { return a.key == b.key }) {
		sorted = append(sorted, edits[e.at])
	}
	return sorted
}

// Update is Open, Apply and Save.
func Update(ctx context.Context, l *loader.Loader, root store.Hash, edits []Edit) (store.Hash, error) {
	if len(edits) == 0 {
		return root, nil
	}
	m, err := Open(ctx, l, root)
	if err == nil {
		m, err = m.Apply(ctx, edits)
	}
	if err != nil {
		return store.Hash{}, err
	}
	return m.Save(), nil
}

// builder receives a map's contents from left to right, and cuts them into pages.
type builder struct {
	loader   *loader.Loader
	expected int       // the most entries that a page at level 0 can get
	open     [][]Entry // for each level, the entries of its unfinished page
}

func (b *builder) add(level int, e Entry) {
	for len(b.open) <= level {
		b.open = append(b.open, nil)
	}
	if b.open[level] == nil {
		b.open[level] = make([]Entry, 0, max(b.expected>>(3*level), 4))
	}
	b.open[level] = append(b.open[level], e)
	if endsPage(level, e.Key, len(b.open[level])) {
		b.cut(level)
	}
}

func (b *builder) cut(level int) {
	entries := b.open[level]
	page, data := newPage(level, entries)
	value := make(codec.Writer, 0, 32).Hash(stagePage(b.loader, page, data)).Int(page.count)
	b.open[level] = entries[:0]
	b.add(level+1, Entry{entries[len(entries)-1].Key, string(value)})
}

// idle reports whether no page is unfinished on the levels from low up to, but not including, high.
func (b *builder) idle(low, high int) bool {
	for level := low; level < min(high, len(b.open)); level++ {
		if len(b.open[level]) > 0 {
			return false
		}
	}
	return true
}

// rewrite adds a page's contents with the edits made, reusing each child that is untouched and starts at a boundary.
func (b *builder) rewrite(ctx context.Context, page *Page, edits []Edit) error {
	if page.level == 0 {
		b.mergeLeaf(page, edits)
		return nil
	}
	type touched struct {
		index int
		edits []Edit
		page  *Page
	}
	var children []touched
	for len(edits) > 0 {
		i, n := page.search(edits[0].Key), len(edits)
		if last := len(page.spans) - 1; i >= last {
			i = last
		} else {
			n = sort.Search(n, func(j int) bool { return edits[j].Key > page.key(i) })
		}
		children, edits = append(children, touched{index: i, edits: edits[:n]}), edits[n:]
	}
	err := loader.Each(ctx, len(children), func(ctx context.Context, i int) (err error) {
		children[i].page, err = loadPage(ctx, b.loader, page.childHash(children[i].index))
		return err
	})
	for i := 0; i < len(page.spans) && err == nil; i++ {
		switch {
		case len(children) > 0 && children[0].index == i:
			err = b.rewrite(ctx, children[0].page, children[0].edits)
			children = children[1:]
		case b.idle(0, page.level):
			b.add(page.level, page.entry(i))
		default:
			var child *Page
			if child, err = loadPage(ctx, b.loader, page.childHash(i)); err == nil {
				err = b.rewrite(ctx, child, nil)
			}
		}
	}
	return err
}

func (b *builder) mergeLeaf(page *Page, edits []Edit) {
	i := 0
	for _, edit := range edits {
		for ; i < len(page.spans) && page.key(i) <= edit.Key; i++ {
			if page.key(i) != edit.Key {
				b.add(0, page.entry(i))
			}
		}
		if !edit.Delete {
			b.add(0, Entry{edit.Key, edit.Value})
		}
	}
	for ; i < len(page.spans); i++ {
		b.add(0, page.entry(i))
	}
}

// finish closes the unfinished pages and returns the root.
func (b *builder) finish(ctx context.Context) (*Page, error) {
	var root *Page
	for level := 0; level < len(b.open); level++ { //nolint:intrange // cutting a page can add a level
		switch {
		case len(b.open[level]) == 0:
		case b.idle(level+1, len(b.open)):
			root, _ = newPage(level, b.open[level])
		default:
			b.cut(level)
		}
	}
	for root != nil && root.level > 0 && len(root.spans) == 1 {
		var err error
		if root, err = loadPage(ctx, b.loader, root.childHash(0)); err != nil {
			return nil, err
		}
	}
	return root, nil
}
