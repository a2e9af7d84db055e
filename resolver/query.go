package resolver

import (
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"treecms/graph/model"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/store"
)

type query struct{}

// forestsAtOnce bounds the heads that one request reads concurrently.
const forestsAtOnce = 32

func (query) Forests(ctx context.Context) ([]model.Forest, error) {
	session := sessionOf(ctx)
	infos, err := session.Forests(ctx)
	if err == nil {
		err = session.Spend(len(infos))
	}
	if err != nil {
		return nil, err
	}
	forests := make([]model.Forest, len(infos))
	var group errgroup.Group
	group.SetLimit(forestsAtOnce)
	for i, info := range infos {
		group.Go(func() (err error) {
			defer func() {
				if reason := recover(); reason != nil {
					err = graphql.Recover(ctx, reason)
				}
			}()
			view, err := session.View(ctx, info.Name, forest.At{}, "")
			if err == nil {
				forests[i] = *model.NewForest(ctx, view)
			}
			return err
		})
	}
	return forests, group.Wait()
}

func (query) Forest(ctx context.Context, name string, input *model.At, locale *string) (*model.Forest, error) {
	at, err := atOf(valueOf(input))
	if err != nil {
		return nil, err
	}
	return open(ctx, name, at, valueOf(locale))
}

func (query) Node(ctx context.Context, id string) (*model.Node, error) {
	address, err := model.ParseAddress(id)
	if err != nil {
		return nil, err
	}
	f, err := open(ctx, address.Forest, address.At, address.Locale)
	if address.At.Editor != uuid.Nil && fault.Is(err, fault.NotFound) {
		return nil, nil // it went with its editor
	} else if f == nil {
		return nil, err
	}
	return forestFields{}.Node(ctx, f, address.UUID)
}

// open returns nil for a branch of a forest that is not there. A missing revision or editor is an error, which says so.
func open(ctx context.Context, name string, at forest.At, locale string) (*model.Forest, error) {
	view, err := sessionOf(ctx).View(ctx, name, at, locale)
	switch {
	case err == nil:
		return model.NewForest(ctx, view), nil
	case fault.Is(err, fault.NotFound) && at == forest.At{Branch: at.Branch}:
		return nil, nil
	default:
		return nil, err
	}
}

func atOf(input model.At) (at forest.At, err error) {
	at.Branch = branchOf(input.Branch)
	if at.Time = valueOf(input.Time); input.Time != nil && at.Time.IsZero() {
		return at, fault.New(fault.NotFound, "no revision is as early as the year 1")
	}
	if at.Editor, err = editorID(input.Editor); err != nil {
		return at, err
	}
	at.Revision, err = revisionID(input.Revision)
	return at, err
}

func branchOf(input *model.Branch) forest.Branch {
	if valueOf(input) == model.BranchDraft {
		return forest.Draft
	}
	return forest.Published
}

func editorID(id *string) (uuid.UUID, error) { return uuidOf("open editor", id) }

// uuidOf reads the ID of a thing. It returns the nil UUID, which stands for none, only if no ID is given.
func uuidOf(thing string, id *string) (uuid.UUID, error) {
	parsed, err := uuid.Parse(valueOf(id))
	if id != nil && (err != nil || parsed == uuid.Nil) {
		return uuid.Nil, fault.New(fault.NotFound, "there is no %s %.100q", thing, *id)
	}
	return parsed, nil
}

// revisionID returns the zero hash, which stands for a default, only if no ID is given.
func revisionID(id *string) (store.Hash, error) {
	hash, _ := store.ParseHash(valueOf(id))
	if id != nil && hash.IsZero() {
		return hash, fault.New(fault.NotFound, "there is no revision %.100q", *id)
	}
	return hash, nil
}
