package forest_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"

	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store"
)

var (
	draft     = forest.At{Branch: forest.Draft}
	published = forest.At{}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// site is one server's access to the forest "f", which has the tree "site".
type site struct {
	t       testing.TB
	service *forest.Service
}

// join starts another server on a store.
func join(t testing.TB, s store.Store, cacheSize uint64) site {
	service := forest.New(s, forest.Options{CacheSize: cacheSize})
	t.Cleanup(service.Close)
	return site{t, service}
}

func newSite(t testing.TB, s store.Store) site {
	f := join(t, s, 0)
	must(f.session().CreateForest(t.Context(), "f", true, []string{"en", "de", "de-CH"}))
	must(f.session().CreateTree(t.Context(), "f", "site"))
	return f
}

func (f site) session() *forest.Session { return must(f.service.Operator(f.t.Context(), "test")) }

func (f site) view(at forest.At) *forest.View {
	return must(f.session().View(f.t.Context(), "f", at, ""))
}

func (f site) try(r forest.EditRequest) (*forest.Result, error) {
	r.Forest = "f"
	return f.session().Edit(f.t.Context(), r)
}

func (f site) edit(edits ...tree.Edit) *forest.Result {
	return must(f.try(forest.EditRequest{Edits: edits}))
}

func (f site) publish(r forest.PublishRequest) (*forest.Result, error) {
	r.Forest = "f"
	return f.session().Publish(f.t.Context(), r)
}

func (f site) node(at forest.At, path string) *tree.Node {
	return must(f.view(at).Snapshot.At(f.t.Context(), "site", path))
}

func (f site) open() uuid.UUID { return must(f.session().OpenEditor(f.t.Context(), "f", "")).ID }

func (f site) check() {
	f.t.Helper()
	same(f.t, "problems", must(f.session().Check(f.t.Context())).Problems, nil)
}

func path(p string) tree.Ref { return tree.Ref{Tree: "site", Path: p} }

func text(name, value string) []tree.Attr { return []tree.Attr{{Name: name, Value: tree.Quote(value)}} }

func add(parent, name string, attrs ...tree.Attr) tree.Edit {
	return tree.Add{Parent: path(parent), Name: name, Fields: tree.Fields{Attrs: attrs}}
}
