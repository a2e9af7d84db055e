package forest_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/uuid"

	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store/memory"
)

// duel is two sets of edits to one base: mine in an editor, theirs on the draft.
type duel struct {
	site
	editor             uuid.UUID
	base, mine, theirs model
	arranged           [2]map[uuid.UUID]bool // for each side, the parents under which it placed a node
}

func newDuel(t *testing.T, seed uint64, swapped bool) duel {
	f := newSite(t, memory.New())
	f.edit(tree.AddTree{Name: "other", UUID: uuid.UUID{1}}, tree.Remove{Node: path("/")}, tree.Move{Node: tree.Ref{Tree: "other"}, Name: new("site")})
	a := grown(f, seed, 5, 25)
	sides := [2]author{a.fork(), a.fork()}
	edits := [2][]tree.Edit{sides[0].edits(1 + int(seed%7)), sides[1].edits(1 + int(seed%5))}
	if swapped {
		slices.Reverse(sides[:])
		slices.Reverse(edits[:])
	}
	d, base := duel{site: f, editor: f.open(), base: a.model, mine: sides[0].model, theirs: sides[1].model}, f.view(draft)
	for i, editor := range []uuid.UUID{d.editor, uuid.Nil} {
		after := must(f.try(forest.EditRequest{Editor: editor, Edits: edits[i]})).View
		d.arranged[i] = map[uuid.UUID]bool{}
		for change, err := range tree.Diff(t.Context(), base.Snapshot, after.Snapshot, tree.Added|tree.Moved|tree.Reordered, nil) {
			d.arranged[i][must(change, err).After.Parent().UUID] = true
		}
	}
	return d
}

func (d duel) merge(resolutions []tree.Resolution) (*forest.Editor, []tree.Conflict) {
	editor, conflicts, err := d.session().MergeEditor(d.t.Context(), forest.MergeRequest{Editor: d.editor, Resolutions: resolutions})
	return editor, must(conflicts, err)
}

// gist is what a conflict must share with its mirror image. Of several nodes, each side names its own.
func gist(conflicts []tree.Conflict, swapped bool) (list []string) {
	for _, c := range conflicts {
		if swapped {
			c.Mine, c.Theirs = c.Theirs, c.Mine
		}
		if c.Kind == tree.NameTaken || c.Kind == tree.Cycle {
			list = append(list, string(c.Kind))
		} else {
			list = append(list, fmt.Sprint(c.Kind, c.Node.UUID, c.Field, c.Base, c.Mine, c.Theirs))
		}
	}
	slices.Sort(list)
	return list
}

func TestAMergeKeepsEveryChangeOrFindsTheSameConflictsFromBothSides(t *testing.T) {
	kinds, clean := map[tree.ConflictKind]int{}, 0
	for seed := range uint64(400) {
		d := newDuel(t, seed, false)
		editor, conflicts := d.merge(nil)
		_, mirrored := newDuel(t, seed, true).merge(nil)
		same(t, fmt.Sprint("seed ", seed, ": conflicts with the sides swapped"), gist(mirrored, true), gist(conflicts, false))
		if len(conflicts) == 0 {
			clean++
			d.checkKept(seed, read(t, editor.View.Snapshot), nil)
			d.checkOrder(seed, read(t, editor.View.Snapshot))
		} else {
			same(t, "the editor after a conflict", read(t, editor.View.Snapshot), d.mine)
			editor = d.resolve(seed, conflicts, kinds)
		}
		must(d.session().CommitEditor(t.Context(), d.editor, "", ""))
		same(t, "the draft after the commit", read(t, d.view(draft).Snapshot), read(t, editor.View.Snapshot))
		d.check()
	}
	if len(kinds) != 6 || clean < 100 {
		t.Errorf("the seeds are too tame: %d clean merges, and conflicts %v", clean, kinds)
	}
}

// resolve takes sides until the merge goes through.
func (d duel) resolve(seed uint64, conflicts []tree.Conflict, kinds map[tree.ConflictKind]int) (editor *forest.Editor) {
	var resolutions []tree.Resolution
	disputed, structural := map[string]bool{}, false
	for round := 0; len(conflicts) > 0; round++ {
		if round > 6 {
			d.t.Fatalf("seed %d: resolving does not end: %+v", seed, conflicts)
		}
		for _, c := range conflicts {
			kinds[c.Kind]++
			disputed[c.Node.UUID.String()+c.Field] = true
			structural = structural || c.Kind != tree.FieldConflict && c.Kind != tree.MoveMove
			resolutions = append(resolutions, tree.Resolution{Conflict: c.Key, Take: tree.Side(1 + (seed+seed/2*uint64(len(resolutions)))%2)})
		}
		editor, conflicts = d.merge(resolutions)
	}
	if !structural {
		d.checkKept(seed, read(d.t, editor.View.Snapshot), disputed)
	}
	return editor
}

