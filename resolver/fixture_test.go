package resolver_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"treecms/internal/forest"
	"treecms/internal/gqlserver"
	"treecms/internal/render"
	"treecms/resolver"
	"treecms/store"
	"treecms/store/memory"
)

// site is a forest "f" with a tree "site", as its operator sees it.
type site struct {
	t        testing.TB
	service  *forest.Service
	endpoint *gqlserver.Endpoint
}

func serve(t testing.TB, s store.Store) site {
	service := forest.New(s, forest.Options{})
	t.Cleanup(service.Close)
	return site{t, service, gqlserver.New(gqlserver.Options{}).Endpoint(resolver.NewSchema(render.New()))}
}

func newSite(t testing.TB, paths ...string) site { return newSiteIn(t, memory.New(), paths...) }

func newSiteIn(t testing.TB, in store.Store, paths ...string) site {
	s := serve(t, in)
	s.run(`mutation{createForest(name:"f",locales:["en","de"]){userErrors{code}} createTree(forest:"f",name:"site"){userErrors{code}}}`, nil)
	s.add(paths...)
	return s
}

type object = map[string]any

// add makes nodes whose title is their name.
func (s site) add(paths ...string) {
	s.t.Helper()
	edits := []object{}
	for _, path := range paths {
		at := strings.LastIndex(path, "/") + 1
		edits = append(edits, object{"add": object{"parent": object{"path": "site:/" + path[:at]}, "name": path[at:], "attributes": object{"title": path[at:]}}})
	}
	if got := s.run(`mutation($e:[Edit!]!){edit(forest:"f",edits:$e){userErrors{code message}}}`, object{"e": edits}); strings.Contains(got, "code") {
		s.t.Fatal(got)
	}
}

func (s site) run(query string, variables object) string {
	s.t.Helper()
	session, err := s.service.Operator(s.t.Context(), "Editorial team")
	if err != nil {
		s.t.Fatal(err)
	}
	payload, _ := json.Marshal(object{"query": query, "variables": variables})
	return string(s.endpoint.Answer(resolver.WithSession(s.t.Context(), session), gqlserver.Request{Payload: payload}, new(bytes.Buffer)).Body)
}

// edit commits edits written as literals, and returns the selected part of the payload.
func (s site) edit(edits, selections string) string {
	s.t.Helper()
	return s.run(`mutation{edit(forest:"f",edits:[`+edits+`]){`+selections+`}}`, nil)
}

// at selects fields of a node of the draft.
func (s site) at(path, selections string) string {
	s.t.Helper()
	return s.run(`{forest(name:"f",at:{branch:DRAFT}){tree(name:"site"){node(path:"`+path+`"){`+selections+`}}}}`, nil)
}

// field decodes the first value with a key in a response.
func field[T any](t testing.TB, response, key string) (value T) {
	t.Helper()
	_, rest, _ := strings.Cut(response, `"`+key+`":`)
	if err := json.NewDecoder(strings.NewReader(rest)).Decode(&value); err != nil || strings.HasPrefix(response, `{"errors"`) {
		t.Fatalf("no %s in %s", key, response)
	}
	return value
}

func expect(t *testing.T, response, part string) {
	t.Helper()
	if !strings.Contains(response, part) {
		t.Errorf("want %s\nin %.1000s", part, response)
	}
}
