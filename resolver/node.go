package resolver

import (
	"context"

	"treecms/graph/model"
	"treecms/internal/forest"
	"treecms/internal/render"
)

type nodeFields struct{ engine *render.Engine }

type versionFields struct{}

func (nodeFields) Ancestors(ctx context.Context, n *model.Node) ([]model.Node, error) {
	return listOf(ctx, n.Forest, n.Stored.Ancestors(), asNode)
}

var statuses = map[forest.Status]model.PublishStatus{
	forest.StatusUnpublished: model.PublishStatusUnpublished,
	forest.StatusPublished:   model.PublishStatusPublished,
	forest.StatusChanged:     model.PublishStatusChanged,
}

func (nodeFields) Status(ctx context.Context, n *model.Node) (model.PublishStatus, error) {
	status, err := n.Forest.View.Status(ctx, n.Stored)
	return statuses[status], err
}