// checkKept compares a result with a three-way merge of each node's parts, but for those in dispute.
func (d duel) checkKept(seed uint64, got model, disputed map[string]bool) {
	parts := func(m model) map[string]string {
		flat := map[string]string{}
		for id, it := range m {
			flat[id.String()+"parent"], flat[id.String()+"name"] = it.Parent.String(), it.Name
			for name, value := range it.Attrs {
				flat[id.String()+name] = value
			}
		}
		return flat
	}
	base, want, result := parts(d.base), parts(d.theirs), parts(got)
	mine := parts(d.mine)
	for _, key := range slices.Concat(slices.Collect(maps.Keys(base)), slices.Collect(maps.Keys(mine))) {
		if mine[key] != base[key] {
			want[key] = mine[key]
		}
	}
	for _, flat := range []map[string]string{want, result} {
		maps.DeleteFunc(flat, func(key, value string) bool { return value == "" || disputed[key] })
	}
	same(d.t, fmt.Sprint("seed ", seed, ": the merge"), result, want)
}

// checkOrder checks that children whom only one side arranged are in that side's order.
func (d duel) checkOrder(seed uint64, got model) {
	for id, it := range got {
		for i, other := range []model{d.theirs, d.mine} {
			if !d.arranged[i][id] {
				want := slices.DeleteFunc(slices.Clone(other[id].Children), func(c uuid.UUID) bool { return got[c].Parent != id })
				same(d.t, fmt.Sprint("seed ", seed, ": order"), it.Children, want)
			}
		}
	}
}

func TestInsertionBetweenTiedPositionsLandsWhereAsked(t *testing.T) {
	for _, anchor := range []func(first, second tree.Ref) tree.Anchor{
		func(first, _ tree.Ref) tree.Anchor { return tree.Anchor{After: &first} },
		func(_, second tree.Ref) tree.Anchor { return tree.Anchor{Before: &second} },
	} {
		f := newSite(t, memory.New())
		base := f.view(draft).Revision().ID
		for _, name := range []string{"a", "b", "c"} {
			must(f.try(forest.EditRequest{Base: base, Edits: []tree.Edit{add("/", name)}}))
		}
		root := f.node(draft, "/").UUID
		tied := read(t, f.view(draft).Snapshot)[root].Children
		result := f.edit(tree.Add{Parent: path("/"), Name: "new", Anchor: anchor(tree.Ref{UUID: tied[0]}, tree.Ref{UUID: tied[1]})})
		same(t, "order", read(t, result.View.Snapshot)[root].Children, slices.Insert(tied, 1, result.Nodes[0]))
	}
}

func TestEditorsThatMergeEachOtherAgainDoNotConflictWithThemselves(t *testing.T) {
	f := newSite(t, memory.New())
	a, b := f.open(), f.open()
	set := func(editor uuid.UUID, name, value string) {
		must(f.try(forest.EditRequest{Editor: editor, Edits: []tree.Edit{tree.Update{Node: path("/"), Set: text(name, value)}}}))
	}
	pull := func(into, from uuid.UUID) string {
		editor, conflicts, err := f.session().MergeEditor(t.Context(), forest.MergeRequest{Editor: into, From: &forest.At{Editor: from}})
		same(t, "conflicts", must(conflicts, err), nil)
		return string(must(must(editor.View.Snapshot.At(t.Context(), "site", "/")).Content(t.Context())).AppendJSON(nil, nil))
	}
	set(a, "a", "1")
	set(b, "b", "1")
	same(t, "first", pull(a, b), `{"a":"1","b":"1"}`)
	set(b, "b", "2")
	same(t, "second", pull(a, b), `{"a":"1","b":"2"}`)
	set(a, "b", "3")
	same(t, "back", pull(b, a), `{"a":"1","b":"3"}`)
}

func TestLinesMergeAsInGit(t *testing.T) {
	const base = "one\ntwo\nthree\nfour\nfive"
	for _, c := range [][3]string{
		{"ONE\ntwo\nthree\nfour\nfive", "one\ntwo\nthree\nfour\nFIVE", "ONE\ntwo\nthree\nfour\nFIVE"},
		{"zero\none\ntwo\nthree\nfour\nfive", "one\ntwo\nfour\nfive", "zero\none\ntwo\nfour\nfive"},
		{"one\nTWO\nthree\nfour\nFIVE", "one\nTWO\nthree\nfour\nfive", "one\nTWO\nthree\nfour\nFIVE"},
		{"one\nTWO\nthree\nfour\nfive", "one\n2\nthree\nfour\nfive", ""},
		{"one\nTWO\nthree\nfour\nfive", "one\ntwo\nTHREE\nfour\nfive", ""},
		{"one\nmine\ntwo\nthree\nfour\nfive", "one\ntheirs\ntwo\nthree\nfour\nfive", ""},
	} {
		f := newSite(t, memory.New())
		set := func(body string) []tree.Edit {
			return []tree.Edit{tree.Update{Node: path("/"), Set: text("body", body)}}
		}
		revision := f.edit(set(base)...).Revision.ID
		f.edit(set(c[1])...)
		got := ""
		if result := must(f.try(forest.EditRequest{Base: revision, Edits: set(c[0])})); len(result.Conflicts) == 0 {
			got, _ = tree.Unquote(must(f.node(draft, "/").Content(t.Context())).Exact("body", ""))
		}
		same(t, fmt.Sprintf("%q with %q", c[0], c[1]), got, c[2])
	}
}
