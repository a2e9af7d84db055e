package telemetry_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/uuid"

	"treecms/internal/telemetry"
	"treecms/store"
	"treecms/store/memory"
)

type discard struct{ http.ResponseWriter }

func (discard) WriteHeader(int) {}

// cachedResponse does to a store what a cached response does: it reads two heads.
func cachedResponse(data store.Store) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Pattern = "/graphql/{forest}"
		_, _ = data.Head(r.Context(), uuid.Nil, "catalog")
		_, _ = data.Head(r.Context(), uuid.Max, "published")
		w.WriteHeader(http.StatusOK)
	})
}

func metered() http.Handler {
	m := telemetry.NewMetrics()
	return m.Requests(cachedResponse(m.Store(memory.New())))
}

func BenchmarkRequest(b *testing.B) {
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	var w http.ResponseWriter = discard{}
	for name, handler := range map[string]http.Handler{"bare": cachedResponse(memory.New()), "metered": metered()} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				handler.ServeHTTP(w, r)
			}
		})
	}
}

func TestCountingARequestAllocatesNothing(t *testing.T) {
	handler, r := metered(), httptest.NewRequest(http.MethodGet, "/", nil)
	var w http.ResponseWriter = discard{}
	if n := testing.AllocsPerRun(1000, func() { handler.ServeHTTP(w, r) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestLabelsHoldNothingFromARequest(t *testing.T) {
	m, routes := telemetry.NewMetrics(), http.NewServeMux()
	routes.HandleFunc("GET /sites/{forest}/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
	handler := m.Requests(routes)
	for _, path := range []string{"/sites/secret/page", "/sites/secret", "/secret", "/secret/../secret"} {
		handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil))
	}
	page := httptest.NewRecorder()
	m.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
	if text := page.Body.String(); strings.Contains(text, "secret") || !strings.Contains(text, `requests_total{route="/sites",status="418"} 1`) {
		t.Error(text)
	}
}
