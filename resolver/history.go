package resolver

import (
	"context"

	"treecms/graph/model"
	"treecms/internal/forest"
	"treecms/internal/paging"
	"treecms/internal/tree"
	"treecms/store"
)

// readHistory reads one page of a chain of immutable things, each named by a hash.
func readHistory[T any](
	c paging.Cursors, first *int, after *string, name func(T) store.Hash, list func(after store.Hash, limit int) ([]T, error),
) (page model.Page[T], err error) {
	size, err := paging.Size("first", first)
	if err != nil {
		return page, err
	}
	last, err := c.ReadHash(after)
	if err != nil {
		return page, err
	}
	items, err := list(last, size+1)
	page.Nodes, page.HasNext = paging.Cut(items, size)
	page.HasPrevious = after != nil
	page.Cursor = func(item T) string { return c.WriteHash(name(item)) }
	return page, err
}

func (nodeFields) History(ctx context.Context, n *model.Node, first *int, after *string) (*model.NodeVersionConnection, error) {
	page, err := readHistory(paging.Cursors{Field: "history", Owner: n.UUID()}, first, after,
		func(version *tree.Node) store.Hash { return version.Version },
		func(after store.Hash, limit int) ([]*tree.Node, error) {
			return n.Forest.View.NodeHistory(ctx, n.Stored, after, limit)
		})
	if err != nil {
		return nil, err
	}
	return versionConnection(ctx, n.Forest, paging.Page(page))
}

func (forestFields) History(ctx context.Context, f *model.Forest, first *int, after *string) (*model.RevisionConnection, error) {
	c := paging.Cursors{Field: "history", Owner: f.View.ID}
	f, err := catchUp(ctx, &c, f, after)
	if err != nil {
		return nil, err
	}
	page, err := readHistory(c, first, after,
		func(revision model.Revision) store.Hash { return revision.Stored.ID },
		func(after store.Hash, limit int) ([]model.Revision, error) {
			stored, err := f.View.History(ctx, after, limit)
			if err != nil {
				return nil, err
			}
			return revisionsOf(f, stored)
		})
	return &model.RevisionConnection{Page: page}, err
}

type revisionFields struct{}

func (revisionFields) Parents(ctx context.Context, r *model.Revision) ([]model.Revision, error) {
	parents, err := r.Forest.View.Parents(ctx, r.Stored)
	if err != nil {
		return nil, err
	}
	return revisionsOf(r.Forest, parents)
}

// revisionsOf counts revisions as nodes, since they cost as much to read.
func revisionsOf(f *model.Forest, stored []*forest.Revision) ([]model.Revision, error) {
	revisions := make([]model.Revision, len(stored))
	for i, revision := range stored {
		revisions[i] = model.Revision{Forest: f, Stored: revision}
	}
	return revisions, f.View.Session().Spend(len(stored))
}
