package apitest_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	. "treecms/internal/apitest"
)

const journalTypes = `
	type Post @index(by: ["rank"]) {
		title: String! @localized  rank: Int  tie: Int  big: Long  day: Date  at: DateTime  body: Markdown
		writer: Writer  related: [Post!]  file: Asset
	}
	type Writer { name: String! }`

// newJournal returns a typed site in the eyes of its admin and of the public, with nothing published yet.
func newJournal(s *Server, edits ...string) (admin, public Site) {
	admin = s.Admin.NewSite("journal")
	admin.SetLocales("en de de-CH", "").OK()
	admin.SetTypes(journalTypes, "").OK()
	if len(edits) > 0 {
		admin.Edit(edits...).OK()
	}
	return admin, s.Anonymous.Site(admin.Name)
}

func TestTypedValuesComeBackExactly(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		const body = "# A  \r\n\r\n\t*b* \"\\\" <script>c()</script> \u2028é"
		admin, public := newJournal(s, AddTyped(`/A & "B"`, "Post",
			fmt.Sprintf(`{title: "日本語", big: 9223372036854775807, day: "2026-01-01", at: "2026-01-01T00:30:00+14:00", body: %q}`, body)))
		admin.Publish()
		got := public.Typed("", `{
			post(path: "/a & \"b\"/") { _path title big day at body html: body(format: HTML) rank }
			exact: postList(where: {big: {eq: 9223372036854775807}}) { totalCount }
			near: postList(where: {big: {eq: 9223372036854775806}}) { totalCount }
		}`).OK()
		got.Is("post._path", `/A & "B"`).Is("post.title", "日本語").Is("post.big", "9223372036854775807").Is("post.day", "2026-01-01")
		got.Is("post.at", "2026-01-01T00:30:00+14:00").Is("post.body", body).Is("post.rank", nil).Is("exact.totalCount", 1).Is("near.totalCount", 0)
		if html := got.String("post.html"); !strings.Contains(html, "A</h1>") || strings.Contains(html, "<script") {
			t.Errorf("the HTML is %q", html)
		}
	})
}

func TestNoDraftIsReachableThroughTheTypedSchema(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		admin, public := newJournal(s, AddTyped("/a", "Post", `{title: "SECRET once"}`), AddTyped("/gone", "Post", `{title: "SECRET gone"}`),
			AddTyped("/gone/below", "Post", `{title: "SECRET below"}`), AddTyped("/gone/w", "Writer", `{name: "SECRET writer"}`))
		old := admin.Publish().String("publish.revision.id")
		a, below, writer := admin.UUID("/a"), admin.UUID("/gone/below"), admin.UUID("/gone/w")
		admin.Edit(Set("/a", fmt.Sprintf(`{title: "open", writer: %q, related: [%q, %q]}`, writer, below, a)), Set("/gone/below", fmt.Sprintf(`{related: [%q]}`, a))).OK()
		admin.Publish()
		everything := fmt.Sprintf(`{
			post(path: "/a") { title writer { name } related { title } _referrers { totalCount nodes { ...N } } }
			content(path: "/") { _children { totalCount nodes { ...N } } _descendants { totalCount nodes { ...N } } }
			byPath: content(path: "/gone/below") { ...N }  byUUID: content(uuid: %[1]q) { ...N }  typed: post(uuid: %[1]q) { ...N }
			published: node(id: "journal/published/en/%[1]s") { ...N }
			draft: node(id: "journal/draft/en/%[2]s") { ...N }  old: node(id: "journal/%[3]s/en/%[2]s") { ...N }
			postList { totalCount nodes { ...N } }  writerList { totalCount }  under: postList(under: "/gone") { totalCount }
			guess: postList(where: {or: [{title: {startsWith: "SECRET"}}, {writer: {exists: true}}, {related: {contains: %[1]q}}]}) { totalCount }
			_sdl  __schema { types { name fields { name } } }
		} fragment N on Content { _path ... on Post { title } ... on Writer { name } }`, below, a, old)
		public.Typed("", everything).OK().Is("byUUID.title", "SECRET below").Is("guess.totalCount", 3)

		admin.Unpublish("/gone").OK()
		admin.SetTypes(journalTypes+" type SECRET { n: Int }", "").OK()
		admin.Edit(Set("/a", `{title: "SECRET draft"}`), AddTyped("/SECRET", "Post", fmt.Sprintf(`{related: [%q]}`, a))).OK()
		editor := admin.OpenEditor(Set("/a", `{title: "SECRET editor"}`))
		previews := map[string]string{"draft": "SECRET draft", "editor:" + editor.ID: "SECRET editor", "revision:" + old: "SECRET once"}
		previewer := s.Token("preview", "PREVIEW", "journal").Site("journal")
		for at, title := range previews { // this also fills every cache
			previewer.Typed(at, everything).OK().Is("post.title", title)
		}
		s.Admin.NewSite("other")
		for _, reader := range []Site{public, s.Token("read", "READ", "").Site("journal"), s.Token("elsewhere", "ADMIN", "other").Site("journal")} {
			got := reader.Typed("", everything).OK()
			got.Has("post", `{"title": "open", "writer": null, "related": [{"title": "open"}], "_referrers": {"totalCount": 1, "nodes": [{"_path": "/a", "title": "open"}]}}`)
			for _, count := range []string{"writerList", "under", "guess"} {
				got.Is(count+".totalCount", 0)
			}
			got.Is("postList.totalCount", 1).Is("content._descendants.totalCount", 1).Is("draft", nil).Is("old", nil)
			bodies := got.Body + reader.Typed("", `{ post(path: "/a") { ... on SECRES { n } } }`).Fails("BAD_REQUEST").Body
			for at := range previews {
				for _, refused := range []*Response{reader.Typed(at, everything), reader.HTTP("GET", reader.TypedPath(at)+"&query="+url.QueryEscape(everything), "")} {
					if bodies += refused.Body; refused.Status != 401 && refused.Status != 403 {
						t.Errorf("%s: status %d", at, refused.Status)
					}
				}
			}
			if strings.Contains(bodies, "SECRET") {
				t.Errorf("something leaks: %s", bodies)
			}
		}
	})
}

