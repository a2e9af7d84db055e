// Package gqlserver runs GraphQL requests against any graphql.ExecutableSchema.
//
// It reads requests as the GraphQL-over-HTTP specification describes them, refuses costly ones before
// the costly step, validates each query text once for each schema, and coerces variables strictly.
// An executor's data is copied into the reply as it is, never decoded or encoded again.
//
// Every error that leaves this package has extensions.code. Only the message of a fault.Error is shown:
// any other error, a fault's cause and a panic go to the log. Cached documents are shared between
// requests, and nothing changes them once they are cached.
package gqlserver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"log/slog"
	"maps"
	"sync/atomic"

	"github.com/99designs/gqlgen/graphql"
	"github.com/maypok86/otter/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

// Options configures a Server. The zero value is usable.
type Options struct {
	Logger         *slog.Logger // slog.Default() if nil
	documentBytes  uint64       // memory for validated documents and their plans; 32 MiB if zero
	persistedBytes uint64       // memory for the texts of persisted queries; 8 MiB if zero
	Streams        *Streams     // closes WebSockets and event streams; if nil, only their clients do
}

// Server holds what all schemas share, so that memory does not grow with their number.
type Server struct {
	log       *slog.Logger
	documents *otter.Cache[documentKey, *document]
	persisted *otter.Cache[[sha256.Size]byte, string]
	endpoints atomic.Uint64
	streams   *Streams
}

type documentKey struct {
	endpoint uint64
	query    string
}

// cacheEntryBytes is about what a cache spends on an entry beside its value.
const cacheEntryBytes = 160

// New returns a server with empty caches.
func New(options Options) *Server {
	return &Server{
		log:     cmp.Or(options.Logger, slog.Default()),
		streams: cmp.Or(options.Streams, NewStreams()),
		documents: otter.Must(&otter.Options[documentKey, *document]{
			MaximumWeight: cmp.Or(options.documentBytes, 32<<20),
			Weigher:       func(_ documentKey, doc *document) uint32 { return weight(doc.bytes) },
		}),
		persisted: otter.Must(&otter.Options[[sha256.Size]byte, string]{
			MaximumWeight: cmp.Or(options.persistedBytes, 8<<20),
			Weigher:       func(_ [sha256.Size]byte, query string) uint32 { return weight(len(query)) },
		}),
	}
}

func weight(bytes int) uint32 { return uint32(min(bytes+cacheEntryBytes, 1<<31-1)) }

// Endpoint serves one version of one schema. When the schema changes, make a new endpoint: the old
// one's documents are never used for it, and leave the cache as new ones arrive.
type Endpoint struct {
	server   *Server
	id       uint64
	executor graphql.ExecutableSchema
	schema   *ast.Schema
}

// Endpoint returns an endpoint for the executor, which may also be a Planner.
func (s *Server) Endpoint(executor graphql.ExecutableSchema) *Endpoint {
	return &Endpoint{server: s, id: s.endpoints.Add(1), executor: executor, schema: WithoutDefer(executor.Schema())}
}

// WithoutDefer returns the schema without @defer, which gqlparser adds to every schema and no endpoint
// accepts. An executor should introspect the result, so as not to advertise the directive.
func WithoutDefer(schema *ast.Schema) *ast.Schema {
	plain := *schema
	plain.Directives = maps.Clone(schema.Directives)
	delete(plain.Directives, "defer")
	return &plain
}

// Planner is an executor that compiles operations. A plan is made once, cached with its document and
// shared by concurrent requests.
//
// The document is valid and within the limits. Numbers and empty lists inside literals of custom
// scalars appear in it as variables, whose values every request carries. Field.ObjectDefinition is nil.
type Planner interface {
	// Plan returns the plan and about how much memory it holds.
	Plan(doc *ast.QueryDocument, operation *ast.OperationDefinition) (plan any, bytes int, err error)
}

const planExtension = "plan"

// PlanOf returns the plan of the running operation, for a Planner's Exec method.
func PlanOf(ctx context.Context) any {
	return graphql.GetOperationContext(ctx).Stats.GetExtension(planExtension)
}
