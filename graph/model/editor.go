package model

import (
	"context"
	"encoding/json"
	"time"

	"github.com/google/uuid"

	"treecms/internal/forest"
	"treecms/internal/tree"
)

// Editor is an editor as one request sees it.
type Editor struct {
	Stored  *forest.Editor
	Content *Forest // in the default locale
}

// NewEditor returns an editor for the request that ctx belongs to.
func NewEditor(ctx context.Context, stored *forest.Editor) *Editor {
	return &Editor{stored, NewForest(ctx, stored.View)}
}

func (e *Editor) ID() string { return e.Stored.ID.String() }

func (e *Editor) Name() *string { return OrNull(e.Stored.Name) }

func (e *Editor) Author() string { return e.Stored.Author }

func (e *Editor) Created() time.Time { return e.Stored.Created }

func (e *Editor) Forest(locale *string) (*Forest, error) {
	if locale == nil {
		return e.Content, nil
	}
	view, err := e.Content.View.In(*locale)
	return NewForest(e.Content.request, view), err
}

// EditorCheck is how an editor stands to the draft.
type EditorCheck struct {
	UpToDate   bool
	Conflicts  []Conflict
	UserErrors []UserError
}

// EditorPayload is the answer to a mutation of an editor. With user errors it has no editor.
type EditorPayload struct {
	Editor     *Editor
	Conflicts  []Conflict
	UserErrors []UserError
}

// Conflict is a pair of changes that cannot both stand.
type Conflict struct {
	Key                string
	Kind               ConflictKind
	UUID               uuid.UUID
	Tree, Path         string
	Field, Locale      *string
	Base, Mine, Theirs json.RawMessage
}

// NewConflicts converts the conflicts of a merge.
func NewConflicts(found []tree.Conflict) []Conflict {
	list := make([]Conflict, len(found))
	for i, c := range found {
		list[i] = Conflict{
			Key: c.Key, Kind: ConflictKind(c.Kind), UUID: c.Node.UUID, Tree: c.Node.Tree, Path: c.Node.Path,
			Field: OrNull(c.Field), Locale: OrNull(c.Locale),
			Base: jsonOrNull(c.Base), Mine: jsonOrNull(c.Mine), Theirs: jsonOrNull(c.Theirs),
		}
	}
	return list
}
