package delivery

import (
	"context"
	"fmt"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"treecms/internal/contenttype"
	"treecms/internal/gqlserver"
	"treecms/internal/markdown"
)

// schema is one flavour's types and resolvers. It never changes.
type schema struct {
	types     *contenttype.Schema
	sdl       string
	ast       *ast.Schema
	resolvers map[coordinate]resolver
	markdown  *markdown.Renderer
}

// coordinate names a field of an object type.
type coordinate struct{ object, field string }

var (
	_ graphql.ExecutableSchema = (*schema)(nil)
	_ gqlserver.Planner        = (*schema)(nil)
)

func newSchema(f flavour, renderer *markdown.Renderer) (*schema, error) {
	g := generate(f)
	loaded, err := gqlparser.LoadSchema(&ast.Source{Input: g.sdl.String()})
	if err != nil {
		return nil, fmt.Errorf("building the typed schema: %w", err)
	}
	return &schema{types: f.types, sdl: g.sdl.String(), ast: gqlserver.WithoutDefer(loaded), resolvers: g.resolvers, markdown: renderer}, nil
}

func (s *schema) resolver(object, field string) resolver {
	if field == "__typename" {
		return constant(string(appendText(nil, object)))
	}
	return s.resolvers[coordinate{object, field}]
}

// Schema implements graphql.ExecutableSchema.
func (s *schema) Schema() *ast.Schema { return s.ast }

// Complexity implements graphql.ExecutableSchema. Costs are counted as they arise, so it has no estimate.
func (*schema) Complexity(context.Context, string, string, int, map[string]any) (int, bool) {
	return 0, false
}

// Exec implements graphql.ExecutableSchema.
func (s *schema) Exec(context.Context) graphql.ResponseHandler { return s.execute }
