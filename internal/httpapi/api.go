// Package httpapi is the server's HTTP surface: routes, bearer tokens, CORS, compression, validators, admission, the
// response cache, assets and rendered sites.
//
// It decides no rights. It passes the token to the forest service, and no cache downstream may reuse a
// response without asking again, so a publish or a revoked token takes effect at once.
package httpapi

import (
	"cmp"
	"log/slog"
	"net/http"

	"treecms/internal/admission"
	"treecms/internal/editor"
	"treecms/internal/forest"
	"treecms/internal/gqlserver"
	"treecms/internal/render"
	"treecms/internal/telemetry"
	"treecms/resolver"
)

// Options configures the handler. The zero value is usable.
type Options struct {
	// Logger gets failures, and each request at the debug level. The default is slog.Default().
	Logger *slog.Logger
	// Origins are the sites whose pages may call the API, such as "https://*.example.org". The default is
	// any site: there are no cookies, so a page can do only what its own token allows.
	Origins []string
	// ResponseCache is the memory for whole responses, in bytes. Zero turns that cache off.
	ResponseCache uint64
	// Examples are the tabs that the playground opens with.
	Examples []Example
	// Streams lets the caller close WebSockets and event streams, which a server's shutdown does not.
	Streams *gqlserver.Streams
	// Concurrency is how many queries may run at once. Zero leaves it to admission.New.
	Concurrency int
	// Metrics, if set, gets the figures of the caches, the commit queues and admission.
	Metrics *telemetry.Metrics
	// Routes, if set, has other routes, to which those of this package are added.
	Routes *http.ServeMux
}

const graphqlPath = "/graphql"

type api struct {
	service *forest.Service
	log     *slog.Logger
	server  *gqlserver.Server
	fixed   *gqlserver.Endpoint
	engine  *render.Engine
	origins []string

	responses *responseCache
	gates     *admission.Control
}

func newAPI(service *forest.Service, options Options) *api {
	a := &api{service: service, engine: render.New(), origins: options.Origins, log: cmp.Or(options.Logger, slog.Default())}
	a.server = gqlserver.New(gqlserver.Options{Logger: a.log, Streams: options.Streams})
	a.responses = newResponseCache(options.ResponseCache)
	a.fixed = a.server.Endpoint(admittedSchema{resolver.NewSchema(a.engine)})
	a.gates = admission.New(options.Concurrency)
	if options.Metrics != nil {
		a.report(options.Metrics)
	}
	return a
}

// New returns the handler for all routes.
func New(service *forest.Service, options Options) http.Handler {
	a := newAPI(service, options)
	routes := cmp.Or(options.Routes, http.NewServeMux())
	routes.Handle(graphqlPath, withCORS(options.Origins, http.HandlerFunc(a.graphql)))
	routes.Handle(typedPath, withCORS(options.Origins, a.typed()))
	routes.Handle("/assets/", a.assets())
	a.routeSites(routes)
	a.routePlayground(routes, options.Examples)
	routes.HandleFunc("GET /{$}", a.start)
	editor.Mount(routes)
	routes.HandleFunc("GET /healthz", a.health)
	routes.HandleFunc("GET /readyz", a.ready)
	return withRequestLog(a.log, routes)
}
