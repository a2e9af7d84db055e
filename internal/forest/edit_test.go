package forest_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/memory"
	"treecms/store/storetest"
)

func TestEveryRevisionStillEqualsItsModel(t *testing.T) {
	storetest.Each(t, func(t *testing.T, open func() store.Store) {
		for seed := range uint64(4) {
			backend := open()
			f := newSite(t, backend)
			a := grown(f, seed, 8, 30)
			models, revisions := []model{a.model.clone()}, []*forest.Revision{f.view(draft).Revision()}
			for range 40 {
				next := a.fork()
				edits := next.edits(a.IntN(4))
				last, valid := next.edit()
				result, err := f.try(forest.EditRequest{Edits: append(edits, last)})
				if valid != (err == nil) || err != nil && !fault.From(err).Code.Mendable() {
					t.Fatalf("seed %d: %+v gave %v", seed, last, err)
				}
				if valid && result.Revision != nil {
					a, models, revisions = next, append(models, next.model.clone()), append(revisions, result.Revision)
				}
				same(t, "the draft", read(t, f.view(draft).Snapshot), a.model)
			}
			cold := join(t, backend, 4096) // so small that almost nothing stays cached
			for i, revision := range revisions {
				view := cold.view(forest.At{Time: revision.Time})
				if view.Revision().ID != revision.ID {
					t.Fatalf("revision %d is not found by its time", i)
				}
				if i%8 != 0 {
					view = f.view(forest.At{Revision: revision.ID})
				}
				same(t, fmt.Sprint("revision ", i), read(t, view.Snapshot), models[i])
			}
			f.check()
		}
	})
}

func TestRestoringASubtreeUndoesAnyEdits(t *testing.T) {
	for seed := range uint64(30) {
		f := newSite(t, memory.New())
		a := grown(f, seed, 8, 30)
		old, root := a.model.clone(), f.node(draft, "/").ID
		f.edit(a.edits(10)...)
		f.edit(append(a.edits(int(seed%4)), tree.Restore{ID: root, Subtree: true})...)
		same(t, "the restored tree", read(t, f.view(draft).Snapshot), old)
		f.check()
	}
}

func TestACopyIntoItselfHasTheSameShapeAndNewUUIDs(t *testing.T) {
	f := newSite(t, memory.New())
	a := grown(f, 1, 50, 40)
	edits := a.edits(5)
	top := f.edit(append(edits, tree.Copy{Node: path("/"), Parent: path("/"), Name: "copy"})...).Nodes[5]
	got := read(t, f.view(draft).Snapshot)
	var compare func(source, twin uuid.UUID)
	compare = func(source, twin uuid.UUID) {
		same(t, "attributes", got[twin].Attrs, a.model[source].Attrs)
		same(t, "children", len(got[twin].Children), len(a.model[source].Children))
		for i, child := range a.model[source].Children {
			same(t, "name", got[got[twin].Children[i]].Name, a.model[child].Name)
			compare(child, got[twin].Children[i])
		}
	}
	compare(a.model.ids()[0], top)
	same(t, "nodes", len(got), 2*len(a.model))
}

func TestDescendantsPageInDocumentOrderAtAnyDepth(t *testing.T) {
	backend := memory.New()
	a := grown(newSite(t, backend), 3, 500, 400)
	for _, depth := range []int{0, 1, 2, 4} {
		var want, got []uuid.UUID
		var walk func(id uuid.UUID, level int)
		walk = func(id uuid.UUID, level int) {
			for _, child := range a.model[id].Children {
				if want = append(want, child); level != depth {
					walk(child, level+1)
				}
			}
		}
		walk(a.model.ids()[0], 1)
		root := join(t, backend, 0).node(draft, "/")
		for page := must(root.Descendants(t.Context(), depth, nil, 7)); len(page) > 0; {
			for _, n := range page {
				got = append(got, n.UUID)
			}
			page = must(root.Descendants(t.Context(), depth, page[len(page)-1].TrailFrom(root), 7))
		}
		same(t, "descendants", got, want)
		same(t, "count", must(root.CountDescendants(t.Context(), depth, func(int) error { return nil })), len(want))
	}
}

func TestPositionsStayShortUnderRepeatedInsertionAtOnePlace(t *testing.T) {
	for name, anchor := range map[string]tree.Anchor{"last": {}, "after one": {After: new(path("/a"))}, "before one": {Before: new(path("/z"))}} {
		f := newSite(t, memory.New())
		f.edit(add("/", "a"), add("/", "z"))
		var edits []tree.Edit
		for i := range 3000 {
			edits = append(edits, tree.Add{Parent: path("/"), Name: fmt.Sprint(i), Anchor: anchor})
		}
		f.edit(edits...)
		for _, n := range must(f.node(draft, "/").Children(t.Context(), ordmap.Range{})) {
			if position := len(n.Key()) - len(n.UUID); position > 8 {
				t.Fatalf("%s: a position has %d bytes", name, position)
			}
		}
	}
}

func TestAMoveCannotMakeATreeTooDeep(t *testing.T) {
	f := newSite(t, memory.New())
	chain := func(top string, depth int) (bottom string) {
		edits := []tree.Edit{add("/", top)}
		for bottom = "/" + top; len(edits) < depth; bottom += "/x" {
			edits = append(edits, add(bottom, "x"))
		}
		f.edit(edits...)
		return bottom
	}
	bottom := chain("a", 200)
	chain("b", tree.MaxDepth-200)
	chain("c", tree.MaxDepth-199)
	f.edit(tree.Move{Node: path("/b"), Parent: new(path(bottom))})
	if _, err := f.try(forest.EditRequest{Edits: []tree.Edit{tree.Move{Node: path("/c"), Parent: new(path(bottom))}}}); !fault.Is(err, fault.LimitExceeded) {
		t.Errorf("one level too many gave %v", err)
	}
}

func TestDiffListsExactlyTheChangedNodesFromAnyTrail(t *testing.T) {
	for seed := range uint64(30) {
		f := newSite(t, memory.New())
		a := grown(f, seed, 20, 50)
		old, from := a.model.clone(), f.view(draft)
		view := f.edit(a.edits(12)...).View
		got := map[uuid.UUID]tree.Kinds{}
		for trail, more := tree.Trail(nil), true; more; {
			var page []tree.Change
			var err error
			page, more, err = view.Changes(t.Context(), from, trail, 2)
			for _, change := range must(page, err) {
				if got[change.UUID()] != 0 {
					t.Fatalf("seed %d: %s is listed twice", seed, change.UUID())
				}
				got[change.UUID()], trail = change.Kinds, change.Trail
			}
		}
		for _, id := range slices.Concat(old.ids(), a.model.ids()) {
			if want := changeOf(old, a.model, id); got[id]&^tree.Reordered != want {
				t.Fatalf("seed %d: %s changed by %b, want %b", seed, id, got[id], want)
			}
		}
	}
}

// changeOf is how a node differs between two models, order aside.
func changeOf(before, after model, id uuid.UUID) (kinds tree.Kinds) {
	a, had := before[id]
	b, has := after[id]
	switch {
	case !had && !has:
		return 0
	case !had:
		return tree.Added
	case !has:
		return tree.Removed
	}
	for kind, differs := range map[tree.Kinds]bool{tree.Updated: fmt.Sprint(a.Attrs) != fmt.Sprint(b.Attrs), tree.Moved: a.Parent != b.Parent, tree.Renamed: a.Name != b.Name} {
		if differs {
			kinds |= kind
		}
	}
	return kinds
}
