// Package resolver answers the fields of the fixed GraphQL schema that read or write the store.
//
// It only translates between the schema and a forest.Session, which checks every right. Each node that
// is returned counts towards the request's limit, and the nodes of a list are loaded together.
package resolver

import (
	"context"

	"github.com/99designs/gqlgen/graphql"

	"treecms/graph"
	"treecms/internal/forest"
	"treecms/internal/gqlserver"
	"treecms/internal/render"
)

// NewSchema returns the fixed schema. Run its operations in a context from WithSession.
func NewSchema(engine *render.Engine) graphql.ExecutableSchema {
	config := graph.Config{Resolvers: root{engine}}
	config.Schema = gqlserver.WithoutDefer(graph.NewExecutableSchema(config).Schema())
	return graph.NewExecutableSchema(config)
}

type sessionKey struct{}

// WithSession returns a context in which operations act as the session's caller.
func WithSession(ctx context.Context, session *forest.Session) context.Context {
	return context.WithValue(ctx, sessionKey{}, session)
}

func sessionOf(ctx context.Context) *forest.Session { return ctx.Value(sessionKey{}).(*forest.Session) }

type root struct{ engine *render.Engine }

func (root) Query() graph.QueryResolver                 { return query{} }
func (root) Mutation() graph.MutationResolver           { return mutation{} }
func (root) Subscription() graph.SubscriptionResolver   { return subscription{} }
func (root) Forest() graph.ForestResolver               { return forestFields{} }
func (root) Tree() graph.TreeResolver                   { return treeFields{} }
func (r root) Node() graph.NodeResolver                 { return nodeFields(r) }
func (root) NodeVersion() graph.NodeVersionResolver     { return versionFields{} }
func (root) Revision() graph.RevisionResolver           { return revisionFields{} }
func (root) Editor() graph.EditorResolver               { return editorFields{} }
func (root) CommitPayload() graph.CommitPayloadResolver { return commitFields{} }

// valueOf returns an optional argument, or the zero value if it is absent or null.
func valueOf[T any](optional *T) (value T) {
	if optional != nil {
		return *optional
	}
	return value
}
