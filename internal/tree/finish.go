package tree

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"treecms/internal/ordmap"
	"treecms/store"
	"treecms/store/loader"
)

// Effect is what a transaction did to one node that it added, removed, edited or gave another parent.
type Effect struct {
	UUID          uuid.UUID
	Before, After State
	Forced        bool // it was removed by an edit with EvenIfReferenced
	Copied        bool // its fields came from another node or an old version
}

// State is the part of a node that indexes depend on. Content is nil where the node does not exist.
type State struct {
	Parent  uuid.UUID
	Content *Content
}

// finisher writes a transaction's new objects.
type finisher struct {
	*Txn
	loader  *loader.Loader
	observe func(Effect) error
	arrived map[*draft][]*draft // by parent: children whose entry may be new or different
	left    map[*draft][]*Node  // by parent: entries of the base that no longer count
	places  []ordmap.Edit
	past    []ordmap.Edit
}

// Finish stages the new snapshot's objects and returns it, with the base's Index. It reports every Effect to
// observe, which may be nil. If nothing changed, the roots are the base's.
func (t *Txn) Finish(ctx context.Context, observe func(Effect) error) (*Snapshot, error) {
	if observe == nil {
		observe = func(Effect) error { return nil }
	}
	f := finisher{Txn: t, loader: t.base.Loader, observe: observe, arrived: map[*draft][]*draft{}, left: map[*draft][]*Node{}}
	changed := slices.DeleteFunc(slices.Clone(t.opened), func(d *draft) bool { return !d.dirty && !d.moved })
	if err := preloadDrafts(ctx, slices.DeleteFunc(slices.Clone(changed), func(d *draft) bool { return !d.edited() && !d.relocated() })); err != nil {
		return nil, err
	}
	for _, d := range changed {
		if d.was != nil && d.relocated() {
			former := t.drafts[d.was.parent.UUID]
			f.left[former] = append(f.left[former], d.was)
		}
		if d.parent != nil && (d.dirty || d.relocated()) {
			f.arrived[d.parent] = append(f.arrived[d.parent], d)
		}
	}
	for _, d := range t.opened {
		if d.was != nil && !d.under(t.root) {
			if err := f.bury(ctx, d); err != nil {
				return nil, err
			}
		}
	}
	root, err := f.build(ctx, t.root)
	if err != nil {
		return nil, err
	} else if root.height > MaxDepth+1 {
		return nil, errTooDeep()
	}
	roots := t.base.Roots
	roots.Node = root.Version
	if roots.Places, err = ordmap.Update(ctx, f.loader, roots.Places, f.places); err != nil {
		return nil, err
	}
	if roots.Past, err = ordmap.Update(ctx, f.loader, roots.Past, f.past); err != nil {
		return nil, err
	}
	return Open(f.loader, roots), nil
}

func (d *draft) edited() bool { return d.fields != nil || d.content != nil }

// relocated reports whether the node's parent, name or position is not the base's.
func (d *draft) relocated() bool {
	return d.moved && (d.was == nil || d.parent == nil || d.was.place() != place{d.parent.id, d.position, d.name})
}

// build returns the entry of a node that stays in the forest, and stages what is new in its subtree.
func (f *finisher) build(ctx context.Context, d *draft) (link, error) {
	var entry link
	if d.was != nil {
		entry = d.was.link
	}
	content, err := f.newContent(ctx, d)
	if err != nil {
		return link{}, err
	}
	if err := f.report(ctx, d, content); err != nil {
		return link{}, err
	}
	if d.dirty {
		rec := record{uuid: d.id, size: 1}
		if d.was != nil {
			old, err := d.was.record(ctx)
			if err != nil {
				return link{}, err
			}
			rec = *old
		}
		changed, err := f.relink(ctx, d, &rec)
		if err != nil {
			return link{}, err
		}
		if changed || content != nil {
			entry.size, entry.height = rec.size, len(rec.heights)
			if entry.Version, err = f.stage(ctx, &rec, content, d.twin); err != nil {
				return link{}, err
			}
		}
	}
	entry.UUID, entry.Name, entry.key = d.id, d.name, d.key()
	return entry, nil
}

// newContent returns the node's content if it is not the base's.
func (f *finisher) newContent(ctx context.Context, d *draft) (*Content, error) {
	if !d.edited() {
		return nil, nil
	}
	last := d.was
	if last == nil && !d.fresh && !f.grafting {
		var err error
		if last, err = f.unbury(ctx, d); err != nil {
			return nil, err
		}
	}
	old, previous := emptyRoot.inline, store.Hash{}
	if last != nil {
		var err error
		if old, err = last.Content(ctx); err != nil {
			return nil, err
		}
		previous = last.Version
	}
	switch {
	case d.content != nil && d.was != nil && d.content.encoded == old.encoded:
		return nil, nil
	case d.content != nil:
		return d.content, nil
	case d.was != nil && d.fields.Equal(old.Fields):
		return nil, nil
	}
	stamp := f.stamp
	if f.KeepStamps && d.was != nil {
		stamp = old.Stamp
	}
	return newContent(*d.fields, stamp, old.Number+1, previous, f.Rules), nil
}

