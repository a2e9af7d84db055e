package tree

import (
	"cmp"
	"context"
	"strconv"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/store/loader"
)

// Adopt returns a snapshot with all the nodes and indexes of another, but with its own past: what the other
// once called its nodes stays private. It shares every object, and costs only what has moved.
func (s *Snapshot) Adopt(ctx context.Context, other *Snapshot, stamp Stamp) (*Snapshot, error) {
	var former []ordmap.Edit
	if !s.Places.IsZero() {
		for delta, err := range ordmap.DiffSaved(ctx, s.Loader, s.Places, other.Places) {
			if err != nil {
				return nil, err
			}
			if delta.Had {
				former = appendFormer(former, uuid.UUID([]byte(delta.Key)), parsePlace(delta.Before), parsePlace(delta.After), stamp.Time)
			}
		}
	}
	roots := other.Roots
	var err error
	roots.Past, err = ordmap.Update(ctx, s.Loader, s.Past, former)
	return Open(s.Loader, roots), err
}

// GraftSettings makes the forest's settings those of the source.
func (t *Txn) GraftSettings(ctx context.Context, source *Snapshot) (err error) {
	t.root.content, err = source.Root().Content(ctx)
	t.root.soil()
	return err
}

// Withdraw removes grafted nodes with their subtrees. Naming a node that only the source has does nothing.
func (t *Txn) Withdraw(ctx context.Context, source *Snapshot, refs []Ref) error {
	t.grafting = true
	for i, ref := range refs {
		n, err := ResolveIn(ctx, ref, t.base, source)
		if n == nil {
			return fault.At(cmp.Or(err, ref.NotFound()), strconv.Itoa(i))
		}
		d, err := t.get(ctx, n.UUID)
		if err != nil {
			return err
		}
		d.drop()
	}
	return nil
}

// Covers reports whether grafting the subtrees of these nodes would bring in every node of the source that differs.
func (s *Snapshot) Covers(ctx context.Context, source *Snapshot, refs []Ref) (bool, error) {
	named := map[uuid.UUID]bool{}
	for _, ref := range refs {
		n, err := source.Resolve(ctx, ref)
		if n == nil || n.Parent() != nil {
			return false, err
		}
		named[n.UUID] = true
	}
	trees, err := loader.Map(ctx, []*Node{s.Root(), source.Root()}, func(ctx context.Context, n *Node) (ordmap.Map, error) { return n.ChildMap(ctx) })
	if err != nil {
		return false, err
	}
	for delta, err := range ordmap.Diff(ctx, trees[0], trees[1], "") {
		if err != nil {
			return false, err
		} else if _, id := splitKey(delta.Key); !named[id] {
			return false, nil
		}
	}
	return true, nil
}

// Graft makes nodes as they are in the source: their content, their place, or their absence. With subtree, it
// does so for everything that is or was below them. Other nodes keep their content. One that stands in the way,
// because the source has moved or removed it, follows the source too, so the result is always a tree.
func (t *Txn) Graft(ctx context.Context, source *Snapshot, refs []Ref, subtree bool) error {
	t.grafting = true
	pairs, err := loader.Map(ctx, refs, func(ctx context.Context, ref Ref) (p Pair, err error) {
		switch n, failed := ResolveIn(ctx, ref, source, t.base); {
		case n == nil:
			return p, failed
		case n.snapshot == source:
			p.After = n
			p.Before, err = t.base.Find(ctx, n.UUID)
		default: // it may be named by a path that it has left
			p.Before = n
			p.After, err = source.Find(ctx, n.UUID)
		}
		if err == nil {
			err = Preload(ctx, []*Node{p.Before, p.After})
		}
		return p, err
	})
	walked := map[uuid.UUID]bool{}
	for i := 0; i < len(pairs) && err == nil; i++ {
		if pairs[i] == (Pair{}) {
			return fault.At(refs[i].NotFound(), strconv.Itoa(i))
		}
		if err = t.graft(ctx, pairs[i]); err == nil && subtree && !walked[pairs[i].UUID()] {
			err = t.graftBelow(ctx, source, pairs[i], walked)
		}
	}
	if err != nil {
		return err
	}
	return t.makeWay(ctx, source)
}

func (t *Txn) graftBelow(ctx context.Context, source *Snapshot, top Pair, walked map[uuid.UUID]bool) (err error) {
	walked[top.UUID()] = true
	d := differ{before: t.base, after: source, classify: true}
	d.leave = func(id uuid.UUID) error { return t.followSource(ctx, source, id) }
	d.visit = func(c Change) bool {
		if walked[c.UUID()] = true; c.Kinds != 0 {
			err = t.graft(ctx, c.Pair)
		}
		return err == nil
	}
	failed := d.below(ctx, top, nil, nil)
	return cmp.Or(err, failed)
}

func (t *Txn) graft(ctx context.Context, p Pair) error {
	d := t.drafts[p.UUID()]
	if p.Before != nil {
		d = t.open(p.Before)
	} else if d == nil {
		d = t.register(&draft{id: p.UUID()})
	}
	if p.After == nil {
		d.drop()
		return nil
	}
	err := t.placeLike(ctx, d, p.After)
	if err == nil {
		d.content, err = p.After.Content(ctx)
		d.twin = p.After.Version
		d.soil()
	}
	return err
}

// followSource gives a node its place in the source, or removes it if it has none, and keeps its content.
func (t *Txn) followSource(ctx context.Context, source *Snapshot, id uuid.UUID) error {
	d, err := t.get(ctx, id)
	if err != nil {
		return err
	}
	n, err := source.Find(ctx, id)
	if n == nil {
		d.drop()
		return err
	}
	return t.placeLike(ctx, d, n)
}

// makeWay ends, because each round leaves more nodes where the source, which is a tree, has them.
func (t *Txn) makeWay(ctx context.Context, source *Snapshot) error {
	for {
		problems, err := t.problems(ctx)
		if err != nil || len(problems) == 0 {
			return err
		}
		for _, p := range problems {
			if p.kind == ParentDeleted && p.nodes[1].was == nil {
				return errParentUnpublished(ctx, source, p.nodes[0].id)
			}
			for _, d := range p.nodes {
				if err := t.followSource(ctx, source, d.id); err != nil {
					return err
				}
			}
		}
	}
}

func errParentUnpublished(ctx context.Context, source *Snapshot, child uuid.UUID) error {
	n, err := source.Find(ctx, child)
	if err != nil {
		return err
	}
	return fault.New(fault.ParentUnpublished, "this would put %q under %q, which is not published: publish that too", n.Ref(), n.parent.Ref())
}
