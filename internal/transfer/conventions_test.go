package transfer_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"treecms/internal/transfer"
)

// outline gives a line for each page: its path, its bodies by locale, its aliases, and whether it is held back.
func outline(t *testing.T, site *transfer.Site) (lines []string) {
	t.Helper()
	paths, pages := walk(t, site)
	for _, at := range paths {
		line := at
		for _, attr := range slices.Backward(pages[at].Attrs) {
			if attr.Name == "_aliases" || attr.Name == "body" && attr.Value != `""` {
				line += " " + strings.TrimPrefix(attr.Locale+":", ":") + strings.ReplaceAll(attr.Value, `"`, "")
			}
		}
		if pages[at].Hold != "" {
			line += " HELD"
		}
		lines = append(lines, line)
	}
	return lines
}

func matter(lines ...string) string { return "---\n" + strings.Join(lines, "\n") + "\n---\n" }

func TestEachGeneratorsConventionsGiveItsTree(t *testing.T) {
	for name, c := range map[string]struct {
		files            files
		locales, outline string
	}{
		"order by weight, then by name": {
			files{"a.md": "", "b.md": matter("weight: 10"), "c/_index.md": matter("Weight: '9'"), "d.md": matter("weight: 10"), "e.md": matter("weight: 0")},
			"", "/|/c|/b|/d|/a|/e",
		},
		"aliases": {
			files{"x/a.md": matter("aliases: [/old/, older, /x/a/]", "slug: b", "url: /y/"), "z.md": matter("redirect_from: https://example.org/z%20z.html")},
			"", "/|/x|/x/a [/old,/y,/x/b,/x/older]|/z [/z z.html]",
		},
		"locales by suffix": {
			files{"a.md": "en", "a.pt-BR.md": "pt", "b.pt-br.md": "only", "c/_index.en.md": "c", "v0.10.md": "", "node.js.md": "", "run.pl.md": ""},
			"en pt-BR", "/|/a pt-BR:pt en|/b pt-BR:only|/c c|/node.js|/run.pl|/v0.10",
		},
		"locales by folder": {
			files{"en/_index.md": "home", "en/x/a.md": "a", "de/_index.md": "Heim", "de/x/a.md": "A", "de/b.md": "B"},
			"en de", "/ de:Heim home|/b de:B|/x|/x/a de:A a",
		},
		"folders that only look like locales": {
			files{"hr/_index.md": "", "hr/leave.md": "", "it/_index.md": "", "it/mail.md": ""}, "", "/|/hr|/hr/leave|/it|/it/mail",
		},
		"a draft translation": {
			files{"a.md": "out", "a.de.md": matter("draft: true", "aliases: /geheim") + "![](s.png)", "s.png": "x"},
			"en de", "/|/a out|/a.de de:![](s.png) HELD|/s.png HELD",
		},
		"files of drafts": {
			files{
				"a.md": "![](img/both.png) [](/img/My%20list.csv)", "b.md": matter("draft: true", "cover: img/own one.png") + "![](img/both.png) <img src=\"/img/c.png\">",
				"img/both.png": "x", "img/own one.png": "x", "img/c.png": "x", "img/My list.csv": "x", "img/spare.png": "x", "keys.json": "x",
				"p/index.md": "![](c.png)", "p/c.png": "x", "q/d.md": matter("draft: true"), "q/gallery/1.png": "x",
			},
			"", `/|/a ![](img/both.png) [](/img/My%20list.csv)|/b ![](img/both.png) <img src=\/img/c.png\> HELD|/img|/img/My list.csv|/img/both.png|/img/c.png HELD|` +
				"/img/own one.png HELD|/img/spare.png|/keys.json HELD|/p ![](c.png)|/p/c.png|/q|/q/d HELD|/q/gallery|/q/gallery/1.png HELD",
		},
		"a Hugo project": {
			files{
				"hugo.toml": "defaultContentLanguage = 'de'\n[languages.de]\n[languages.en]", "README.md": "", "themes/t/x.md": "",
				"content/a.md": "de", "content/a.en.md": "en", "static/logo.png": "x",
			},
			"de en", "/|/a en:en de|/logo.png",
		},
		"a Jekyll project": {
			files{
				"_config.yml": "exclude: [notes]\ncollections:\n  docs: {output: true}\n  team: {}", "index.html": matter("title: Home") + "home",
				"_posts/2020-01-02-hello.md": matter("categories: news tech"), "_posts/2021-3-4-hello.markdown": matter("permalink: /hi/"),
				"_drafts/soon.md": "", "_docs/a.md": "", "_team/b.md": "", "_site/a.md": "", "_includes/i.md": "", "notes/n.md": "", "Gemfile": "x",
			},
			"", "/ home|/docs [/_docs]|/docs/a [/_docs/a]|/drafts [/_drafts]|/drafts/soon [/_drafts/soon] HELD|/posts [/_posts]|" +
				"/posts/2020-01-02-hello [/news/tech/2020/01/02/hello.html,/_posts/2020-01-02-hello]|/posts/2021-3-4-hello [/hi,/_posts/2021-3-4-hello]|" +
				"/team [/_team]|/team/b [/_team/b] HELD",
		},
		"a Docusaurus project": {
			files{
				"docusaurus.config.ts": "i18n: {defaultLocale: 'en'}", "README.md": "", "src/pages/index.tsx": "x", "blog/2020-01-02-hi/index.md": "",
				"docs/10-late.md": "", "docs/2-early.mdx": matter("slug: /start") + "en", "docs/_part.mdx": "", "docs/7.0-notes.md": "",
				"docs/guide/_category_.json": `{"label": "Guide", "position": 1}`, "docs/guide/README.md": "guide", "docs/guide/z.md": matter("id: y"),
				"i18n/fr/docusaurus-plugin-content-docs/current/2-early.mdx": "fr", "i18n/fr/code.json": "{}",
			},
			"en fr", "/|/blog|/blog/hi [/blog/2020/01/02/hi,/blog/2020-01-02-hi]|/docs|/docs/guide guide|/docs/guide/z [/docs/guide/y]|" +
				"/docs/early fr:fr en [/docs/start,/docs/2-early]|/docs/late [/docs/10-late]|/docs/7.0-notes|/docs/_part HELD",
		},
	} {
		t.Run(name, func(t *testing.T) {
			site := c.files.site(t)
			if diff := cmp.Diff(strings.Split(c.outline, "|"), outline(t, site)); diff != "" {
				t.Error(diff)
			}
			if got := strings.Join(site.Settings.Locales, " "); got != c.locales {
				t.Errorf("the locales are %q, want %q", got, c.locales)
			}
		})
	}
}

