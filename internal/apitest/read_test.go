package apitest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "treecms/internal/apitest"
)

func TestANodeIsFoundByEveryKindOfName(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/a/b", "/a/b/c")
		const fields = `id uuid version nodeID number name path type attributes title: attribute(name: "title")
			none: attribute(name: "none") tree { name root { path } } parent { path } ancestors { path }`
		node := site.Node(Draft, "/a/b", fields).
			Is("name", "b").Is("path", "/a/b").Is("number", 1).Is("title", "/a/b").Is("none", nil).Is("type", nil).
			Has("attributes", `{"title": "/a/b"}`).Has("tree", `{"name": "site", "root": {"path": "/"}}`).
			Is("parent.path", "/a").Has("ancestors.*.path", `["/", "/a"]`)
		node.Is("nodeID", node.String("uuid")+"@"+node.String("version"))

		site.Node(Draft, "/A/B/", fields).Is("", node.Data)
		site.Forest(Draft, "node(uuid: %q) { %s }", node.String("uuid"), fields).Is("node", node.Data)
		site.Do(fmt.Sprintf("{ node(id: %q) { %s } }", node.String("id"), fields)).Is("node", node.Data)
		site.Forest(Draft, "nodeVersion(nodeID: %q) { uuid attributes children { nodes { attributes } } }", node.String("nodeID")).
			Is("nodeVersion.uuid", node.Get("uuid")).Has("nodeVersion.children.nodes.*.attributes.title", `["/a/b/c"]`)
		site.Forest(Draft, "latest(uuid: %q) { nodeID }", node.String("uuid")).Is("latest.nodeID", node.Get("nodeID"))
		site.Node(Draft, "/", "path parent { path } ancestors { path }").Has("", `{"path": "/", "parent": null, "ancestors": []}`)
	})
}

func TestWhatIsAbsentReadsAsNull(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a")
		site.Do(`{ forest(name: "other") { name } }`).Has("", `{"forest": null}`)
		site.Forest(Draft, `tree(name: "other") { name } node(uuid: %q) { name } latest(uuid: %[1]q) { number }
			site: tree(name: "site") { node(path: "/a/b") { name } }`, someUUID).
			Has("", `{"tree": null, "node": null, "latest": null, "site": {"node": null}}`)
	})
}

const someUUID = "7b0c1f0e-5a54-4c0e-9d55-0d6f3f2f8a11"

func TestForestsAndTreesAreListedAndKeptApart(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		one, two := s.Admin.NewSite("one", "/a"), s.Admin.NewSite("two", "/b")
		one.Do(`mutation { createTree(forest: "one", name: "menu") ` + Commit + ` }`)
		one.Send(`mutation { createTree(forest: "one", name: "MENU") ` + Commit + ` }`).Fails("NAME_TAKEN")
		one.Send(`mutation { createForest(name: "one") { userErrors { code } } }`).Fails("NAME_TAKEN")
		one.Do(`mutation { createForest(name: "three") { forest { name public } } }`).
			Has("createForest.forest", `{"name": "three", "public": false}`)

		one.Do("{ forests { name } }").Has("forests.*.name", `["one", "three", "two"]`)
		if got := one.Forest(Draft, "trees { name }").Strings("trees.*.name"); !slices.Equal(slices.Sorted(slices.Values(got)), []string{"menu", "site"}) {
			t.Errorf("trees: %v", got)
		}
		two.Forest(Draft, "node(uuid: %q) { name }", one.Node(Draft, "/a", "uuid").String("uuid")).Has("", `{"node": null}`)
	})
}

func TestDescendantsComeInDocumentOrderToAnyDepth(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/z", "/a", "/z/y", "/z/y/x", "/z/b", "/a/c")
		site.HasPaths(Draft, "/z /z/y /z/y/x /z/b /a /a/c")
		site.Node(Draft, "/", "descendants(depth: 2) { totalCount nodes { path } }").
			Is("descendants.totalCount", 5).Has("descendants.nodes.*.path", `["/z", "/z/y", "/z/b", "/a", "/a/c"]`)
	})
}

func TestPagingShowsEachItemOnce(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		var children, all []string
		for i := range 150 {
			child := fmt.Sprintf("/p%d", i)
			children, all = append(children, child), append(all, child, child+"/leaf")
		}
		site := s.Admin.NewSite("f", all...)
		site.Node(Draft, "/", "children { totalCount nodes { path } }").
			Is("children.totalCount", 150).Is("children.nodes.*.path", children[:100])

		for _, c := range []struct {
			field, size, from, more, cursor string
			want                            []string
		}{
			{"children", "first", "after", "hasNextPage", "endCursor", children},
			{"children", "last", "before", "hasPreviousPage", "startCursor", children},
			{"descendants", "first", "after", "hasNextPage", "endCursor", all},
		} {
			var got []string
			for cursor, more := "null", true; more && len(got) <= len(all); {
				page := site.Node(Draft, "/", fmt.Sprintf("list: %s(%s: 37, %s: %s) { edges { node { path } } pageInfo { more: %s cursor: %s } }",
					c.field, c.size, c.from, cursor, c.more, c.cursor))
				if paths := page.Strings("list.edges.*.node.path"); c.size == "last" {
					got = append(paths, got...)
				} else {
					got = append(got, paths...)
				}
				cursor, more = fmt.Sprintf("%q", page.String("list.pageInfo.cursor")), page.Get("list.pageInfo.more") == true
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%s(%s): got %v", c.field, c.size, got)
			}
		}
		site.Send(`{ forest(name: "f", at: {branch: DRAFT}) { trees { root { children(after: "nonsense") { totalCount nodes { name } } } } } }`).Fails("BAD_REQUEST")
	})
}

