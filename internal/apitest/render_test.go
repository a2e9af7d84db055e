package apitest_test

import (
	"encoding/xml"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "treecms/internal/apitest"
	"treecms/store/memory"
	"treecms/store/storetest"
)

const picture = `<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20"></svg>`

func fetch(c *Client, path string, headers ...string) *Response {
	return c.HTTP(http.MethodGet, path, "", headers...)
}

// shows asserts that a page has each text, or lacks it if it starts with "!".
func shows(t *testing.T, c *Client, path string, texts ...string) *Response {
	t.Helper()
	page := fetch(c, path).HasStatus(http.StatusOK)
	for _, text := range texts {
		if text, lacks := strings.CutPrefix(text, "!"); strings.Contains(page.Body, text) == lacks {
			t.Errorf("%s: want %q to be there: %t\n%s", path, text, !lacks, page.Body)
		}
	}
	return page
}

func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

func withBody(text string) string { return fmt.Sprintf("{body: %q}", text) }

func TestASiteShowsWhatIsPublishedNowAndNothingElse(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/a/Café & co?")
		site.Edit(Set("/a", `{title: "<b>First", description: "About it", body: "Some *text*", tags: ["x", "<y>"], weight: 3}`)).OK()
		fetch(s.Anonymous, "/sites/f/site/a").HasStatus(http.StatusNotFound, "Cache-Control", "no-store")
		site.Publish()
		site.Edit(Add("/unseen", "{}"), Set("/a", `{title: "Second"}`)).OK()
		page := shows(t, s.Anonymous, "/sites/f/site/a", "<h1>&lt;b&gt;First</h1>", "<em>text</em>", "About it", "x, &lt;y&gt;",
			`href="/sites/f/site/a/Caf%C3%A9%20&amp;%20co%3F"`, "!weight", "!unseen", "!Second")
		shows(t, s.Anonymous, "/sites/F/site/A/caf%C3%A9%20&%20co%3F/", `Breadcrumbs`, `aria-current="page"`)
		shows(t, s.Anonymous, "/sites/f/site/", `<a href="/sites/f/site/a">&lt;b&gt;First</a><p>About it</p></li>`,
			`<li class="d0"><a href="/sites/f/site/a">&lt;b&gt;First</a></li>`, "!<b>")
		fetch(s.Anonymous, "/sites/f%2Fsite/a").HasStatus(http.StatusNotFound)
		tag := page.HasStatus(http.StatusOK, "Cache-Control", "public, no-cache").Header.Get("Etag")
		fetch(s.Anonymous, "/sites/f/site/a", "If-None-Match", tag).HasStatus(http.StatusNotModified)
		site.Publish()
		fetch(s.Anonymous, "/sites/f/site/a", "If-None-Match", tag).HasStatus(http.StatusOK)
		shows(t, s.Anonymous, "/", `href="/editor"`, `href="/playground"`, `href="/sites/f/site/"`)
		fetch(s.Anonymous, "/sites/f/").HasStatus(http.StatusFound, "Location", "/sites/f/site/")
		site.Unpublish("/a").OK()
		fetch(s.Anonymous, "/sites/f/site/a").HasStatus(http.StatusNotFound)
	})
}

func TestAPrivateSiteIsLikeNoneWithoutAToken(t *testing.T) {
	s := Start(t, memory.New())
	absent := fetch(s.Anonymous, "/sites/closed/site/").HasStatus(http.StatusNotFound)
	s.Admin.Mutate(`createForest(name: "closed") { forest { name } }`).OK()
	s.Admin.Mutate(`createTree(forest: "closed", name: "site") { revision { id } }`).OK()
	s.Admin.Site("closed").Publish()
	fetch(s.Token("Reader", "READ", "closed"), "/sites/closed/site/").HasStatus(http.StatusOK, "Cache-Control", "private, no-cache")
	if got := fetch(s.Anonymous, "/sites/closed/site/").HasStatus(http.StatusNotFound); got.Body != absent.Body {
		t.Errorf("the answer tells that the forest exists: %s", got.Body)
	}
	shows(t, s.Anonymous, "/", "!closed")
}

