package forest_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store/memory"
	"treecms/store/storetest"
)

func (f site) setTypes(sdl string) {
	_, _, err := f.session().SetContentTypes(f.t.Context(), forest.TypesRequest{Forest: "f", SDL: sdl, AllowDataLoss: true})
	must(0, err)
}

func page(parent, name, attributes string) tree.Edit {
	attrs := must(tree.EncodeAttrs(tree.Decode(attributes).(map[string]any), ""))
	return tree.Add{Parent: path(parent), Name: name, Fields: tree.Fields{Type: "Page", Attrs: attrs}}
}

func (f site) attributes(at forest.At, path string, locales ...string) string {
	return string(must(f.node(at, path).Content(f.t.Context())).AppendJSON(nil, locales))
}

func TestPublishesAndRestoresFollowRenamesThatTheSDLNoLongerTellsOf(t *testing.T) {
	f := newSite(t, memory.New())
	f.setTypes(`enum E { A B } type Page { title: String  gone: Int  tags: [E!] }`)
	f.edit(page("/", "p", `{"title": "1"}`), page("/", "q", `{"title": "2"}`))
	must(f.publish(forest.PublishRequest{}))
	f.edit(page("/", "old", `{"title": "3", "gone": 1, "tags": ["A", "B"]}`))
	old, written := f.node(draft, "/old").ID, must(f.node(draft, "/q").Content(t.Context())).Time
	f.edit(tree.Remove{Node: path("/old")})
	f.setTypes(`enum E { C @renamed(from: "A") } type Page { h: String @renamed(from: "title")  tags: [E!] }`)
	f.setTypes(`enum E { C } type Page { h: String  title: String  tags: [E!] }`)

	must(f.publish(forest.PublishRequest{Nodes: []tree.Ref{path("/p")}}))
	same(t, "a page that was not named", f.attributes(published, "/q"), `{"h":"2"}`)
	same(t, "when it was written", must(f.node(draft, "/q").Content(t.Context())).Time, written)
	f.edit(tree.Restore{ID: old})
	same(t, "the restored page", f.attributes(draft, "/old"), `{"h":"3","tags":["C"]}`)
	f.check()
}

func TestANewDefaultLocaleKeepsTheOldOnesText(t *testing.T) {
	f := newSite(t, memory.New())
	f.edit(add("/", "p", text("title", "Hello")...))
	_, _, err := f.session().SetContentTypes(t.Context(), forest.TypesRequest{Forest: "f", KeepSDL: true, Locales: []string{"de", "en"}})
	same(t, "German, for now", must(f.attributes(draft, "/p"), err), `{"title":"Hello"}`)
	f.edit(tree.Update{Node: path("/p"), Set: text("title", "Hallo")})
	same(t, "English", f.attributes(draft, "/p", "en"), `{"title":"Hello"}`)
}

func TestCheckFindsARuleThatOnlyTheMergeBreaks(t *testing.T) {
	f := newSite(t, memory.New())
	f.setTypes(`type Page { slug: String @unique }`)
	editor := f.open()
	must(f.try(forest.EditRequest{Editor: editor, Edits: []tree.Edit{page("/", "a", `{"slug": "s"}`)}}))
	f.edit(page("/", "b", `{"slug": "s"}`))
	if _, _, err := must(f.session().Editor(t.Context(), editor)).Check(t.Context()); !fault.Is(err, fault.Invalid) {
		t.Errorf("got %v", err)
	}
}

func TestAListCostsLittleWhereAnIndexWouldMisleadAndPaysForWhatItTests(t *testing.T) {
	f := newSite(t, memory.New())
	f.setTypes(`type Page @index(by: ["n"]) @index(by: ["c", "n"]) { n: Int  c: Int  body: String }`)
	edits := []tree.Edit{add("/", "low"), tree.AddTree{Name: "small", Fields: tree.Fields{Type: "Page"}}}
	for i := range 3000 {
		edits = append(edits, page([]string{"/low", "/"}[min(i/150, 1)], fmt.Sprint(i), fmt.Sprintf(`{"n": %d, "c": %d}`, i, i*7%100)))
	}
	v := f.edit(append(edits, page("/", "long", `{"n": -1, "body": "`+strings.Repeat("x", 1<<20)+`"}`))...).View
	typ, spent := v.Schema.Type("Page"), 0
	query := func(q contenttype.Query) *contenttype.Query {
		spent, q.Snapshot, q.Type, q.Order = 0, v.Snapshot, typ, []contenttype.Order{{Field: typ.Field("n"), Descending: true}}
		q.Spend = func(nodes int) error { spent += nodes; return nil }
		return &q
	}
	values := make([]any, 100)
	for i := range values {
		values[i] = i
	}
	for name, q := range map[string]contenttype.Query{
		"under": {Under: f.node(draft, "/low")},
		"tree":  {Tree: must(v.Snapshot.At(t.Context(), "small", "/"))},
		"in":    {Where: must(typ.Field("c").Test("in", values))},
	} {
		if items := must(query(q).List(t.Context(), contenttype.Window{Limit: 20})); len(items) == 0 || spent > 500 {
			t.Errorf("%s: %d items for %d nodes", name, len(items), spent)
		}
	}
	if count := must(query(contenttype.Query{Tree: f.node(draft, "/")}).Count(t.Context())); count != 3001 || spent > 10 {
		t.Errorf("the count in one tree is %d, for %d nodes", count, spent)
	}
	long := contenttype.All(must(typ.Field("n").Test("eq", -1)), must(typ.Field("body").Test("contains", "y")))
	if must(query(contenttype.Query{Where: long}).Count(t.Context())); spent < 256 {
		t.Errorf("testing a megabyte counted as %d nodes", spent)
	}
}

