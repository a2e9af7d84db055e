package transfer_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"treecms/internal/contenttype"
	"treecms/internal/forest"
	"treecms/internal/transfer"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/memory"
)

// cms is a store with one tree, site, in each forest.
type cms struct {
	*testing.T
	store   store.Store
	service *forest.Service
}

func newCMS(t *testing.T) cms {
	rows := memory.New()
	service := forest.New(rows, forest.Options{})
	t.Cleanup(func() { service.Close() })
	return cms{t, rows, service}
}

func (c cms) session() *forest.Session {
	return must(c.service.Operator(c.Context(), "Editorial team"))
}

func (c cms) view(name string, branch forest.Branch) *forest.View {
	return must(c.session().View(c.Context(), name, forest.At{Branch: branch}, ""))
}

func (c cms) edit(edit tree.Edit) {
	must(c.session().Edit(c.Context(), forest.EditRequest{Forest: "f", Edits: []tree.Edit{edit}}))
}

// imports checks that the result or the error of an import has a text.
func (c cms) imports(site *transfer.Site, name string, publish bool, want string) {
	c.Helper()
	result, err := transfer.Import(c.Context(), c.session(), site.Pages, transfer.Options{Forest: name, Tree: "site", Publish: publish})
	if got := fmt.Sprintf("%+v %v", result, err); !strings.Contains(got, want) {
		c.Fatalf("got %s, want %q", got, want)
	}
}

func (c cms) isLive(path string, want bool) {
	c.Helper()
	if got := must(c.view("f", forest.Published).Snapshot.At(c.Context(), "site", path)) != nil; got != want {
		c.Errorf("%s is published: %t", path, got)
	}
}

// blog reads pages given as "ID SLUG STATUS", or with the parent's ID after that.
func (c cms) blog(pages ...string) *transfer.Site {
	text := `<rss xmlns:wp="http://wordpress.org/export/1.2/"><channel><wp:wxr_version>1.2</wp:wxr_version>`
	for _, page := range pages {
		f := append(strings.Fields(page), "0")
		text += fmt.Sprintf(`<item><title>%[1]s</title><wp:post_id>%[1]s</wp:post_id><wp:post_name>%s</wp:post_name><wp:status>%s</wp:status><wp:post_parent>%s</wp:post_parent><wp:post_type>page</wp:post_type></item>`, f[0], f[1], f[2], f[3])
	}
	site := must(transfer.WordPress{File: strings.NewReader(text + "</channel></rss>"), Name: "a.xml", Now: time.Now()}.Read(c.Context()))
	c.Cleanup(site.Close)
	return site
}

func (c cms) exported() *transfer.Site {
	folder := filepath.Join(c.TempDir(), "out")
	must(transfer.ExportMarkdown(c.Context(), c.session(), transfer.ExportOptions{Forest: "f"}, folder))
	site := must(transfer.Markdown{Files: os.DirFS(folder), Now: time.Now()}.Read(c.Context()))
	c.Cleanup(site.Close)
	return site
}

func TestHeldPagesAreListedWithoutPublishingAndStayHeldInAnExport(t *testing.T) {
	c := newCMS(t)
	c.imports(c.blog("1 a publish", "2 b private"), "f", false, `not published: its status is "private"`)
	c.imports(c.exported(), "g", true, "nothing can be published")
}

func TestANewItemDoesNotTakeOverThePageOfAnother(t *testing.T) {
	c := newCMS(t)
	c.imports(c.blog("1 about publish"), "f", false, "Added:2")
	c.imports(c.blog("9 about publish"), "f", false, "the page of another item")
	c.imports(c.blog("1 about-old publish", "9 about publish"), "f", false, "Added:1 Updated:1")
}

// titles checks the published pages, each given as PATH=TITLE.
func (c cms) titles(want string) {
	c.Helper()
	var got []string
	for _, n := range must(must(c.view("f", forest.Published).Snapshot.At(c.Context(), "site", "/")).Descendants(c.Context(), 0, nil, 100)) {
		got = append(got, n.Path()+"="+strings.Trim(must(n.Content(c.Context())).Exact("title", ""), `"`))
	}
	if slices.Sort(got); strings.Join(got, " ") != want {
		c.Errorf("the pages are %s, want %s", got, want)
	}
}

