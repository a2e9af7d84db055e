package forest_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"treecms/internal/contenttype"
	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store/embedded"
)

const benchTypes = `type Page @index(by: ["category", "date"]) @index(by: ["_parent", "date"]) {
	title: String!  date: DateTime  category: String  body: Markdown }`

// benchSite is a published site on the embedded store, with three levels of pages.
type benchSite struct {
	site
	widths [3]int
}

func newBenchSite(b *testing.B, body int, widths [3]int) benchSite {
	backend := must(embedded.Open(b.TempDir()))
	b.Cleanup(func() { backend.Close() })
	f := benchSite{newSite(b, backend), widths}
	_, _, err := f.session().SetContentTypes(b.Context(), forest.TypesRequest{Forest: "f", SDL: benchTypes})
	must(0, err)
	must(f.session().Bulk(b.Context(), forest.BulkRequest{Forest: "f"}, func(bulk *forest.Bulk) error {
		var fill func(parent tree.Ref, widths []int)
		fill = func(parent tree.Ref, widths []int) {
			for i := 0; len(widths) > 0 && i < widths[0]; i++ {
				id := must(bulk.Apply(b.Context(), tree.Add{Parent: parent, Name: fmt.Sprint("n", i), Fields: benchPage(body)}))[0]
				fill(tree.Ref{UUID: id}, widths[1:])
			}
		}
		fill(path("/"), widths[:])
		return nil
	}))
	must(f.publish(forest.PublishRequest{}))
	return f
}

func benchPage(body int) tree.Fields {
	return tree.Fields{Type: "Page", Attrs: must(tree.EncodeAttrs(map[string]any{
		"title": fmt.Sprint("A page called ", rand.Int()), "body": strings.Repeat("word ", body/5),
		"date": time.Unix(rand.Int64N(1<<31), 0).UTC(), "category": fmt.Sprint("category-", rand.IntN(20)),
	}, ""))}
}

// workingSet is how many leaves are in use. They are spread over the whole site, and few enough to stay cached.
const workingSet = 2000

func (f benchSite) leaf() tree.Ref { return f.leafAt(rand.IntN(workingSet)) }

func (f benchSite) leafAt(i int) tree.Ref {
	i *= 7919
	return path(fmt.Sprintf("/n%d/n%d/n%d", i%f.widths[0], i/f.widths[0]%f.widths[1], i/f.widths[0]/f.widths[1]%f.widths[2]))
}

// retitle gives new titles to random leaves, on the draft or in an editor.
func (f benchSite) retitle(editor uuid.UUID, n int) (refs []tree.Ref) {
	var edits []tree.Edit
	for range n {
		refs = append(refs, f.leaf())
		edits = append(edits, tree.Update{Node: refs[len(refs)-1], Set: text("title", fmt.Sprint(rand.Int()))})
	}
	must(f.try(forest.EditRequest{Editor: editor, Edits: edits}))
	return refs
}

// timed measures the function that prepare returns.
func timed(b *testing.B, name string, prepare func() func()) {
	b.Run(name, func(b *testing.B) {
		for range 200 { // to warm the cache
			prepare()()
		}
		for b.Loop() {
			b.StopTimer()
			run := prepare()
			b.StartTimer()
			run()
		}
	})
}

// BenchmarkGrowth times single operations, durable where they write, as a forest and its history grow.
func BenchmarkGrowth(b *testing.B) {
	b.Run("nodes=10k", func(b *testing.B) { newBenchSite(b, 200, [3]int{10, 10, 100}).operations(b) })
	b.Run("nodes=1M", func(b *testing.B) { newBenchSite(b, 200, [3]int{100, 100, 100}).operations(b) })
	b.Run("commits=100k", func(b *testing.B) {
		f, done := newBenchSite(b, 200, [3]int{10, 10, 100}), make(chan bool)
		for range 100 {
			go func() {
				for range 1000 {
					f.retitle(uuid.Nil, 1)
				}
				done <- true
			}()
		}
		for range 100 {
			<-done
		}
		must(f.publish(forest.PublishRequest{}))
		f.operations(b)
	})
}

func (f benchSite) operations(b *testing.B) {
	ctx := b.Context()
	for i := range 3 * workingSet {
		must(f.node(published, f.leafAt(i%workingSet).Path).Content(ctx))
	}
	runtime.GC()
	timed(b, "read-by-path", func() func() {
		ref := f.leaf()
		return func() { must(f.node(published, ref.Path).Content(ctx)) }
	})
	timed(b, "newest-20-in-category", func() func() {
		category := fmt.Sprint("category-", rand.IntN(20))
		return func() {
			v := f.view(published)
			page := v.Schema.Type("Page")
			q := contenttype.Query{Snapshot: v.Snapshot, Type: page, Where: must(page.Field("category").Test("eq", category)), Spend: v.Session().Spend}
			q.Order = []contenttype.Order{{Field: page.Field("date"), Descending: true}}
			must(q.List(ctx, contenttype.Window{Limit: 20}))
		}
	})
	timed(b, "edit-1", func() func() { return func() { f.retitle(uuid.Nil, 1) } })
	timed(b, "diff-10", func() func() {
		before := f.view(draft)
		f.retitle(uuid.Nil, 10)
		return func() {
			_, _, err := f.view(draft).Changes(ctx, before, nil, 100)
			must(0, err)
		}
	})
	timed(b, "publish-10", func() func() {
		refs := f.retitle(uuid.Nil, 10)
		return func() { must(f.publish(forest.PublishRequest{Nodes: refs})) }
	})
	editor := f.open()
	timed(b, "merge-10", func() func() {
		f.retitle(editor, 10)
		f.edit(tree.Update{Node: f.leaf(), Set: text("body", fmt.Sprint(rand.Int()))})
		return func() { same(b, "conflicts", must(f.session().CommitEditor(ctx, editor, "", "")).Conflicts, nil) }
	})
	timed(b, "add-1", func() func() {
		parent := f.leaf()
		parent.Path = parent.Path[:strings.LastIndex(parent.Path, "/")]
		return func() { f.edit(tree.Add{Parent: parent, Name: uuid.NewString(), Fields: benchPage(200)}) }
	})
	timed(b, "move-1", func() func() {
		id := f.edit(tree.Add{Parent: path("/n0/n0"), Name: uuid.NewString(), Fields: benchPage(200)}).Nodes[0]
		return func() { f.edit(tree.Move{Node: tree.Ref{UUID: id}, Parent: new(f.leaf())}) }
	})
}

// BenchmarkEditAndPublish has 32 clients who each retitle a page and publish it.
func BenchmarkEditAndPublish(b *testing.B) {
	f := newBenchSite(b, 2000, [3]int{10, 10, 100})
	b.SetParallelism(max(32/runtime.GOMAXPROCS(0), 1))
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			must(f.publish(forest.PublishRequest{Nodes: f.retitle(uuid.Nil, 1)}))
		}
	})
}