func TestEveryEarlierRevisionStaysReadable(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/b")
		steps := []struct{ edit, paths string }{
			{Add("/a/c", "{}"), "/a /a/c /b"},
			{Move("/a", "/b"), "/b /b/a /b/a/c"},
			{Remove("/b/a/c"), "/b /b/a"},
		}
		var commits []*Response
		for i, step := range steps {
			commits = append(commits, site.Do(site.EditMutation(fmt.Sprintf(`message: "step %d"`, i), step.edit)))
		}
		site = s.Restart().Admin.Site("f")
		for i, step := range steps {
			site.HasPaths(AtRevision(commits[i].String("edit.revision.id")), step.paths)
			site.HasPaths(fmt.Sprintf("{time: %q}", commits[i].String("edit.revision.time")), step.paths)
		}
		site.HasPaths(`{time: "2999-01-01T00:00:00+09:00"}`, "/b /b/a")

		newest := site.Forest(Draft, "history(first: 2) { nodes { id message parents { id } } pageInfo { endCursor hasNextPage } }").
			Has("history.nodes.*.message", `["step 2", "step 1"]`).Is("history.pageInfo.hasNextPage", true).
			Is("history.nodes.0.parents.*.id", []any{commits[1].Get("edit.revision.id")})
		site.Forest(Draft, "history(first: 1, after: %q) { nodes { message } }", newest.String("history.pageInfo.endCursor")).
			Has("history.nodes.*.message", `["step 0"]`)
	})
}

func TestANodesHistoryListsOnlyItsOwnChanges(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/a/b")
		editor := s.Token("Editorial team", "EDIT", "f").Site("f")
		editor.Edit(Set("/a", `{title: "second"}`)).OK()
		editor.Edit(Set("/a/b", `{title: "child"}`)).OK()
		editor.Edit(Set("/a", `{title: "third"}`)).OK()
		history := site.Node(Draft, "/a", "number history { nodes { number author attributes nodeID } }").
			Is("number", 3).Has("history.nodes.*.number", "[3, 2, 1]").Is("history.nodes.0.author", "Editorial team").
			Has("history.nodes.*.attributes.title", `["third", "second", "/a"]`)
		site.Forest(Draft, "nodeVersion(nodeID: %q) { attributes }", history.String("history.nodes.1.nodeID")).
			Is("nodeVersion.attributes.title", "second")
	})
}

func TestClientIDsSurviveEditsAndDifferBetweenViews(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/b")
		site.Publish()
		id := site.Node(Draft, "/a", "id").String("id")
		site.Edit(Set("/a", `{title: "new"}`), Move("/a", "/b")).OK()
		site.Node(Draft, "/b/a", "id").Is("id", id)
		if published := site.Node(Published, "/a", "id").String("id"); published == id {
			t.Errorf("the draft and the published node share the ID %s", id)
		}
	})
}

func TestNamesKeepEveryCharacterAndMatchAnySpelling(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		names := []string{"Café", "日本語", "A & B", `<b>"x"`, "a:b", "50%", strings.Repeat("n", 255)}
		site := s.Admin.NewSite("f")
		for _, name := range names {
			site.Edit(Add("/"+name, "{}")).OK()
			site.Node(Draft, "/"+name, "name").Is("name", name)
		}
		site.Node(Draft, "/CAFE\u0301/", "path").Is("path", "/Café")
		site.Edit(Add("/cafe\u0301", "{}")).Fails("NAME_TAKEN")
		for _, name := range []string{``, `.`, `..`, `a/b`, `a\nb`, `a\u0000`} {
			site.Edit(fmt.Sprintf(`{add: {parent: %s, name: "%s"}}`, Ref("/"), name)).Fails("INVALID")
		}
		site.Node(Draft, "/", "children { nodes { name } }").Is("children.nodes.*.name", names)
	})
}

func TestValuesRoundTripExactly(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		const body = `"  # T\r\n\t<b>&</b> \u2028 😀 \\n \u0000 \n\n"`
		const values = `{"max": 9223372036854775807, "big": 123456789012345678901234567890, "version": 3.10, "day": "2024-02-29",
			"zoned": "2024-02-29T23:30:00-07:00", "empty": [], "nested": {"list": [1, null, {}]}, "body": ` + body + `}`
		site := s.Admin.NewSite("f")
		site.HTTP("POST", "/graphql", `{"variables": {"v": `+values+`}, "query":
			"mutation($v: JSON) { edit(forest: \"f\", edits: [{add: {parent: {path: \"site:/\"}, name: \"a\", attributes: $v}}]) { userErrors { code } } }"}`).OK()
		site.Edit(Add("/literal", "{max: 9223372036854775807, version: 3.10, empty: []}")).OK()

		site = s.Restart().Admin.Site("f")
		site.Node(Draft, "/a", "attributes").Has("attributes", values)
		site.Node(Draft, "/literal", "attributes").Has("attributes", `{"max": 9223372036854775807, "version": 3.10, "empty": []}`)
	})
}
