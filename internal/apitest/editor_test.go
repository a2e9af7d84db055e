package apitest_test

import (
	"fmt"
	"strconv"
	"sync"
	"testing"

	. "treecms/internal/apitest"
	"treecms/store/storetest"
)

func TestAnEditorIsPrivateUntilItCommitsAndUsableAfter(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/b")
		base, editor := site.Revision(Draft), site.OpenEditor(Title("/a", "one"), Add("/c", `{title: "/c"}`))
		site.HasPages(Draft, "/a /b")
		editor.Read("base { id } check { upToDate } changes { nodes { kinds before { attributes } after { path } } }").
			Is("base.id", base).Is("check.upToDate", true).
			Has("changes.nodes", `[{"kinds": ["UPDATED"], "before": {"attributes": {"title": "/a"}}, "after": {"path": "/a"}},
				{"kinds": ["ADDED"], "before": null, "after": {"path": "/c"}}]`)

		theirs := site.Edit(Title("/b", "theirs")).OK().String("edit.revision.id")
		site.HasPages(editor.At(), "/a=one /b /c")
		editor.Call("updateEditor", "").Clean().Is("result.editor.base.id", theirs)
		site.HasPages(editor.At(), "/a=one /b=theirs /c")
		editor.Read("changes { nodes { after { path } } }").Has("changes.nodes.*.after.path", `["/a", "/c"]`)

		committed := editor.Commit().Clean().String("result.revision.id")
		editor.Read("base { id } changes { nodes { uuid } }").Is("base.id", committed).Has("changes.nodes", "[]")
		editor.Commit().Clean().Is("result.revision", nil)

		site.Edit(Remove("/c")).OK()
		editor.Edit(Title("/a", "two")).OK()
		editor.Commit().Clean()
		site.HasPages(Draft, "/a=two /b=theirs")
	})
}

func TestAnEditorOutlivesARestartButNotItsDiscarding(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a")
		kept, dropped := site.OpenEditor(Title("/a", "kept")), site.OpenEditor(Title("/a", "dropped"))
		node := fmt.Sprintf("{ node(id: %q) { attributes } }", site.Node(dropped.At(), "/a", "id").String("id"))
		site.Do(node).Is("node.attributes.title", "dropped")
		site.Forest(Draft, "editors { id }").Is("editors.*.id", []string{kept.ID, dropped.ID})
		dropped.Call("discardEditor", "").Clean().Is("result.editor.id", dropped.ID)

		site = s.Restart().Admin.Site("f")
		kept.Site, dropped.Site = site, site
		site.Forest(Draft, "editors { id }").Is("editors.*.id", []string{kept.ID})
		site.Do(node).Is("node", nil)
		for _, id := range []string{dropped.ID, "", "nonsense", "00000000-0000-0000-0000-000000000000"} {
			gone := Editor{Site: site, ID: id}
			gone.Read("id").Is("", nil)
			gone.Edit(Title("/a", "lost")).Fails("NOT_FOUND").Has("edit.userErrors.0.path", `["editor"]`)
			gone.Commit().Fails("NOT_FOUND")
			gone.Call("updateEditor", "").Fails("NOT_FOUND")
			gone.Call("discardEditor", "").Fails("NOT_FOUND")
			site.Send(fmt.Sprintf(`{ forest(name: "f", at: %s) { name } }`, gone.At())).Fails("NOT_FOUND")
		}
		kept.Commit().Clean()
		site.HasPages(Draft, "/a=kept")
	})
}

func TestAnEditorMergesFromAnother(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/b")
		release, part := site.OpenEditor(Title("/a", "release")), site.OpenEditor(Title("/b", "one"))
		release.Call("mergeEditor", "from: "+part.At()).Clean()
		part.Edit(Title("/b", "two")).OK()
		release.Call("mergeEditor", "from: "+part.At()).Clean()
		site.HasPages(release.At(), "/a=release /b=two")
		site.HasPages(part.At(), "/a /b=two")
		for _, from := range []string{Published, release.At()} {
			release.Call("mergeEditor", "from: "+from).Fails("INVALID").Has("result.userErrors.0.path", `["from"]`)
		}
		foreign := s.Admin.NewSite("other").OpenEditor()
		release.Call("mergeEditor", "from: "+foreign.At()).Fails("NOT_FOUND")
	})
}

func TestNodeIDsKeepEditorsApartInClientCaches(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a")
		editor, ids := site.OpenEditor(Title("/a", "edited")), map[string]bool{}
		change := editor.Read("changes { nodes { before { id } after { id } } }")
		for _, at := range []string{Draft, editor.At(), site.OpenEditor().At()} {
			ids[site.Node(at, "/a", "id").String("id")] = true
		}
		if len(ids) != 3 || ids[change.String("changes.nodes.0.before.id")] || !ids[change.String("changes.nodes.0.after.id")] {
			t.Errorf("the IDs are %v, and in the change %s", ids, change.Body)
		}
	})
}

// twoServers starts two servers on one Cassandra location. The other stores belong to one process.
func twoServers(t *testing.T) (one, two *Server) {
	t.Helper()
	t.Parallel()
	for _, at := range storetest.Locations(t) {
		if at.Name == "cassandra" {
			return Start(t, storetest.Open(t, at)), Start(t, storetest.Open(t, at))
		}
	}
	t.Skip("TREECMS_TEST_CASSANDRA is not set")
	return nil, nil
}