func TestAPrivateForestsSchemaIsTheSameAsNone(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		answers := func() (all []string) {
			for _, at := range []string{"", "draft", "nonsense"} {
				for _, query := range []string{"{ _sdl }", "{ __schema { types { name } } }", "{ pos { id } }", "{"} {
					got := s.Anonymous.Site("hidden").Typed(at, query)
					all = append(all, fmt.Sprint(got.Status, got.Body))
				}
			}
			return all
		}
		none := answers()
		s.Admin.Mutate(`createForest(name: "hidden", public: false) { userErrors { code } }`).OK()
		admin := s.Admin.Site("hidden")
		admin.SetTypes(journalTypes, "").OK()
		admin.Publish()
		if sdl := s.Token("read", "READ", "hidden").Site("hidden").Typed("", "{ _sdl }").String("_sdl"); !strings.Contains(sdl, "type Post ") {
			t.Errorf("a reader gets %s", sdl)
		}
		if private := answers(); !slices.Equal(private, none) || !strings.HasPrefix(none[0], "404") {
			t.Errorf("without the forest: %q\nwith it: %q", none, private)
		}
	})
}

func TestTypedReadsFollowTheLocaleAndKeepIDsApart(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		admin, public := newJournal(s, AddTyped("/a", "Post", `{title: "Apple"}`), AddTyped("/b", "Post", `{title: "Berry"}`),
			Translate("/a", "de", `{title: "Zitrone"}`))
		admin.Publish()
		public.Typed("", `{
			sorted: postList(locale: "de-ch", orderBy: title_ASC) { nodes { title _locale } }
			hidden: postList(locale: "de", where: {title: {eq: "Apple"}}) { totalCount }
			fallback: postList(locale: "de", where: {title: {eq: "Berry"}}) { totalCount }
		}`).OK().Has("sorted.nodes", `[{"title": "Berry", "_locale": "de-CH"}, {"title": "Zitrone", "_locale": "de-CH"}]`).
			Is("hidden.totalCount", 0).Is("fallback.totalCount", 1)

		admin.Edit(Set("/a", `{title: "Apricot"}`)).OK()
		ids := map[string]bool{}
		for _, c := range [][3]string{{"", "en", "Apple"}, {"", "de", "Zitrone"}, {"", "de-CH", "Zitrone"}, {"draft", "en", "Apricot"}, {"draft", "de", "Zitrone"}} {
			id := admin.Typed(c[0], `query($l: String) { post(path: "/a", locale: $l) { id } }`, Vars{"l": c[1]}).String("post.id")
			admin.Typed(c[0], `query($id: ID!) { node(id: $id) { id ... on Post { title } } }`, Vars{"id": id}).OK().Is("node", Vars{"id": id, "title": c[2]})
			ids[id] = true
		}
		if len(ids) != 5 {
			t.Errorf("views or locales share an id: %v", ids)
		}
	})
}

