package resolver_test

import (
	"fmt"
	"strings"
	"testing"

	"treecms/store/memory"
	"treecms/store/storetest"
)

type connection struct {
	Nodes    []struct{ Name string }
	PageInfo struct {
		HasNextPage, HasPreviousPage bool
		StartCursor, EndCursor       string
	}
	TotalCount int
}

func (s site) page(list string) connection {
	s.t.Helper()
	return field[connection](s.t, s.at("/", "list:"+list+"{nodes{name} totalCount pageInfo{hasNextPage hasPreviousPage startCursor endCursor}}"), "list")
}

// String shows a page as its names, with an arrow on each side where there is more.
func (c connection) String() string {
	var parts []string
	if c.PageInfo.HasPreviousPage {
		parts = append(parts, "<")
	}
	for _, node := range c.Nodes {
		parts = append(parts, node.Name)
	}
	if c.PageInfo.HasNextPage {
		parts = append(parts, ">")
	}
	return fmt.Sprintf("%s of %d", strings.Join(parts, " "), c.TotalCount)
}

func TestPagesJoinUpInBothDirections(t *testing.T) {
	s := newSite(t, "e", "d", "c", "b", "a", "d/x", "d/x/y")
	cursors := field[[]struct{ Cursor string }](t, s.at("/", "children{edges{cursor}}"), "edges")
	between := fmt.Sprintf("after:%q,before:%q", cursors[0].Cursor, cursors[4].Cursor)
	for list, want := range map[string]string{
		"children":          "e d c b a of 5",
		"children(first:0)": "> of 5",
		"children(first:2)": "e d > of 5",
		"children(last:2)":  "< b a of 5",
		fmt.Sprintf("children(first:3,after:%q)", cursors[1].Cursor):                            "< c b a of 5",
		fmt.Sprintf("children(last:3,before:%q)", cursors[3].Cursor):                            "e d c > of 5",
		fmt.Sprintf("children(after:%q)", cursors[4].Cursor):                                    "< of 5",
		"children(" + between + ")":                                                             "< d c b > of 5",
		"children(last:1," + between + ")":                                                      "< b > of 5",
		"descendants(first:3)":                                                                  "e d x > of 7",
		"descendants(depth:2)":                                                                  "e d x c b a of 6",
		fmt.Sprintf("descendants(after:%q)", s.page("descendants(first:3)").PageInfo.EndCursor): "< y c b a of 7",
	} {
		if got := s.page(list).String(); got != want {
			t.Errorf("%s: got %s, want %s", list, got, want)
		}
	}
}

func TestACursorOutlivesItsNode(t *testing.T) {
	for _, list := range []string{"children", "descendants"} {
		s := newSite(t, "a", "b", "c")
		cursor := s.page(list + "(first:1)").PageInfo.EndCursor
		s.edit(`{remove:{node:{path:"site:/a"}}}`, "revision{id}")
		if got := s.page(fmt.Sprintf("%s(after:%q)", list, cursor)).String(); got != "b c of 2" {
			t.Errorf("%s: %s", list, got)
		}
	}
}

func TestBadPagingArgumentsAreRefused(t *testing.T) {
	s := newSite(t, "a", "a/b")
	foreign := fmt.Sprintf("(after:%q)", s.page("children").PageInfo.EndCursor)
	for _, list := range []string{
		"children(first:-1)", "children(first:1,last:1)", `children(before:"!")`, "descendants(depth:0)",
		"children" + foreign, "descendants" + foreign, "history" + foreign,
	} {
		expect(t, s.at("/a", list+"{nodes{uuid}}"), "BAD_REQUEST")
	}
	expect(t, s.at("/", "children(last:10001){totalCount}"), "LIMIT_EXCEEDED")
}

func TestHistoriesPageFromTheNewest(t *testing.T) {
	s := newSite(t, "a")
	s.edit(`{update:{node:{path:"site:/a"},set:{title:"second"}}}`, "revision{id}")
	first := s.at("/a", "history(first:1){nodes{number author attributes} pageInfo{hasNextPage endCursor}}")
	expect(t, first, `[{"number":2,"author":"Editorial team","attributes":{"title":"second"}}],"pageInfo":{"hasNextPage":true`)
	expect(t, s.at("/a", fmt.Sprintf("history(after:%q){nodes{number} pageInfo{hasNextPage}}", field[string](t, first, "endCursor"))),
		`[{"number":1}],"pageInfo":{"hasNextPage":false}`)

	const revisions = `query($after:String){forest(name:"f",at:{branch:DRAFT}){history(first:2,after:$after){nodes{message parents{message}} pageInfo{endCursor}}}}`
	expect(t, s.run(revisions, object{"after": field[string](t, s.run(revisions, nil), "endCursor")}),
		`[{"message":"Create the tree site","parents":[{"message":"Create the forest"}]},{"message":"Create the forest","parents":[]}]`)
}

func numbered(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("n", i)
	}
	return names
}

func TestAColdListLoadsItsNodesTogether(t *testing.T) {
	counted := storetest.Count(memory.New())
	newSiteIn(t, counted, numbered(3000)...)
	for selection, wantsRecords := range map[string]bool{"name": false, `... on Node{attribute(name:"title")}`: true} {
		cold := serve(t, counted)
		counted.Reset()
		expect(t, cold.at("/", "children(first:3000){edges{node{"+selection+"}}}"), "n2999")
		if counts := counted.Counts(); counts.Gets > 15 || (counts.NodesRead >= 3000) != wantsRecords {
			t.Errorf("%s: %+v", selection, counts)
		}
	}
}

func TestARequestStopsAtTheNodeLimit(t *testing.T) {
	s := newSite(t, numbered(400)...)
	expect(t, s.at("/", "children(first:400){nodes{parent{children(first:400){nodes{name}}}}}"), "limit of 100000 nodes")
	if got := len(s.page("children").Nodes); got != 100 {
		t.Errorf("the default page has %d nodes", got)
	}
}