func TestAnEditorWorksFromAnyServer(t *testing.T) {
	one, two := twoServers(t)
	here := one.Admin.NewSite("f", "/a", "/b").OpenEditor(Title("/a", "one"))
	there := Editor{Site: two.Admin.Site("f"), ID: here.ID}
	there.Edit(Title("/b", "two")).OK()
	here.Site.HasPages(here.At(), "/a=one /b=two")

	here.Site.Edit(Title("/b", "draft")).OK()
	here.Resolve(there.Commit().String("result.conflicts.0.key"), "take: MINE").Clean()
	const commit = `commitEditor(editor: %q, idempotencyKey: "once") %s`
	first := there.Site.Mutate(commit, here.ID, Merged).Clean()
	here.Site.Mutate(commit, here.ID, Merged).Is("", first.Data)
	here.Site.HasPages(Draft, "/a=one /b=two")

	there.Call("discardEditor", "").Clean()
	here.Edit(Title("/a", "late")).Fails("NOT_FOUND")
}

func TestRevertUndoesOneCommitAndKeepsLaterOnes(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/a/x", "/b", "/c")
		revert := func(id string) *Response { return site.Mutate(`revert(forest: "f", revision: %q) %s`, id, Merged) }
		wrong := site.Edit(Remove("/a"), Title("/b", "wrong"), Add("/d", "{}")).OK().String("edit.revision.id")
		later := site.Edit(Title("/c", "later")).OK().String("edit.revision.id")
		undo := revert(wrong).Clean().String("result.revision.id")
		site.HasPages(Draft, "/a /a/x /b /c=later")
		site.HasPaths(AtRevision(wrong), "/b /c /d")
		revert(wrong).Clean().Is("result.revision", nil)
		revert(undo).Clean()
		site.HasPaths(Draft, "/b /c /d")

		site.Edit(Title("/c", "latest")).OK()
		revert(later).OK().Is("result.revision", nil).Has("result.conflicts.*.mine", `["/c"]`).Has("result.conflicts.*.theirs", `["latest"]`)
		revert("nonsense").Fails("NOT_FOUND")
		revert(site.Publish().String("publish.revision.id")).Fails("NOT_FOUND")
	})
}

func TestDeletedSubtreesAreListedUntilRestored(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/a/x", "/a/x/y", "/b", "/c")
		site.Publish()
		site.Edit(Remove("/a")).OK()
		s.Token("Editorial team", "EDIT", "f").Site("f").Edit(Remove("/b")).OK()
		site.Publish()
		const list = "deleted(first: 1 %s) { nodes { nodeID tree path size author } pageInfo { hasNextPage endCursor } }"
		first := site.Forest(Draft, list, "").Has("deleted.nodes.*.path", `["/b"]`).
			Is("deleted.nodes.0.author", "Editorial team").Is("deleted.pageInfo.hasNextPage", true)
		second := site.Forest(Draft, list, fmt.Sprintf("after: %q", first.String("deleted.pageInfo.endCursor"))).
			Has("deleted.nodes.*.path", `["/a"]`).Is("deleted.nodes.0.size", 3).Is("deleted.pageInfo.hasNextPage", false)

		site.Edit(fmt.Sprintf("{restore: {nodeID: %q, subtree: true}}", second.String("deleted.nodes.0.nodeID"))).OK()
		site.HasPages(Draft, "/a /a/x /a/x/y /c")
		site.HasPages(Published, "/c")
		site.Forest(Draft, "deleted { nodes { path } }").Has("deleted.nodes.*.path", `["/b"]`)

		site.Edit(Add("/b", `{title: "usurper"}`)).OK()
		restore := "{restore: {nodeID: %q %s}}"
		site.Edit(fmt.Sprintf(restore, first.String("deleted.nodes.0.nodeID"), "")).Fails("NAME_TAKEN")
		site.Edit(fmt.Sprintf(restore, first.String("deleted.nodes.0.nodeID"), `name: "old"`)).OK()
		site.HasPages(Draft, "/a /a/x /a/x/y /old=/b /c /b=usurper")
	})
}

// increment adds one to the counter at /a, and tries again after a conflict.
func increment(site Site) error {
	for {
		read, err := site.Try("POST", "/graphql", Request(`{ forest(name: "f", at: {branch: DRAFT}) { revision { id }
			tree(name: "site") { node(path: "/a") { attribute(name: "counter") } } } }`))
		if err != nil {
			return err
		}
		count, err := strconv.Atoi(fmt.Sprint(read.Get("forest.tree.node.attribute")))
		if err != nil {
			return fmt.Errorf("reading the counter: %s", read.Body)
		}
		written, err := site.Try("POST", "/graphql", Request(fmt.Sprintf(`mutation { edit(forest: "f", base: %q, edits: [%s]) %s }`,
			read.Get("forest.revision.id"), Set("/a", fmt.Sprintf("{counter: %d}", count+1)), Merged)))
		switch {
		case err != nil:
			return err
		case len(written.Codes()) > 0:
			return fmt.Errorf("writing the counter: %s", written.Body)
		case len(written.Strings("edit.conflicts")) == 0:
			return nil
		}
	}
}

func countTogether(t *testing.T, servers ...*Server) {
	t.Helper()
	const clients, rounds = 32, 2
	site := servers[0].Admin.NewSite("f", "/a")
	site.Edit(Set("/a", "{counter: 0}")).OK()
	var group sync.WaitGroup
	for i := range clients {
		group.Go(func() {
			for range rounds {
				if err := increment(servers[i%len(servers)].Admin.Site("f")); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	site.Node(Draft, "/a", `attribute(name: "counter")`).Is("attribute", clients*rounds)
}

func TestThirtyTwoClientsCountingWithABaseLoseNoIncrement(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) { countTogether(t, s) })
}

func TestClientsOfTwoServersCountingWithABaseLoseNoIncrement(t *testing.T) {
	one, two := twoServers(t)
	countTogether(t, one, two)
}
