package apitest_test

import (
	"fmt"
	"testing"

	. "treecms/internal/apitest"
)

// Every case starts from the pages /a, /a/x, /b and /c. An outcome of "" means that the resolution is refused.
var conflictCases = []struct {
	name, mine, theirs string
	conflict           string // kind, path, field, base, mine and theirs
	takeMine           string
	takeTheirs         string
	newValue           string // the outcome of the value "new"
}{
	{
		"one field", Title("/b", "m"), Title("/b", "t"), `["FIELD", "/b", "title", "/b", "m", "t"]`,
		"/a /a/x /b=m /c", "/a /a/x /b=t /c", "/a /a/x /b=new /c",
	},
	{
		"my edit against their delete", Title("/a/x", "m"), Remove("/a"), `["EDIT_DELETE", "/a/x", null, {"title": "/a/x"}, {"title": "m"}, null]`,
		"/a /a/x=m /b /c", "/b /c", "",
	},
	{
		"my delete against their edit", Remove("/a"), Title("/a", "t"), `["EDIT_DELETE", "/a", null, {"title": "/a"}, null, {"title": "t"}]`,
		"/b /c", "/a=t /a/x /b /c", "",
	},
	{
		"two parents", Move("/a/x", "/b"), Move("/a/x", "/c"), `["MOVE_MOVE", "/b/x", "parent", "site:/a", "site:/b", "site:/c"]`,
		"/a /b /b/x=/a/x /c", "/a /b /c /c/x=/a/x", "",
	},
	{
		"two names", Rename("/b", "m"), Rename("/b", "t"), `["MOVE_MOVE", "/m", "name", "b", "m", "t"]`,
		"/a /a/x /m=/b /c", "/a /a/x /t=/b /c", "/a /a/x /new=/b /c",
	},
	{
		"my add under their delete", Add("/b/n", `{title: "m"}`), Remove("/b"), `["PARENT_DELETED", "/b/n", null, null, "site:/b/n", null]`,
		"/a /a/x /b /b/n=m /c", "/a /a/x /c", "",
	},
	{
		"their move under my delete", Remove("/b"), Move("/c", "/b"), `["PARENT_DELETED", "/c", null, "site:/c", "site:/c", "site:/b/c"]`,
		"/a /a/x /c", "/a /a/x /b /b/c=/c", "",
	},
	{
		"one name twice", Rename("/b", "N"), Add("/n", `{title: "t"}`), `["NAME_TAKEN", "/N", null, "site:/b", "site:/N", "site:/b"]`,
		"/a /a/x /N=/b /c", "/a /a/x /b /c /n=t", "/a /a/x /new=/b /c /n=t",
	},
	{
		"a cycle", Move("/b", "/c"), Move("/c", "/b"), `["CYCLE", "/c/b", null, "site:/b", "site:/c/b", "site:/b"]`,
		"/a /a/x /c /c/b=/b", "/a /a/x /b /b/c=/c", "",
	},
}

