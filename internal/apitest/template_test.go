package apitest_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	. "treecms/internal/apitest"
	"treecms/store/memory"
)

// setTemplate sets a template in the draft or in an editor, and may fail.
func setTemplate(site Site, editor any, name string, source any) *Response {
	return site.Send(`mutation($f: String!, $e: ID, $n: String!, $s: String) { setTemplate(forest: $f, editor: $e, name: $n, source: $s) `+Commit+` }`,
		Vars{"f": site.Name, "e": editor, "n": name, "s": source})
}

// previewOf returns the address of a new link to the tree "site".
func previewOf(site Site, arguments string) string {
	return site.Mutate(`createPreviewLink(forest: %q %s) { link { path } }`, site.Name, arguments).String("result.link.path") + "site/"
}

func TestTemplatesGoLiveOnlyWhenTheyArePublished(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a")
		site.Edit(AddTyped("/post", "Post", `{title: "<i>", date: "2024-03-09"}`)).OK()
		site.Publish()
		logo := site.Upload(picture).String("url")
		setTemplate(site, nil, "Post", `Post {{.Title}} of {{date "2 Jan 2006" .Attributes.date}}`).OK()
		setTemplate(site, nil, "layout", `<img src="`+logo+`">[{{.Content}}]`).OK()
		publish := func(arguments string) *Response {
			return site.Mutate(`publish(forest: "f", %s) { revision { id } }`, arguments).OK()
		}
		for i, arguments := range []string{"nodes: [" + Ref("/a") + "]", "subtree: true, nodes: [" + Ref("/") + "]", "contentTypes: true, nodes: [" + Ref("/a") + "]"} {
			if site.Edit(Set("/a", fmt.Sprintf(`{title: "Edit %d"}`, i))).OK(); i == 2 {
				site.Mutate(`setLocales(forest: "f", locales: ["en", "de"]) { revision { id } }`).OK()
			}
			publish(arguments)
			shows(t, s.Anonymous, "/sites/f/site/a", fmt.Sprintf("<h1>Edit %d", i), "!<img")
			publish(arguments).Is("result.revision", nil)
		}
		site.Forest(Published, "locales templates { name }").Has("", `{"locales": ["en", "de"], "templates": []}`)
		fetch(s.Anonymous, logo).HasStatus(http.StatusNotFound)

		site.Mutate(`setLocales(forest: "f", locales: ["en", "de", "fr"]) { revision { id } }`).OK()
		publish("templates: true, nodes: []")
		shows(t, s.Anonymous, "/sites/f/site/post", "[Post &lt;i&gt; of 9 Mar 2024]")
		shows(t, s.Anonymous, "/sites/f/site/a", "[<article", "!fr")
		fetch(s.Anonymous, logo).HasStatus(http.StatusOK)

		setTemplate(site, nil, "Post", nil).OK()
		site.Publish()
		shows(t, s.Anonymous, "/sites/f/site/post", "[<article")
	})
}

func TestTemplatesBranchAndMergeWithAnEditor(t *testing.T) {
	s := Start(t, memory.New())
	site := s.Admin.NewSite("f", "/a")
	middle := "\n" + strings.Repeat("<p>a line that neither side changes</p>\n", 20)
	setTemplate(site, nil, "default", "first"+middle+"last").OK()
	editor := site.OpenEditor().ID
	setTemplate(site, editor, "default", "FIRST"+middle+"last").OK()
	setTemplate(site, nil, "default", "first"+middle+"LAST").OK()
	shows(t, s.Anonymous, previewOf(site, fmt.Sprintf("editor: %q", editor)), "FIRST", "!LAST")
	site.Mutate(`commitEditor(editor: %q) { conflicts { key } }`, editor).Has("result.conflicts", "[]")
	shows(t, s.Anonymous, previewOf(site, ""), "FIRST", "LAST")

	// Each side is sound, but not what a merge by lines makes of them.
	setTemplate(site, nil, "default", "{{$x := 1}}"+middle+"last").OK()
	editor = site.OpenEditor().ID
	setTemplate(site, editor, "default", "first"+middle+"last").OK()
	setTemplate(site, nil, "default", "{{$x := 1}}"+middle+"{{$x}}").OK()
	site.Send(fmt.Sprintf(`mutation { commitEditor(editor: %q) { userErrors { code } } }`, editor)).Fails("INVALID")
}

func TestABadTemplateIsRefusedOrStoppedAndOnlyAPreviewSaysWhy(t *testing.T) {
	s := Start(t, memory.New())
	site := s.Admin.NewSite("f")
	setTemplate(site, nil, "default", "\n{{.Titel}}").Fails("INVALID").Has("setTemplate.userErrors.0.path", `["source"]`)
	setTemplate(site, nil, "a b", "text").Fails("INVALID")
	setTemplate(site, nil, "default", "{{range 1000000000000}}{{end}}").OK()
	site.Publish()
	for path, why := range map[string]bool{"/sites/f/site/": false, previewOf(site, ""): true} {
		if got := fetch(s.Anonymous, path).HasStatus(http.StatusInternalServerError); strings.Contains(got.Body, "the limit of") != why {
			t.Errorf("%s: %s", path, got.Body)
		}
	}
}

