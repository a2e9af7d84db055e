// Package apitest is the end-to-end suite and its harness. Tests talk HTTP to a server that is wired
// as the program wires it, once for each back end, and know nothing of its insides.
//
// Run gives a test a Server. A Client sends requests with one token, a Site is shorthand for one
// forest, and a Response has assertions that can be chained.
package apitest

import (
	"log/slog"
	"net/http/httptest"
	"sync"
	"testing"

	"treecms/internal/cli"
	"treecms/store"
	"treecms/store/storetest"
)

// AdminToken is the admin token of every test server.
const AdminToken = "admin-token-for-tests-only"

// Server is a running server.
type Server struct {
	URL              string
	Store            store.Store
	Admin, Anonymous *Client

	t    *testing.T
	stop func()
}

// Run runs test in parallel with others, on a new server for each back end.
func Run(t *testing.T, test func(t *testing.T, s *Server)) {
	t.Helper()
	t.Parallel()
	storetest.Each(t, func(t *testing.T, open func() store.Store) { test(t, Start(t, open())) })
}

// Start serves a store until the test ends.
func Start(t *testing.T, data store.Store) *Server {
	t.Helper()
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	app, err := cli.NewApp(t.Context(), data, cli.Config{
		AdminToken: AdminToken, CacheBytes: 32 << 20, ResponseBytes: 8 << 20, PrivateWebhooks: true, Logger: log,
	})
	if err != nil {
		t.Fatalf("starting the server: %v", err)
	}
	listener := httptest.NewServer(app.Handler)
	s := &Server{
		URL: listener.URL, Store: data, t: t,
		Admin: NewClient(t, listener.URL, AdminToken), Anonymous: NewClient(t, listener.URL, ""),
		stop: sync.OnceFunc(func() { app.Streams.Close(); listener.Close(); app.Close() }),
	}
	t.Cleanup(s.stop)
	return s
}

// Restart stops the server, and returns another on the reopened store, with cold caches.
func (s *Server) Restart() *Server {
	s.t.Helper()
	s.stop()
	return Start(s.t, storetest.Restart(s.t, s.Store))
}

// Token returns a client with a new token, which is for every forest if forest is empty.
func (s *Server) Token(name, role, forest string) *Client {
	s.t.Helper()
	vars := Vars{"name": name, "role": role}
	if forest != "" {
		vars["forest"] = forest
	}
	created := s.Admin.Do(`mutation($name: String!, $role: Role!, $forest: String) {
		createToken(name: $name, role: $role, forest: $forest) { secret userErrors { code message } }
	}`, vars)
	return NewClient(s.t, s.URL, created.String("createToken.secret"))
}
