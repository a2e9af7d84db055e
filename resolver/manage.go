package resolver

import (
	"context"

	"treecms/graph/model"
	"treecms/internal/forest"
)

func (mutation) CreateForest(ctx context.Context, name string, public *bool, locales []string) (*model.ForestPayload, error) {
	view, err := sessionOf(ctx).CreateForest(ctx, name, valueOf(public), locales)
	return forestPayload(ctx, view, err)
}

func (mutation) SetVisibility(ctx context.Context, forestName string, public bool) (*model.ForestPayload, error) {
	view, err := sessionOf(ctx).SetVisibility(ctx, forestName, public)
	return forestPayload(ctx, view, err)
}

func (mutation) DeleteForest(ctx context.Context, forestName string) (*model.ForestPayload, error) {
	return forestPayload(ctx, nil, sessionOf(ctx).DeleteForest(ctx, forestName))
}

func forestPayload(ctx context.Context, view *forest.View, err error) (*model.ForestPayload, error) {
	switch {
	case err != nil:
		problems, err := userErrors(err)
		return &model.ForestPayload{UserErrors: problems}, err
	case view == nil:
		return &model.ForestPayload{}, nil
	default:
		return &model.ForestPayload{Forest: model.NewForest(ctx, view)}, nil
	}
}

func (mutation) CreateTree(ctx context.Context, forestName, name string) (*model.CommitPayload, error) {
	return commit(ctx, func(session *forest.Session) (*forest.Result, error) {
		return session.CreateTree(ctx, forestName, name)
	})
}

func (mutation) RenameTree(ctx context.Context, forestName, treeName, name string) (*model.CommitPayload, error) {
	return commit(ctx, func(session *forest.Session) (*forest.Result, error) {
		return session.RenameTree(ctx, forestName, treeName, name)
	})
}

func (mutation) DeleteTree(ctx context.Context, forestName, treeName string, evenIfReferenced *bool) (*model.CommitPayload, error) {
	return commit(ctx, func(session *forest.Session) (*forest.Result, error) {
		return session.DeleteTree(ctx, forestName, treeName, valueOf(evenIfReferenced))
	})
}
