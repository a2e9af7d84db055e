package faulttest

import (
	"testing"
)

func both(number int, value string) Pair { return Pair{Page{number, value}, Page{number, value}} }

// The places of operations in sound's history.
const (
	firstEdit = iota
	unknownEdit
	refusedEdit
	draftRead
	publish
	earlyRead
	laggingRead
	lateRead
)

// sound is a history with all that is allowed: an unknown edit that applies long afterwards, and two servers that
// disagree about a publish until it is acknowledged.
func sound() History {
	pages := func() []Page { return []Page{{1, ""}, {2, "a"}, {3, "b"}} }
	return History{
		Ops: []Op{
			firstEdit:   {Kind: Edit, ID: "a", Call: 1, Return: 2, Outcome: Done, Revision: "d1", Saw: both(2, "a")},
			unknownEdit: {Kind: Edit, ID: "b", Call: 3, Return: 4, Outcome: Unknown},
			refusedEdit: {Kind: Edit, ID: "c", Call: 3, Return: 4, Outcome: Refused},
			draftRead:   {Kind: ReadDraft, Call: 5, Return: 6, Outcome: Done, Saw: both(2, "a")},
			publish:     {Kind: Publish, ID: "p", Call: 10, Return: 20, Outcome: Done, Revision: "p1"},
			earlyRead:   {Kind: ReadPublished, Call: 11, Return: 12, Outcome: Done, Server: "x", Revision: "p1", Saw: both(3, "b")},
			laggingRead: {Kind: ReadPublished, Call: 13, Return: 14, Outcome: Done, Server: "y", Revision: "p0", Saw: both(1, "")},
			lateRead:    {Kind: ReadPublished, Call: 21, Return: 22, Outcome: Done, Server: "y", Revision: "p1", Saw: both(3, "b")},
		},
		Commits:  []Commit{{"d1", "a"}, {"d2", "b"}},
		Releases: []Release{{"p0", []Pair{both(1, "")}}, {"p1", []Pair{both(3, "b")}}},
		Versions: [][2][]Page{{pages(), pages()}},
	}
}

func TestASoundHistoryPasses(t *testing.T) {
	if found := sound().Check(); len(found) > 0 {
		t.Error(found)
	}
}

func TestEachFlawBreaksItsRule(t *testing.T) {
	for name, flaw := range map[string]struct {
		breaks Rule
		spoil  func(h *History)
	}{
		"an edit is missing":            {Lost, func(h *History) { h.Commits = h.Commits[1:] }},
		"a publish is missing":          {Lost, func(h *History) { h.Releases = h.Releases[:1] }},
		"an edit is there twice":        {Doubled, func(h *History) { h.Commits = append(h.Commits, Commit{"d3", "b"}) }},
		"a publish is there twice":      {Doubled, func(h *History) { h.Releases = append(h.Releases, Release{"p2", h.Releases[1].Pairs}) }},
		"a refused edit is there":       {Phantom, func(h *History) { h.Ops[unknownEdit].Outcome = Refused }},
		"one page lacks an edit":        {Partial, func(h *History) { h.Versions[0][1] = h.Versions[0][1][:2] }},
		"a read sees half an edit":      {Partial, func(h *History) { h.Ops[draftRead].Saw.Right = Page{1, ""} }},
		"half a pair is published":      {Partial, func(h *History) { h.Releases[1].Pairs[0].Right = Page{} }},
		"a draft read is stale":         {Unlinearizable, func(h *History) { h.Ops[draftRead].Saw = both(1, "") }},
		"a publish takes an old draft":  {Unlinearizable, func(h *History) { h.Releases[1].Pairs[0] = both(1, "") }},
		"a read misses an acknowledged": {Stale, func(h *History) { h.Ops[lateRead].Revision, h.Ops[lateRead].Saw = "p0", both(1, "") }},
		"a server forgets a publish":    {Backwards, func(h *History) { h.Ops[laggingRead].Server = "x" }},
		"a reader sees the draft":       {Wrong, func(h *History) { h.Ops[laggingRead].Saw = both(2, "a") }},
		"a read precedes its publish":   {Wrong, func(h *History) { h.Ops[publish].Call = 13 }},
		"an unpublish leaves the pages": {Wrong, func(h *History) { h.Ops[publish].Kind = Unpublish }},
	} {
		h := sound()
		flaw.spoil(&h)
		if found := h.Check(); len(found[flaw.breaks]) == 0 {
			t.Errorf("%s: want %q, got %v", name, flaw.breaks, found)
		}
	}
}
