package resolver

import (
	"context"

	"treecms/graph/model"
	"treecms/internal/ordmap"
	"treecms/internal/paging"
)

func (nodeFields) Children(ctx context.Context, n *model.Node, first *int, after *string, last *int, before *string) (*model.NodeConnection, error) {
	c := paging.Cursors{Field: "children", Owner: n.UUID()}
	n, err := catchUpNode(ctx, &c, n, after, before)
	if n == nil {
		return noNodes(), err
	}
	page, err := paging.Children(ctx, c, n.Stored, paging.Window{First: first, After: after, Last: last, Before: before})
	if err != nil {
		return nil, err
	}
	return nodeConnection(ctx, n.Forest, page, func(ctx context.Context) (int, error) {
		return n.Stored.CountChildren(ctx, ordmap.Range{})
	})
}

func (versionFields) Children(ctx context.Context, v *model.NodeVersion, first *int, after *string) (*model.NodeVersionConnection, error) {
	page, err := paging.Children(ctx, paging.Cursors{Field: "children", Owner: v.UUID()}, v.Stored, paging.Window{First: first, After: after})
	if err != nil {
		return nil, err
	}
	return versionConnection(ctx, v.Forest, page)
}
