package apitest_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "treecms/internal/apitest"
	"treecms/internal/search"
	"treecms/store/memory"
)

var pathField = regexp.MustCompile(`"path":"([^"]*)"`)

// pathsIn returns the paths in an answer, in their order.
func pathsIn(r *Response) string {
	var paths []string
	for _, match := range pathField.FindAllStringSubmatch(r.Body, -1) {
		paths = append(paths, match[1])
	}
	return strings.Join(paths, " ")
}

func inDraft(site Site, fields string, args ...any) *Response {
	return site.Do(fmt.Sprintf(`{ forest(name: %q, at: %s) { %s } }`, site.Name, Draft, fmt.Sprintf(fields, args...)))
}

func TestAWideListIsReadFromAnyIndexAndSearchedUpToALimit(t *testing.T) {
	t.Parallel()
	const count = search.MaxScanned + 1000
	site := Start(t, memory.New()).Admin.NewSite("f")
	edits := make([]map[string]any, count)
	for i := range edits {
		edits[i] = map[string]any{"add": map[string]any{"parent": map[string]any{"path": "site:/"}, "name": fmt.Sprint("n", i)}}
	}
	for start := 0; start < count; start += count / 3 {
		site.Do(`mutation($edits: [Edit!]!) { edit(forest: "f", edits: $edits) { userErrors { code } } }`, Vars{"edits": edits[start : start+count/3]})
	}
	for index := 0; index < count; index += 997 {
		got := inDraft(site, `tree(name: "site") { root { childCount childrenAt(index: %d, first: 2) { path index } } }`, index).Body
		if want := fmt.Sprintf(`"childCount":%d,"childrenAt":[{"path":"/n%d","index":%[2]d},{"path":"/n%d","index":%[3]d}]`, count, index, index+1); !strings.Contains(got, want) {
			t.Fatalf("want %s in %s", want, got)
		}
	}
	if got := pathsIn(inDraft(site, `tree(name: "site") { root { childrenAt(index: %d) { path } } }`, count)); got != "" {
		t.Errorf("past the end: %s", got)
	}
	if got := inDraft(site, `search(text: "n%d") { complete nodes { path } }`, count-1).Body; !strings.Contains(got, `"complete":false,"nodes":[]`) {
		t.Errorf("a search that gave up: %s", got)
	}
	if got := pathsIn(inDraft(site, `search(text: "/n%d") { nodes { path } }`, count-1)); got != fmt.Sprint("/n", count-1) {
		t.Errorf("a path past the limit: %s", got)
	}
}

func TestSearchFindsByWordsPathUUIDAndType(t *testing.T) {
	t.Parallel()
	site := Start(t, memory.New()).Admin.NewSite("f", "/blog")
	site.SetTypes("type Author { name: String }", "")
	site.Edit(Add("/blog/seeds", `{title: "The CAFÉ swap"}`), Add("/blog/seed", "{}"), AddTyped("/team", "Author", `{name: "Café team"}`)).OK()
	for arguments, want := range map[string]string{
		`text: "swap café"`:                         "/blog/seeds",
		`text: "café"`:                              "/blog/seeds /team",
		`text: "café", first: 1`:                    "/blog/seeds",
		`text: "café", types: ["Author"]`:           "/team",
		`text: "/blog/seed"`:                        "/blog/seed /blog/seeds",
		`text: "site:/blog/"`:                       "/blog /blog/seeds /blog/seed",
		`text: "other:/blog/"`:                      "",
		`text: "00000000-0000-0000-0000-00000"`:     "",
		fmt.Sprintf("text: %q", site.UUID("/team")): "/team",
	} {
		if got := pathsIn(inDraft(site, "search(%s) { nodes { path } }", arguments)); got != want {
			t.Errorf("%s: got %q, want %q", arguments, got, want)
		}
	}
}

func TestAPublishPreviewShowsWhatPublishingDoesAndDoesNothing(t *testing.T) {
	t.Parallel()
	site := Start(t, memory.New()).Admin.NewSite("f", "/a", "/b")
	site.Publish()
	site.Edit(`{move: {node: `+Ref("/a")+`, name: "old"}}`, Add("/a", "{}"), Set("/b", "{n: 1}")).OK()
	if got := pathsIn(inDraft(site, "publishPreview(nodes: [%s]) { nodes { after { path } } }", Ref("/a"))); got != "/old /a" {
		t.Errorf("want the new node and the one in its way, got %q", got)
	}
	site.HasPaths(Published, "/a /b")
}
