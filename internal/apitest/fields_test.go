package apitest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "treecms/internal/apitest"
)

// typedSite returns an empty public site with content types, in English, German and Swiss German.
func typedSite(s *Server, sdl string) Site {
	site := s.Admin.NewSite("f")
	site.SetLocales("en de de-CH", "").OK()
	site.SetTypes(sdl, "").OK()
	return site
}

const everyKind = `
type Thing {
  text: String  count: Int  big: Long  ratio: Float  flag: Boolean  day: Date  moment: DateTime
  body: Markdown  data: JSON  file: Asset  colour: Colour  tags: [String!]
  owner: Person  named: Named  either: [Either!]  hero: Quote  blocks: [Block!]
  stars: Int @check(min: 1, max: 5)
  slug: String @check(min: 2, max: 4, pattern: "^[a-zé]+$")
  pair: [Int!] @check(max: 2)
}
enum Colour { RED GREEN }
interface Named { name: String }
type Person implements Named { name: String }
type Place { name: String }
union Either = Person | Place
type Quote @embedded { words: String! @check(max: 9)  by: Person }
type Rule @embedded { width: Int }
union Block = Quote | Rule`

// fieldCases are values as they are written and read back or, if they are refused, what the error says of the rule.
var fieldCases = []struct{ field, written, read, rule string }{
	{field: "text", written: `"<b>é</b>"`, read: `"<b>é</b>"`},
	{field: "text", written: `5`, rule: "a string"},
	{field: "count", written: `3.0`, read: `3`},
	{field: "count", written: `2147483648`, rule: "2147483647"},
	{field: "count", written: `1.5`, rule: "whole number"},
	{field: "big", written: `9223372036854775807`, read: `"9223372036854775807"`},
	{field: "big", written: `"-9007199254740993"`, read: `"-9007199254740993"`},
	{field: "big", written: `"9223372036854775808"`, rule: "64 bits"},
	{field: "ratio", written: `0.25`, read: `0.25`},
	{field: "ratio", written: `"0.25"`, rule: "number"},
	{field: "ratio", written: `1e999`, rule: "finite"},
	{field: "flag", written: `false`, read: `false`},
	{field: "flag", written: `"yes"`, rule: "true or false"},
	{field: "day", written: `"2028-02-29"`, read: `"2028-02-29"`},
	{field: "day", written: `"2027-02-29"`, rule: "a date"},
	{field: "day", written: `"2027-02-01T23:00:00-05:00"`, rule: "a date"},
	{field: "moment", written: `"2026-03-01 09:30:00+02:00"`, read: `"2026-03-01T09:30:00+02:00"`},
	{field: "moment", written: `"2026-03-01T09:30:00"`, rule: "offset"},
	{field: "body", written: `"# A\r\n\r\n  b  \n\t"`, read: `"# A\r\n\r\n  b  \n\t"`},
	{field: "body", written: `["a"]`, rule: "a string"},
	{field: "data", written: `{a: [12345678901234567890123, null]}`, read: `{"a": [12345678901234567890123, null]}`},
	{field: "file", written: `"$ASSET"`, read: `"$ASSET"`},
	{field: "file", written: `"https://cms.example.org/assets/f/$ASSET/logo.svg"`, read: `"$ASSET"`},
	{field: "file", written: `"` + strings.Repeat("a", 40) + `"`, rule: "uploaded"},
	{field: "file", written: `"logo.svg"`, rule: "uploaded"},
	{field: "colour", written: `"GREEN"`, read: `"GREEN"`},
	{field: "colour", written: `"BLUE"`, rule: "RED, GREEN"},
	{field: "tags", written: `["a", "b"]`, read: `["a", "b"]`},
	{field: "tags", written: `"a"`, rule: "a list"},
	{field: "tags", written: `["a", null]`, rule: "null"},
	{field: "owner", written: `"$PERSON"`, read: `"$PERSON"`},
	{field: "owner", written: `"$PLACE"`, rule: "no Person"},
	{field: "owner", written: `"` + someUUID + `"`, rule: "no Person"},
	{field: "owner", written: `"/person"`, rule: "UUID"},
	{field: "named", written: `"$PERSON"`, read: `"$PERSON"`},
	{field: "named", written: `"$PLACE"`, rule: "no Person"},
	{field: "either", written: `["$PLACE", "$PERSON"]`, read: `["$PLACE", "$PERSON"]`},
	{field: "hero", written: `{words: "Hi", by: "$PERSON"}`, read: `{"_type": "Quote", "words": "Hi", "by": "$PERSON"}`},
	{field: "hero", written: `{words: "Far too long"}`, rule: "words: @check allows at most 9"},
	{field: "hero", written: `{by: "$PLACE"}`, rule: "by: the forest has no Person"},
	{field: "blocks", written: `[{_type: "Rule", width: 2}]`, read: `[{"_type": "Rule", "width": 2}]`},
	{field: "blocks", written: `[{width: 2}]`, rule: "Quote or Rule"},
	{field: "stars", written: `5`, read: `5`},
	{field: "stars", written: `0`, rule: "at least 1"},
	{field: "stars", written: `6`, rule: "at most 5"},
	{field: "slug", written: `"éééé"`, read: `"éééé"`},
	{field: "slug", written: `"a"`, rule: "at least 2 characters"},
	{field: "slug", written: `"A1"`, rule: "pattern"},
	{field: "pair", written: `[1, 2, 3]`, rule: "at most 2 items"},
	{field: "text", written: `null`, read: `null`},
	{field: "unknown", written: `1`, rule: "no such field"},
}

