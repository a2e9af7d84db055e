package resolver

import (
	"context"

	"treecms/graph/model"
	"treecms/internal/forest"
	"treecms/internal/paging"
)

// catchUp returns the view to read a page from, and marks new cursors with it. That is f, unless one of the given
// cursors came from a server that had seen a later publish: a client that pages never goes backwards.
func catchUp(ctx context.Context, c *paging.Cursors, f *model.Forest, given ...*string) (*model.Forest, error) {
	if f.View.At != (forest.At{}) {
		return f, nil
	}
	seen, err := c.Seen(given...)
	if err != nil {
		return nil, err
	}
	view, err := f.View.AtLeast(ctx, seen)
	if err != nil {
		return nil, err
	} else if view != f.View {
		f = model.NewForest(ctx, view)
	}
	c.Seq = f.View.Seq()
	return f, nil
}

// catchUpNode is catchUp for a list below a node. It returns nil if the node is no longer published.
func catchUpNode(ctx context.Context, c *paging.Cursors, n *model.Node, given ...*string) (*model.Node, error) {
	f, err := catchUp(ctx, c, n.Forest, given...)
	if err != nil {
		return nil, err
	} else if f == n.Forest {
		return n, nil
	}
	return forestFields{}.Node(ctx, f, n.UUID())
}
