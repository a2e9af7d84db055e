package resolver

import (
	"context"

	"treecms/graph/model"
	"treecms/internal/fault"
	"treecms/internal/gqlserver"
)

type subscription struct{}

func (subscription) Revisions(ctx context.Context, forestName string, branch *model.Branch, after *string) (<-chan *model.Revision, error) {
	seen, err := revisionID(after)
	if err != nil {
		return nil, fault.At(err, "after")
	}
	watch, err := sessionOf(ctx).Watch(ctx, forestName, branchOf(branch), seen)
	if err != nil {
		return nil, err
	}
	return gqlserver.Feed(ctx, func(ctx context.Context) (*model.Revision, error) {
		view, err := watch.Next(ctx)
		if err != nil {
			return nil, err
		}
		return model.NewForest(ctx, view).Revision(), nil
	}), nil
}
