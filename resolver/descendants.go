package resolver

import (
	"context"

	"treecms/graph/model"
	"treecms/internal/paging"
)

func (nodeFields) Descendants(ctx context.Context, n *model.Node, depth, first *int, after *string) (*model.NodeConnection, error) {
	levels, err := paging.Levels(depth)
	if err != nil {
		return nil, err
	}
	c := paging.Cursors{Field: "descendants", Owner: n.UUID()}
	n, err = catchUpNode(ctx, &c, n, after)
	if n == nil {
		return noNodes(), err
	}
	page, err := paging.Descendants(ctx, c, n.Stored, levels, paging.Window{First: first, After: after})
	if err != nil {
		return nil, err
	}
	return nodeConnection(ctx, n.Forest, page, func(ctx context.Context) (int, error) {
		return n.Stored.CountDescendants(ctx, levels, n.Forest.View.Session().Spend)
	})
}