func TestFormerPathsRedirectUntilAPageTakesThem(t *testing.T) {
	s := Start(t, memory.New())
	site := s.Admin.NewSite("f", "/a", "/a/b", "/c")
	site.Publish()
	site.Edit(Move("/a", "/c"), Set("/c", `{_aliases: ["/old/name"]}`)).OK()
	site.Publish()
	for from, to := range map[string]string{"a/b": "c/a/b", "old/name/": "c", "c/index.html": "c", "c/a/b.md": "c/a/b"} {
		fetch(s.Anonymous, "/sites/f/site/"+from).HasStatus(http.StatusMovedPermanently, "Location", "/sites/f/site/"+to, "Cache-Control", "no-store")
	}
	site.Edit(Add("/a", "{}")).OK()
	site.Publish()
	shows(t, s.Anonymous, "/sites/f/site/a", "<h1>a</h1>")
	site.Mutate(`renameTree(forest: "f", tree: "site", name: "web") { revision { id } }`).OK()
	site.Publish()
	fetch(s.Anonymous, "/sites/f/site/a").HasStatus(http.StatusMovedPermanently, "Location", "/sites/f/web/a")
}

func TestLinksBetweenImportedPagesLeadToTheirNodes(t *testing.T) {
	s := Start(t, memory.New())
	site := s.Admin.NewSite("f", "/docs", "/docs/page", "/docs/Other one", "/docs/guide", "/docs/guide/step", "/about")
	image := site.Upload(picture).String("url")
	site.Edit(Add("/docs/plan.svg", fmt.Sprintf("{file: %q}", image)), Set("/about", `{_aliases: ["/former"]}`)).OK()
	const base = "/sites/f/site"
	for _, c := range []struct{ page, written, want string }{
		{"/docs/page", "Other%20one.md#part", base + "/docs/Other%20one#part"},
		{"/docs/page", "../about.md", base + "/about"},
		{"/docs/page", "guide/_index.md", base + "/docs/guide"},
		{"/docs/page", "../guide/step/", base + "/docs/guide/step"},
		{"/docs/page", "/DOCS/guide/?a=1&b=2", base + "/docs/guide?a=1&b=2"},
		{"/docs/page", `{{< relref "other one.md#part" >}}`, base + "/docs/Other%20one#part"},
		{"/docs/page", `{{% ref "/docs/guide/step" %}}`, base + "/docs/guide/step"},
		{"/docs/page", "plan.svg", image},
		{"/docs/page", "missing.md", ""},
		{"/docs/page", "/former", base + "/about"},
		{"/docs/guide", "step.md", base + "/docs/guide/step"},
		{"/docs/guide", "../../../../about", base + "/about"},
		{"/docs/guide", "#here", "#here"},
		{"/docs/guide", "//example.org/a.md", "//example.org/a.md"},
		{"/docs/guide", image, image},
	} {
		site.Edit(Set(c.page, withBody("[text]("+c.written+")"))).OK()
		if got := captures(`href="(.*?)"`, site.Node(Draft, c.page, "html").String("html")); strings.Join(got, " ") != c.want {
			t.Errorf("%s on %s leads to %q, not to %q", c.written, c.page, got, c.want)
		}
	}
	site.Publish()
	shows(t, s.Anonymous, base+"/docs", "!plan.svg")
	shows(t, s.Anonymous, base+"/sitemap.xml", "<loc>"+s.URL+base+"/docs/guide/step</loc>", "!plan.svg")
	fetch(s.Anonymous, base+"/docs/plan.svg").HasStatus(http.StatusFound, "Location", image)
	fetch(s.Anonymous, image).HasStatus(http.StatusOK)
}

func TestALocaleSetsTheLanguageAndDirectionAndStaysInLinks(t *testing.T) {
	s := Start(t, memory.New())
	site := s.Admin.NewSite("f", "/a", "/b")
	site.Mutate(`setLocales(forest: "f", locales: ["en", "fa"]) { revision { id } }`).OK()
	site.Edit(`{update: {node: ` + Ref("/a") + `, locale: "fa", set: {title: "سلام", body: "[b](/b)"}}}`).OK()
	site.Publish()
	shows(t, s.Anonymous, "/sites/f/site/a?locale=FA-ir", `<html lang="fa" dir="rtl">`, "<h1>سلام</h1>", `<a href="/sites/f/site/b?locale=fa">b</a>`)
	shows(t, s.Anonymous, "/sites/f/site/b?locale=fa", `<article lang="en" dir="ltr">`)
	shows(t, s.Anonymous, "/sites/f/site/a", `<html lang="en" dir="ltr">`, "!سلام")
	shows(t, s.Anonymous, "/sites/f/site/sitemap.xml", "/a?locale=fa<", "!/b?locale=fa<")
	fetch(s.Anonymous, "/sites/f/site/a?locale=%3Cb%3E").HasStatus(http.StatusBadRequest)
}

