package httpapi_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/httpapi"
	"treecms/store"
	"treecms/store/memory"
)

const (
	adminToken = "admin-token-for-tests"
	treesQuery = `{forest(name:"f"){trees{name}}}`
)

type server struct {
	t       testing.TB
	handler http.Handler
}

func newServer(t testing.TB, options httpapi.Options) server {
	service := forest.New(memory.New(), forest.Options{})
	t.Cleanup(service.Close)
	if _, err := service.EnsureAdmin(t.Context(), adminToken); err != nil {
		t.Fatal(err)
	}
	s := server{t, httpapi.New(service, options)}
	s.mutate(`createForest(name:"f",public:true){userErrors{code}}`)
	return s
}

// send makes a request; headers are names and values in turn.
func (s server) send(method, target, body string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Add(headers[i], headers[i+1])
	}
	recorder := httptest.NewRecorder()
	s.handler.ServeHTTP(recorder, r)
	return recorder
}

func (s server) get(query string, headers ...string) *httptest.ResponseRecorder {
	return s.send(http.MethodGet, "/graphql?query="+url.QueryEscape(query), "", headers...)
}

func (s server) mutate(fields string) {
	s.t.Helper()
	body, _ := json.Marshal(map[string]string{"query": "mutation{" + fields + "}"})
	got := s.send(http.MethodPost, "/graphql", string(body), "Content-Type", "application/json", "Authorization", "Bearer "+adminToken)
	if strings.Contains(got.Body.String(), `"code"`) || got.Header().Get("ETag") != "" {
		s.t.Fatalf("%s: %v, %s", fields, got.Header(), got.Body)
	}
}

func TestABadTokenIsRefusedEvenForPublicContent(t *testing.T) {
	s := newServer(t, httpapi.Options{})
	for _, headers := range [][]string{
		{"Authorization", "Bearer wrong"}, {"Authorization", "Bearer "}, {"Authorization", ""}, {"Authorization", adminToken},
		{"Authorization", "Basic " + adminToken}, {"Authorization", "Bearer " + adminToken, "Authorization", "Bearer wrong"},
	} {
		got := s.get(treesQuery, headers...)
		body := got.Body.String()
		if got.Code != http.StatusUnauthorized || got.Header().Get("WWW-Authenticate") == "" || !strings.Contains(body, "UNAUTHENTICATED") || strings.Contains(body, "data") {
			t.Errorf("%q: %d %s", headers, got.Code, body)
		}
	}
	if got := s.get("{tokens{name}}", "Authorization", "bearer  "+adminToken); got.Body.String() != `{"data":{"tokens":[{"name":"admin"}]}}` {
		t.Errorf("a good token: %s", got.Body)
	}
}

func TestAnETagHoldsUntilTheAnswerChanges(t *testing.T) {
	s := newServer(t, httpapi.Options{})
	tag := s.get(treesQuery).Header().Get("ETag")
	s.mutate(`createTree(forest:"f",name:"site"){userErrors{code}}`)
	got := s.get(treesQuery, "If-None-Match", `"other", `+tag)
	if got.Code != http.StatusNotModified || got.Body.Len() > 0 || got.Header().Get("ETag") != tag {
		t.Errorf("after a draft edit: %d %v %s", got.Code, got.Header(), got.Body)
	}
	if got := s.get(treesQuery, "If-None-Match", tag, "Authorization", "Bearer wrong"); got.Code != http.StatusUnauthorized {
		t.Errorf("with a bad token: %d", got.Code)
	}
	s.mutate(`publish(forest:"f"){userErrors{code}}`)
	got = s.get(treesQuery, "If-None-Match", tag)
	if got.Code != http.StatusOK || !strings.Contains(got.Body.String(), "site") || got.Header().Get("ETag") == tag {
		t.Errorf("after a publish: %d %v %s", got.Code, got.Header(), got.Body)
	}
}

func TestCachesMustAskAgainAndKeepCallersApart(t *testing.T) {
	s := newServer(t, httpapi.Options{})
	for want, got := range map[string]*httptest.ResponseRecorder{
		"public, no-cache":  s.get(treesQuery),
		"private, no-cache": s.get(treesQuery, "Authorization", "Bearer "+adminToken),
		"no-store":          s.get("{tokens{name}}"),
	} {
		header := got.Header()
		if header.Get("Cache-Control") != want || !strings.Contains(header.Get("Vary"), "Authorization") || (header.Get("ETag") == "") != (want == "no-store") {
			t.Errorf("want %s: %v", want, header)
		}
	}
}