func TestPagesFollowNewSlugsAndParents(t *testing.T) {
	c := newCMS(t)
	first := c.blog("1 a publish", "2 b publish", "3 c publish 2")
	c.imports(first, "f", true, "<nil>")
	c.imports(c.blog("1 b publish", "2 a publish", "3 c publish 2"), "f", true, "renamed or moved as in the source")
	c.titles("/a/c=3 /a=2 /b=1")
	turned := c.blog("1 b publish 4", "2 a publish 3", "3 c publish", "4 new publish")
	c.imports(turned, "f", false, "Added:1 Updated:3")
	c.imports(turned, "f", true, "Added:0 Updated:0")
	c.titles("/c/a=2 /c=3 /new/b=1 /new=4")
	if n := must(must(c.view("f", forest.Published).Snapshot.At(t.Context(), "site", "/")).Redirect(t.Context(), "/b")); n == nil || n.Path() != "/new/b" {
		t.Errorf("the old path leads to %v", n)
	}
	c.imports(first, "f", true, "<nil>")
	c.titles("/a=1 /b/c=3 /b=2 /new=4")
}

func TestARenameInTheCMSIsNotUndoneUnasked(t *testing.T) {
	c := newCMS(t)
	c.imports(c.blog("1 a publish"), "f", true, "<nil>")
	c.edit(tree.Move{Node: tree.Ref{Tree: "site", Path: "/a"}, Name: new("own")})
	must(c.session().Publish(t.Context(), forest.PublishRequest{Forest: "f"}))
	c.imports(c.blog("1 a publish"), "f", true, "differs in the CMS, and stays so")
	newer := c.blog("1 b publish")
	c.imports(newer, "f", true, "changed both in the file and in the CMS")
	options := transfer.Options{Forest: "f", Tree: "site", Publish: true, Edited: transfer.Keep}
	must(transfer.Import(t.Context(), c.session(), newer.Pages, options))
	c.titles("/own=1")
	options.Edited = transfer.Overwrite
	must(transfer.Import(t.Context(), c.session(), newer.Pages, options))
	c.titles("/b=1")
}

func TestAnImportPublishesNoTypesButItsOwn(t *testing.T) {
	c := newCMS(t)
	setTypes := func(sdl string) {
		c.edit(tree.Configure{Set: []tree.Attr{{Name: contenttype.TypesSetting, Value: tree.Quote(sdl)}}})
	}
	const note = "type Note { text: String }\n"
	site := files{"a.md": "", "a.de.md": ""}.site(t)
	c.imports(site, "f", true, "<nil>")
	setTypes(note)
	must(c.session().Publish(t.Context(), forest.PublishRequest{Forest: "f"}))
	setTypes(note + "type Launch { text: String }")
	c.imports(site, "f", true, "<nil>")
	c.imports(c.blog("1 b publish"), "f", true, "other changes to content types")
	if got := c.view("f", forest.Published).Schema.SDL; got != note {
		t.Errorf("the published types are %s", got)
	}
	setTypes(note)
	c.imports(c.blog("1 b publish"), "f", false, "<nil>")
	c.imports(c.blog("1 b publish"), "f", true, "<nil>")
}

func TestAPageTakenDownAtTheSourceIsUnpublishedOrListed(t *testing.T) {
	c := newCMS(t)
	c.imports(c.blog("1 a publish", "2 b publish", "3 c publish"), "f", true, "<nil>")
	c.imports(c.blog("1 a publish", "2 b trash"), "f", true, "site:/c Reason:the source no longer has it; the page stays on the draft branch, and stays published")
	c.isLive("/b", false)
	c.isLive("/c", true)
}

