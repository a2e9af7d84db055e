package tree

import (
	"bytes"
	"context"
	"slices"
)

// problem is a way in which nodes, placed one by one from different snapshots, fail to make a tree.
type problem struct {
	kind ConflictKind // ParentDeleted, NameTaken or Cycle
	// nodes is the child and its missing parent, or the holders of the name, or the cycle. The last two are sorted.
	nodes []*draft
}

func sortByUUID(nodes []*draft) []*draft {
	slices.SortFunc(nodes, func(a, b *draft) int { return bytes.Compare(a.id[:], b.id[:]) })
	return nodes
}

// problems looks at every node that was placed or detached. Here a removal is not recursive: a child that is
// left under a detached node is a problem.
func (t *Txn) problems(ctx context.Context) ([]problem, error) {
	var found []problem
	reachedFrom := map[*draft]*draft{}
	for _, d := range t.opened[1:] {
		switch {
		case d.parent == nil:
			children, err := t.children(ctx, d)
			if err != nil {
				return nil, err
			}
			for _, child := range children {
				found = append(found, problem{ParentDeleted, []*draft{child, d}})
			}
		case d.moved:
			holders, err := t.named(ctx, d.parent, d.name)
			if err != nil {
				return nil, err
			}
			if len(holders) > 1 && holders[0] == d {
				found = append(found, problem{NameTaken, sortByUUID(holders)})
			}
			if cycle := cycleAbove(d, reachedFrom); cycle != nil {
				found = append(found, problem{Cycle, sortByUUID(cycle)})
			}
		}
	}
	return found, nil
}

// cycleAbove returns the cycle that lies above a node, unless an earlier call has been there.
func cycleAbove(start *draft, reachedFrom map[*draft]*draft) []*draft {
	if reachedFrom[start] != nil {
		return nil
	}
	d := start
	for ; d != nil && reachedFrom[d] == nil; d = d.parent {
		reachedFrom[d] = start
	}
	if d == nil || reachedFrom[d] != start {
		return nil
	}
	cycle := []*draft{d}
	for up := d.parent; up != d; up = up.parent {
		cycle = append(cycle, up)
	}
	return cycle
}

// placeLike gives a node the parent, name and position that it has in another snapshot, and checks nothing.
func (t *Txn) placeLike(ctx context.Context, d *draft, n *Node) error {
	parent, err := t.get(ctx, n.parent.UUID)
	if err == nil && (d.parent != parent || d.name != n.Name || d.position != n.position()) {
		d.attach(parent, n.Name, n.position())
	}
	return err
}
