package resolver

import (
	"context"

	"github.com/google/uuid"

	"treecms/graph/model"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/ordmap"
	"treecms/internal/paging"
	"treecms/internal/search"
	"treecms/internal/tree"
	"treecms/store/loader"
)

const maxMatches = 100

func (nodeFields) ChildCount(ctx context.Context, n *model.Node) (int, error) {
	return n.Stored.CountChildren(ctx, ordmap.Range{})
}

func (nodeFields) Index(ctx context.Context, n *model.Node) (int, error) { return n.Stored.Index(ctx) }

func (nodeFields) ChildrenAt(ctx context.Context, n *model.Node, index int, first *int) ([]model.Node, error) {
	size, err := paging.Size("first", first)
	if err != nil {
		return nil, err
	} else if index < 0 {
		return nil, fault.New(fault.BadRequest, "index cannot be negative")
	}
	children, err := n.Stored.ChildrenAt(ctx, index, size)
	if err != nil {
		return nil, err
	}
	return listOf(ctx, n.Forest, children, asNode)
}

func (forestFields) Nodes(ctx context.Context, f *model.Forest, uuids []uuid.UUID) ([]*model.Node, error) {
	if len(uuids) > forest.MaxPage {
		return nil, fault.New(fault.LimitExceeded, "%d UUIDs were given; the limit is %d", len(uuids), forest.MaxPage)
	}
	stored, err := loader.Map(ctx, uuids, func(ctx context.Context, id uuid.UUID) (*tree.Node, error) { return f.View.Snapshot.Find(ctx, id) })
	if err != nil {
		return nil, err
	}
	nodes := make([]*model.Node, len(stored))
	for i, node := range stored {
		nodes[i] = f.Place(node)
	}
	return nodes, load(ctx, f, stored)
}

func (forestFields) Search(ctx context.Context, f *model.Forest, text string, types []string, first *int) (*model.SearchResult, error) {
	size, err := paging.Size("first", first)
	if err != nil {
		return nil, err
	} else if size > maxMatches || len(text) > forest.MaxText || len(types) > maxMatches {
		return nil, fault.New(fault.LimitExceeded, "a search takes at most %d bytes of text and %d types, and finds at most %[2]d nodes", forest.MaxText, maxMatches)
	}
	found, err := search.Find(ctx, f.View, text, types, size)
	if err != nil {
		return nil, err
	}
	nodes, err := listOf(ctx, f, found.Nodes, asNode)
	return &model.SearchResult{Nodes: nodes, Complete: found.Complete}, err
}
