package apitest_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	. "treecms/internal/apitest"
	"treecms/store/storetest"
)

var sample = Files{
	"_index.md":    "---\ntitle: Home\n---\nWelcome\n",
	"a.md":         "\uFEFF---\r\ntitle: A & <b>\r\nversion: 3.10\r\n---\r\n\r\nText  \r\n",
	"docs/b.md":    "+++\ntitle = 'B'\n+++\nMore",
	"docs/c.md":    "No front matter",
	"docs/dot.png": "",
}

func with(base, changes Files) Files {
	merged := maps.Clone(base)
	maps.Copy(merged, changes)
	return merged
}

func importInto(t *testing.T, c *Client, files Files, flags ...string) Output {
	t.Helper()
	return c.Command(append([]string{"import", files.Folder(t), "--forest", "f"}, flags...)...)
}

func isSample(site Site) {
	site.HasPaths(Published, "/a /docs /docs/b /docs/c")
	site.Node(Published, "/", "attributes").Has("attributes", `{"title": "Home", "body": "Welcome\n"}`)
	site.Node(Published, "/a", "attributes").Has("attributes", `{"title": "A & <b>", "version": 3.10, "body": "\r\nText  \r\n"}`)
	site.Node(Published, "/docs", "attributes").Has("attributes", "{}")
}

func TestAFolderImportsThroughAServer(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		importInto(t, s.Admin, sample, "--publish", "--public").Exits(0, "4 Markdown files", "5 added", "Skipped: an empty file, which cannot be an asset (1)\n  docs/dot.png")
		isSample(s.Restart().Anonymous.Site("f"))
	})
}

func TestAFolderImportsIntoAStore(t *testing.T) {
	t.Parallel()
	eachDurable(t, func(t *testing.T, at storetest.Location) {
		args := []string{"import", sample.Folder(t), "--forest", "f", "--store", at.Store, "--publish"}
		Command(t, args...).Exits(0, "5 added", "private")
		Command(t, args...).Exits(0, "0 added, 0 updated, 5 unchanged")
		Command(t, "check", "--store", at.Store).Exits(0)
		s := Start(t, storetest.Open(t, at))
		isSample(s.Admin.Site("f"))
		s.Anonymous.Do("{ forests { name } }").Has("forests", "[]")
	})
}

func TestAFailedOrDryImportLeavesNothing(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		many := Files{}
		for i := range 3000 {
			many[fmt.Sprintf("p%d.md", i)] = "text"
		}
		broken := with(many, Files{"z.md": "---\na: 1\nb: c: d\n---\n"})
		importInto(t, s.Admin, broken).Exits(3, `"z.md", line 3`)
		importInto(t, s.Admin, with(sample, Files{"z.md": strings.Repeat("\n", 3<<20) + "x"})).Exits(3, `"z.md"`, "limit")
		importInto(t, s.Admin, sample, "--dry-run", "--publish").Exits(0, "Dry run", "5 added")
		s.Admin.Do("{ forests { name } }").Has("forests", "[]")

		site := s.Admin.NewSite("f", "/own")
		before := site.Revision(Draft)
		importInto(t, s.Admin, many, "--dry-run").Exits(0, "3000 added")
		site.HTTP("POST", "/import/f?tree=site", `{"depth":0}`+"\n"+`{"depth":1,"name":"cut-off"}`+"\n").Fails("BAD_REQUEST")
		site.HTTP("POST", "/import/f?tree=site", `{"depth":0}`+"\n"+`{"depth":2,"name":"orphan"}`+"\n"+`{"end":true}`).Fails("BAD_REQUEST")
		site.Forest(Draft, "revision { id }").Is("revision.id", before)

		importInto(t, s.Admin, many).Exits(0, "3000 added")
		site.Forest(Draft, "revision { parents { id } }").Is("revision.parents.*.id", []string{before})
		site.Node(Draft, "/", "children { totalCount }").Is("children.totalCount", 3001)
	})
}

func TestImportingAgainChangesOnlyWhatChanged(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.Site("f")
		importInto(t, s.Admin, sample).Exits(0)
		revision, a, b := site.Revision(Draft), site.Node(Draft, "/a", "nodeID"), site.Node(Draft, "/docs/b", "uuid")

		importInto(t, s.Admin, sample).Exits(0, "5 unchanged")
		site.Forest(Draft, "revision { id }").Is("revision.id", revision)

		importInto(t, s.Admin, with(sample, Files{"docs/b.md": "Changed", "new.md": ""})).Exits(0, "1 added, 1 updated, 4 unchanged")
		site.Node(Draft, "/a", "nodeID").Is("", a.Data)
		site.Node(Draft, "/docs/b", "uuid attributes").Is("uuid", b.Get("uuid")).Has("attributes", `{"body": "Changed"}`)
	})
}

func TestImportingAgainRespectsWhatWasDoneInTheCMS(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.Site("f")
		importInto(t, s.Admin, sample).Exits(0)
		site.Edit(Set("/a", `{title: "Edited"}`), Move("/docs/b", "/"), Remove("/docs/c")).OK()
		titled := func(title string) { site.Node(Draft, "/a", "attributes").Is("attributes.title", title) }

		importInto(t, s.Admin, sample).Exits(0, "2 kept", "edited in the CMS", "removed in the CMS")
		site.HasPaths(Draft, "/a /docs /b")
		titled("Edited")

		changed := with(sample, Files{"a.md": "---\ntitle: Refiled\n---\n", "docs/b.md": "Followed"})
		importInto(t, s.Admin, changed).Exits(3, `"a.md" and "site:/a"`)
		site.Node(Draft, "/b", "attributes").Is("attributes.body", "More")
		importInto(t, s.Admin, with(sample, Files{"b.md": "Rival"})).Exits(3, `"b.md"`, `"docs/b.md"`)

		importInto(t, s.Admin, changed, "--edited=keep").Exits(0, "1 updated")
		site.Node(Draft, "/b", "attributes").Is("attributes.body", "Followed")
		titled("Edited")

		importInto(t, s.Admin, changed, "--edited=overwrite").Exits(0, "1 added, 1 updated", "overwritten")
		site.HasPaths(Draft, "/a /docs /docs/c /b")
		titled("Refiled")
	})
}

