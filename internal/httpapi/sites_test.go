package httpapi_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"treecms/internal/httpapi"
)

func TestAPreviewKeyStaysOutOfTheLog(t *testing.T) {
	var log bytes.Buffer
	s := newServer(t, httpapi.Options{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	s.send(http.MethodGet, "/preview/the-key/f/site/a", "")
	s.send(http.MethodGet, "/preview-assets/the-key/f/1", "")
	if strings.Contains(log.String(), "the-key") || !strings.Contains(log.String(), "/f/site/a") {
		t.Error(log.String())
	}
}

// BenchmarkRenderedPage gets one page, with its ancestors, as HTML and through GraphQL, with and without the response cache.
func BenchmarkRenderedPage(b *testing.B) {
	const query = `{"query":"{forest(name:\"f\"){tree(name:\"site\"){node(path:\"/a/a/a\"){attributes ancestors{path attribute(name:\"title\")}}}}}"}`
	for _, cache := range []uint64{64 << 20, 0} {
		s := newServer(b, httpapi.Options{ResponseCache: cache})
		s.mutate(`createTree(forest:"f",name:"site"){userErrors{code}}`)
		for depth := range 3 {
			s.mutate(fmt.Sprintf(`edit(forest:"f",edits:{add:{parent:{path:"site:/%s"},name:"a",attributes:{title:"A title",body:"%s"}}}){userErrors{code}}`,
				strings.Repeat("a/", depth), strings.Repeat("Some text. ", 200)))
		}
		s.mutate(`publish(forest:"f"){userErrors{code}}`)
		for _, way := range []struct{ name, method, target, body string }{
			{"graphql", http.MethodPost, "/graphql", query}, {"html", http.MethodGet, "/sites/f/site/a/a/a", ""},
		} {
			b.Run(fmt.Sprintf("cache=%t/%s", cache > 0, way.name), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if got := s.send(way.method, way.target, way.body, "Content-Type", "application/json"); !bytes.Contains(got.Body.Bytes(), []byte("Some text.")) {
						b.Fatal(got.Body)
					}
				}
			})
		}
	}
}
