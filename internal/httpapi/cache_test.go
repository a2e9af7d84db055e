package httpapi

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"treecms/internal/forest"
	"treecms/store/memory"
)

func TestACachedAnswerServesOnlyTheSameCallerAndRevision(t *testing.T) {
	service := forest.New(memory.New(), forest.Options{})
	t.Cleanup(service.Close)
	if _, err := service.EnsureAdmin(t.Context(), "admin"); err != nil {
		t.Fatal(err)
	}
	a := newAPI(service, Options{ResponseCache: 1 << 20})
	post := func(token, query string) string {
		r := httptest.NewRequest(http.MethodPost, graphqlPath, strings.NewReader(`{"query":`+strconv.Quote(query)+`}`))
		if r.Header.Set("Content-Type", "application/json"); token != "" {
			r.Header.Set("Authorization", "Bearer "+token)
		}
		w := httptest.NewRecorder()
		a.graphql(w, r)
		return w.Body.String()
	}
	read := func(token, want string, hits uint64) {
		t.Helper()
		got := post(token, `{a: forest(name: "open") {tree(name: "t") {name}} b: forest(name: "closed") {name}}`)
		if got != `{"data":`+want+`}` || a.responses.hits.Load() != hits {
			t.Fatalf("got %s after %d hits, want %s after %d", got, a.responses.hits.Load(), want, hits)
		}
	}
	read("", `{"a":null,"b":null}`, 0)
	created := post("admin", `mutation {
		a: createForest(name: "open", public: true) {__typename} b: createForest(name: "closed") {__typename}
		createTree(forest: "open", name: "t") {__typename} createToken(name: "reader", role: READ) {secret}}`)
	_, reader, _ := strings.Cut(strings.TrimRight(created, `"}`), `"secret":"`)
	read(reader, `{"a":{"tree":null},"b":{"name":"closed"}}`, 0)
	for range 2 { // the first answer was never used, so it is replaced only when the question is repeated
		read("", `{"a":{"tree":null},"b":null}`, 0)
	}
	read("", `{"a":{"tree":null},"b":null}`, 1)
	post("admin", `mutation {publish(forest: "open") {__typename}}`)
	read("", `{"a":{"tree":{"name":"t"}},"b":null}`, 1)
	read("", `{"a":{"tree":{"name":"t"}},"b":null}`, 2)
}

func TestAClientThatAcceptsOnlyEventsGetsNoCachedJSON(t *testing.T) {
	service := forest.New(memory.New(), forest.Options{})
	t.Cleanup(service.Close)
	a := newAPI(service, Options{ResponseCache: 1 << 20})
	for _, want := range []string{"application/json", "text/event-stream"} {
		r := httptest.NewRequest(http.MethodGet, graphqlPath+"?query={__typename}", nil)
		r.Header.Set("Accept", want+", text/event-stream")
		w := httptest.NewRecorder()
		if a.graphql(w, r); !strings.HasPrefix(w.Header().Get("Content-Type"), want) {
			t.Errorf("got %s, want %s", w.Header().Get("Content-Type"), want)
		}
	}
}
