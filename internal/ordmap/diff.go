package ordmap

import (
	"context"
	"iter"

	"treecms/store"
	"treecms/store/loader"
)

// Delta is a key that differs between two maps.
type Delta struct {
	Key           string
	Before, After string
	Had, Has      bool
}

// Diff yields the differences between two maps in key order, for keys from `from` on. It does not read
// pages that the maps share. An error ends the sequence.
func Diff(ctx context.Context, before, after Map, from string) iter.Seq2[Delta, error] {
	return func(yield func(Delta, error) bool) {
		a, b := newCursor(before, from), newCursor(after, from)
		for {
			ea, levelA := a.peek()
			eb, levelB := b.peek()
			var delta Delta
			switch {
			case levelA < 0 && levelB < 0:
				return
			case levelA == levelB && ea == eb:
				a.skip()
				b.skip()
				continue
			case levelA > 0 || levelB > 0:
				higher := a
				if levelB > levelA {
					higher = b
				}
				if err := higher.descend(ctx); err != nil {
					yield(Delta{}, err)
					return
				}
				continue
			case levelB < 0 || levelA == 0 && ea.Key < eb.Key:
				delta = Delta{Key: ea.Key, Before: ea.Value, Had: true}
				a.skip()
			case levelA < 0 || eb.Key < ea.Key:
				delta = Delta{Key: eb.Key, After: eb.Value, Has: true}
				b.skip()
			default:
				delta = Delta{Key: ea.Key, Before: ea.Value, After: eb.Value, Had: true, Has: true}
				a.skip()
				b.skip()
			}
			if !yield(delta, nil) {
				return
			}
		}
	}
}

// cursor walks a map from left to right, and opens a page only when told to.
type cursor struct {
	of    Map
	from  string
	stack []frame
}

type frame struct {
	page *Page
	next int
}

func newCursor(m Map, from string) *cursor {
	c := &cursor{of: m, from: from}
	if m.Root != nil {
		c.push(m.Root)
	}
	return c
}

func (c *cursor) push(page *Page) { c.stack = append(c.stack, frame{page, page.search(c.from)}) }

// peek returns the next entry and the level of its page, which is -1 at the end.
func (c *cursor) peek() (Entry, int) {
	for len(c.stack) > 0 {
		if top := c.stack[len(c.stack)-1]; top.next < len(top.page.spans) {
			return top.page.entry(top.next), top.page.level
		}
		c.stack = c.stack[:len(c.stack)-1]
	}
	return Entry{}, -1
}

func (c *cursor) skip() { c.stack[len(c.stack)-1].next++ }

func (c *cursor) descend(ctx context.Context) error {
	top := c.stack[len(c.stack)-1]
	child, err := loadPage(ctx, c.of.Loader, top.page.childHash(top.next))
	if err == nil {
		c.skip()
		c.push(child)
	}
	return err
}

// Verify reads every page of a saved map that an older one does not share, and so checks it against its hash.
func Verify(ctx context.Context, l *loader.Loader, older, newer store.Hash) error {
	for _, err := range DiffSaved(ctx, l, older, newer) {
		if err != nil {
			return err
		}
	}
	return nil
}

// DiffSaved is Diff for two saved maps.
func DiffSaved(ctx context.Context, l *loader.Loader, before, after store.Hash) iter.Seq2[Delta, error] {
	return func(yield func(Delta, error) bool) {
		if before == after {
			return
		}
		maps, err := loader.Map(ctx, []store.Hash{before, after}, func(ctx context.Context, root store.Hash) (Map, error) {
			return Open(ctx, l, root)
		})
		if err != nil {
			yield(Delta{}, err)
			return
		}
		Diff(ctx, maps[0], maps[1], "")(yield)
	}
}
