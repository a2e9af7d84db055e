package apitest_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	. "treecms/internal/apitest"
)

func TestAddAndMovePlaceANodeAmongItsSiblings(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/b", "/b/x")
		id := site.Node(Draft, "/b/x", "uuid").String("uuid")
		for _, step := range []struct{ edit, paths string }{
			{fmt.Sprintf(`{add: {parent: %s, name: "c", before: %s}}`, Ref("/"), Ref("/a")), "/c /a /b /b/x"},
			{fmt.Sprintf(`{add: {parent: %s, name: "d", after: %s}}`, Ref("/"), Ref("/a")), "/c /a /d /b /b/x"},
			{fmt.Sprintf(`{move: {node: %s, before: %s}}`, Ref("/b"), Ref("/a")), "/c /b /b/x /a /d"},
			{fmt.Sprintf(`{move: {node: %s, name: "B2"}}`, Ref("/b")), "/c /B2 /B2/x /a /d"},
			{Move("/b2", "/d"), "/c /a /d /d/B2 /d/B2/x"},
		} {
			site.Edit(step.edit).OK()
			site.HasPaths(Draft, step.paths)
		}
		site.Forest(Draft, "node(uuid: %q) { path number }", id).Has("node", `{"path": "/d/B2/x", "number": 1}`)
	})
}

func TestAnUpdateLeavesOtherFieldsAlone(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f")
		site.Edit(fmt.Sprintf(`{add: {parent: %s, name: "a", uuid: %q, attributes: {title: "t", body: "b", old: 1}}}`, Ref("/"), someUUID)).
			OK().Is("edit.nodes.0.uuid", someUUID)
		site.Edit(Set("/a", `{title: "from one tab"}`)).OK()
		site.Edit(fmt.Sprintf(`{update: {node: {uuid: %q}, set: {body: "from a stale tab"}, unset: ["old"]}}`, someUUID)).OK()
		site.Node(Draft, "/a", "attributes").Has("attributes", `{"title": "from one tab", "body": "from a stale tab"}`)
		site.Edit(Set("/a", `{title: "from one tab"}`)).OK().Is("edit.revision", nil)
	})
}

func TestACopyIsIndependentOfItsOriginal(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/a/z", "/a/y")
		site.Edit(fmt.Sprintf(`{copy: {node: %s, parent: %s, name: "b"}}`, Ref("/a"), Ref("/")), Set("/b/z", `{title: "copy"}`)).
			OK().Has("edit.nodes.*.path", `["/b", "/b/z"]`)
		site.HasPaths(Draft, "/a /a/z /a/y /b /b/z /b/y")
		original := site.Node(Draft, "/a/z", "uuid attributes").Is("attributes.title", "/a/z")
		if site.Node(Draft, "/b/z", "uuid").Get("uuid") == original.Get("uuid") {
			t.Error("the copy has the original's UUID")
		}
	})
}

func TestARemovedSubtreeIsFoundAndRestored(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/a/b", "/c")
		id := site.Node(Draft, "/a", "uuid").String("uuid")
		site.Edit(Remove("/a")).OK().Has("edit.nodes", "[null]")
		site.HasPaths(Draft, "/c")

		site = s.Restart().Admin.Site("f")
		last := site.Forest(Draft, "node(uuid: %q) { name } latest(uuid: %[1]q) { nodeID attributes }", id).
			Is("node", nil).Is("latest.attributes.title", "/a")
		site.Edit(fmt.Sprintf("{restore: {nodeID: %q, subtree: true, parent: %s}}", last.String("latest.nodeID"), Ref("/c"))).
			OK().Is("edit.nodes.0.uuid", id)
		site.HasPaths(Draft, "/c /c/a /c/a/b")
	})
}

func TestRestoringPublishesNothingAndErasesNothing(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a")
		first := site.Node(Draft, "/a", "nodeID").String("nodeID")
		site.Edit(Set("/a", `{title: "second", extra: true}`)).OK()
		site.Publish()
		site.Edit(fmt.Sprintf("{restore: {nodeID: %q}}", first)).OK()
		site.Node(Draft, "/a", "attributes history { nodes { attributes } }").
			Has("attributes", `{"title": "/a"}`).Has("history.nodes.*.attributes.title", `["/a", "second", "/a"]`)
		site.Node(Published, "/a", "attributes").Is("attributes.title", "second")
	})
}

