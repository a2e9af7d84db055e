package resolver

import (
	"context"

	"treecms/graph/model"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/store/loader"
)

type mutation struct{}

// userErrors turns an error that the user can mend into data, and passes any other on.
func userErrors(err error) ([]model.UserError, error) {
	problem := fault.From(err)
	if !problem.Code.Mendable() {
		return nil, err
	}
	return []model.UserError{{Code: string(problem.Code), Message: problem.Message, Path: problem.Path}}, nil
}

func (mutation) Edit(ctx context.Context, forestName string, inputs []model.Edit, editor, base, message, key *string) (*model.CommitPayload, error) {
	return commit(ctx, func(session *forest.Session) (*forest.Result, error) {
		request := forest.EditRequest{Forest: forestName, Message: valueOf(message), Key: valueOf(key)}
		var err error
		if request.Edits, err = convertEach("edits", inputs, editOf); err != nil {
			return nil, err
		}
		if request.Editor, err = editorID(editor); err != nil {
			return nil, fault.At(err, "editor")
		}
		if request.Base, err = revisionID(base); err != nil {
			return nil, fault.At(err, "base")
		}
		return session.Edit(ctx, request)
	})
}

func (mutation) Revert(ctx context.Context, forestName, revision string, key *string) (*model.CommitPayload, error) {
	return commit(ctx, func(session *forest.Session) (*forest.Result, error) {
		undone, err := revisionID(&revision)
		if err != nil {
			return nil, fault.At(err, "revision")
		}
		return session.Revert(ctx, forestName, undone, valueOf(key))
	})
}

func (mutation) Publish(ctx context.Context, forestName string, nodes []model.NodeRef, subtree, contentTypes, templates *bool, revision, key *string) (*model.CommitPayload, error) {
	return commit(ctx, func(session *forest.Session) (*forest.Result, error) {
		request, err := publishRequest(forestName, nodes, subtree, revision, key)
		if err != nil {
			return nil, err
		}
		request.ContentTypes, request.Templates = valueOf(contentTypes), valueOf(templates)
		return session.Publish(ctx, request)
	})
}

func publishRequest(forestName string, nodes []model.NodeRef, subtree *bool, revision, key *string) (request forest.PublishRequest, err error) {
	request = forest.PublishRequest{Forest: forestName, Subtree: valueOf(subtree), Key: valueOf(key)}
	if nodes != nil { // null is everything, and an empty list is nothing
		if request.Nodes, err = convertEach("nodes", nodes, refOf); err != nil {
			return request, err
		}
	}
	request.Revision, err = revisionID(revision)
	return request, fault.At(err, "revision")
}

func (mutation) Unpublish(ctx context.Context, forestName string, nodes []model.NodeRef, key *string) (*model.CommitPayload, error) {
	return commit(ctx, func(session *forest.Session) (*forest.Result, error) {
		refs, err := convertEach("nodes", nodes, refOf)
		if err != nil {
			return nil, err
		}
		return session.Unpublish(ctx, forestName, refs, valueOf(key))
	})
}

func commit(ctx context.Context, write func(*forest.Session) (*forest.Result, error)) (*model.CommitPayload, error) {
	result, err := write(sessionOf(ctx))
	if err != nil {
		problems, err := userErrors(err)
		return &model.CommitPayload{UserErrors: problems}, err
	}
	payload := &model.CommitPayload{Forest: model.NewForest(ctx, result.View), Changed: result.Nodes, Conflicts: model.NewConflicts(result.Conflicts)}
	if result.Revision != nil {
		payload.Revision = &model.Revision{Forest: payload.Forest, Stored: result.Revision}
	}
	return payload, nil
}

type commitFields struct{}

func (commitFields) Nodes(ctx context.Context, payload *model.CommitPayload) ([]*model.Node, error) {
	nodes := make([]*model.Node, len(payload.Changed))
	if len(nodes) == 0 {
		return nodes, nil
	}
	found, err := loader.Map(ctx, payload.Changed, payload.Forest.View.Snapshot.Find)
	if err != nil {
		return nil, err
	}
	for i, node := range found {
		nodes[i] = payload.Forest.Place(node)
	}
	return nodes, load(ctx, payload.Forest, found)
}
