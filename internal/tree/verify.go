package tree

import (
	"context"
	"slices"

	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/store/loader"
)

// Verify reads everything in a snapshot that is not also in an older one that has been verified, and checks that
// each record agrees with its children and with the Places map. Against the empty snapshot it checks all.
func (s *Snapshot) Verify(ctx context.Context, older *Snapshot) error {
	pairs := []Pair{{older.Root(), s.Root()}}
	check := func() error {
		defer func() { pairs = pairs[:0] }()
		return s.verifyPairs(ctx, pairs)
	}
	var failed error
	d := differ{before: older, after: s, visit: func(c Change) bool {
		if pairs = append(pairs, c.Pair); len(pairs) == walkGroup {
			failed = check()
		}
		return failed == nil
	}}
	if err := d.below(ctx, pairs[0], nil, nil); failed != nil {
		return failed
	} else if err != nil {
		return err
	}
	if err := check(); err != nil {
		return err
	}
	root, err := s.root.record(ctx)
	if err != nil {
		return err
	}
	places, err := ordmap.Open(ctx, s.Loader, s.Places)
	if err != nil {
		return err
	} else if places.Len() != root.size-1 {
		return fault.New(fault.Corrupt, "the forest has %d nodes, but its index has %d", root.size-1, places.Len())
	}
	if err := ordmap.Verify(ctx, s.Loader, older.Places, s.Places); err != nil {
		return err
	}
	return ordmap.Verify(ctx, s.Loader, older.Past, s.Past)
}

func (s *Snapshot) verifyPairs(ctx context.Context, pairs []Pair) error {
	err := loader.Each(ctx, len(pairs), func(ctx context.Context, i int) error { return s.verifyEntry(ctx, pairs[i]) })
	for i := 0; i < len(pairs) && err == nil; i++ {
		if pairs[i].After != nil {
			err = verifyChildren(ctx, pairs[i])
		}
	}
	return err
}

// verifyEntry checks what the parent and the indexes say of a node.
func (s *Snapshot) verifyEntry(ctx context.Context, p Pair) error {
	id, n := p.UUID(), p.After
	value, placed, err := ordmap.Lookup(ctx, s.Loader, s.Places, string(id[:]))
	if err != nil || n == nil && !placed {
		return err
	} else if n == nil {
		return fault.New(fault.Corrupt, "the removed node %s is still in the index", id)
	}
	if _, err := n.Content(ctx); err != nil || n.parent == nil {
		return err
	}
	rec, err := n.record(ctx)
	if err != nil {
		return err
	}
	byName, err := n.parent.lookUpChild(ctx, n.Name)
	switch {
	case err != nil:
		return err
	case rec.size != n.size || len(rec.heights) != n.height:
		return fault.New(fault.Corrupt, "the parent of %q has the wrong size or height for it", n.Ref())
	case byName == nil || byName.UUID != id:
		return fault.New(fault.Corrupt, "%q cannot be found by its name", n.Ref())
	case parsePlace(value) != n.place():
		return fault.New(fault.Corrupt, "the index has %q in the wrong place", n.Ref())
	}
	return nil
}

// verifyChildren checks a record's totals against the older record's and the entries that changed.
func verifyChildren(ctx context.Context, p Pair) error {
	old := emptyRoot
	rec, err := p.After.record(ctx)
	if err == nil && p.Before != nil {
		old, err = p.Before.record(ctx)
	}
	if err != nil {
		return err
	}
	l := p.After.snapshot.Loader
	size, heights := old.size, make([]int, MaxDepth+2)
	copy(heights, old.heights)
	count := func(key, value string, sign int) {
		var child link
		child.parse(ordmap.Entry{Key: key, Value: value})
		size += sign * child.size
		heights[min(child.height, MaxDepth+1)] += sign
	}
	for delta, err := range ordmap.Diff(ctx, ordmap.Map{Loader: l, Root: old.children}, ordmap.Map{Loader: l, Root: rec.children}, "") {
		if err != nil {
			return err
		}
		if delta.Had {
			count(delta.Key, delta.Before, -1)
		}
		if delta.Has {
			count(delta.Key, delta.After, 1)
		}
	}
	names, err := ordmap.Open(ctx, l, rec.names)
	if err != nil {
		return err
	}
	want := make([]int, len(heights))
	copy(want, rec.heights)
	if size != rec.size || !slices.Equal(heights, want) || names.Len() != rec.children.Len() {
		return fault.New(fault.Corrupt, "the record %s disagrees with its children", p.After.ID)
	}
	return ordmap.Verify(ctx, l, old.names, rec.names)
}