func TestEachKindOfFieldKeepsItsValuesAndNamesWhatItRefuses(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := typedSite(s, everyKind)
		site.Edit(AddTyped("/thing", "Thing", "{}"), AddTyped("/person", "Person", "{}"), AddTyped("/place", "Place", "{}")).OK()
		values := strings.NewReplacer("$PERSON", site.UUID("/person"), "$PLACE", site.UUID("/place"), "$ASSET", site.Upload(logo).String("id"))
		for _, c := range fieldCases {
			before := site.Revision(Draft)
			response := site.Edit(Set("/thing", values.Replace(fmt.Sprintf("{%s: %s}", c.field, c.written))))
			if c.rule == "" {
				response.OK()
				site.Node(Draft, "/thing", fmt.Sprintf("attribute(name: %q)", c.field)).Has("attribute", values.Replace(c.read))
				continue
			}
			response.Fails("INVALID").Says(c.field, c.rule)
			if !slices.Contains(response.Strings("edit.userErrors.0.path"), c.field) || site.Revision(Draft) != before {
				t.Errorf("%s: %s must have the field in its path and change nothing: %s", c.field, c.written, response.Body)
			}
		}
		site.Edit(Set("/thing", fmt.Sprintf("{file: %q}", site.Revision(Draft)))).Fails("INVALID").Says("file", "uploaded")
		site.Edit(AddTyped("/x", "Quote", "{}")).Fails("INVALID").Says("Quote")
		site.Edit(Add("/untyped", "{anything: [1]}")).OK()
	})
}

func TestRulesThatSpanNodesHoldThroughEveryKindOfEdit(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := typedSite(s, `type Blog @children(types: ["Post"]) { title: String }
			type Post @index(by: ["_parent", "slug"]) { slug: String @unique  title: String! @localized  rank: Int @index }`)
		site.Edit(AddTyped("/blog", "Blog", "{}"), AddTyped("/blog/a", "Post", `{slug: "a"}`), Add("/loose", "{}")).OK()
		site.Edit(AddTyped("/blog/b", "Post", `{slug: "a"}`)).Fails("INVALID").Says("slug", "@unique", "site:/blog/a")
		site.Edit(fmt.Sprintf(`{copy: {node: %s, parent: %s, name: "b"}}`, Ref("/blog/a"), Ref("/blog"))).Fails("INVALID").Says("@unique")
		site.Edit(AddTyped("/blog/b", "Post", `{slug: "a", title: "B"}`), Set("/blog/a", `{slug: "b"}`)).OK()
		for _, edit := range []string{AddTyped("/blog/c", "Blog", "{}"), Move("/loose", "/blog"), Retype("/blog/a", "")} {
			site.Edit(edit).Fails("INVALID").Says("@children", "Post")
		}
		site.Edit(Translate("/blog/a", "de", `{slug: "x"}`)).Fails("INVALID").Says("slug", "@localized")

		editor := site.OpenEditor(AddTyped("/blog/c", "Post", `{slug: "c"}`))
		site.Edit(Set("/blog/b", `{slug: "c"}`)).OK()
		editor.Commit().Fails("INVALID").Says("slug", "@unique")

		site.Mutate(`publish(forest: "f") %s`, Commit).Fails("INVALID").Says("site:/blog/a", "title", "required")
		site.PublishNodes("", "/", "/blog", "/blog/a").Fails("INVALID").Says("site:/blog/a", "title", "required")
		site.PublishNodes("", "/", "/blog", "/blog/b").OK()
		site.HasPaths(Published, "/blog /blog/b")
	})
}