func TestRequiredFieldsAreNonNullOnlyWhenPublished(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		admin, public := newJournal(s, AddTyped("/a", "Post", `{title: "A"}`))
		public.Typed("", `{ postList { totalCount } }`).Fails("BAD_REQUEST")
		admin.Publish()
		admin.Edit(AddTyped("/unfinished", "Post", `{}`)).OK()
		const query = `{ postList(parent: "/") { nodes { title } } __type(name: "Writer") { fields { type { kind } } } }`
		public.Typed("", query).OK().Has("postList.nodes.*.title", `["A"]`).Is("__type.fields.0.type.kind", "NON_NULL")
		admin.Typed("draft", query).OK().Has("postList.nodes.*.title", `["A", null]`).Is("__type.fields.0.type.kind", "SCALAR")

		before := admin.Revision(Draft)
		admin.SetTypes(strings.Replace(journalTypes, "title: String!", `heading: String! @renamed(from: "title")`, 1), "").OK()
		admin.Typed("draft", `{ post(path: "/a") { heading } }`).OK().Is("post.heading", "A")
		admin.Typed("draft", query).Fails("BAD_REQUEST")
		admin.Typed("revision:"+before, query).OK().Has("postList.nodes.*.title", `["A", null]`)
		public.Typed("", query).OK()
	})
}

// pageThrough reads a connection three items at a time, and checks what each page says of its neighbours.
func pageThrough(t *testing.T, site Site, query, path string, backwards bool) (all []string) {
	t.Helper()
	size, cursor, end, ahead, behind := "first", "after", "endCursor", "hasNextPage", "hasPreviousPage"
	if backwards {
		size, cursor, end, ahead, behind = "last", "before", "startCursor", behind, ahead
	}
	query = fmt.Sprintf("query($c: String) { "+query+" }", size+": 3, "+cursor+": $c",
		"{ edges { cursor node { _name } } pageInfo { startCursor endCursor hasNextPage hasPreviousPage } }")
	for vars := (Vars{}); len(all) < 100; {
		got := site.Typed("", query, vars).OK().Is(path+".pageInfo."+behind, len(all) > 0)
		names := got.Strings(path + ".edges.*.node._name")
		got.Is(path+".pageInfo.endCursor", got.Strings(path + ".edges.*.cursor")[len(names)-1])
		if backwards {
			all = append(names, all...)
		} else {
			all = append(all, names...)
		}
		if vars["c"] = got.String(path + ".pageInfo." + end); got.Get(path+".pageInfo."+ahead) == false {
			break
		}
	}
	return all
}

func TestWithTiedValuesEachItemAppearsOnceBothWays(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		admin, public := newJournal(s, AddTyped("/w", "Writer", `{name: "Editorial team"}`))
		var edits []string
		writer := admin.UUID("/w")
		for i := range 11 {
			edits = append(edits, AddTyped(fmt.Sprint("/w/p", i), "Post", fmt.Sprintf(`{title: "t", rank: %d, tie: %[1]d, writer: %q}`, i%2, writer)))
		}
		admin.Edit(edits...).OK()
		admin.Publish()
		for _, c := range []struct {
			query, path string
			bothWays    bool
		}{
			{`postList(%s) %s`, "postList", true},
			{`postList(orderBy: rank_ASC, %s) %s`, "postList", true},
			{`postList(orderBy: rank_DESC, %s) %s`, "postList", true},
			{`postList(orderBy: [tie_DESC, title_ASC], %s) %s`, "postList", true},
			{`postList(parent: "/w", %s) %s`, "postList", true},
			{`writer(path: "/w") { _children(%s) %s }`, "writer._children", true},
			{`writer(path: "/w") { _descendants(%s) %s }`, "writer._descendants", false},
			{`writer(path: "/w") { _referrers(%s) %s }`, "writer._referrers", false},
		} {
			want := public.Typed("", "{"+fmt.Sprintf(c.query, "first: 50", "{ totalCount nodes { _name } }")+"}").
				OK().Is(c.path+".totalCount", 11).Strings(c.path + ".nodes.*._name")
			for _, backwards := range []bool{false, c.bothWays} {
				if got := pageThrough(t, public, c.query, c.path, backwards); len(want) != 11 || !slices.Equal(got, want) {
					t.Errorf("%s, backwards %t: got %v, want %v", c.query, backwards, got, want)
				}
			}
		}
		cursor := public.Typed("", `{ postList(first: 1, orderBy: rank_ASC) { pageInfo { endCursor } } }`).String("postList.pageInfo.endCursor")
		public.Typed("", `query($c: String) { postList(after: $c, orderBy: rank_DESC) { totalCount } }`, Vars{"c": cursor}).Fails("BAD_REQUEST").Says("cursor")
	})
}

