package tree

import (
	"context"

	"treecms/internal/fault"
	"treecms/internal/ordmap"
)

// Limits on what one transaction may copy or restore, since a few edits can double a tree again and again.
const (
	MaxCopiedNodes = 100_000
	MaxCopiedBytes = 512 << 20
)

func (t *Txn) charge(nodes, bytes int) error {
	t.copiedNodes, t.copiedBytes = t.copiedNodes+nodes, t.copiedBytes+bytes
	if t.copiedNodes > MaxCopiedNodes || t.copiedBytes > MaxCopiedBytes {
		return fault.New(fault.LimitExceeded, "one commit may copy or restore at most %d nodes and %d MiB", MaxCopiedNodes, MaxCopiedBytes>>20)
	}
	return nil
}

// Copy copies a subtree, with new UUIDs, to the end of a parent's children.
type Copy struct {
	Node, Parent Ref
	Name         string
}

func (e Copy) apply(ctx context.Context, t *Txn) (*draft, error) {
	source, err := t.resolve(ctx, e.Node)
	if err != nil {
		return nil, fault.At(err, "node")
	}
	parent, err := t.resolve(ctx, e.Parent)
	if err != nil {
		return nil, fault.At(err, "parent")
	}
	if source.was != nil && !source.dirty && source.was.size > MaxCopiedNodes {
		return nil, t.charge(source.was.size, 0)
	}
	// The copy joins the forest only when it is complete, so a subtree can be copied into itself.
	top := t.newDraft()
	for sources, copies := []*draft{source}, []*draft{top}; len(sources) > 0; {
		if sources, copies, err = t.copyLevel(ctx, sources, copies); err != nil {
			return nil, err
		}
	}
	position, err := t.positionFor(ctx, top, parent, nil, false)
	if err != nil {
		return nil, err
	}
	return top, t.put(ctx, top, parent, e.Name, position)
}

// copyLevel fills each copy from its source, and returns the next level of both.
func (t *Txn) copyLevel(ctx context.Context, sources, copies []*draft) (nextSources, nextCopies []*draft, err error) {
	if err := t.charge(len(sources), 0); err != nil {
		return nil, nil, err
	}
	if err := preloadDrafts(ctx, sources); err != nil {
		return nil, nil, err
	}
	for i, source := range sources {
		fields, err := source.fieldsOf(ctx)
		if err != nil {
			return nil, nil, err
		}
		if err := t.charge(0, fields.size()); err != nil {
			return nil, nil, err
		}
		copies[i].fields, copies[i].copied = &fields, true
		copies[i].soil()
		children, err := t.children(ctx, source)
		if err != nil {
			return nil, nil, err
		}
		position := ""
		for _, child := range children {
			position = between(position, "")
			twin := t.newDraft()
			twin.attach(copies[i], child.name, position)
			nextSources, nextCopies = append(nextSources, child), append(nextCopies, twin)
		}
	}
	return nextSources, nextCopies, nil
}

func preloadDrafts(ctx context.Context, drafts []*draft) error {
	nodes := make([]*Node, len(drafts))
	for i, d := range drafts {
		nodes[i] = d.was
	}
	return Preload(ctx, nodes)
}

// Restore gives a node the fields of an earlier version, and brings it back to its last place if it was removed.
// With Subtree, everything below it becomes as it was in that version too.
type Restore struct {
	ID      ID
	Subtree bool
	Parent  *Ref    // nil for where it is or last was
	Name    *string // nil for its present or last name
}

func (e Restore) apply(ctx context.Context, t *Txn) (*draft, error) {
	old, err := t.base.Version(ctx, e.ID)
	if err != nil {
		return nil, err
	} else if old == nil {
		return nil, fault.At(fault.New(fault.NotFound, "there is no version %s", e.ID), "nodeID")
	}
	d, err := t.get(ctx, e.ID.UUID)
	if err != nil {
		return nil, err
	}
	alive := d.under(t.root)
	if !alive || e.Parent != nil || e.Name != nil {
		if err := e.place(ctx, t, d); err != nil {
			return nil, err
		}
	}
	if !alive && !e.Subtree {
		if err := t.clear(ctx, d); err != nil {
			return nil, err
		}
	}
	return d, t.restore(ctx, d, old, e.Subtree)
}

func (e Restore) place(ctx context.Context, t *Txn, d *draft) error {
	last, err := t.lastPlace(ctx, d)
	if err != nil {
		return err
	}
	if e.Name != nil {
		last.name = *e.Name
	}
	if last.name == "" || last.position == "" && e.Parent == nil {
		return fault.New(fault.NotFound, "node %s has never been on this branch: give it a parent and a name", d.id)
	}
	parent, err := t.get(ctx, last.parent)
	if e.Parent != nil {
		parent, err = t.resolve(ctx, *e.Parent)
	}
	switch {
	case err != nil:
		return fault.At(err, "parent")
	case !parent.under(t.root):
		return fault.New(fault.NotFound, "the parent of %q was removed too: restore %s first, or give another parent", last.name, last.parent)
	case parent.id != last.parent && last.parent == RootUUID:
		return fault.New(fault.Invalid, "the root of a tree cannot become a child")
	case parent.id != last.parent:
		if last.position, err = t.positionFor(ctx, d, parent, nil, false); err != nil {
			return err
		}
	}
	return t.put(ctx, d, parent, last.name, last.position)
}

// lastPlace returns where a node is or last was, or the zero place.
func (t *Txn) lastPlace(ctx context.Context, d *draft) (place, error) {
	switch {
	case d.parent != nil:
		return place{d.parent.id, d.position, d.name}, nil
	case d.was != nil:
		return d.was.place(), nil
	}
	grave, err := t.base.grave(ctx, d.id)
	return grave.place, err
}

func (t *Txn) clear(ctx context.Context, d *draft) error {
	children, err := t.children(ctx, d)
	for _, child := range children {
		child.detach()
	}
	return err
}

func (t *Txn) restore(ctx context.Context, d *draft, old *Node, subtree bool) error {
	if d.was != nil && d.was.Version == old.Version && !d.dirty {
		return nil
	}
	content, err := old.Content(ctx)
	if err != nil {
		return err
	}
	if err := t.charge(1, content.size()); err != nil {
		return err
	}
	fields := content.Fields
	if d.copied = true; t.Revive != nil {
		if fields, err = t.Revive(ctx, content); err != nil {
			return err
		}
	}
	if err := t.setFields(d, fields); err != nil || !subtree {
		return err
	}
	if err := t.clear(ctx, d); err != nil {
		return err
	}
	children, err := old.Children(ctx, ordmap.Range{})
	if err != nil {
		return err
	}
	drafts := make([]*draft, len(children))
	var changed []*Node
	for i, child := range children {
		if drafts[i], err = t.get(ctx, child.UUID); err != nil {
			return err
		}
		if err := t.put(ctx, drafts[i], d, child.Name, child.position()); err != nil {
			return err
		}
		if was := drafts[i].was; len(changed) < MaxCopiedNodes && (was == nil || was.Version != child.Version) {
			changed = append(changed, child)
		}
	}
	err = Preload(ctx, changed)
	for i := 0; i < len(children) && err == nil; i++ {
		err = t.restore(ctx, drafts[i], children[i], true)
	}
	return err
}
