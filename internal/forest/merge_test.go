package forest_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"treecms/internal/fault"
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
			if i := slices.IndexFunc(resolutions, func(r tree.Resolution) bool { return r.Conflict == c.Key }); i >= 0 {
				resolutions[i].Take = tree.Mine + tree.Theirs - resolutions[i].Take // other answers have undone this one
				continue
			}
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

// TestNoChangeIsMergedTwiceByAnyRoute lets editors and the draft exchange work at random. Each field is written by
// whoever has seen its latest value, so nothing may ever conflict, and no head may go back to an older value.
func TestNoChangeIsMergedTwiceByAnyRoute(t *testing.T) {
	for seed := range uint64(60) {
		rng, f := rand.New(rand.NewPCG(seed, 5)), newSite(t, memory.New())
		heads := []uuid.UUID{uuid.Nil, f.open(), f.open(), f.open()}
		known := [4][3]int{} // how many writes of each field each head has seen
		var latest [3]int
		learn := func(into, from int) {
			for field := range latest {
				known[into][field] = max(known[into][field], known[from][field])
			}
		}
		for range 40 {
			a, b, field := rng.IntN(4), rng.IntN(4), rng.IntN(3)
			switch {
			case a == b && known[a][field] == latest[field]:
				latest[field]++
				known[a][field]++
				// Values recur, as they do when someone undoes another's change.
				set := text(fmt.Sprint(field), fmt.Sprint(latest[field]%3))
				must(f.try(forest.EditRequest{Editor: heads[a], Edits: []tree.Edit{tree.Update{Node: path("/"), Set: set}}}))
			case a == b:
			case a == 0:
				same(t, "conflicts", must(f.session().CommitEditor(t.Context(), heads[b], "", "")).Conflicts, nil)
				learn(0, b)
				learn(b, 0)
			default:
				from := forest.At{Editor: heads[b]}
				if b == 0 {
					from = draft
				}
				_, conflicts, err := f.session().MergeEditor(t.Context(), forest.MergeRequest{Editor: heads[a], From: &from})
				same(t, fmt.Sprint("seed ", seed, ": conflicts"), must(conflicts, err), nil)
				learn(a, b)
			}
			for i, head := range heads {
				at := forest.At{Editor: head}
				if i == 0 {
					at = draft
				}
				content := must(f.node(at, "/").Content(t.Context()))
				for field, writes := range known[i] {
					if got := content.Exact(fmt.Sprint(field), ""); writes > 0 && got != tree.Quote(fmt.Sprint(writes%3)) {
						t.Fatalf("seed %d: head %d has %s in field %d after %d writes", seed, i, got, field, writes)
					}
				}
			}
		}
	}
}

