// Package model has the Go values behind the types of the fixed GraphQL schema.
//
// gqlgen may start a goroutine for any field whose resolver or method takes a context. So the fields that
// only read what is at hand are methods without one, and the rest are in package resolver. A value
// belongs to one request, and shows only what its forest.View gave out.
package model

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/store"
)

// Forest is one view of a forest.
type Forest struct {
	ID   string // "forest/view/locale", which starts the ID of everything in the view
	View *forest.View

	request context.Context // for the methods that take none
}

const (
	publishedView = "published"
	draftView     = "draft"
	editorView    = "editor:" // and its ID
)

// NewForest returns a view for the request that ctx belongs to.
func NewForest(ctx context.Context, view *forest.View) *Forest {
	name := publishedView
	switch {
	case view.At.Editor != uuid.Nil:
		name = editorView + view.At.Editor.String()
	case !view.At.Revision.IsZero():
		name = view.At.Revision.String()
	case view.At.Branch == forest.Draft:
		name = draftView
	}
	return &Forest{ID: view.Name + "/" + name + "/" + view.Locale, View: view, request: ctx}
}

// Address is what the ID of a Node stands for.
type Address struct {
	Forest string
	At     forest.At
	Locale string
	UUID   uuid.UUID
}

// ParseAddress reads the ID of a Node.
func ParseAddress(id string) (Address, error) {
	name, rest, _ := strings.Cut(id, "/")
	view, rest, _ := strings.Cut(rest, "/")
	locale, node, _ := strings.Cut(rest, "/")
	address, known := Address{Forest: name, Locale: locale}, true
	switch editor, inEditor := strings.CutPrefix(view, editorView); {
	case view == publishedView:
	case view == draftView:
		address.At.Branch = forest.Draft
	case inEditor:
		address.At.Editor, _ = uuid.Parse(editor)
		known = address.At.Editor != uuid.Nil
	default:
		address.At.Revision, _ = store.ParseHash(view)
		known = !address.At.Revision.IsZero()
	}
	var err error
	if address.UUID, err = uuid.Parse(node); err != nil || !known {
		return Address{}, fault.New(fault.BadRequest, "%.100q is not the id of a Node", id)
	}
	return address, nil
}

func (f *Forest) Name() string { return f.View.Name }

func (f *Forest) Public() bool { return f.View.Public }

func (f *Forest) Locales() []string { return f.View.Schema.Locales }

func (f *Forest) Locale() string { return f.View.Locale }

func (f *Forest) ContentTypes() string { return f.View.Schema.SDL }

func (f *Forest) Revision() *Revision { return &Revision{f, f.View.Revision()} }

// Revision is a revision that a view gave out.
type Revision struct {
	Forest *Forest
	Stored *forest.Revision
}

func (r *Revision) ID() string { return r.Stored.ID.String() }

func (r *Revision) Time() time.Time { return r.Stored.Time }

func (r *Revision) Author() *string { return OrNull(r.Stored.Author) }

func (r *Revision) Message() *string { return OrNull(r.Stored.Message) }

// CommitPayload is the answer to a write. With user errors it has no forest.
type CommitPayload struct {
	Forest     *Forest
	Revision   *Revision
	Changed    []uuid.UUID
	Conflicts  []Conflict
	Impact     *Impact
	UserErrors []UserError
}

// UserError is a problem that the user can mend.
type UserError struct {
	Code, Message string
	Path          []string
}

// OrNull returns nil for the zero value.
func OrNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
