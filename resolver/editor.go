package resolver

import (
	"context"

	"github.com/google/uuid"

	"treecms/graph/model"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/paging"
	"treecms/internal/tree"
)

func (query) Editor(ctx context.Context, id string) (*model.Editor, error) {
	parsed, _ := editorID(&id) // the nil UUID names no editor, and the caller's rights are still checked
	editor, err := sessionOf(ctx).Editor(ctx, parsed)
	if fault.Is(err, fault.NotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return model.NewEditor(ctx, editor), nil
}

func (forestFields) Editors(ctx context.Context, f *model.Forest) ([]model.Editor, error) {
	stored, err := f.View.Editors(ctx)
	if err != nil {
		return nil, err
	}
	editors := make([]model.Editor, len(stored))
	for i, editor := range stored {
		editors[i] = *model.NewEditor(ctx, editor)
	}
	return editors, nil
}

type editorFields struct{}

func (editorFields) Base(ctx context.Context, e *model.Editor) (*model.Revision, error) {
	base, err := e.Stored.Base(ctx)
	if err != nil {
		return nil, err
	}
	return model.NewForest(ctx, base).Revision(), nil
}

func (editorFields) Changes(ctx context.Context, e *model.Editor, first *int, after *string) (*model.ChangeConnection, error) {
	start, err := e.Stored.Start(ctx)
	if err != nil {
		return nil, err
	}
	return readChanges(ctx, paging.Cursors{Field: "changes", Owner: e.Stored.ID}, model.NewForest(ctx, start), e.Content, first, after)
}

func (editorFields) Check(ctx context.Context, e *model.Editor) (*model.EditorCheck, error) {
	upToDate, found, err := e.Stored.Check(ctx)
	if err != nil {
		problems, err := userErrors(err)
		return &model.EditorCheck{UserErrors: problems}, err
	}
	return &model.EditorCheck{UpToDate: upToDate, Conflicts: model.NewConflicts(found)}, nil
}

func (mutation) OpenEditor(ctx context.Context, forestName string, name *string) (*model.EditorPayload, error) {
	editor, err := sessionOf(ctx).OpenEditor(ctx, forestName, valueOf(name))
	return editorPayload(ctx, editor, nil, err)
}

func (m mutation) UpdateEditor(ctx context.Context, id string) (*model.EditorPayload, error) {
	return m.MergeEditor(ctx, id, nil, nil)
}

func (mutation) MergeEditor(ctx context.Context, id string, from *model.At, resolutions []model.Resolution) (*model.EditorPayload, error) {
	request, err := mergeRequest(id, from, resolutions)
	if err != nil {
		return editorPayload(ctx, nil, nil, err)
	}
	editor, found, err := sessionOf(ctx).MergeEditor(ctx, request)
	return editorPayload(ctx, editor, found, err)
}

func (mutation) CommitEditor(ctx context.Context, id string, message, key *string) (*model.CommitPayload, error) {
	return commit(ctx, func(session *forest.Session) (*forest.Result, error) {
		parsed, err := editorArgument(id)
		if err != nil {
			return nil, err
		}
		return session.CommitEditor(ctx, parsed, valueOf(message), valueOf(key))
	})
}

func (mutation) DiscardEditor(ctx context.Context, id string) (*model.EditorPayload, error) {
	parsed, err := editorArgument(id)
	if err != nil {
		return editorPayload(ctx, nil, nil, err)
	}
	editor, err := sessionOf(ctx).DiscardEditor(ctx, parsed)
	return editorPayload(ctx, editor, nil, err)
}

func editorArgument(id string) (uuid.UUID, error) {
	parsed, err := editorID(&id)
	return parsed, fault.At(err, "editor")
}

func editorPayload(ctx context.Context, editor *forest.Editor, found []tree.Conflict, err error) (*model.EditorPayload, error) {
	if err != nil {
		problems, err := userErrors(err)
		return &model.EditorPayload{UserErrors: problems}, err
	}
	return &model.EditorPayload{Editor: model.NewEditor(ctx, editor), Conflicts: model.NewConflicts(found)}, nil
}

func mergeRequest(id string, from *model.At, resolutions []model.Resolution) (request forest.MergeRequest, err error) {
	if request.Editor, err = editorArgument(id); err != nil {
		return request, err
	}
	if from != nil {
		at, err := atOf(*from)
		if err != nil {
			return request, fault.At(err, "from")
		}
		request.From = &at
	}
	request.Resolutions, err = convertEach("resolutions", resolutions, resolutionOf)
	return request, err
}

var sides = map[model.Side]tree.Side{model.SideMine: tree.Mine, model.SideTheirs: tree.Theirs}

func resolutionOf(input model.Resolution) (resolution tree.Resolution, err error) {
	resolution = tree.Resolution{Conflict: input.Conflict, Take: sides[valueOf(input.Take)]}
	if value, given := input.Value.ValueOK(); given {
		resolution.Value, err = tree.Encode(value)
	}
	return resolution, fault.At(err, "value")
}
