package delivery_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store"
)

// lagging makes a server trust the published head that it has read for the whole of a test.
type lagging struct{ store.Store }

func (lagging) Lease() time.Duration { return time.Hour }

func TestACursorFromAServerThatIsAheadNeverLeadsBackwards(t *testing.T) {
	const sdl, page = "type Page { n: Int }", "{ nodes { _path } pageInfo { endCursor } }"
	add := func(name string) tree.Edit {
		return tree.Add{Parent: tree.Ref{Tree: "site"}, Name: name, Fields: tree.Fields{Type: "Page"}}
	}
	for _, query := range []string{
		`{ pageList(parent: "/", first: 1 %s) ` + page + ` }`,
		`{ content(path: "/") { _children(first: 1 %s) ` + page + ` } }`,
		`{ content(path: "/") { _descendants(first: 1 %s) ` + page + ` } }`,
	} {
		for _, retyped := range []bool{false, true} {
			ahead := newFixture(t, sdl)
			ahead.load([]tree.Edit{tree.AddTree{Name: "site"}, add("a"), add("b")})
			behind := serve(t, lagging{ahead.store}, 1<<20)
			const probe = `{ page(path: "/b") { _path } }`
			before := behind.ask(probe)
			if retyped {
				if _, _, err := ahead.session().SetContentTypes(t.Context(), forest.TypesRequest{Forest: forestName, SDL: sdl + " type More { n: Int }"}); err != nil {
					t.Fatal(err)
				}
			}
			ahead.load([]tree.Edit{tree.Remove{Node: tree.Ref{Tree: "site", Path: "/b"}}, add("c")})
			if now := behind.ask(probe); now != before || now == ahead.ask(probe) {
				t.Fatalf("the second server is not behind: %s", now)
			}
			cursor := regexp.MustCompile(`"endCursor":("[^"]+")`).FindStringSubmatch(ahead.ask(fmt.Sprintf(query, "")))[1]
			next := fmt.Sprintf(query, "after: "+cursor)
			got := behind.ask(next)
			if retyped {
				if !strings.Contains(got, "UNAVAILABLE") {
					t.Errorf("%s was read with the old types: %s", next, got)
				}
				got = behind.ask(next)
			}
			if !strings.Contains(got, `"nodes":[{"_path":"/c"}]`) {
				t.Errorf("%s: %s", next, got)
			}
		}
	}
}