func TestAPreviewLinkOpensOneViewOnAnyServerUntilItsTokenEnds(t *testing.T) {
	t.Parallel()
	s := Start(t, memory.New())
	site := s.Admin.NewSite("f", "/b")
	s.Admin.NewSite("other")
	used, unused := site.Upload(picture).String("url"), site.Upload(picture+" ").String("url")
	revision := site.Edit(Add("/a", withBody("Old ![]("+used+") [b](/b) [c](/sites/f/site/c)"))).OK().String("edit.revision.id")
	editor := site.OpenEditor(Set("/a", withBody("Private"))).ID
	token := s.Admin.Mutate(`createToken(name: "Previews", role: PREVIEW, forest: "f") { id secret }`)
	maker := NewClient(t, s.URL, token.String("result.secret")).Site("f")
	draft, pinned, private := previewOf(maker, ""), previewOf(maker, fmt.Sprintf("revision: %q", revision)), previewOf(maker, fmt.Sprintf("editor: %q", editor))
	shows(t, s.Anonymous, draft+"a", "Old")
	site.Edit(Set("/a", withBody("New"))).OK()

	shows(t, s.Anonymous, draft+"a", "New")
	shows(t, s.Anonymous, private+"a", "Private")
	page := shows(t, Start(t, s.Store).Anonymous, pinned+"a", "Old", `href="`+pinned+`b">b`, `href="`+pinned+`c"`).
		HasStatus(http.StatusOK, "Referrer-Policy", "no-referrer", "Cache-Control", "private, no-cache", "X-Robots-Tag", "noindex")
	image := captures(`<img src="(.*?)"`, page.Body)[0]
	fetch(s.Anonymous, image).HasStatus(http.StatusOK, "Cache-Control", "private, no-cache", "Referrer-Policy", "no-referrer")

	key := strings.Split(pinned, "/")[2]
	closed := []string{used, image[:len(image)-40] + unused[len(unused)-40:], strings.Replace(draft, "/f/", "/other/", 1), "/preview/x/f/site/"}
	for i := range key {
		other := "A"
		if key[i] == 'A' {
			other = "B"
		}
		closed = append(closed, strings.Replace(pinned, key, key[:i]+other+key[i+1:], 1))
	}
	for _, path := range closed {
		fetch(s.Anonymous, path).HasStatus(http.StatusNotFound)
	}
	NewClient(t, s.URL, key).Send("{ forests { name } }").Fails("UNAUTHENTICATED")

	site.Mutate(`discardEditor(editor: %q) { editor { id } }`, editor).OK()
	fetch(s.Anonymous, private+"a").HasStatus(http.StatusNotFound)
	s.Admin.Do(fmt.Sprintf(`mutation { revokeToken(id: %q) { userErrors { code } } }`, token.String("result.id")))
	for _, path := range []string{draft + "a", pinned + "a", image} {
		fetch(s.Anonymous, path).HasStatus(http.StatusNotFound)
	}
}

func TestAPreviewLinkExpiresThoughItsPageIsCached(t *testing.T) {
	t.Parallel()
	s := Start(t, memory.New())
	site := s.Admin.NewSite("f")
	var page string
	var expires time.Time
	for seconds, status := 3, 0; status != http.StatusOK; seconds *= 2 { // a busy machine may need a longer life
		link := site.Mutate(`createPreviewLink(forest: "f", seconds: %d) { link { path expires } }`, seconds)
		var err error
		if expires, err = time.Parse(time.RFC3339, link.String("result.link.expires")); err != nil {
			t.Fatal(err)
		}
		page = link.String("result.link.path") + "site/"
		if status = fetch(s.Anonymous, page).Status; status != http.StatusOK && time.Now().Before(expires) {
			t.Fatalf("a live link gave the status %d", status)
		}
	}
	time.Sleep(time.Until(expires))
	fetch(s.Anonymous, page).HasStatus(http.StatusNotFound)
	site.Send(`mutation { createPreviewLink(forest: "f", seconds: 2592001) { userErrors { code } } }`).Fails("INVALID")
}

const previewMutation = `mutation { createPreviewLink(forest: "f") { link { path expires } userErrors { code } } }`

func TestAPreviewLinkNeedsThePreviewRole(t *testing.T) {
	s := Start(t, memory.New())
	s.Admin.NewSite("f")
	s.Admin.NewSite("other")
	for _, c := range callers(s, "f", "other") {
		if got := c.Send(previewMutation); strings.Contains(got.Body, "/preview/") != c.has("PREVIEW", "f") {
			t.Errorf("%v: %s", c, got.Body)
		}
	}
}
