package apitest_test

import (
	"fmt"
	"strings"
	"testing"

	. "treecms/internal/apitest"
)

func TestPublishTakesNullForEverythingAndAnEmptyListForNothing(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f")
		site.Publish()
		site.Edit(Add("/a", "{}")).OK()
		const publish = `mutation($n: [NodeRef!]) { result: publish(forest: "f", nodes: $n, subtree: true) { revision { id } userErrors { code } } }`
		site.PublishNodes("").OK().Is("result.revision", nil)
		site.Do(publish, Vars{"n": []any{}}).Is("result.revision", nil)
		site.HasPaths(Published, "")
		site.Do(publish, Vars{"n": nil})
		site.HasPaths(Published, "/a")
	})
}

func TestPublishingAParentLeavesItsChildrenAsTheyArePublished(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/a/edited", "/a/removed", "/a/same", "/b")
		site.Publish()
		site.Edit(Title("/a", "new"), Title("/a/edited", "new"), Remove("/a/removed"), Add("/a/added", `{title: "new"}`), Title("/b", "new")).OK()
		site.PublishNodes("", "/a").OK()
		site.HasPages(Published, "/a=new /a/edited /a/removed /a/same /b")
		site.Node(Draft, "/a", "status children { nodes { status } }").Is("status", "PUBLISHED").
			Has("children.nodes.*.status", `["CHANGED", "PUBLISHED", "UNPUBLISHED"]`)

		site.PublishNodes("", "/a/removed").OK()
		site.HasPages(Published, "/a=new /a/edited /a/same /b")
		site.PublishNodes("subtree: true", "/a").OK()
		site.HasPages(Published, "/a=new /a/edited=new /a/same /a/added=new /b")
	})
}

func TestAPageNextToAnUnpublishedSiblingIsPublishedAloneInItsPlace(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/d")
		site.Publish()
		const add = "{add: {parent: %s, name: %q, after: %s}}"
		site.Edit(fmt.Sprintf(add, Ref("/"), "b", Ref("/a")), fmt.Sprintf(add, Ref("/"), "c", Ref("/b"))).OK()
		site.PublishNodes("", "/c").OK()
		site.HasPaths(Published, "/a /c /d")
		site.PublishNodes("", "/b").OK()
		site.HasPaths(Published, "/a /b /c /d")
	})
}

func TestASetIsPublishedAsReviewedOrNotAtAll(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a")
		site.Publish()
		reviewed := site.Edit(Title("/a", "reviewed"), Add("/new", `{title: "/new"}`), Add("/new/x", `{title: "/new/x"}`)).OK().String("edit.revision.id")
		site.Edit(Title("/a", "unreviewed")).OK()
		if message := site.PublishNodes("", "/a", "/new/x").Fails("PARENT_UNPUBLISHED").String("result.userErrors.0.message"); !strings.Contains(message, `"site:/new"`) {
			t.Errorf("%q does not name the parent", message)
		}
		site.PublishNodes("", "/a", "/none").Fails("NOT_FOUND").Has("result.userErrors.0.path", `["nodes", "1"]`)
		site.HasPages(Published, "/a")
		site.PublishNodes(fmt.Sprintf("revision: %q", reviewed), "/new/x", "/a", "/new").OK()
		site.HasPages(Published, "/a=reviewed /new /new/x")
	})
}

func TestAPublishedNodeInTheWayFollowsTheDraftButKeepsItsContent(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/b", "/b/child", "/c", "/c/leaver")
		site.Publish()
		site.Edit(Title("/a", "unreviewed"), Rename("/a", "old"), Add("/a", `{title: "new"}`),
			Title("/b/child", "unreviewed"), Move("/b/child", "/"), Remove("/b"), Title("/c/leaver", "unreviewed"), Move("/c/leaver", "/")).OK()
		site.PublishNodes("", "/a").OK()
		site.HasPages(Published, "/old=/a /b /b/child /c /c/leaver /a=new")
		site.PublishNodes("", "/b").OK()
		site.HasPages(Published, "/old=/a /c /c/leaver /a=new /child=/b/child")
		site.PublishNodes("subtree: true", "/c").OK()
		site.HasPages(Published, "/old=/a /c /a=new /child=/b/child /leaver=/c/leaver")
		site.Publish()
		site.HasPaths(Published, site.Paths(Draft))
	})
}

func TestMovesPublishedOneByOneEndAsPreviewed(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/a/child", "/b")
		site.Publish()
		site.Edit(Move("/a/child", "/"), Move("/a", "/child")).OK()
		site.PublishNodes("", "/child/a").OK()
		site.HasPaths(Published, "/b /child /child/a")
	})
}

func TestOldPathsLeadToMovedNodesAndTheirDescendants(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site, public := s.Admin.NewSite("f", "/a", "/a/b", "/a/b/c", "/d"), s.Anonymous.Site("f")
		site.Publish()
		leads := func(in Site, at, from string, to any) {
			t.Helper()
			in.Forest(at, `tree(name: "site") { redirect(path: %q) { path } }`, from).Is("tree.redirect.path", to)
		}
		site.Edit(Rename("/a", "embargoed")).OK()
		site.Edit(Rename("/embargoed", "Café"), Move("/café/b", "/d")).OK()
		leads(site, Draft, "/embargoed/b/c", "/d/b/c")
		leads(public, Published, "/a/b/c", "/a/b/c")
		leads(public, Published, "/café", nil)

		site.Publish()
		for from, to := range map[string]any{"/a": "/Café", "/A/b/": "/d/b", "/a/b/c": "/d/b/c", "/embargoed": nil, "/a/none": nil} {
			leads(public, Published, from, to)
		}

		site.Edit(Add("/a", "{}")).OK()
		site.Publish()
		leads(public, Published, "/a", "/a")
		leads(public, Published, "/a/b/c", "/d/b/c")
		site.Unpublish("/d").OK()
		leads(public, Published, "/a/b/c", nil)
	})
}

func TestADiffListsEachChangeOnceInPagesOfAnySize(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/a/carried", "/b", "/c", "/gone", "/gone/x")
		site.Publish()
		site.Edit(Move("/a", "/b"), Rename("/b", "B2"), Title("/b2", "new"), Remove("/gone"), Add("/new", "{n: 1}"),
			fmt.Sprintf("{move: {node: %s, before: %s}}", Ref("/c"), Ref("/b2"))).OK()
		const diff = "diff(from: %s, first: %d %s) { nodes { kinds before { path } after { path } fields { name before after } } pageInfo { hasNextPage endCursor } }"
		whole := site.Forest(Draft, diff, Published, 100, "").
			Has("diff.nodes.*.before.path", `["/c", "/b", "/a", "/gone", "/gone/x", null]`).
			Has("diff.nodes.*.after.path", `["/c", "/B2", "/B2/a", null, null, "/new"]`).
			Has("diff.nodes.*.kinds", `[["REORDERED"], ["UPDATED", "RENAMED"], ["MOVED"], ["REMOVED"], ["REMOVED"], ["ADDED"]]`).
			Has("diff.nodes.1.fields", `[{"name": "title", "before": "/b", "after": "new"}]`).Has("diff.nodes.2.fields", "[]")
		for i, after := 0, ""; i < 6; i++ {
			page := site.Forest(Draft, diff, Published, 1, after).Is("diff.nodes.0", whole.Get(fmt.Sprint("diff.nodes.", i))).Is("diff.pageInfo.hasNextPage", i < 5)
			after = fmt.Sprintf("after: %q", page.String("diff.pageInfo.endCursor"))
		}
		site.Forest(Published, diff, Published, 100, "").Has("diff.nodes", "[]")
	})
}