func TestEachKindOfConflictIsReportedAndResolvedEachWay(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		forests := 0
		for _, c := range conflictCases {
			for resolution, want := range map[string]string{"take: MINE": c.takeMine, "take: THEIRS": c.takeTheirs, `value: "new"`: c.newValue} {
				t.Run(c.name+"/"+resolution, func(t *testing.T) {
					forests++
					site := s.Admin.In(t).NewSite(fmt.Sprint("f", forests), "/a", "/a/x", "/b", "/c")
					base, editor := site.Revision(Draft), site.OpenEditor(c.mine)
					theirs, mine := site.Edit(c.theirs).OK().String("edit.revision.id"), site.Revision(editor.At())

					check := editor.Read("check { upToDate "+Conflicts+" }").Is("check.upToDate", false).Has("check.conflicts.*.tree", `["site"]`)
					var found []any
					for _, field := range []string{"kind", "path", "field", "base", "mine", "theirs"} {
						found = append(found, check.Get("check.conflicts.0."+field))
					}
					editor.Commit().OK().Is("result.conflicts", check.Get("check.conflicts")).Is("result.revision", nil)
					editor.Call("updateEditor", "").OK().Is("result.conflicts", check.Get("check.conflicts")).Is("result.editor.base.id", base)
					site.EditSince(base, c.mine).OK().Is("result.conflicts.*.kind", found[:1]).Is("result.revision", nil).Has("result.nodes", "[]")
					if site.Revision(Draft) != theirs || site.Revision(editor.At()) != mine {
						t.Error("a conflict changed something")
					}

					resolved := editor.Resolve(check.String("check.conflicts.0.key"), resolution)
					check.Data = found
					if check.Has("", c.conflict); want == "" {
						resolved.Fails("INVALID").Has("result.userErrors.0.path", `["resolutions"]`)
						return
					}
					resolved.Clean().Is("result.editor.base.id", theirs)
					site.HasPages(editor.At(), want)
					editor.Commit().Clean()
					site.HasPages(Draft, want)
				})
			}
		}
	})
}

// clash returns an editor whose title of /a conflicts with the draft's, and the conflict's key.
func clash(site Site) (Editor, string) {
	editor := site.OpenEditor(Title("/a", "mine"))
	site.Edit(Title("/a", "theirs of "+editor.ID)).OK()
	return editor, editor.Commit().String("result.conflicts.0.key")
}

func TestAResolutionOfAConflictThatHasChangedIsRefused(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/b")
		editor, key := clash(site)
		site.Edit(Title("/a", "unseen")).OK()
		editor.Resolve(key, "take: MINE").Fails("STALE_RESOLUTION")
		site.HasPages(Draft, "/a=unseen /b")

		key = editor.Commit().Is("result.conflicts.0.theirs", "unseen").String("result.conflicts.0.key")
		site.Edit(Title("/b", "unrelated")).OK()
		editor.Resolve(key, "take: MINE").Clean()
		site.HasPages(editor.At(), "/a=mine /b=unrelated")
	})
}

func TestAResolutionTellsNullFromNoValue(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a")
		const merge = `mutation($e: ID!, $r: [Resolution!]) { result: mergeEditor(editor: $e, resolutions: $r) { conflicts { key } userErrors { code } } }`
		const inner = `mutation($e: ID!, $k: ID!, $t: Side, $v: JSON) {
			result: mergeEditor(editor: $e, resolutions: [{conflict: $k, take: $t, value: $v}]) { conflicts { key } userErrors { code } } }`
		editor, key := clash(site)
		editor.Resolve(key, "").Fails("INVALID")
		editor.Resolve(key, "take: MINE, value: null").Fails("INVALID")
		site.Send(merge, Vars{"e": editor.ID, "r": []Vars{{"conflict": key}}}).Fails("INVALID")
		site.Send(inner, Vars{"e": editor.ID, "k": key}).Fails("INVALID")
		site.Send(inner, Vars{"e": editor.ID, "k": key, "t": "MINE"}).Clean()

		for _, resolve := range []func(Editor, string) *Response{
			func(e Editor, key string) *Response { return e.Resolve(key, "value: null") },
			func(e Editor, key string) *Response { return site.Send(inner, Vars{"e": e.ID, "k": key, "v": nil}) },
			func(e Editor, key string) *Response {
				return site.Send(merge, Vars{"e": e.ID, "r": []Vars{{"conflict": key, "value": nil}}})
			},
		} {
			editor, key := clash(site)
			resolve(editor, key).Clean()
			site.Node(editor.At(), "/a", "attributes").Has("attributes", `{"title": null}`)
		}
		editor, key = clash(site)
		editor.Resolve(key, "value: {n: 9007199254740993}").Clean()
		site.Node(editor.At(), "/a", "attributes").Has("attributes.title", `{"n": 9007199254740993}`)
	})
}