func TestANewOptionalFieldOrLocaleReadsNoPage(t *testing.T) {
	counter := storetest.Count(memory.New())
	f := newSite(t, counter)
	f.setTypes(`type Page { title: String! @localized  n: Int @index  box: Box } type Box @embedded { a: Int }`)
	var edits []tree.Edit
	for i := range 500 {
		edits = append(edits, page("/", fmt.Sprint(i), `{"title": "t", "n": 1, "box": {"a": 1}}`))
	}
	f.edit(edits...)
	must(f.publish(forest.PublishRequest{}))

	f = join(t, counter, 0)
	counter.Reset()
	f.setTypes(`type Page { more: Page  title: String! @localized  n: Int @index  box: Box } type Box @embedded { a: Int  b: Int }`)
	_, _, err := f.session().SetContentTypes(t.Context(), forest.TypesRequest{Forest: "f", KeepSDL: true, Locales: []string{"en", "fr", "de", "de-CH"}})
	must(must(f.publish(forest.PublishRequest{})), err)
	if read := counter.Counts().NodesRead; read > 10 {
		t.Errorf("%d nodes were read", read)
	}
	f.check()

	for _, sdl := range []string{
		`type Page { must: Int!  title: String! @localized  n: Int @index  box: Box } type Box @embedded { a: Int }`,
		`type Page { title: String! @localized  n: Int @index  box: Box } type Box @embedded { a: Int  must: Int! }`,
	} {
		f.setTypes(sdl)
		for _, nodes := range [][]tree.Ref{nil, {}} {
			if _, err := f.publish(forest.PublishRequest{Nodes: nodes, ContentTypes: true}); !fault.Is(err, fault.Invalid) {
				t.Errorf("publishing %s: %v", sdl, err)
			}
		}
	}
}

func TestIndexesStayRightThroughRandomChangesOfTypesAndLocales(t *testing.T) {
	for seed := range uint64(8) {
		random, f := rand.New(rand.NewPCG(seed, 9)), newSite(t, memory.New())
		maybe := func(text string) string { return []string{"", text}[random.IntN(2)] }
		f.setTypes(`type Page { s: String @localized  tags: [String!] } type Other { n: Int }`)
		for i := range 12 {
			if f.edit(page("/", fmt.Sprint(i), fmt.Sprintf(`{"s": "%d", "tags": ["a", "a", "%[1]d"]}`, i))); seed%2 == 0 {
				f.edit(add("/", fmt.Sprint("untyped", i))) // so that pages are found by the index, and not by a walk
			}
		}
		must(f.publish(forest.PublishRequest{}))
		for step := range 20 {
			request := forest.TypesRequest{Forest: "f", AllowDataLoss: true, SDL: fmt.Sprintf(
				`type Page %s %s { s: String @localized %s  tags: [String!] %s  %s } type Other { n: Int %s }`, maybe(`@index(by: ["_parent", "s"])`),
				maybe(`@index(by: ["tags", "s"])`), maybe("@index"), maybe("@index"), maybe("extra: Int "+maybe("@index")), maybe("@index"))}
			request.Locales = strings.Fields("en " + maybe("fr ") + "de " + maybe("de-CH"))
			_, _, err := f.session().SetContentTypes(t.Context(), request)
			must(0, err)
			node := path(fmt.Sprint("/", random.IntN(12)))
			f.edit(tree.Update{Node: node, Set: []tree.Attr{{Name: "s", Locale: maybe("de"), Value: tree.Quote(fmt.Sprint("step ", step))}}})
			if random.IntN(3) == 0 {
				must(f.publish(forest.PublishRequest{Nodes: []tree.Ref{node}, ContentTypes: true}))
			}
			for _, at := range []forest.At{draft, published} {
				v := f.view(at)
				must(0, v.Schema.Verify(t.Context(), v.Snapshot))
			}
		}
	}
}