func TestImportPublishesNoDraft(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		const draft = "---\ndraft: true\n---\n"
		site, public := s.Admin.Site("f"), s.Anonymous.Site("f")
		drafts := with(sample, Files{
			"secret/_index.md": draft, "secret/inner.md": "", "launch/next/plan.md": draft, "docs/later.md": "---\ndate: 2999-01-01\n---\n",
		})
		importInto(t, s.Admin, Files{"_index.md": draft}, "--publish").Exits(3, "nothing can be published")
		importInto(t, s.Admin, drafts, "--publish", "--public").Exits(0, "all but 4 pages", "secret/inner.md", "docs/later.md")
		site.HasPaths(Draft, "/a /docs /docs/b /docs/c /docs/later /launch /launch/next /launch/next/plan /secret /secret/inner")
		isSample(public)

		// Neither drafts whose files are gone nor pages made in the CMS go along with later imports.
		site.Edit(Add("/docs/own", "{}")).OK()
		importInto(t, s.Admin, sample, "--publish").Exits(0)
		site.Edit(Set("/a", `{title: "Unreviewed"}`)).OK()
		importInto(t, s.Admin, sample, "--publish").Exits(3, "site:/a")
		importInto(t, s.Admin, sample, "--publish", "--tree", "other").Exits(0)
		isSample(public)

		importInto(t, s.Admin, with(drafts, Files{"a.md": draft, "secret/_index.md": "Out now"}), "--publish", "--edited=overwrite").Exits(0)
		public.HasPaths(Published, "/docs /docs/b /docs/c /secret /secret/inner")
	})
}

func TestAHeldPageIsPublishedOnlyByName(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		const draft = "---\ndraft: true\n---\n"
		site, files := s.Admin.Site("f"), Files{"a.md": "", "b.md": draft, "c/_index.md": draft, "c/inner.md": "", "c/next.md": draft}
		importInto(t, s.Admin, files).Exits(0)
		site.Publish()
		site.HasPaths(Published, "/a")
		site.PublishNodes("subtree: true", "/").OK()
		site.HasPaths(Published, "/a")
		site.PublishNodes("subtree: true", "/c").OK()
		site.Publish()
		site.HasPaths(Published, "/a /c /c/inner")
		site.Unpublish("/c").OK()
		importInto(t, s.Admin, with(files, Files{"a.md": draft, "b.md": "Out now"})).Exits(0)
		site.Publish()
		site.HasPaths(Published, "/b")
	})
}

func TestAHeldRootAndAHeldPageThatWasEditedStayUnpublished(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		const draft = "---\ndraft: true\n---\n"
		site, files := s.Admin.Site("f"), Files{"_index.md": draft, "a.md": "One", "b.md": ""}
		importInto(t, s.Admin, files).Exits(0)
		site.Publish()
		site.Forest(Published, "trees { name }").Is("trees", []any{})

		files["_index.md"] = "Open"
		importInto(t, s.Admin, files, "--publish").Exits(0)
		site.Edit(Set("/a", `{body: "Edited"}`)).OK()
		files["a.md"] = draft + "One"
		for range 2 { // the mark must not pass for an imported version
			importInto(t, s.Admin, files, "--edited", "keep").Exits(0, "1 kept")
		}
		site.Publish()
		site.HasPaths(Published, "/b")
		site.Node(Draft, "/a", `attribute(name: "body")`).Is("attribute", "Edited")
	})
}

func TestAHeldPageThatWasPublishedByNameStaysPublishedThroughAnExport(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/b")
		site.Edit(Set("/a", `{_held: "private"}`), Set("/b", `{_held: "private"}`)).OK()
		site.PublishNodes("subtree: false", "/", "/a").OK()
		folder, _ := exportOf(t, s.Admin, "f")
		s.Admin.Command("import", folder, "--forest", "g", "--publish").Exits(0)
		s.Admin.Site("g").Publish()
		s.Admin.Site("g").HasPaths(Published, "/a")
	})
}

func TestImportNeedsTheRightsOfWhatItDoes(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		importInto(t, s.Token("t", "PUBLISH", ""), sample).Exits(4)
		importInto(t, s.Admin, Files{"first.md": ""}).Exits(0)
		s.Admin.NewSite("other")
		site := s.Admin.Site("f")

		s.Anonymous.HTTP("POST", "/import/f?tree=site", `{"depth":0}`+"\n"+`{"end":true}`).Fails("UNAUTHENTICATED")
		importInto(t, NewClient(t, s.URL, "unknown"), sample).Exits(4)
		importInto(t, s.Token("t", "PREVIEW", "f"), sample, "--dry-run").Exits(4)
		importInto(t, s.Token("t", "ADMIN", "other"), sample).Exits(4)
		editor := s.Token("t", "EDIT", "f")
		importInto(t, editor, sample, "--publish").Exits(4)
		importInto(t, s.Admin, sample, "--public").Exits(3, "private")
		site.HasPaths(Draft, "/first")

		importInto(t, editor, sample).Exits(0, "4 added")
	})
}