func TestBadTypedRequestsNameTheirCause(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		admin, public := newJournal(s)
		admin.Mutate(`createTree(forest: "journal", name: "second") { userErrors { code } }`).OK()
		admin.Publish()
		for field, cause := range map[string]string{
			`content(path: "/") { id }`:                                "choose one with tree",
			`content(tree: "site") { id }`:                             "either path or uuid",
			`post(uuid: 7) { id }`:                                     "a UUID is",
			`post(path: "/", locale: "not one") { id }`:                "not a locale",
			`node(id: 7) { id }`:                                       "not the id",
			`postList(where: {day: {gt: "May"}}) { totalCount }`:       "day: gt: expected a date",
			`postList(where: {rank: {lt: null}}) { totalCount }`:       "cannot be null",
			`postList(orderBy: [day_ASC, day_DESC]) { totalCount }`:    "day twice",
			`postList(first: 1, last: 1, parent: "/x") { totalCount }`: "first or last",
			`postList(after: "") { totalCount }`:                       "cursor",
		} {
			public.Typed("", "{"+field+"}").Fails("BAD_REQUEST").Says(cause)
		}
		public.Typed("", `{ postList(first: 10001) { totalCount } }`).Fails("LIMIT_EXCEEDED")
		for _, operation := range []string{"mutation", "subscription"} {
			admin.Typed("", operation+" { __typename }").Fails("BAD_REQUEST")
		}
		for _, at := range []string{"Draft", "editor:", "revision:" + strings.Repeat("0", 40), "draft&at=published", "draft;"} {
			admin.HTTP("POST", "/graphql/journal?at="+at, Request("{ __typename }")).Fails("BAD_REQUEST")
		}
	})
}

func TestTheTypedSchemaAnswersGETAndEventStreams(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		admin, public := newJournal(s, AddTyped("/a", "Post", `{title: "A"}`))
		admin.Publish()
		const query = `{ post(path: "/a") { title } }`
		address := public.TypedPath("published") + "&query=" + url.QueryEscape(query)
		tag := public.HTTP("GET", address, "").OK().Is("post.title", "A").Header.Get("Etag")
		if status := public.HTTP("GET", address, "", "If-None-Match", tag).Status; status != 304 {
			t.Errorf("an unchanged page has status %d", status)
		}
		admin.Edit(Set("/a", `{title: "B"}`)).OK()
		admin.Publish()
		public.HTTP("GET", address, "", "If-None-Match", tag).OK().Is("post.title", "B")
		if events := public.HTTP("POST", public.TypedPath(""), Request(query), "Accept", "text/event-stream").Body; !strings.Contains(events, `data: {"data":{"post":{"title":"B"}}}`) {
			t.Errorf("the stream is %q", events)
		}
	})
}

func TestTheSchemaCommandPrintsWhatIsServed(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		admin := s.Admin.NewSite("50% é?")
		admin.SetTypes(journalTypes, "").OK()
		for at, typed := range map[string]bool{"published": false, "draft": true} {
			got := s.Admin.Command("schema", "--forest", admin.Name, "--at", at).Exits(0, "type Query {").Stdout
			if got != admin.Typed(at, "{ _sdl }").String("_sdl") || strings.Contains(got, "type Post ") != typed {
				t.Errorf("%s: %s", at, got)
			}
		}
		s.Admin.Command("schema", "--forest", "none").Exits(3, "no forest")
	})
}

func TestTheSchemaCommandReadsAStore(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	Command(t, "import", Files{"a.md": "text"}.Folder(t), "--forest", "f", "--store", data).Exits(0)
	Command(t, "schema", "--forest", "f", "--store", data).Exits(0, "type Untyped implements Content & Node {")
	Command(t, "schema", "--forest", "f", "--store", data, "--at", "yesterday").Exits(2, "at must be")
}

func TestThePlaygroundOpensOnAForestsSchemaWithItsNameAsText(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		page := s.Anonymous.HTTP("GET", "/playground?at=draft&forest="+url.QueryEscape(`"'><b>`), "").Body
		if !strings.Contains(page, `location.host + "/graphql/%22%27%3E%3Cb%3E?at=draft"`) || strings.Contains(page, "<b>") {
			t.Error(page)
		}
	})
}

func TestATypedAssetFieldDescribesItsFile(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		admin, public := newJournal(s)
		const drawing = `<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20"></svg>`
		for name, file := range map[string]string{"/drawing": drawing, "/text": "plain words"} {
			admin.Edit(AddTyped(name, "Post", fmt.Sprintf(`{title: "t", file: %q}`, admin.Upload(file).String("url")))).OK()
		}
		admin.Publish()
		got := public.Typed("", `{ a: post(path: "/drawing") { file { id url type size width height } } b: post(path: "/text") { file { width } } }`).OK()
		got.Is("a.file.type", "image/svg+xml").Is("a.file.size", len(drawing)).Is("a.file.width", 30).Is("a.file.height", 20).Has("b.file", `{"width": null}`)
		if body := public.HTTP("GET", got.String("a.file.url"), "").Body; body != drawing {
			t.Errorf("the address gives %q", body)
		}
		public.Typed("", `query($id: String) { postList(where: {file: {eq: $id}}) { nodes { _path } } }`, Vars{"id": got.String("a.file.id")}).
			OK().Has("postList.nodes.*._path", `["/drawing"]`)
	})
}
