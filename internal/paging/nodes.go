package paging

import (
	"context"

	"github.com/google/uuid"

	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
)

// Page is one page of a list of nodes. Cursors are made only if they are asked for.
type Page struct {
	Nodes       []*tree.Node
	Cursor      func(*tree.Node) string
	HasPrevious bool
	HasNext     bool
}

// Children reads a page of a node's children.
func Children(ctx context.Context, c Cursors, parent *tree.Node, w Window) (page Page, err error) {
	keys, err := w.Keys(c)
	if err != nil {
		return page, err
	}
	r := ordmap.Range{To: keys.Before, Reverse: keys.FromEnd, Limit: keys.Limit}
	if keys.After != "" {
		r.From = ordmap.After(keys.After)
	}
	children, err := parent.Children(ctx, r)
	if err != nil {
		return page, err
	}
	page.Cursor = func(child *tree.Node) string { return c.Write(child.Key()) }
	page.Nodes, page.HasPrevious, page.HasNext = Trim(children, keys)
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

// Levels returns the depth argument of a list of descendants as tree.Node.Descendants takes it.
func Levels(depth *int) (int, error) {
	if depth == nil {
		return 0, nil
	} else if *depth < 1 {
		return 0, fault.New(fault.BadRequest, "depth must be at least 1; leave it out for all levels")
	}
	return *depth, nil
}

// Descendants reads a page of the nodes below one, forwards. With loader.ErrPending, it has the nodes found so far.
func Descendants(ctx context.Context, c Cursors, top *tree.Node, levels int, w Window) (page Page, err error) {
	size, err := Size("first", w.First)
	if err != nil {
		return page, err
	}
	trail, err := c.ReadTrail(w.After)
	if err != nil {
		return page, err
	}
	nodes, err := top.Descendants(ctx, levels, trail, size+1)
	page.Nodes, page.HasNext = Cut(nodes, size)
	page.Cursor = func(node *tree.Node) string { return c.Write(node.TrailFrom(top).Encode()) }
	if err != nil || w.After == nil {
		return page, err
	}
	start, err := top.Descendants(ctx, 1, nil, 1)
	page.HasPrevious = startsBefore(start, nodes)
	return page, err
}

// Referrers reads a page of the nodes that refer to one, forwards.
func Referrers(ctx context.Context, c Cursors, target *tree.Node, w Window) (page Page, err error) {
	size, err := Size("first", w.First)
	if err != nil {
		return page, err
	}
	var after uuid.UUID
	if err := c.readInto(after[:], w.After); err != nil {
		return page, err
	}
	nodes, err := contenttype.Referrers(ctx, target, after, size+1)
	page.Nodes, page.HasNext = Cut(nodes, size)
	page.Cursor = func(node *tree.Node) string { return c.Write(string(node.UUID[:])) }
	if err != nil || w.After == nil {
		return page, err
	}
	start, err := contenttype.Referrers(ctx, target, uuid.Nil, 1)
	page.HasPrevious = startsBefore(start, nodes)
	return page, err
}

// startsBefore reports whether a list that begins with start has anything before rest.
func startsBefore(start, rest []*tree.Node) bool {
	return len(start) > 0 && (len(rest) == 0 || rest[0].UUID != start[0].UUID)
}
