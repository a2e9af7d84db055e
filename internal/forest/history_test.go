package forest_test

import (
	"fmt"
	"testing"

	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/memory"
	"treecms/store/storetest"
)

func TestAColdHistoryTakesFewRounds(t *testing.T) {
	counter := storetest.Count(memory.New())
	f := newSite(t, counter)
	var made []store.Hash
	for i := range 150 {
		made = append(made, f.edit(add("/", fmt.Sprint(i))).View.Revision().ID)
	}
	v := join(t, counter, 0).view(draft)
	counter.Reset()
	list := must(v.History(t.Context(), store.Hash{}, 100))
	same(t, "revisions", len(list), 100)
	for i, revision := range list {
		same(t, "revision", revision.ID, made[149-i])
	}
	if gets := counter.Counts().Gets; gets > 10 {
		t.Errorf("%d rounds", gets)
	}
}

func TestAColdDiffDoesNotWaitUnderEachParent(t *testing.T) {
	counter := storetest.Count(memory.New())
	f := newSite(t, counter)
	f.fill(10, 10, 10, 10)
	before := f.view(draft).Revision().ID
	var edits []tree.Edit
	for i := range 100 {
		edits = append(edits, tree.Update{Node: path(fmt.Sprintf("/n%d/n%d/n3", i/10, i%10)), Set: text("title", "new")})
	}
	f.edit(edits...)
	f = join(t, counter, 0)
	from, to := f.view(forest.At{Revision: before}), f.view(draft)
	counter.Reset()
	changes, _, err := to.Changes(t.Context(), from, nil, 100)
	same(t, "changes", must(len(changes), err), 100)
	if gets := counter.Counts().Gets; gets > 30 {
		t.Errorf("%d rounds", gets)
	}
}