func TestOnlyLargeResponsesAreCompressedAndOnlyOnRequest(t *testing.T) {
	s := newServer(t, httpapi.Options{})
	const large = "{__schema{types{name description}}}"
	plain := s.get(large).Body.Bytes()
	for _, accept := range []string{"gzip", "br, GZIP;q=0.5", "*"} {
		got := s.get(large, "Accept-Encoding", accept)
		reader, err := gzip.NewReader(got.Body)
		if err != nil {
			t.Fatalf("%s: %v", accept, err)
		}
		if body, err := io.ReadAll(reader); err != nil || !bytes.Equal(body, plain) || got.Header().Get("Content-Encoding") != "gzip" {
			t.Errorf("%s: %v, %v", accept, got.Header(), err)
		}
	}
	for accept, query := range map[string]string{"gzip": treesQuery, "gzip;q=0, *": large, "br": large} {
		if got := s.get(query, "Accept-Encoding", accept); got.Header().Get("Content-Encoding") != "" || !json.Valid(got.Body.Bytes()) {
			t.Errorf("%s: %v", accept, got.Header())
		}
	}
}

func TestPagesMayCallFromTheAllowedOrigins(t *testing.T) {
	const origin = "https://www.example.org"
	for want, origins := range map[string][]string{"*": nil, origin: {"https://*.example.org"}, "": {"https://example.com"}} {
		s := newServer(t, httpapi.Options{Origins: origins})
		preflight := s.send(http.MethodOptions, "/graphql", "", "Origin", origin,
			"Access-Control-Request-Method", http.MethodPost, "Access-Control-Request-Headers", "authorization,content-type")
		for _, got := range []*httptest.ResponseRecorder{preflight, s.get(treesQuery, "Origin", origin)} {
			if got.Header().Get("Access-Control-Allow-Origin") != want || got.Header().Get("Access-Control-Allow-Credentials") != "" {
				t.Errorf("%q: %v", origins, got.Header())
			}
		}
	}
}

func TestRequestsAreLoggedOnlyForDebuggingAndWithoutSecrets(t *testing.T) {
	for level, logged := range map[slog.Level]bool{slog.LevelInfo: false, slog.LevelDebug: true} {
		var log bytes.Buffer
		s := newServer(t, httpapi.Options{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: level}))})
		s.get("{secret}", "Authorization", "Bearer secret")
		if text := log.String(); strings.Contains(text, "method=GET path=/graphql status=401") != logged || strings.Contains(text, "secret") {
			t.Errorf("%s: %s", level, text)
		}
	}
}

func TestThePlaygroundOpensOnExamplesAsText(t *testing.T) {
	s := newServer(t, httpapi.Options{Examples: []httpapi.Example{{Query: "query Menu # </script><b>"}}})
	page := s.send(http.MethodGet, "/playground", "").Body.String()
	tabs, render := strings.Index(page, `"tabs":[{"query":"query Menu`), strings.Index(page, "ReactDOM.render")
	if tabs < strings.Index(page, "graphiql.min.js") || render < tabs || strings.Contains(page, "<b>") {
		t.Error(page)
	}
}

// unreachable is a store whose heads cannot be read.
type unreachable struct{ store.Store }

func (unreachable) Head(context.Context, uuid.UUID, string) (store.Hash, error) {
	return store.Hash{}, fault.Wrap(errors.New("secret address"), fault.Unavailable, "the store is unavailable")
}

func TestWithoutItsStoreTheServerIsAliveButNotReady(t *testing.T) {
	if got := newServer(t, httpapi.Options{}).send(http.MethodGet, "/readyz", ""); got.Code != http.StatusOK {
		t.Errorf("with a store: %d", got.Code)
	}
	quiet := slog.New(slog.DiscardHandler)
	service := forest.New(unreachable{memory.New()}, forest.Options{Logger: quiet})
	t.Cleanup(service.Close)
	s := server{t, httpapi.New(service, httpapi.Options{Logger: quiet})}
	for target, status := range map[string]int{"/healthz": 200, "/readyz": 503, "/graphql?query={forests{name}}": 503} {
		if got := s.send(http.MethodGet, target, ""); got.Code != status || strings.Contains(got.Body.String(), "secret") {
			t.Errorf("%s: %d %s", target, got.Code, got.Body)
		}
	}
}
