package apitest_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	. "treecms/internal/apitest"
)

func TestEvenAnAdminReadsThePublishedBranchByDefault(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a")
		site.Publish()
		site.Edit(Set("/a", `{title: "draft"}`)).OK()
		const page = `{ tree(name: "site") { node(path: "/a") { attributes parent { children { nodes { attributes } } } } } }`
		site.Do(`{ plain: forest(name: "f") `+page+` draft: forest(name: "f", at: {branch: DRAFT}) `+page+` }`).
			Is("plain.tree.node.attributes.title", "/a").Is("plain.tree.node.parent.children.nodes.0.attributes.title", "/a").
			Is("draft.tree.node.attributes.title", "draft").Is("draft.tree.node.parent.children.nodes.0.attributes.title", "draft")
	})
}

func TestThePublishedTreeEqualsThePreviewedOne(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/a/child", "/b", "/gone")
		site.Publish()
		site.Edit(Move("/a/child", "/"), Move("/a", "/child"), Remove("/gone")).OK()
		reviewed := site.Revision(Draft)
		site.Edit(Add("/unreviewed", "{}")).OK()
		site.HasPaths(Published, "/a /a/child /b /gone")

		site.Do(fmt.Sprintf(`mutation { publish(forest: "f", revision: %q) %s }`, reviewed, Commit))
		s.Anonymous.Site("f").HasPaths(Published, "/b /child /child/a")
	})
}

func TestAnUnpublishedSubtreeLeavesEveryPublicReadAtOnce(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site, public := s.Admin.NewSite("f", "/a", "/a/b", "/c"), s.Anonymous.Site("f")
		site.Publish()
		node := public.Node(Published, "/a/b", "id uuid")
		lookups := fmt.Sprintf(`{ node(id: %q) { name } forest(name: "f") { node(uuid: %q) { name }
			tree(name: "site") { node(path: "/a/b") { name } root { children { totalCount } descendants { totalCount } } } } }`,
			node.String("id"), node.String("uuid"))
		before := public.Do(lookups).Is("node.name", "b")

		site.Unpublish("/a").OK()
		public.Do(lookups).Has("", `{"node": null, "forest": {"node": null,
			"tree": {"node": null, "root": {"children": {"totalCount": 1}, "descendants": {"totalCount": 1}}}}}`)
		site.HasPaths(Draft, "/a /a/b /c")

		site.Publish()
		public.Do(lookups).Is("", before.Data)
	})
}

func TestACachedAnswerDoesNotOutliveThePublishThatChangesIt(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f")
		site.Publish()
		path := "/graphql?query=" + url.QueryEscape(`{ forest(name: "f") { tree(name: "site") { node(path: "/new") { name } } } }`)
		tag := s.Anonymous.HTTP("GET", path, "").OK().Is("forest.tree.node", nil).Header.Get("ETag")

		site.Edit(Add("/new", "{}")).OK()
		if again := s.Anonymous.HTTP("GET", path, "", "If-None-Match", tag); again.Status != http.StatusNotModified {
			t.Errorf("status %d for the unchanged ETag %q", again.Status, tag)
		}
		site.Publish()
		s.Anonymous.HTTP("GET", path, "", "If-None-Match", tag).OK().Is("forest.tree.node.name", "new")
	})
}