func TestATypedNodeShowsItsFieldsByTheirKinds(t *testing.T) {
	s := Start(t, memory.New())
	site := s.Admin.NewSite("f")
	site.Mutate(`setContentTypes(forest: "f", sdl: %q) { revision { id } }`,
		`type Post { title: String intro: Markdown see: [Post!] cover: Asset quote: Quote } type Quote @embedded { text: Markdown }`).OK()
	ids := site.Edit(AddTyped("/live", "Post", `{title: "Live"}`), AddTyped("/draft", "Post", `{title: "Secret"}`)).OK().Strings("edit.nodes.*.uuid")
	cover := site.Upload(picture).String("url")
	site.Edit(AddTyped("/post", "Post", fmt.Sprintf(`{intro: "*Hello*", see: [%q, %q], cover: %q, quote: {text: "**Said**"}}`, ids[0], ids[1], cover))).OK()
	site.Publish()
	site.Unpublish("/draft").OK()
	shows(t, s.Anonymous, "/sites/f/site/post", "<em>Hello</em>", `<dd><a href="/sites/f/site/live">Live</a></dd>`, `<img src="`+cover, "<strong>Said</strong>", "!Secret")
}

func TestAWideSiteIsPagedAndItsSitemapSplit(t *testing.T) {
	const width = 4500
	counted := storetest.Count(memory.New())
	s, paths := Start(t, counted), []string{}
	for i := range width {
		paths = append(paths, fmt.Sprintf("/p%d", i))
	}
	site := s.Admin.NewSite("f")
	for some := range slices.Chunk(paths, 500) {
		edits := make([]string, len(some))
		for i, path := range some {
			edits[i] = Add(path, "{}")
		}
		site.Edit(edits...).OK()
	}
	site.Publish()

	cold := Start(t, counted)
	counted.Reset()
	page := shows(t, cold.Anonymous, "/sites/f/site/p3000", `aria-current="page">p3000<`)
	if read := counted.Counts().NodesRead; read > 200 || len(page.Body) > 10_000 {
		t.Errorf("a page of %d bytes took %d reads", len(page.Body), read)
	}

	var listed, pages []string
	for next := []string{"/sites/f/site/"}; len(next) > 0; {
		body := shows(t, s.Anonymous, next[0]).Body
		if previous := captures(`rel="prev" href="(.*?)"`, body); !slices.Equal(previous, pages[max(len(pages)-1, 0):]) {
			t.Fatalf("%s goes back to %q", next[0], previous)
		}
		listed, pages = append(listed, captures(`dir="ltr"><a href="/sites/f/site(.*?)"`, body)...), append(pages, next[0])
		next = captures(`rel="next" href="(.*?)"`, body)
	}
	if !slices.Equal(listed, paths) {
		t.Errorf("%d pages list %d children", len(pages), len(listed))
	}

	parts := captures(`<sitemap><loc>`+s.URL+`(.*?)<`, shows(t, s.Anonymous, "/sites/f/site/sitemap.xml").Body)
	var mapped []string
	for _, part := range parts {
		var set struct {
			Addresses []string `xml:"url>loc"`
		}
		if err := xml.Unmarshal([]byte(shows(t, s.Anonymous, part).Body), &set); err != nil {
			t.Fatal(err)
		}
		mapped = append(mapped, set.Addresses...)
	}
	if slices.Sort(mapped); len(parts) != 3 || len(mapped) != width+1 || len(slices.Compact(mapped)) != width+1 {
		t.Errorf("%d parts have %d addresses", len(parts), len(mapped))
	}
	fetch(s.Anonymous, "/sites/f/site/sitemap.xml?part=4").HasStatus(http.StatusNotFound)
}