func TestBadContentTypesAreRefusedWithTheirLine(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		const sdl = "\ufefftype A {\r\n  a: Int # as typed\r\n}\r\n"
		site := typedSite(s, sdl)
		for bad, says := range map[string]string{
			"type A {\n a: }": "line 2", "type A {\n a: Missing }": "Missing", "type A { id: Int }": "A.id", "type A { a: JSON @unique }": "A.a",
			`type A @index(by: ["b"]) { a: Int }`: `"b"`, `type A { a: String @check(pattern: "(") }`: "pattern", "type Query { a: Int }": "Query",
		} {
			site.SetTypes(bad, "").Fails("INVALID").Says("line ", says).Has("result.impact", "null")
		}
		site.Send(`mutation($sdl: String!) { setContentTypes(forest: "f", sdl: $sdl) { revision { id } } }`, Vars{"sdl": strings.Repeat(" ", 256<<10+1)}).Fails("LIMIT_EXCEEDED")
		site.Forest(Draft, "contentTypes").Is("contentTypes", sdl)
	})
}

func TestRemovingANodeThatOthersReferToNamesThemAndCanBeOverridden(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := typedSite(s, "type Author { name: String } type Post { author: Author }")
		site.Mutate(`createTree(forest: "f", name: "news") { %s }`, problems).OK()
		site.Edit(Add("/people", "{}"), AddTyped("/people/team", "Author", "{}")).OK()
		by := fmt.Sprintf("{author: %q}", site.UUID("/people/team"))
		site.Edit(AddTyped("/a", "Post", by), fmt.Sprintf(`{add: {parent: {path: "news:/"}, name: "b", type: "Post", attributes: %s}}`, by)).OK()
		site.Publish()
		site.Edit(AddTyped("/c", "Post", by)).OK()

		var paths []string
		for after, more := "null", true; more; {
			page := site.Node(Draft, "/people/team", "referrers(first: 2, after: "+after+") { totalCount nodes { path } pageInfo { hasNextPage hasPreviousPage endCursor } }")
			page.Is("referrers.totalCount", 3).Is("referrers.pageInfo.hasPreviousPage", len(paths) > 0)
			paths = append(paths, page.Strings("referrers.nodes.*.path")...)
			after, more = `"`+page.String("referrers.pageInfo.endCursor")+`"`, page.Get("referrers.pageInfo.hasNextPage") == true
		}
		if slices.Sort(paths); strings.Join(paths, " ") != "/a /b /c" {
			t.Errorf("referrers: %v", paths)
		}
		s.Anonymous.Site("f").Node(Published, "/people/team", "referrers { totalCount }").Is("referrers.totalCount", 2)

		site.Edit(Remove("/people")).Fails("REFERENCED").Says("site:/people/team", "site:/a", "news:/b", "site:/c")
		site.Edit(Retype("/people/team", "Post")).Fails("REFERENCED").Says("author")
		site.OpenEditor().Edit(Remove("/people"), Remove("/a"), Remove("/c"), `{remove: {node: {path: "news:/b"}}}`).OK()
		removed := site.Node(Draft, "/people", "nodeID").String("nodeID")
		site.Edit(fmt.Sprintf("{remove: {node: %s, evenIfReferenced: true}}", Ref("/people"))).OK()
		site.Edit(Set("/a", `{_note: "still editable"}`)).OK()
		site.Publish()
		site.Edit(fmt.Sprintf("{restore: {nodeID: %q, subtree: true}}", removed)).OK()
		site.Node(Draft, "/people/team", "referrers { totalCount }").Is("referrers.totalCount", 3)
	})
}

