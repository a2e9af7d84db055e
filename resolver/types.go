package resolver

import (
	"context"

	"treecms/graph/model"
	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/forest"
)

func (mutation) SetContentTypes(ctx context.Context, forestName, sdl string, editor *string, dryRun, allowDataLoss *bool, base *string) (*model.CommitPayload, error) {
	return configure(ctx, editor, base, forest.TypesRequest{Forest: forestName, SDL: sdl, DryRun: valueOf(dryRun), AllowDataLoss: valueOf(allowDataLoss)})
}

func (mutation) SetLocales(ctx context.Context, forestName string, locales []string, editor *string, dryRun, allowDataLoss *bool, base *string) (*model.CommitPayload, error) {
	locales = append([]string{}, locales...) // nil would keep the present ones
	return configure(ctx, editor, base, forest.TypesRequest{Forest: forestName, KeepSDL: true, Locales: locales, DryRun: valueOf(dryRun), AllowDataLoss: valueOf(allowDataLoss)})
}

func configure(ctx context.Context, editor, base *string, request forest.TypesRequest) (*model.CommitPayload, error) {
	var impact *contenttype.Impact
	payload, err := commit(ctx, func(session *forest.Session) (result *forest.Result, err error) {
		if request.Editor, err = editorID(editor); err != nil {
			return nil, fault.At(err, "editor")
		}
		if request.Base, err = revisionID(base); err != nil {
			return nil, fault.At(err, "base")
		}
		result, impact, err = session.SetContentTypes(ctx, request)
		return result, err
	})
	if impact != nil {
		payload.Impact = &model.Impact{Rewritten: impact.Rewritten, Lost: impact.Lost}
		for _, loss := range impact.Losses {
			payload.Impact.Losses = append(payload.Impact.Losses, model.Loss{
				UUID: loss.Node.UUID, Tree: loss.Node.Tree, Path: loss.Node.Path, Field: loss.Field, Locale: model.OrNull(loss.Locale), Reason: loss.Reason,
			})
		}
	}
	return payload, err
}