func TestRarerMarksHoldAPageBack(t *testing.T) {
	for text, held := range map[string]bool{
		matter("headless: true"): true, matter("_build: {render: never}"): true, matter("build: {render: always}"): false,
		matter("build: {render: never, list: never}"): true, matter("cascade: {build: {render: never, list: local}}"): false,
		matter("expiryDate: 01/02/2020"): true, matter("expiryDate: 01/02/2030"): false,
		"---yaml\ndate: 2030-01-01\n---\n": true, "---toml\ndate = 2030-01-01\n---\n": true,
		"----\ndraft: true\n----\n": true, "<!-- x -->\r\n---\r\ndraft: true\r\n---\r\n": true, "```\ndraft: true\n```\n": false,
	} {
		if page, err := (files{"a.md": text}).last(t); err != nil || (page.Hold != "") != held {
			t.Errorf("%q: hold %q, error %v", text, page.Hold, err)
		}
	}
	for target, all := range map[string]bool{"": true, "[cascade.target]\npath = '/secret/**'": false} {
		_, pages := walk(t, files{"hugo.toml": "[[cascade]]\ndraft = true\n" + target, "content/a.md": "", "content/Secret/s.md": ""}.site(t))
		if pages["/Secret/s"].Hold == "" || (pages["/a"].Hold != "") != all {
			t.Errorf("%q: %+v", target, pages)
		}
	}
}

func TestAFailedWriteToANewForestLeavesNoRows(t *testing.T) {
	c, failure := newCMS(t), errors.New("a bad page")
	var id uuid.UUID
	_, err := c.session().Bulk(t.Context(), forest.BulkRequest{Forest: "f", Create: &forest.NewForest{}}, func(b *forest.Bulk) error {
		id = b.Base.ID
		must(b.Upload(t.Context(), strings.NewReader("image")))
		return failure
	})
	left := c.store.Scan(t.Context(), []uuid.UUID{id}, func(row store.Row) error { return fmt.Errorf("a row is left: %v", row) })
	if !errors.Is(err, failure) || left != nil {
		t.Error(err, left)
	}
}

func TestAnExportedTranslationStaysWithItsPage(t *testing.T) {
	c := newCMS(t)
	c.imports(files{"a.md": "", "a.de.md": ""}.site(t), "f", false, "Added:2")
	c.edit(tree.Update{Node: tree.Ref{Tree: "site", Path: "/a"}, Set: []tree.Attr{{Name: "date", Locale: "de", Value: `"2999-01-01"`}}})
	must(c.session().Publish(t.Context(), forest.PublishRequest{Forest: "f"}))
	c.imports(c.exported(), "g", false, "Added:2")
}

func TestAPageWithoutAnImportedVersionIsNotCalledChangedInItsFile(t *testing.T) {
	c := newCMS(t)
	c.imports(files{"a.md": ""}.site(t), "f", false, "<nil>")
	c.edit(tree.Add{Parent: tree.Ref{Tree: "site", Path: "/"}, Name: "b", Fields: tree.Fields{Attrs: []tree.Attr{{Name: "body", Value: `"own"`}}}})
	c.imports(files{"b.md": "filed"}.site(t), "f", false, "no imported version is left")
}

func TestPostsThatShareANameAreListed(t *testing.T) {
	_, notes := files{"_posts/2019-01-01-news.md": "", "_posts/2020-01-01-news.md": ""}.read(t)
	if !strings.Contains(strings.Join(notes, "\n"), "2020-01-01-news.md: a sibling has its short name") {
		t.Error(notes)
	}
}

func TestAPostKeepsItsNodeWhileAnotherOfTheSameNameComesAndGoes(t *testing.T) {
	c := newCMS(t)
	one, both := files{"_posts/2020-01-01-news.md": "new"}, files{"_posts/2019-01-01-news.md": "old", "_posts/2020-01-01-news.md": "new"}
	c.imports(one.site(t), "f", false, "<nil>")
	c.imports(both.site(t), "f", false, "Added:1 Updated:0")
	c.imports(both.site(t), "f", false, "Added:0 Updated:0")
	c.imports(both.site(t), "g", false, "<nil>")
	c.imports(one.site(t), "g", false, "Added:0 Updated:0")
}