// referredTo returns a published site in which /post refers to /author, and the edit that removes /author all the same.
func referredTo(s *Server) (_ Site, force string) {
	site := typedSite(s, "type Author { name: String } type Post { author: Author! }")
	site.Edit(AddTyped("/author", "Author", "{}")).OK()
	site.Edit(AddTyped("/post", "Post", fmt.Sprintf("{author: %q}", site.UUID("/author")))).OK()
	site.Publish()
	return site, fmt.Sprintf("{remove: {node: %s, evenIfReferenced: true}}", Ref("/author"))
}

func TestAnOverriddenRemovalLandsByEveryWay(t *testing.T) {
	for name, remove := range map[string]func(site Site, force string){
		"editor": func(site Site, force string) { site.OpenEditor(force).Commit().Clean() },
		"base": func(site Site, force string) {
			base := site.Revision(Draft)
			site.Edit(Set("/", "{n: 1}")).OK()
			site.EditSince(base, force).Clean()
		},
		"update": func(site Site, force string) {
			editor := site.OpenEditor(Set("/", "{n: 1}"))
			site.Edit(force).OK()
			editor.Call("updateEditor", "").Clean()
		},
	} {
		t.Run(name, func(t *testing.T) {
			Run(t, func(t *testing.T, s *Server) {
				site, force := referredTo(s)
				remove(site, force)
				site.PublishNodes("", "/author").OK()
				site.HasPaths(Published, "/post")
			})
		})
	}
}

func TestAReferenceOutlastsAnUnpublishOrAMergeThatTakesItsTarget(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site, _ := referredTo(s)
		site.Unpublish("/author").OK()
		editor := site.OpenEditor(Remove("/post"), Remove("/author"))
		site.Edit(AddTyped("/new", "Post", fmt.Sprintf("{author: %q}", site.UUID("/author")))).OK()
		author := site.Node(Draft, "/author", "nodeID").String("nodeID")
		editor.Commit().Clean()
		site.HasPaths(Draft, "/new")
		site.Edit(fmt.Sprintf("{restore: {nodeID: %q}}", author)).OK()
		site.Node(Draft, "/author", "referrers { nodes { path } }").Is("referrers.nodes.*.path", []string{"/new"})
	})
}

func TestAnAssetFieldMakesItsFilePublic(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site, reader := typedSite(s, "type Page { hero: Figure } type Figure @embedded { image: Asset }"), s.Anonymous.Site("f")
		id := s.Admin.NewSite("other").Upload(logo).String("id")
		describe := fmt.Sprintf("asset(id: %q) { id url contentType size width height }", id)
		site.Forest(Published, "%s", describe).Has("asset", "null")
		uploaded := site.Upload(logo)
		site.Forest(Published, "%s", describe).Is("asset", uploaded.Data)
		site.Edit(AddTyped("/a", "Page", fmt.Sprintf("{hero: {image: %q}}", id))).OK()
		reader.Forest(Published, "%s", describe).Has("asset", "null")
		site.Publish()
		reader.Forest(Published, "%s", describe).Is("asset", uploaded.Data)
		reader.HTTP("GET", uploaded.String("url"), "").HasStatus(200)
		site.Edit(Set("/a", "{hero: null}")).OK()
		site.Publish()
		reader.HTTP("GET", uploaded.String("url"), "").HasStatus(404)
	})
}

func TestAnAliasRedirectsUntilAPageTakesItsPath(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f")
		const redirect = `tree(name: "site") { redirect(path: "/Old/Café/") { path } }`
		site.Edit(Add("/a", `{_aliases: ["/old/café"]}`)).OK()
		site.Forest(Draft, redirect).Is("tree.redirect.path", "/a")
		site.Forest(Published, redirect).Has("tree.redirect", "null")
		site.Edit(Add("/old", "{}"), Add("/old/café", "{}")).OK()
		site.Forest(Draft, redirect).Is("tree.redirect.path", "/old/café")
	})
}
