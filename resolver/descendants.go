package resolver

import (
	"context"

	"treecms/graph/model"
	"treecms/internal/fault"
	"treecms/internal/tree"
)

func (nodeFields) Descendants(ctx context.Context, n *model.Node, depth, first *int, after *string) (*model.NodeConnection, error) {
	levels := valueOf(depth)
	if depth != nil && levels < 1 {
		return nil, fault.New(fault.BadRequest, "depth must be at least 1; leave it out for all levels")
	}
	c := cursors{field: "descendants", owner: n.UUID()}
	n, err := c.catchUpNode(ctx, n, after)
	if n == nil {
		return noNodes(), err
	}
	page, err := readDescendants(ctx, c, n.Stored, levels, first, after)
	if err != nil {
		return nil, err
	}
	return nodeConnection(ctx, n.Forest, page, func(ctx context.Context) (int, error) {
		return n.Stored.CountDescendants(ctx, levels, n.Forest.View.Session().Spend)
	})
}

func readDescendants(ctx context.Context, c cursors, top *tree.Node, levels int, first *int, after *string) (page storedPage, err error) {
	size, err := pageSize("first", first)
	if err != nil {
		return page, err
	}
	trail, err := c.readTrail(after)
	if err != nil {
		return page, err
	}
	nodes, err := top.Descendants(ctx, levels, trail, size+1)
	page.Nodes, page.HasNext = cut(nodes, size)
	page.Cursor = func(node *tree.Node) string { return c.write(node.TrailFrom(top).Encode()) }
	if err != nil || after == nil {
		return page, err
	}
	start, err := top.Descendants(ctx, 1, nil, 1)
	page.HasPrevious = len(start) > 0 && (len(nodes) == 0 || nodes[0].UUID != start[0].UUID)
	return page, err
}
