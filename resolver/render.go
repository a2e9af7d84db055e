package resolver

import (
	"context"
	"time"

	"treecms/graph/model"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/render"
)

func (f nodeFields) HTML(ctx context.Context, n *model.Node) (string, error) {
	return f.engine.HTML(ctx, n.Forest.View, n.Stored)
}

func (forestFields) Templates(ctx context.Context, f *model.Forest) ([]model.Template, error) {
	stored, err := f.View.Templates(ctx)
	if err != nil {
		return nil, err
	}
	templates := make([]model.Template, len(stored))
	for i, template := range stored {
		templates[i] = model.Template(template)
	}
	return templates, nil
}

func (mutation) SetTemplate(ctx context.Context, forestName string, editor *string, name string, source, base *string) (*model.CommitPayload, error) {
	return commit(ctx, func(session *forest.Session) (*forest.Result, error) {
		id, err := editorID(editor)
		if err != nil {
			return nil, fault.At(err, "editor")
		}
		revision, err := revisionID(base)
		if err != nil {
			return nil, fault.At(err, "base")
		}
		return session.SetTemplate(ctx, forestName, id, revision, forest.Template{Name: name, Source: valueOf(source)})
	})
}

func (mutation) CreatePreviewLink(ctx context.Context, forestName string, editor, revision *string, seconds int) (*model.PreviewLinkPayload, error) {
	link, err := createPreviewLink(ctx, forestName, editor, revision, seconds)
	if err != nil {
		problems, err := userErrors(err)
		return &model.PreviewLinkPayload{UserErrors: problems}, err
	}
	return &model.PreviewLinkPayload{Link: &model.PreviewLink{Path: render.Base(link.Forest, link.Key), Expires: link.Expires}}, nil
}

func createPreviewLink(ctx context.Context, forestName string, editor, revision *string, seconds int) (*forest.PreviewLink, error) {
	id, err := editorID(editor)
	if err != nil {
		return nil, fault.At(err, "editor")
	}
	hash, err := revisionID(revision)
	if err != nil {
		return nil, fault.At(err, "revision")
	}
	return sessionOf(ctx).CreatePreviewLink(ctx, forestName, id, hash, time.Duration(seconds)*time.Second)
}
