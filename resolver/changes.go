package resolver

import (
	"cmp"
	"context"

	"treecms/graph/model"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/paging"
	"treecms/internal/tree"
)

func (forestFields) Diff(ctx context.Context, f *model.Forest, from model.At, first *int, after *string) (*model.ChangeConnection, error) {
	at, err := atOf(from)
	if err != nil {
		return nil, err
	}
	view, err := f.View.Session().View(ctx, f.View.Name, at, f.View.Locale)
	if err != nil {
		return nil, err
	}
	other := model.NewForest(ctx, view)
	c := paging.Cursors{Field: "diff", Owner: f.View.ID}
	// Equal revisions stay as they are: catching up with one alone would show a reader what is no longer published.
	if other.Revision().ID() != f.Revision().ID() {
		if f, err = catchUp(ctx, &c, f, after); err == nil {
			other, err = catchUp(ctx, &c, other, after)
		}
	}
	if err != nil {
		return nil, err
	}
	return readChanges(ctx, c, other, f, first, after)
}

func readChanges(ctx context.Context, c paging.Cursors, from, to *model.Forest, first *int, after *string) (*model.ChangeConnection, error) {
	size, err := paging.Size("first", first)
	if err != nil {
		return nil, err
	}
	trail, err := c.ReadTrail(after)
	if err != nil {
		return nil, err
	}
	stored, more, err := to.View.Changes(ctx, from.View, trail, size)
	if err != nil {
		return nil, err
	}
	page := model.Page[model.Change]{Nodes: make([]model.Change, len(stored)), HasPrevious: after != nil, HasNext: more}
	page.Cursor = func(change model.Change) string { return c.Write(change.Stored.Trail.Encode()) }
	nodes := make([]*tree.Node, 0, 2*len(stored))
	for i, change := range stored {
		page.Nodes[i] = model.Change{From: from, To: to, Stored: change}
		nodes = append(nodes, change.Before, change.After)
	}
	return &model.ChangeConnection{Page: page}, load(ctx, to, nodes)
}

func (forestFields) Deleted(ctx context.Context, f *model.Forest, first *int, after *string) (*model.DeletionConnection, error) {
	size, err := paging.Size("first", first)
	if err != nil {
		return nil, err
	}
	c := paging.Cursors{Field: "deleted", Owner: f.View.ID}
	key, err := c.Read(after)
	if err != nil {
		return nil, err
	}
	view := f.View
	if view.At == (forest.At{}) { // nodes are removed in the draft; the published branch only follows
		if view, err = view.Session().View(ctx, view.Name, forest.At{Branch: forest.Draft}, ""); err != nil {
			return nil, err
		}
	}
	removals, err := view.Removals(ctx, key, size+1)
	if err != nil {
		return nil, err
	}
	page := model.Page[model.Deletion]{HasPrevious: after != nil, Cursor: func(d model.Deletion) string { return c.Write(d.Key) }}
	removals, page.HasNext = paging.Cut(removals, size)
	for _, r := range removals {
		page.Nodes = append(page.Nodes, model.Deletion{
			NodeID: r.ID, UUID: r.UUID, Tree: r.Tree, Path: r.Path, Size: r.Size, Author: r.Author, Time: r.Time, Key: r.Key,
		})
	}
	return &model.DeletionConnection{Page: page}, f.View.Session().Spend(len(removals))
}

const defaultSyncPage = 1000

func (forestFields) Sync(ctx context.Context, f *model.Forest, token *string, first *int) (*model.SyncPage, error) {
	size, err := paging.Size("first", cmp.Or(first, new(defaultSyncPage)))
	if err != nil {
		return nil, err
	} else if size == 0 {
		return nil, fault.New(fault.BadRequest, "first must be at least 1, or the sync would never end")
	}
	page, err := f.View.Sync(ctx, valueOf(token), size)
	if err == nil {
		err = f.View.Session().Spend(len(page.Removed))
	}
	if err != nil {
		return nil, err
	}
	nodes, err := listOf(ctx, model.NewForest(ctx, page.View), page.Nodes, asNode)
	return &model.SyncPage{Nodes: nodes, Removed: page.Removed, Token: page.Token, HasMore: page.HasMore}, err
}