func TestOneBadEditCancelsItsWholeCommit(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/a/b", "/b")
		before := site.Revision(Draft)
		taken := site.Node(Draft, "/b", "uuid").String("uuid")
		for edit, code := range map[string]string{
			Move("/a", "/a/b"):     "CYCLE",
			Move("/a", "/a"):       "CYCLE",
			Move("/b", "/a"):       "NAME_TAKEN",
			Add("/A", "{}"):        "NAME_TAKEN",
			Add("/none/x", "{}"):   "NOT_FOUND",
			Remove("/none"):        "NOT_FOUND",
			Add("/list", "[1]"):    "INVALID",
			Set("/none", "{a: 1}"): "NOT_FOUND",
			fmt.Sprintf(`{add: {parent: %s, name: "x", uuid: %q}}`, Ref("/"), taken):        "INVALID",
			fmt.Sprintf(`{add: {parent: %s, name: "x", after: %s}}`, Ref("/"), Ref("/a/b")): "INVALID",
		} {
			refused := site.Edit(Add("/fine", "{}"), edit).Fails(code).Is("edit.revision", nil)
			if path := refused.Strings("edit.userErrors.0.path"); !slices.Contains(path, "1") {
				t.Errorf("%s: the error's path %v does not name the edit", edit, path)
			}
		}
		site.Forest(Draft, "revision { id }").Is("revision.id", before)
	})
}

func TestARepeatedWriteAppliesOnce(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f")
		add := site.EditMutation(`idempotencyKey: "add"`, Add("/a", "{}"))
		publish := `mutation { publish(forest: "f", idempotencyKey: "publish") { revision { id } userErrors { code } } }`
		responses := together(t, 8, site.Client, func(int) string { return add })
		published := site.Do(publish)
		site.Edit(Add("/b", "{}")).OK()

		site = s.Restart().Admin.Site("f")
		for _, response := range append(responses, site.Do(add)) {
			response.Is("", responses[0].Data)
		}
		site.Do(publish).Is("", published.Data)
		site.HasPaths(Draft, "/a /b")
		site.HasPaths(Published, "/a")

		if reused := site.Send(site.EditMutation(`idempotencyKey: "add"`, Add("/c", "{}"))); len(reused.Codes()) == 0 {
			t.Errorf("other edits under a used key were acknowledged: %s", reused.Body)
		}
	})
}

// together sends n requests at the same instant, all of which must succeed.
func together(t *testing.T, n int, client *Client, query func(i int) string) []*Response {
	t.Helper()
	responses, errs := make([]*Response, n), make([]error, n)
	var clients sync.WaitGroup
	for i := range n {
		clients.Go(func() { responses[i], errs[i] = client.Try("POST", "/graphql", Request(query(i))) })
	}
	clients.Wait()
	for i, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
		responses[i].OK()
	}
	return responses
}

func TestSixtyFourClientsAddingToOneParentAllLand(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f")
		var want []string
		revisions := map[string]bool{}
		for _, response := range together(t, 64, site.Client, func(i int) string { return site.EditMutation("", Add(fmt.Sprint("/p", i), "{}")) }) {
			want = append(want, response.String("edit.nodes.0.path"))
			revisions[response.String("edit.revision.id")] = true
		}
		order := site.Paths(Draft)
		got := strings.Fields(order)
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) || len(revisions) != 64 {
			t.Errorf("%d revisions left the pages %v", len(revisions), got)
		}
		s.Restart().Admin.Site("f").HasPaths(Draft, order)
	})
}

func TestConcurrentEditsOfDifferentFieldsAllSurvive(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a")
		want := map[string]any{"title": "/a"}
		for i := range 16 {
			want[fmt.Sprint("f", i)] = i
		}
		together(t, 16, site.Client, func(i int) string { return site.EditMutation("", Set("/a", fmt.Sprintf("{f%d: %[1]d}", i))) })
		site.Node(Draft, "/a", "attributes").Is("attributes", want)
	})
}
