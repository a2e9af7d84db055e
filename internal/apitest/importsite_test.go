package apitest_test

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	. "treecms/internal/apitest"
)

func exportOf(t *testing.T, c *Client, forest string) (folder string, files Files) {
	t.Helper()
	folder, files = filepath.Join(t.TempDir(), "out"), Files{}
	c.Command("export", folder, "--forest", forest, "--format", "markdown").Exits(0)
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = fs.ReadFile(os.DirFS(folder), name)
			files[name] = strings.NewReplacer("/assets/"+forest+"/", "/assets/", `"forest": "`+forest, "").Replace(string(data))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return folder, files
}

func TestAWordPressExportKeepsItsStructureAndItsSecrets(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		args := []string{"import", "testdata/wordpress.xml", "--forest", "f", "--publish", "--public"}
		s.Admin.Command(args...).Exits(0, "10 items (5 pages, 3 posts, 1 attachment and 1 skipped)", "comments are not imported")
		s.Admin.Command(args...).Exits(0, "0 added, 0 updated")
		public := s.Anonymous.Site("f")
		public.HasPaths(Published, "/authors /authors/editorial-team /categories /categories/crops /categories/crops/roots /plot /plot/well /plot/shed /posts /posts/möhren")
		public.Typed("", `{ postList(orderBy: [date_DESC]) { nodes { date excerpt body author { name } categories { name } } } }`).OK().Has("postList.nodes",
			`[{"date": "2020-05-31T09:00:00+02:00", "excerpt": "Thinly", "body": "<p>Sow thinly.</p>", "author": {"name": "Editorial team"}, "categories": [{"name": "Roots & tubers"}]}]`)
		public.Forest(Published, `tree(name: "site") { redirect(path: "/2020/05/karotten/") { path } }`).Is("tree.redirect.path", "/posts/möhren")
		_, files := exportOf(t, s.Admin, "f")
		for name, text := range files {
			if strings.Contains(name+text, "@example") || strings.Contains(text, "opensesame") {
				t.Errorf("%s holds a secret: %s", name, text)
			}
		}
		whole, _ := os.ReadFile("testdata/wordpress.xml")
		cut := Files{"cut.xml": string(whole[:len(whole)-200])}.Folder(t)
		s.Admin.Command("import", filepath.Join(cut, "cut.xml"), "--forest", "g").Exits(3, "cut off", "line")
	})
}

func TestInferredTypesKeepEveryValue(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		files := Files{
			"a.md":    "---\ntitle: 404\nid: x\nog-image: p.png\n著者: team\nversion: 3.10\ntags: one\nmixed: true\ndate: 2020-01-02\n---\nA",
			"b.md":    "---\ntitle: B\ntags: [one, 2]\nmixed: {k: 1}\ndate: 2021-01-02\n---\n",
			"b.de.md": "---\ntitle: Be\n---\n",
		}
		importInto(t, s.Admin, files, "--infer-types", "--publish").Exits(0, "en, de")
		site := s.Admin.Site("f")
		site.Typed("", `{ pageList(locale: "de", orderBy: [date_DESC]) { nodes { title id_ og_image version tags mixed otherFields } } }`).OK().Has("pageList.nodes", `[
			{"title": "Be", "id_": null, "og_image": null, "version": null, "tags": ["one", "2"], "mixed": {"k": 1}, "otherFields": null},
			{"title": "404", "id_": "x", "og_image": "p.png", "version": "3.10", "tags": ["one"], "mixed": true, "otherFields": {"著者": "team"}}]`)
		importInto(t, s.Admin, files).Exits(0, "0 added, 0 updated")
		importInto(t, s.Admin, with(files, Files{"c.md": "---\nfresh: 1\n---\n"}), "--infer-types", "--publish").Exits(0, "1 added, 0 updated")
		site.Typed("", `{ page(path: "/c") { fresh } }`).OK().Is("page.fresh", 1)
	})
}

func TestOnlyTheFilesOfPublishedPagesArePublic(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		files := Files{"a.md": "![](a.png)", "a.png": "shown", "a.de.md": "---\ndraft: true\n---\n![](de.png)", "de.png": "hidden"}
		importInto(t, s.Admin, files, "--publish", "--public").Exits(0)
		importInto(t, s.Admin, files, "--dry-run").Exits(0, "0 added, 0 updated")
		s.Anonymous.Site("f").HasPaths(Published, "/a /a.png")
		for path, status := range map[string]int{"/a.png": http.StatusOK, "/de.png": http.StatusNotFound} {
			s.Anonymous.HTTP(http.MethodGet, s.Admin.Site("f").Node(Draft, path, "attributes").String("attributes.file"), "").HasStatus(status)
		}
	})
}

func TestANewWeightMovesAPage(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		weighing := func(weight string) string { return "---\nweight: " + weight + "\n---\n" }
		importInto(t, s.Admin, Files{"a.md": weighing("2"), "b.md": weighing("4"), "c.md": weighing("6")}, "--publish").Exits(0)
		changed := Files{"a.md": weighing("7"), "b.md": weighing("4"), "c.md": weighing("1"), "d.md": weighing("5")}
		importInto(t, s.Admin, changed).Exits(0)
		importInto(t, s.Admin, changed, "--publish").Exits(0)
		s.Admin.Site("f").HasPaths(Published, "/c /b /d /a")
	})
}

func TestAMarkdownExportImportsToTheSameContent(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/z", "/index", "/a.de", "/x.md", "/x", "/CON", "/.hidden", "/_assets", "/z/:")
		site.SetLocales("en de", "").OK()
		site.SetTypes("type Note { next: Note, picture: Asset }", "").OK()
		site.Edit(AddTyped("/n", "Note", `{picture: "`+site.Upload("loose").String("id")+`"}`)).OK()
		site.Edit(
			AddTyped("/z/m", "Note", `{next: "`+site.UUID("/n")+`"}`),
			Add("/p.png", `{file: "`+site.Upload("image").String("url")+`"}`),
			Set("/z", `{body: "---\r\na: 1\n---\n", slug: "s", date: "31 Jan 2024", _treecms: [1.50], odd: "\u0085\u007f"}`), Translate("/z", "de", `{title: "Z"}`),
			Set("/x", `{body: {blocks: []}}`),
		).OK()
		folder, first := exportOf(t, s.Admin, "f")
		s.Admin.Command("import", folder, "--forest", "g").Exits(0)
		s.Admin.Site("g").HasPaths(Draft, site.Paths(Draft))
		for _, path := range []string{"/z", "/x", "/z/m", "/n"} {
			s.Admin.Site("g").Node(Draft, path, "uuid type attributes").Is("", site.Node(Draft, path, "uuid type attributes").Data)
		}
		if _, second := exportOf(t, s.Admin, "g"); first["p.png"] != "image" || !cmp.Equal(first, second) {
			t.Errorf("p.png is %q; %s", first["p.png"], cmp.Diff(first, second))
		}
		s.Admin.Command("import", folder, "--forest", "f").Exits(0, "0 added, 0 updated")
		s.Admin.Command("export", folder, "--forest", "f", "--format", "markdown").Exits(3, "not empty")
		s.Token("t", "READ", "f").Command("export", t.TempDir(), "--forest", "f", "--format", "markdown", "--published").Exits(4)
	})
}
