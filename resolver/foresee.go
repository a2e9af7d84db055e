package resolver

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	"treecms/graph/model"
	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/markdown"
	"treecms/internal/paging"
	"treecms/internal/tree"
	"treecms/store"
)

// previews has no cache, since a text that is being typed does not come again.
var previews = sync.OnceValue(func() *markdown.Renderer { return markdown.New(0) })

func (query) Markdown(ctx context.Context, text string) (string, error) {
	session := sessionOf(ctx)
	if err := session.Need(auth.Preview); err != nil {
		return "", err
	} else if len(text) > tree.MaxContent {
		return "", fault.New(fault.LimitExceeded, "the text has %d bytes; the limit is %d", len(text), tree.MaxContent)
	}
	// The text counts as a share of the request's nodes, so that aliases cannot have it rendered without end.
	if err := session.Spend(1 + len(text)/(2*tree.MaxContent/forest.MaxNodes)); err != nil {
		return "", err
	}
	return previews().HTML(text), nil
}

func (forestFields) PublishPreview(ctx context.Context, f *model.Forest, nodes []model.NodeRef, subtree *bool, first *int, after *string) (*model.ChangeConnection, error) {
	request, err := publishRequest(f.View.Name, nodes, subtree, nil, nil)
	if err != nil {
		return nil, err
	}
	// A rehearsal costs what a publish does, so one request may hold only a few.
	if err := f.View.Session().Spend(forest.MaxEdits); err != nil {
		return nil, err
	}
	now, then, err := f.View.Rehearse(ctx, request)
	if err != nil {
		return nil, err
	}
	// The outcome is neither the draft nor the published branch, so a client's cache must not take its nodes for theirs.
	// Its IDs are those of a revision that does not exist.
	outcome := model.NewForest(ctx, then)
	asked := sha256.Sum256(fmt.Appendf(nil, "%s %#v %t", f.ID, request.Nodes, request.Subtree))
	outcome.ID = fmt.Sprintf("%s/%x/%s", then.Name, asked[:len(store.Hash{})], then.Locale)
	return readChanges(ctx, paging.Cursors{Field: "publishPreview", Owner: f.View.ID}, model.NewForest(ctx, now), outcome, first, after)
}
