// Package delivery is the typed, read-only GraphQL schema that a forest's content types give, and its executor.
//
// An operation is compiled into a plan, which is run depth first, in one goroutine, into one buffer. Stored values
// are JSON already, so a scalar is copied and never decoded. A root field waits for the store. Everything below it
// runs inside loader.Each: it carries on past what is not in memory, and runs again once all of that has arrived.
//
// It decides no rights, and shows only what the snapshot of the request's forest.View holds.
package delivery

import (
	"bytes"
	"context"
	"strings"

	"github.com/google/uuid"
	"github.com/maypok86/otter/v2"

	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/gqlserver"
	"treecms/internal/markdown"
	"treecms/store"
)

const (
	schemaCacheBytes   = 128 << 20
	markdownCacheBytes = 32 << 20
	// A built schema holds about this many bytes for each byte of its SDL.
	bytesPerSDLByte = 24
)

// Endpoints builds an endpoint for each set of content types, and keeps those in use.
type Endpoints struct {
	server   *gqlserver.Server
	markdown *markdown.Renderer
	built    *otter.Cache[flavour, built]
}

// flavour is all that a schema depends on.
type flavour struct {
	types   *contenttype.Schema
	preview bool // required fields are nullable
}

func flavourOf(view *forest.View) flavour { return flavour{view.Schema, view.At != forest.At{}} }

type built struct {
	endpoint *gqlserver.Endpoint
	bytes    uint32
}

// NewEndpoints returns endpoints that share a server's caches and limits.
func NewEndpoints(server *gqlserver.Server) *Endpoints {
	return &Endpoints{server: server, markdown: markdown.New(markdownCacheBytes), built: otter.Must(&otter.Options[flavour, built]{
		MaximumWeight: schemaCacheBytes,
		Weigher:       func(_ flavour, b built) uint32 { return b.bytes },
	})}
}

// For returns the endpoint of a view's content types. Run its requests in a context from WithView, for that view.
func (e *Endpoints) For(ctx context.Context, view *forest.View) (*gqlserver.Endpoint, error) {
	b, err := e.built.Get(ctx, flavourOf(view), otter.LoaderFunc[flavour, built](e.build))
	return b.endpoint, err
}

func (e *Endpoints) build(_ context.Context, f flavour) (built, error) {
	s, err := newSchema(f, e.markdown)
	if err != nil {
		return built{}, err
	}
	return built{e.server.Endpoint(s), uint32(min(len(s.sdl)*bytesPerSDLByte, schemaCacheBytes/2))}, nil
}

// SDL returns the schema that a view is served with.
func SDL(view *forest.View) string { return generate(flavourOf(view)).sdl.String() }

type requestKey struct{}

type request struct {
	view    *forest.View
	scratch *bytes.Buffer
}

// WithView returns the context for one request. Its data is built in scratch, which must be empty, and must be left
// alone until the reply is written.
func WithView(ctx context.Context, view *forest.View, scratch *bytes.Buffer) context.Context {
	return context.WithValue(ctx, requestKey{}, &request{view, scratch})
}

// ParseAt reads the name of a view: published, draft, editor:ID or revision:ID.
func ParseAt(text string) (at forest.At, err error) {
	kind, id, _ := strings.Cut(text, ":")
	switch {
	case text == "published":
		return at, nil
	case text == "draft":
		at.Branch = forest.Draft
	case kind == "editor":
		if editor, err := uuid.Parse(id); err == nil {
			at.Editor = editor
		}
	case kind == "revision":
		if revision, ok := store.ParseHash(id); ok {
			at.Revision = revision
		}
	}
	if at == (forest.At{}) {
		err = fault.New(fault.BadRequest, "at must be published, draft, editor:ID or revision:ID, and is %.100q", text)
	}
	return at, err
}
