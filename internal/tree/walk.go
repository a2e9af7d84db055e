package tree

import (
	"context"
	"slices"

	"treecms/internal/codec"
	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/store/loader"
)

// Trail is a point in a walk: the keys that lead there from where the walk began. It stays meaningful
// when the nodes on it are gone.
type Trail []string

// Encode returns the trail as bytes, for a cursor.
func (t Trail) Encode() string {
	var w codec.Writer
	for _, key := range t {
		w = w.Text(key)
	}
	return string(w)
}

// ParseTrail reads what Trail.Encode wrote.
func ParseTrail(data string) (Trail, error) {
	var trail Trail
	r := codec.Read(data)
	for r.Rest() != "" && len(trail) <= MaxDepth+1 {
		trail = append(trail, r.Text())
	}
	if r.Close() != nil {
		return nil, BadCursor()
	}
	return trail, nil
}

// BadCursor returns the error for a cursor that is damaged, or from another list.
func BadCursor() error {
	return fault.New(fault.BadRequest, "the cursor is not one that this list gave out")
}

// TrailFrom returns the trail from an ancestor, as a walk below it found n, down to n.
func (n *Node) TrailFrom(ancestor *Node) Trail {
	var trail Trail
	for ; n.parent != nil && n.UUID != ancestor.UUID; n = n.parent {
		trail = append(trail, n.key)
	}
	slices.Reverse(trail)
	return trail
}

// Descendants returns up to limit nodes below n in document order, from just after a trail. With a depth
// above zero it goes only so many levels down. A cold walk waits for the store a few times on each level.
func (n *Node) Descendants(ctx context.Context, depth int, after Trail, limit int) ([]*Node, error) {
	if depth <= 0 {
		depth = MaxDepth + 2
	}
	var w walk
	err := loader.Each(ctx, 1, func(ctx context.Context, _ int) error {
		w = walk{room: limit, found: make([]*Node, 0, min(limit, n.size))}
		if err := w.below(ctx, n, depth, after); err != nil {
			return err
		}
		if w.pending {
			return loader.ErrPending
		}
		return nil
	})
	return w.found, err
}

type walk struct {
	found   []*Node
	room    int
	pending bool
}

func (w *walk) below(ctx context.Context, n *Node, depth int, after Trail) error {
	if n.size == 1 || depth == 0 || w.room <= 0 {
		return nil
	}
	r := ordmap.Range{Limit: w.room}
	if len(after) > 0 {
		r.From, r.Limit = after[0], w.room+1
	}
	children, err := n.Children(ctx, r)
	if loader.Pending(err) {
		// Go on, to ask for the siblings' children in the same batch, but not for more than can fit.
		if w.pending = true; len(after) == 0 && n.height <= depth {
			w.room -= n.size - 1
		}
		return nil
	}
	for i := 0; i < len(children) && w.room > 0 && err == nil; i++ {
		var rest Trail
		if len(after) > 0 && children[i].key == after[0] {
			rest = after[1:]
		} else {
			w.found, w.room = append(w.found, children[i]), w.room-1
		}
		err = w.below(ctx, children[i], depth-1, rest)
	}
	return err
}

// CountDescendants returns how many nodes Descendants can return. Where the depth cuts the subtree off, it has
// to read nodes to know, and reports each to spend, which can stop it.
func (n *Node) CountDescendants(ctx context.Context, depth int, spend func(nodes int) error) (int, error) {
	count := 0
	for level := []*Node{n}; len(level) > 0; depth-- {
		level = slices.DeleteFunc(level, func(n *Node) bool {
			whole := depth <= 0 || n.height <= depth
			if whole {
				count += n.size - 1
			}
			return whole
		})
		maps, err := loader.Map(ctx, level, func(ctx context.Context, n *Node) (ordmap.Map, error) { return n.ChildMap(ctx) })
		if err != nil {
			return 0, err
		}
		width := 0
		for _, m := range maps {
			width += m.Len()
		}
		if count += width; depth == 1 {
			break
		}
		if err := spend(width); err != nil {
			return 0, err
		}
		lists, err := loader.Map(ctx, level, func(ctx context.Context, n *Node) ([]*Node, error) { return n.Children(ctx, ordmap.Range{}) })
		if err != nil {
			return 0, err
		}
		level = slices.Concat(lists...)
	}
	return count, nil
}

// walkGroup is how many nodes a walk of any length reads together.
const walkGroup = 512

// Walk calls visit with every node below n and its content, in document order and in bounded memory.
func (n *Node) Walk(ctx context.Context, visit func(*Node, *Content) error) error {
	for after := Trail(nil); ; {
		nodes, err := n.Descendants(ctx, 0, after, walkGroup)
		if err != nil || len(nodes) == 0 {
			return err
		}
		if err := Visit(ctx, nodes, visit); err != nil || len(nodes) < walkGroup {
			return err
		}
		after = nodes[len(nodes)-1].TrailFrom(n)
	}
}

// Visit reads the content of some nodes together, and then calls visit with each in order.
func Visit(ctx context.Context, nodes []*Node, visit func(*Node, *Content) error) error {
	contents, err := loader.Map(ctx, nodes, func(ctx context.Context, n *Node) (*Content, error) { return n.Content(ctx) })
	for i := 0; i < len(nodes) && err == nil; i++ {
		err = visit(nodes[i], contents[i])
	}
	return err
}