func TestAResolutionCannotDropWorkThatCameAfterItsConflict(t *testing.T) {
	remove, retitle := tree.Remove{Node: path("/p")}, tree.Update{Node: path("/p"), Set: text("title", "new")}
	for kind, c := range map[tree.ConflictKind]struct{ mine, theirs, later tree.Edit }{
		tree.NameTaken:     {add("/", "q"), add("/", "q"), add("/q", "unseen")},
		tree.ParentDeleted: {remove, add("/p", "n"), add("/p/n", "unseen")},
		tree.EditDelete:    {remove, retitle, add("/p", "unseen")},
	} {
		f := newSite(t, memory.New())
		f.edit(add("/", "p"))
		d := duel{site: f, editor: f.open()}
		must(f.try(forest.EditRequest{Editor: d.editor, Edits: []tree.Edit{c.mine}}))
		f.edit(c.theirs)
		_, conflicts := d.merge(nil)
		same(t, "kind", conflicts[0].Kind, kind)
		f.edit(c.later)
		request := forest.MergeRequest{Editor: d.editor, Resolutions: []tree.Resolution{{Conflict: conflicts[0].Key, Take: tree.Mine}}}
		if _, _, err := f.session().MergeEditor(t.Context(), request); !fault.Is(err, fault.StaleResolution) {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestCommittingAnEditorKeepsItsAuthorsInTheNodesHistory(t *testing.T) {
	f := newSite(t, memory.New())
	editor := f.open()
	must(f.try(forest.EditRequest{Editor: editor, Edits: []tree.Edit{tree.Update{Node: path("/"), Set: text("title", "new")}}}))
	must(must(f.service.Operator(t.Context(), "reviewer")).CommitEditor(t.Context(), editor, "", ""))
	same(t, "author", must(f.node(draft, "/").Content(t.Context())).Author, "test")
}

func TestRestoringAParentAloneListsItsChildrenAsRemoved(t *testing.T) {
	f := newSite(t, memory.New())
	f.edit(add("/", "p"), add("/p", "c"))
	for _, want := range []string{"/p", "/p/c"} {
		if want == "/p" {
			f.edit(tree.Remove{Node: path("/p")})
		}
		removals := must(f.view(draft).Removals(t.Context(), "", 10))
		same(t, "removals", fmt.Sprint(len(removals), removals[0].Path), "1"+want)
		f.edit(tree.Restore{ID: removals[0].ID})
	}
	same(t, "removals left", len(must(f.view(draft).Removals(t.Context(), "", 10))), 0)
}

func TestLinesMergeAsInGit(t *testing.T) {
	var base, many, both strings.Builder
	for i := range 2000 {
		fmt.Fprintln(&base, "line", i)
		fmt.Fprintln(&many, []string{"changed", "line"}[min(i%10, 1)], i)
	}
	both.WriteString(strings.Replace(many.String(), "line 1005\n", "theirs\n", 1))
	mergeText(t, base.String(), [3]string{many.String(), strings.Replace(base.String(), "line 1005\n", "theirs\n", 1), both.String()})
	for _, c := range [][3]string{
		{"ONE\ntwo\nthree\nfour\nfive", "one\ntwo\nthree\nfour\nFIVE", "ONE\ntwo\nthree\nfour\nFIVE"},
		{"zero\none\ntwo\nthree\nfour\nfive", "one\ntwo\nfour\nfive", "zero\none\ntwo\nfour\nfive"},
		{"one\nTWO\nthree\nfour\nFIVE", "one\nTWO\nthree\nfour\nfive", "one\nTWO\nthree\nfour\nFIVE"},
		{"one\nTWO\nthree\nfour\nfive", "one\n2\nthree\nfour\nfive", ""},
		{"one\nTWO\nthree\nfour\nfive", "one\ntwo\nTHREE\nfour\nfive", ""},
		{"one\nmine\ntwo\nthree\nfour\nfive", "one\ntheirs\ntwo\nthree\nfour\nfive", ""},
	} {
		mergeText(t, "one\ntwo\nthree\nfour\nfive", c)
	}
}

func TestAParagraphThatBothSidesAddIsNeverDoubled(t *testing.T) {
	const base = "Title\n\nx\n\nPara 0\n\nPara 1\n\ny\n\nEnd\n"
	added := strings.Replace(base, "Para 1", "New\n\nPara 1", 1)
	mergeText(t, base, [3]string{"TITLE" + added[5:], added + "More\n", "TITLE" + added[5:] + "More\n"})
	mergeText(t, base, [3]string{"TITLE" + added[5:], strings.Replace(added, "New", "Other", 1) + "More\n", ""})
	mergeText(t, "a\nb\n\n\n\nc\nd\n", [3]string{"A\nb\n\n\nc\nd\n", "a\nb\n\n\nc\nD\n", "A\nb\n\n\nc\nD\n"})
}

// mergeText takes my text, theirs, and their merge, which is "" for a conflict.
func mergeText(t *testing.T, base string, c [3]string) {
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
	same(t, fmt.Sprintf("%.50q with %.50q", c[0], c[1]), got, c[2])
}