func TestAnUnknownDefaultLocaleIsAskedFor(t *testing.T) {
	folder := files{"a.md": "fr", "a.en.md": "en"}.markdown()
	if _, err := folder.Read(t.Context()); err == nil || !strings.Contains(err.Error(), "--locales") {
		t.Errorf("got %v", err)
	}
	folder.Locales = []string{"fr", "en"}
	site := must(folder.Read(t.Context()))
	defer site.Close()
	if got := outline(t, site); !slices.Equal(got, []string{"/", "/a en:en fr"}) {
		t.Errorf("got %q", got)
	}
}

func TestHugoPermalinksRedirect(t *testing.T) {
	post := matter("title: What's new? A - Z\ndate: 2024-03-09T23:30:00-07:00")
	_, pages := walk(t, files{
		"hugo.toml":               "[permalinks]\nposts = '/:year/:month/:day/:slug/'\n[permalinks.page]\nnotes = '/n/:sections/:filename'",
		"content/posts/_index.md": post, "content/posts/a.md": post, "content/posts/undated.md": matter("title: U"), "content/other/o.md": post,
		"content/notes/deep/b/index.md": "",
	}.site(t))
	for at, want := range map[string]string{
		"/posts/a": `["/2024/03/09/whats-new-a-z"]`, "/notes/deep/b": `["/n/notes/deep/b"]`, "/posts": "", "/posts/undated": "", "/other/o": "",
	} {
		if page, ok := pages[at]; !ok || page.Exact("_aliases", "") != want {
			t.Errorf("%s: %+v, want the aliases %s", at, page, want)
		}
	}
}
