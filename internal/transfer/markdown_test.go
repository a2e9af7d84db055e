package transfer_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"treecms/internal/fault"
	"treecms/internal/transfer"
	"treecms/internal/tree"
)

type files map[string]string

func (f files) markdown() transfer.Markdown {
	folder := fstest.MapFS{}
	for name, text := range f {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return transfer.Markdown{Files: folder, Now: time.Date(2026, 6, 15, 12, 0, 0, 0, time.UTC)}
}

func (f files) site(t *testing.T) *transfer.Site {
	t.Helper()
	site, err := f.markdown().Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(site.Close)
	return site
}

// walk returns a site's paths in order, and its pages by path.
func walk(t *testing.T, site *transfer.Site) (paths []string, pages map[string]transfer.Page) {
	t.Helper()
	var names []string
	pages = map[string]transfer.Page{}
	for page, err := range site.Pages(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names[:page.Depth], page.Name)
		paths = append(paths, "/"+path.Join(names...))
		pages[paths[len(paths)-1]] = page
	}
	if site.Count != len(paths) {
		t.Errorf("counted %d pages, read %d", site.Count, len(paths))
	}
	return paths, pages
}

// read returns "PATH FILE" for each page, and "FILE: REASON" for each note.
func (f files) read(t *testing.T) (pages, notes []string) {
	t.Helper()
	site := f.site(t)
	paths, byPath := walk(t, site)
	for _, at := range paths {
		pages = append(pages, at+" "+byPath[at].File)
	}
	for _, n := range site.Notes {
		notes = append(notes, n.File+": "+n.Reason)
	}
	return pages, notes
}

func (f files) last(t *testing.T) (last transfer.Page, err error) {
	t.Helper()
	site, err := f.markdown().Read(t.Context())
	if err != nil {
		return last, err
	}
	defer site.Close()
	for last, err = range site.Pages(t.Context()) {
	}
	return last, err
}

func TestEveryFileBecomesAPageOrANote(t *testing.T) {
	pages, notes := files{
		"_index.md": "", "v0.10.md": "", "LOUD.MD": "", "long.markdown": "", "react.mdx": "",
		"bundle/Index.md": "", "bundle/photo.png": "", "bare/page.md": "", ".git/notes.md": "", "._junk.md": "",
		"guide.md": "", "Guide/step.md": "",
		"both.md": "", "both/_index.md": "", "both/index.md": "", "both-2.md": "",
		"Caf\u00e9.md": "", "cafe\u0301.md": "",
	}.read(t)
	const renamed = ": name taken by a sibling, so a number was added"
	if diff := cmp.Diff([]string{
		"/ _index.md", "/Caf\u00e9 Caf\u00e9.md", "/Guide guide.md", "/Guide/step Guide/step.md", "/LOUD LOUD.MD", "/bare bare", "/bare/page bare/page.md",
		"/both both/_index.md", "/both/index both/index.md", "/both-2 both-2.md", "/both-3 both.md", "/bundle bundle/Index.md",
		"/cafe\u0301-2 cafe\u0301.md", "/long long.markdown", "/react react.mdx", "/v0.10 v0.10.md",
	}, pages); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{
		"._junk.md: hidden", ".git: hidden", "both.md" + renamed, "bundle/photo.png: an empty file, which cannot be an asset", "cafe\u0301.md" + renamed,
	}, notes); diff != "" {
		t.Error(diff)
	}
}

func TestPagesKeepTheirOrderAndReadingCanStopEarly(t *testing.T) {
	many := files{}
	for i := range 500 {
		many[fmt.Sprintf("p%03d.md", i)] = strings.Repeat("x", i%7*1000)
	}
	if pages, _ := many.read(t); len(pages) != 501 || !slices.IsSorted(pages) {
		t.Errorf("got %v", pages)
	}
	for page, err := range many.site(t).Pages(t.Context()) {
		if err != nil || page.Depth != 0 {
			t.Errorf("the first page is %q (%v)", page.File, err)
		}
		break
	}
}

func TestAFrontMatterKeyCalledBodyIsKeptBesideTheBody(t *testing.T) {
	page, err := files{"a.md": "---\nbody: one\nbody_: two\n---\nthree"}.last(t)
	got := string(page.AppendJSON(nil, nil))
	if want := `{"body":"three","body_":"two","body__":"one"}`; err != nil || got != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestADateInAnySpellingIsOneDateOrANote(t *testing.T) {
	for _, written := range []string{"2024-1-31", "'2024-01-31'", "2024/01/31", "31.01.2024", "31/01/2024", "1/31/2024", "31 Jan 2024", "January 31, 2024"} {
		page, err := files{"a.md": "---\nDate: " + written + "\n---\n"}.last(t)
		if got := page.Get("Date", nil); err != nil || got != `"2024-01-31"` {
			t.Errorf("%s gave %s (%v)", written, got, err)
		}
	}
	if _, notes := (files{"a.md": "---\ndate: 01/02/2024\n---\n"}).read(t); len(notes) != 1 || !strings.Contains(notes[0], "two readings") {
		t.Errorf("notes: %v", notes)
	}
}

func TestOneErrorNamesEveryFaultyFile(t *testing.T) {
	_, err := files{"a.md": "---\nok: 1\nbad: a: b\n---\n", "b.md": "fine", "d/e.md": strings.Repeat("x", 2*tree.MaxContent)}.last(t)
	if !fault.Is(err, fault.Invalid) {
		t.Fatalf("got %v", err)
	}
	for _, want := range []string{`"a.md", line 3`, `"d/e.md" is larger`} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%s is missing from %v", want, err)
		}
	}
}

func TestDraftsAndFuturePagesAreHeldBack(t *testing.T) {
	for matter, held := range map[string]bool{
		"draft: true": true, "Draft: yes": true, `draft: "TRUE"`: true, "draft: maybe": true, "published: false": true, "published: No": true,
		"cascade: {draft: true}": true, "cascade: [{params: {}}, {draft: true}]": true,
		"date: 2026-06-16": true, "publishDate: 2026-06-15T08:00:00-05:00": true, "publish_date: July 1, 2026": true, "published: 2030-01-01": true,
		"date: 01/07/2026": true, "date: soon": true, "expiryDate: 2026-06-14": true,
		"draft: false": false, "draft:": false, "published: true": false, "params: {draft: true}": false, "expiryDate: 2030-01-01": false,
		"date: 2026-06-15": false, "date: 2026-06-15 20:00:00 +0900": false, "date: 2026/6/1": false, "date: 01/02/2024": false, `date: ""`: false,
	} {
		if page, err := (files{"a.md": "---\n" + matter + "\n---\n"}).last(t); err != nil || (page.Hold != "") != held {
			t.Errorf("%s: hold %q, error %v", matter, page.Hold, err)
		}
	}
	for name, held := range map[string]bool{"_drafts/a.md": true, "_posts/2030-01-01-a.md": true, "blog/2030-01-01-a/index.md": true, "_posts/2020-01-01-a.md": false} {
		if page, err := (files{name: ""}).last(t); err != nil || (page.Hold != "") != held {
			t.Errorf("%s: hold %q, error %v", name, page.Hold, err)
		}
	}
}
