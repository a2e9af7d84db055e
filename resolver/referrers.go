package resolver

import (
	"context"

	"treecms/graph/model"
	"treecms/internal/contenttype"
	"treecms/internal/paging"
)

func (nodeFields) Referrers(ctx context.Context, n *model.Node, first *int, after *string) (*model.NodeConnection, error) {
	c := paging.Cursors{Field: "referrers", Owner: n.UUID()}
	n, err := catchUpNode(ctx, &c, n, after)
	if n == nil {
		return noNodes(), err
	}
	page, err := paging.Referrers(ctx, c, n.Stored, paging.Window{First: first, After: after})
	if err != nil {
		return nil, err
	}
	return nodeConnection(ctx, n.Forest, page, func(ctx context.Context) (int, error) { return contenttype.CountReferrers(ctx, n.Stored) })
}
