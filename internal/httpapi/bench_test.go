package httpapi_test

import (
	"net/http"
	"strings"
	"testing"

	"treecms/internal/httpapi"
)

// BenchmarkPage reads a published page and its three ancestors, without a network.
func BenchmarkPage(b *testing.B) {
	s := newServer(b, httpapi.Options{})
	s.mutate(`createTree(forest:"f",name:"site"){userErrors{code}}`)
	attributes := `{title:"A title",date:"2026-03-01",body:"` + strings.Repeat("Some text. ", 200) + `"}`
	for _, parent := range []string{"/", "/a", "/a/a"} {
		s.mutate(`edit(forest:"f",edits:{add:{parent:{path:"site:` + parent + `"},name:"a",attributes:` + attributes + `}}){userErrors{code}}`)
	}
	s.mutate(`publish(forest:"f"){userErrors{code}}`)
	const request = `{"variables":{"path":"/a/a/a"},"query":"query($path:String!){forest(name:\"f\"){tree(name:\"site\"){node(path:$path){` +
		`title:attribute(name:\"title\") date:attribute(name:\"date\") body:attribute(name:\"body\") ` +
		`ancestors{path title:attribute(name:\"title\")}}}}}"}`
	b.ReportAllocs()
	for b.Loop() {
		got := s.send(http.MethodPost, "/graphql", request, "Content-Type", "application/json")
		if !strings.HasSuffix(got.Body.String(), `{"path":"/a/a","title":"A title"}]}}}}}`) {
			b.Fatal(got.Body)
		}
	}
}
