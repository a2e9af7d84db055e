package resolver

import (
	"context"
	"slices"

	"treecms/graph/model"
	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
)

func (nodeFields) Children(ctx context.Context, n *model.Node, first *int, after *string, last *int, before *string) (*model.NodeConnection, error) {
	c := cursors{field: "children", owner: n.UUID()}
	n, err := c.catchUpNode(ctx, n, after, before)
	if n == nil {
		return noNodes(), err
	}
	page, err := readChildren(ctx, c, n.Stored, window{first, after, last, before})
	if err != nil {
		return nil, err
	}
	return nodeConnection(ctx, n.Forest, page, func(ctx context.Context) (int, error) {
		return n.Stored.CountChildren(ctx, ordmap.Range{})
	})
}

func (versionFields) Children(ctx context.Context, v *model.NodeVersion, first *int, after *string) (*model.NodeVersionConnection, error) {
	page, err := readChildren(ctx, cursors{field: "children", owner: v.UUID()}, v.Stored, window{first: first, after: after})
	if err != nil {
		return nil, err
	}
	return versionConnection(ctx, v.Forest, page)
}

// window is the arguments of a connection.
type window struct {
	first  *int
	after  *string
	last   *int
	before *string
}

// keys returns the range that holds the window's page and one more item.
func (w window) keys(c cursors) (r ordmap.Range, err error) {
	if w.first != nil && w.last != nil {
		return r, fault.New(fault.BadRequest, "give first or last, not both")
	}
	if r.Reverse = w.last != nil; r.Reverse {
		r.Limit, err = pageSize("last", w.last)
	} else {
		r.Limit, err = pageSize("first", w.first)
	}
	if err != nil {
		return r, err
	}
	r.Limit++
	if r.From, err = c.read(w.after); err != nil {
		return r, err
	} else if r.From != "" {
		r.From += "\x00" // the least key above it
	}
	r.To, err = c.read(w.before)
	return r, err
}

func readChildren(ctx context.Context, c cursors, parent *tree.Node, w window) (page storedPage, err error) {
	r, err := w.keys(c)
	if err != nil {
		return page, err
	}
	children, err := parent.Children(ctx, r)
	if err != nil {
		return page, err
	}
	page.Cursor = func(child *tree.Node) string { return c.write(child.Key()) }
	if r.Reverse {
		page.Nodes, page.HasPrevious = cut(children, r.Limit-1)
		slices.Reverse(page.Nodes)
	} else {
		page.Nodes, page.HasNext = cut(children, r.Limit-1)
	}
	if !page.HasPrevious && r.From != "" {
		page.HasPrevious, err = hasChildren(ctx, parent, ordmap.Range{To: r.From})
	}
	if !page.HasNext && r.To != "" && err == nil {
		page.HasNext, err = hasChildren(ctx, parent, ordmap.Range{From: r.To})
	}
	return page, err
}

func hasChildren(ctx context.Context, parent *tree.Node, r ordmap.Range) (bool, error) {
	count, err := parent.CountChildren(ctx, r)
	return count > 0, err
}