// report records a staying node's change of place or content outside its own record.
func (f *finisher) report(ctx context.Context, d *draft, content *Content) error {
	if d == f.root {
		return nil
	}
	if d.relocated() {
		now := place{d.parent.id, d.position, d.name}
		f.places = append(f.places, ordmap.Edit{Key: string(d.id[:]), Value: string(now.encode())})
		if d.was != nil {
			f.past = appendFormer(f.past, d.id, d.was.place(), now, f.stamp.Time)
		}
	}
	effect := Effect{UUID: d.id, After: State{d.parent.id, content}, Copied: d.copied}
	if d.was != nil {
		if content == nil && d.was.parent.UUID == d.parent.id {
			return nil
		}
		old, err := d.was.Content(ctx)
		if err != nil {
			return err
		}
		if effect.Before = (State{d.was.parent.UUID, old}); content == nil {
			effect.After.Content = old
		}
	}
	return f.observe(effect)
}

// relink brings a record's children up to date, and reports whether any changed.
func (f *finisher) relink(ctx context.Context, d *draft, rec *record) (bool, error) {
	var order, names []ordmap.Edit
	rec.heights = slices.Clone(rec.heights)
	count := func(child *link, sign int) {
		for len(rec.heights) <= child.height {
			rec.heights = append(rec.heights, 0)
		}
		rec.heights[child.height] += sign
		rec.size += sign * child.size
	}
	for _, gone := range f.left[d] {
		order = append(order, ordmap.Edit{Key: gone.key, Delete: true})
		names = append(names, ordmap.Edit{Key: Fold(gone.Name), Delete: true})
		count(&gone.link, -1)
	}
	for _, child := range f.arrived[d] {
		entry, err := f.build(ctx, child)
		switch {
		case err != nil:
			return false, err
		case child.relocated():
			names = append(names, ordmap.Edit{Key: Fold(entry.Name), Value: entry.key})
		case entry.Version == child.was.Version:
			continue
		default:
			count(&child.was.link, -1)
		}
		order = append(order, ordmap.Edit{Key: entry.key, Value: entry.value()})
		count(&entry, 1)
	}
	for n := len(rec.heights); n > 0 && rec.heights[n-1] == 0; n-- {
		rec.heights = rec.heights[:n-1]
	}
	children, err := ordmap.Map{Loader: f.loader, Root: rec.children}.Apply(ctx, order)
	if err != nil {
		return false, err
	}
	rec.children = children.Root
	rec.names, err = ordmap.Update(ctx, f.loader, rec.names, names)
	return len(order) > 0, err
}

// stage stores a record, with new content unless that is nil, and returns its version.
func (f *finisher) stage(ctx context.Context, rec *record, content *Content, twin store.Hash) (store.Hash, error) {
	if content == nil && (rec.inline != nil || rec.children == nil) {
		var err error
		if content, err = rec.content(ctx, f.loader); err != nil {
			return store.Hash{}, err
		}
	}
	if content != nil {
		rec.inline, rec.block = content, store.Hash{}
		if rec.children != nil && len(content.encoded) > inlineContent {
			rec.inline, rec.block = nil, f.loader.Stage(uuid.Nil, []byte(content.encoded), content)
		}
	}
	data := rec.encode()
	if !twin.IsZero() && store.Sum(data) == twin {
		return twin, nil
	}
	return f.loader.Stage(rec.uuid, data, rec), nil
}

// bury records the removal of a node that has a draft, and of the nodes below it that have none.
func (f *finisher) bury(ctx context.Context, d *draft) error {
	top := d
	for top.parent != nil {
		top = top.parent
	}
	remove := func(n *Node, content *Content) error {
		f.places = append(f.places, ordmap.Edit{Key: string(n.UUID[:]), Delete: true})
		f.past = appendFormer(f.past, n.UUID, n.place(), place{}, f.stamp.Time)
		if !f.grafting {
			f.past = appendGrave(f.past, n, f.stamp, n == d.was && f.drafts[n.parent.UUID].under(f.root))
		}
		return f.observe(Effect{UUID: n.UUID, Before: State{n.parent.UUID, content}, Forced: top.forced})
	}
	content, err := d.was.Content(ctx)
	if err != nil {
		return err
	}
	if err := remove(d.was, content); err != nil {
		return err
	}
	children, err := d.was.ChildMap(ctx)
	if err != nil {
		return err
	}
	return children.Scan(ctx, ordmap.Range{}, func(entries []ordmap.Entry) (bool, error) {
		nodes := slices.DeleteFunc(d.was.ChildrenFrom(entries), func(n *Node) bool { return f.drafts[n.UUID] != nil })
		return true, Visit(ctx, nodes, func(n *Node, content *Content) error {
			if err := remove(n, content); err != nil {
				return err
			}
			return n.Walk(ctx, remove)
		})
	})
}
