package tree

import (
	"context"
	"slices"

	"treecms/internal/fault"
	"treecms/internal/ordmap"
)

// Anchor says where a node goes among its siblings. With neither field it goes last.
type Anchor struct{ Before, After *Ref }

// sibling resolves the anchor: the node to go next to, if any, and on which side.
func (t *Txn) sibling(ctx context.Context, a Anchor) (next *draft, before bool, err error) {
	if a.Before != nil {
		if next, err = t.resolve(ctx, *a.Before); err != nil || a.After == nil {
			return next, true, fault.At(err, "before")
		}
	}
	if a.After == nil {
		return nil, false, nil
	}
	after, err := t.resolve(ctx, *a.After)
	if err != nil {
		return nil, false, fault.At(err, "after")
	}
	if next != nil && (next.parent != after.parent || next.key() <= after.key()) {
		return nil, false, fault.New(fault.Invalid, "nothing can be both after %q and before %q", after.ref(), next.ref())
	}
	return after, false, nil
}

// positionFor returns the position for d among parent's children, next to a sibling or, without one, last.
func (t *Txn) positionFor(ctx context.Context, d, parent, sibling *draft, before bool) (string, error) {
	var near, key string
	switch {
	case sibling == nil:
		before = true // before the end
	case sibling.parent != parent:
		return "", fault.New(fault.Invalid, "%q is not a child of %q, so nothing there can go next to it", sibling.ref(), parent.ref())
	case sibling == d:
		return d.position, nil
	default:
		near, key = sibling.position, sibling.key()
	}
	neighbour, err := parent.neighbour(ctx, key, before)
	if err != nil {
		return "", err
	}
	var far string
	if neighbour != "" {
		if d.parent == parent && neighbour == d.key() {
			return d.position, nil
		}
		far, _ = splitKey(neighbour)
	}
	switch {
	case sibling != nil && far == near:
		return t.breakTie(ctx, parent, sibling, before)
	case before:
		return between(far, near), nil
	default:
		return between(near, far), nil
	}
}

// neighbour returns the key just below or above a key among d's children, where "" is the end. It may be the
// key of a child that has left, which bounds a new position just as well.
func (d *draft) neighbour(ctx context.Context, key string, below bool) (string, error) {
	r := ordmap.Range{From: ordmap.After(key), Limit: 1}
	if below {
		r = ordmap.Range{To: key, Reverse: true, Limit: 1}
	}
	children, err := d.was.ChildMap(ctx)
	if err != nil {
		return "", err
	}
	stored, err := children.List(ctx, r)
	if err != nil {
		return "", err
	}
	var candidates []string
	if len(stored) > 0 {
		candidates = append(candidates, stored[0].Key)
	}
	i, _ := slices.BinarySearch(d.keys, r.From+r.To)
	if key == "" {
		i = len(d.keys)
	}
	if below {
		i--
	}
	if i >= 0 && i < len(d.keys) {
		candidates = append(candidates, d.keys[i])
	}
	switch {
	case len(candidates) == 0:
		return "", nil
	case below:
		return slices.Max(candidates), nil
	default:
		return slices.Min(candidates), nil
	}
}

// breakTie makes room next to a sibling that shares its position with others, as happens after a merge. It gives new
// positions to the tied nodes that must follow the gap, and returns the gap's.
func (t *Txn) breakTie(ctx context.Context, parent, sibling *draft, before bool) (string, error) {
	tied := sibling.position
	var followers []*draft
	if before {
		followers = append(followers, sibling)
	}
	limit := ""
	for key := sibling.key(); ; {
		var err error
		if key, err = parent.neighbour(ctx, key, false); err != nil {
			return "", err
		} else if key == "" {
			break
		}
		position, id := splitKey(key)
		if position != tied {
			limit = position
			break
		}
		d, err := t.get(ctx, id)
		if err != nil {
			return "", err
		}
		if d.parent == parent && d.position == tied {
			followers = append(followers, d)
		}
	}
	gap := between(tied, limit)
	last := gap
	for _, d := range followers {
		last = between(last, limit)
		d.attach(parent, d.name, last)
	}
	return gap, nil
}
