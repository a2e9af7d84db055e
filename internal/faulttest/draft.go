package faulttest

import (
	"math"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// searchTime bounds the search for a linearization of one pair. Running out of it is a failure.
const searchTime = time.Minute

// checkCommits compares the edits that clients made with the draft's revisions, and those with each page's versions.
func (h History) checkCommits(v Violations) {
	made := map[string][]string{} // an edit's revisions
	for _, commit := range h.Commits {
		made[commit.Message] = append(made[commit.Message], commit.ID)
	}
	pairOf := map[string]int{}
	for _, op := range h.Ops {
		if op.Kind != Edit {
			continue
		}
		pairOf[op.ID] = op.Pair
		switch revisions := made[op.ID]; {
		case len(revisions) > 1:
			v.Add(Doubled, "%v is in the revisions %.8s", op, revisions)
		case op.Outcome == Done && !slices.Contains(revisions, op.Revision):
			v.Add(Lost, "%v", op)
		case op.Outcome == Refused && len(revisions) > 0:
			v.Add(Phantom, "%v", op)
		}
	}
	want := make([][]Page, len(h.Versions))
	for pair := range want {
		want[pair] = []Page{{Number: 1}}
	}
	for _, commit := range h.Commits {
		if pair, ok := pairOf[commit.Message]; ok {
			want[pair] = append(want[pair], Page{len(want[pair]) + 1, commit.Message})
		} else {
			v.Add(Wrong, "no client made the revision %v", commit)
		}
	}
	for pair, pages := range h.Versions {
		if !slices.Equal(pages[0], want[pair]) || !slices.Equal(pages[1], want[pair]) {
			v.Add(Partial, "the %d and %d versions of pair %d are not the %d that its commits made", len(pages[0]), len(pages[1]), pair, len(want[pair]))
		}
	}
}

// access is a write or a read of a pair in the draft, with the page as it was afterwards.
type access struct {
	write bool
	page  Page
}

var register = porcupine.Model{
	Init: func() any { return Page{Number: 1} },
	Step: func(state, input, _ any) (bool, any) {
		before, a := state.(Page), input.(access)
		if a.write {
			return a.page.Number == before.Number+1, a.page
		}
		return a.page == before, before
	},
}

// checkLinearizable checks each pair alone, which is enough: a history is linearizable if each object's is.
func (h History) checkLinearizable(v Violations) {
	stored := map[string]Page{}
	for _, pages := range h.Versions {
		for _, page := range pages[0] {
			stored[page.Value] = page
		}
	}
	order := h.releaseOrder()
	pairs := make([][]porcupine.Operation, len(h.Versions))
	for _, op := range h.Ops {
		a, end := access{page: op.Saw.Left}, int64(op.Return)
		switch seq, released := order[op.Revision]; {
		case op.Kind == Edit && op.Outcome == Unknown && stored[op.ID] != Page{}:
			a, end = access{true, stored[op.ID]}, math.MaxInt64 // it may have applied at any later time
		case op.Outcome != Done:
			continue
		case op.Kind == Edit:
			a = access{true, Page{op.Saw.Left.Number, op.ID}}
		case op.Kind == Publish && released:
			a.page = h.Releases[seq].Pairs[op.Pair].Left // a publish reads the draft
		case op.Kind != ReadDraft && op.Kind != ReadLatest:
			continue
		}
		pairs[op.Pair] = append(pairs[op.Pair], porcupine.Operation{Input: a, Call: int64(op.Call), Return: end})
	}
	for pair, ops := range pairs {
		if result := porcupine.CheckOperationsTimeout(register, ops, searchTime); result != porcupine.Ok {
			v.Add(Unlinearizable, "the %d operations on pair %d: %s", len(ops), pair, result)
		}
	}
}