func TestLongTextMergesByLine(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a")
		base := site.Edit(Title("/a", "one\r\ntwo\r\nthree\r\nfour\r\nfünf")).OK().String("edit.revision.id")
		site.EditSince(base, Title("/a", "ONE\r\ntwo\r\nthree\r\nfour\r\nfünf")).Clean()
		site.EditSince(base, Title("/a", "one\r\ntwo\r\nthree\r\nfour\r\nfünf\r\nsix")).Clean()
		const merged = "ONE\r\ntwo\r\nthree\r\nfour\r\nfünf\r\nsix"
		site.HasPages(Draft, "/a="+merged)
		site.EditSince(base, Title("/a", "1\r\ntwo\r\nthree\r\nfour\r\nfünf")).OK().
			Has("result.conflicts.*.kind", `["FIELD"]`).Is("result.conflicts.0.theirs", merged)
	})
}

func TestTranslationsMergeAndConflictEachOnTheirOwn(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		s.Admin.Do(`mutation { createForest(name: "f", locales: ["en", "de"]) { userErrors { code } } createTree(forest: "f", name: "site") { userErrors { code } } }`)
		site := s.Admin.Site("f")
		base := site.Edit(Add("/a", `{title: "Page"}`)).OK().String("edit.revision.id")
		german := func(title string) string {
			return fmt.Sprintf(`{update: {node: %s, set: {title: %q}, locale: "de"}}`, Ref("/a"), title)
		}
		editor := site.OpenEditor(german("Seite"))
		editor.Read(`forest(locale: "de") { trees { root { children { nodes { attributes } } } } } changes { nodes { fields { name locale before after } } }`).
			Is("forest.trees.0.root.children.nodes.0.attributes.title", "Seite").
			Has("changes.nodes.0.fields", `[{"name": "title", "locale": "de", "before": null, "after": "Seite"}]`)
		site.Edit(Title("/a", "Leaf")).OK()
		editor.Commit().Clean()
		site.HasPages(Draft, "/a=Leaf")
		site.EditSince(base, german("Blatt")).OK().Has("result.conflicts.*.locale", `["de"]`)
	})
}

func TestChangesThatDoNotClashAllSurvive(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/b", "/c", "/d")
		before := func(page, sibling string) string {
			return fmt.Sprintf("{move: {node: %s, before: %s}}", Ref(page), Ref(sibling))
		}
		editor := site.OpenEditor(Title("/a", "edited"), Rename("/a", "renamed"), before("/d", "/c"))
		site.Edit(before("/c", "/a"), Move("/a", "/b")).OK()
		editor.Commit().Clean()
		site.HasPages(Draft, "/c /b /b/renamed=edited /d")
	})
}

func TestASaveFromAStaleTabRevertsNothingThatItDidNotTouch(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a")
		base := site.Edit(Set("/a", `{body: "old"}`)).OK().String("edit.revision.id")
		site.Edit(Title("/a", "new"), Rename("/a", "b")).OK()
		site.EditSince(base, Set("/a", `{title: "/a", body: "saved"}`)).Clean().Has("result.nodes.*.path", `["/b"]`)
		site.Node(Draft, "/b", "attributes").Has("attributes", `{"title": "new", "body": "saved"}`)
		for _, bad := range []string{"", "nonsense", site.Revision(Published)} {
			site.EditSince(bad, Title("/b", "lost")).Fails("NOT_FOUND").Has("result.userErrors.0.path", `["base"]`)
		}
	})
}

func TestAPayloadHasNullForANodeThatIsGone(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a", "/b", "/c")
		base := site.Revision(Draft)
		site.Edit(Title("/a", "gone"), Title("/b", "kept"), Remove("/a")).OK().Has("edit.nodes.*.path", `[null, "/b", null]`)
		reorder := fmt.Sprintf("{move: {node: %s, after: %s}}", Ref("/a"), Ref("/b"))
		site.EditSince(base, reorder, Title("/c", "kept")).Clean().Has("result.nodes", `[null, {"path": "/c"}]`)
	})
}
