package delivery_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/google/uuid"

	"treecms/internal/delivery"
	"treecms/internal/forest"
	"treecms/internal/gqlserver"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/memory"
)

const forestName = "f"

// fixture is a server without HTTP, and with one forest.
type fixture struct {
	t            testing.TB
	store        store.Store
	service      *forest.Service
	endpoints    *delivery.Endpoints
	scratch, out bytes.Buffer
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func serve(t testing.TB, data store.Store, cacheBytes uint64) *fixture {
	f := &fixture{t: t, store: data, service: forest.New(data, forest.Options{CacheSize: cacheBytes})}
	f.endpoints = delivery.NewEndpoints(gqlserver.New(gqlserver.Options{Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}))
	t.Cleanup(f.service.Close)
	return f
}

func newFixture(t testing.TB, sdl string, locales ...string) *fixture {
	t.Helper()
	f := serve(t, memory.New(), 256<<20)
	must(f.session().CreateForest(t.Context(), forestName, true, append([]string{"en"}, locales...)))
	if _, _, err := f.session().SetContentTypes(t.Context(), forest.TypesRequest{Forest: forestName, SDL: sdl}); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *fixture) session() *forest.Session { return must(f.service.Operator(f.t.Context(), "test")) }

func (f *fixture) view(at forest.At) *forest.View {
	return must(f.session().View(f.t.Context(), forestName, at, ""))
}

// load makes edits, and publishes all but some subtrees.
func (f *fixture) load(edits []tree.Edit, drafts ...uuid.UUID) {
	must(f.session().Bulk(f.t.Context(), forest.BulkRequest{Forest: forestName}, func(b *forest.Bulk) error {
		_, err := b.Apply(f.t.Context(), edits...)
		return err
	}))
	must(f.session().Publish(f.t.Context(), forest.PublishRequest{Forest: forestName, Except: drafts}))
}

func request(query string, variables any) []byte {
	return must(json.Marshal(map[string]any{"query": query, "variables": variables}))
}

// answer returns a body that is valid until the next call.
func (f *fixture) answer(at forest.At, payload []byte) []byte {
	f.scratch.Reset()
	f.out.Reset()
	ctx, view := f.t.Context(), f.view(at)
	return must(f.endpoints.For(ctx, view)).Answer(delivery.WithView(ctx, view, &f.scratch), gqlserver.Request{Payload: payload}, &f.out).Body
}

func (f *fixture) ask(query string) string { return string(f.answer(forest.At{}, request(query, nil))) }

func fields(typeName string, attributes map[string]any) tree.Fields {
	return tree.Fields{Type: typeName, Attrs: must(tree.EncodeAttrs(attributes, ""))}
}

// newSite publishes sections of 10 topics of 100 pages, and 100 authors.
func newSite(t testing.TB, sections int) *fixture {
	f := newFixture(t, `
		type Page @index(by: ["category", "date"]) @index(by: ["_parent", "date"]) {
			title: String!  date: DateTime  category: String  body: Markdown  author: Author
		}
		type Author { name: String! }`)
	edits := []tree.Edit{tree.AddTree{Name: "authors"}}
	authors := make([]uuid.UUID, 100)
	for i := range authors {
		authors[i] = uuid.NewSHA1(uuid.Nil, []byte{byte(i)})
		name := fmt.Sprint("author-", i)
		edits = append(edits, tree.Add{Parent: tree.Ref{Tree: "authors"}, Name: name, UUID: authors[i], Fields: fields("Author", map[string]any{"name": name})})
	}
	page := func() tree.Fields {
		n := len(edits)
		return fields("Page", map[string]any{
			"title": fmt.Sprint("The title of page ", n), "date": fmt.Sprintf("%d-03-01T09:%02d:00Z", 1900+n*7%127, n%60),
			"category": fmt.Sprint("category-", n%20), "body": strings.Repeat("Some text. ", 200), "author": authors[n*13%len(authors)],
		})
	}
	add := func(parent, letter string, i int) string {
		name := fmt.Sprint(letter, i)
		edits = append(edits, tree.Add{Parent: tree.Ref{Tree: "site", Path: parent}, Name: name, UUID: uuid.NewSHA1(uuid.Nil, []byte(parent+name)), Fields: page()})
		return parent + "/" + name
	}
	edits = append(edits, tree.AddTree{Name: "site", Fields: page()})
	for s := range sections {
		section := add("", "s", s)
		for t := range 10 {
			topic := add(section, "t", t)
			for p := range 100 {
				add(topic, "p", p)
			}
		}
	}
	f.load(edits)
	return f
}

// workloads are reads of newSite, each with how many titles it returns from a site of 10 sections.
var workloads = []struct {
	name, query, argument string
	titles                int
}{
	{"page", `query($v: String!) { page(tree: "site", path: $v) {
		title date body author { name } _ancestors { path: _path ... on Page { title } } } }`, "/s1/t2/p3", 4},
	{"menu", `query($v: String!) { page(tree: "site", path: $v) {
		_descendants(depth: 2, first: 110) { nodes { path: _path ... on Page { title } } } } }`, "/", 110},
	{"list", `query($v: String!) { pageList(tree: "site", parent: $v, orderBy: [date_DESC], first: 20) {
		nodes { title path: _path date author { name } } } }`, "/s1/t2", 20},
	{"category", `query($v: String!) { pageList(where: {category: {eq: $v}}, orderBy: [date_DESC], first: 20) {
		nodes { title path: _path date } } }`, "category-7", 20},
	{"subtree", `query($v: String!) { page(tree: "site", path: $v) {
		title path: _path _descendants(first: 2000) { nodes { path: _path ... on Page { title } } } } }`, "/s1", 1011},
}
