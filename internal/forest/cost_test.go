package forest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/uuid"

	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store/memory"
	"treecms/store/storetest"
)

// fill adds a tree with the given number of children on each level, all with bodies of one size.
func (f site) fill(body int, widths ...int) {
	attrs := append(text("body", strings.Repeat("x", body)), text("title", "A title of about the usual length")...)
	must(f.session().Bulk(f.t.Context(), forest.BulkRequest{Forest: "f"}, func(b *forest.Bulk) error {
		level := must(b.Apply(f.t.Context(), tree.Update{Node: path("/"), Set: attrs}))
		for _, width := range widths {
			var next []uuid.UUID
			for _, parent := range level {
				for i := range width {
					edit := tree.Add{Parent: tree.Ref{UUID: parent}, Name: fmt.Sprint("n", i), Fields: tree.Fields{Attrs: attrs}}
					next = append(next, must(b.Apply(f.t.Context(), edit))...)
				}
			}
			level = next
		}
		return nil
	}))
}

func TestAnEditWritesOnlyTheNodeAndItsAncestors(t *testing.T) {
	for _, c := range []struct {
		widths            []int
		body, nodes, most int
	}{{[]int{10, 10, 100}, 2000, 5, 16 << 10}, {[]int{100_000}, 10, 3, 32 << 10}} {
		counter := storetest.Count(memory.New())
		f, worst := newSite(t, counter), 0
		f.fill(c.body, c.widths...)
		for i := range 200 {
			target := ""
			for _, width := range c.widths {
				target += fmt.Sprint("/n", i*7919%width)
			}
			counter.Reset()
			f.edit(tree.Update{Node: path(target), Set: text("title", fmt.Sprint("Edited ", i))})
			counts := counter.Counts()
			same(t, "node versions written, with the hidden root's", counts.NodesWritten, c.nodes)
			worst = max(worst, counts.BytesWritten)
		}
		if t.Logf("%v: at most %d bytes", c.widths, worst); worst > c.most {
			t.Errorf("an edit wrote %d bytes, want at most %d", worst, c.most)
		}
	}
}

func TestAColdSubtreeTakesRoundsByDepthAndAWarmOneReadsNothing(t *testing.T) {
	rounds := map[int]int{}
	for _, topics := range []int{2, 10} {
		counter := storetest.Count(memory.New())
		newSite(t, counter).fill(2000, 1, topics, 100)
		f := join(t, counter, 0)
		subtree := func() storetest.Counts {
			section := f.node(draft, "/n0")
			counter.Reset()
			nodes := must(section.Descendants(t.Context(), 0, nil, forest.MaxPage))
			same(t, "nodes", must(len(nodes), tree.Preload(t.Context(), nodes)), topics*101)
			return counter.Counts()
		}
		rounds[topics] = subtree().Gets
		same(t, "warm reads", subtree().Gets, 0)
	}
	if rounds[10] != rounds[2] || rounds[10] > 5 {
		t.Errorf("rounds by number of topics: %v", rounds)
	}
}

func TestMovesEditorsDiffsMergesAndPublishesCostWhatTheyChange(t *testing.T) {
	counter := storetest.Count(memory.New())
	f := newSite(t, counter)
	f.fill(10, 10, 10, 100)
	must(f.publish(forest.PublishRequest{}))
	before := f.view(draft).Revision().ID
	var editor uuid.UUID
	for _, step := range []struct {
		name string
		do   func(f site)
	}{
		{"open", func(f site) { editor = f.open() }},
		{"move", func(f site) { f.edit(tree.Move{Node: path("/n1"), Parent: new(path("/n2")), Name: new("moved")}) }},
		{"edit in the editor", func(f site) {
			must(f.try(forest.EditRequest{Editor: editor, Edits: []tree.Edit{tree.Update{Node: path("/n1/n1/n1"), Set: text("title", "new")}}}))
		}},
		{"commit", func(f site) {
			same(t, "conflicts", must(f.session().CommitEditor(t.Context(), editor, "", "")).Conflicts, nil)
		}},
		{"diff", func(f site) {
			changes, _, err := f.view(draft).Changes(t.Context(), f.view(forest.At{Revision: before}), nil, 10)
			same(t, "changes", must(len(changes), err), 2)
		}},
		{"publish a subtree", func(f site) { must(f.publish(forest.PublishRequest{Nodes: []tree.Ref{path("/n2")}, Subtree: true})) }},
		{"publish everything", func(f site) {
			f.edit(tree.Move{Node: path("/n3"), Name: new("renamed")})
			must(f.publish(forest.PublishRequest{}))
		}},
	} {
		cold := join(t, counter, 0)
		counter.Reset()
		step.do(cold)
		if c := counter.Counts(); c.NodesRead+c.BlocksRead > 60 || c.NodesWritten+c.BlocksWritten > 40 {
			t.Errorf("%s in a forest of 10,111 nodes: %+v", step.name, c)
		}
	}
}
