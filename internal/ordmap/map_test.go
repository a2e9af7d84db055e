package ordmap_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"

	"treecms/internal/ordmap"
	"treecms/store/cache"
	"treecms/store/loader"
	"treecms/store/memory"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func build(t *testing.T, l *loader.Loader, model map[string]string) ordmap.Map {
	t.Helper()
	var edits []ordmap.Edit
	for key, value := range model {
		edits = append(edits, ordmap.Edit{Key: key, Value: value})
	}
	return must(ordmap.Map{Loader: l}.Apply(t.Context(), edits))
}

func TestMapMatchesModelAndIsCanonical(t *testing.T) {
	for seed := range uint64(6) {
		rng := rand.New(rand.NewPCG(seed, 1))
		space := []int{30, 400, 9000}[seed%3]
		key := func() string { return fmt.Sprintf("%05d", rng.IntN(space)) }
		l := loader.New(cache.New(memory.New(), 1<<14), uuid.New()).Fork()
		m, model := ordmap.Map{Loader: l}, map[string]string{}
		for round := range 25 {
			before, old := m, maps.Clone(model)
			var edits []ordmap.Edit
			deleting := rng.IntN(100)
			for range 1 + rng.IntN([]int{3, space / 10, 2 * space}[rng.IntN(3)]) {
				edit := ordmap.Edit{Key: key(), Value: fmt.Sprint(round), Delete: rng.IntN(90) < deleting}
				if model[edit.Key] = edit.Value; edit.Delete {
					delete(model, edit.Key)
				}
				edits = append(edits, edit)
			}
			m = must(m.Apply(t.Context(), edits))
			if err := l.Flush(t.Context()); err != nil {
				t.Fatal(err)
			}
			if m.Root.Encoded() != build(t, l.Fork(), model).Root.Encoded() {
				t.Fatalf("seed %d round %d: the map's shape depends on its history", seed, round)
			}
			checkReads(t, m, model, ordmap.Range{From: key(), To: key(), Reverse: round%2 == 0, Limit: rng.IntN(space)})
			checkReads(t, m, model, ordmap.Range{Reverse: round%2 == 1, Limit: rng.IntN(3)})
			checkDiff(t, before, m, old, model, []string{"", key()}[round%2])
		}
	}
}

func checkReads(t *testing.T, m ordmap.Map, model map[string]string, r ordmap.Range) {
	t.Helper()
	value, ok, err := m.Get(t.Context(), r.From)
	if want, has := model[r.From]; err != nil || ok != has || value != want {
		t.Fatalf("Get(%q) = %q, %v, %v", r.From, value, ok, err)
	}
	var want, scanned []ordmap.Entry
	for _, key := range slices.Sorted(maps.Keys(model)) {
		if key >= r.From && (r.To == "" || key < r.To) {
			want = append(want, ordmap.Entry{Key: key, Value: model[key]})
		}
	}
	if r.Reverse {
		slices.Reverse(want)
	}
	same(t, "Count", must(m.Count(t.Context(), r)), len(want))
	err = m.Scan(t.Context(), r, func(group []ordmap.Entry) (bool, error) {
		scanned = append(scanned, group...)
		return true, nil
	})
	if err != nil || !slices.Equal(scanned, want) {
		t.Fatalf("Scan(%+v) gave %d entries and %v, want %d", r, len(scanned), err, len(want))
	}
	if r.Limit > 0 {
		want = want[:min(r.Limit, len(want))]
	}
	if got := must(m.List(t.Context(), r)); !slices.Equal(got, want) {
		t.Fatalf("List(%+v) gave %d entries, want %d", r, len(got), len(want))
	}
}

func checkDiff(t *testing.T, before, after ordmap.Map, old, model map[string]string, from string) {
	t.Helper()
	union := maps.Clone(old)
	maps.Copy(union, model)
	var got, want []ordmap.Delta
	for _, key := range slices.Sorted(maps.Keys(union)) {
		if key >= from && old[key] != model[key] {
			want = append(want, ordmap.Delta{Key: key, Before: old[key], After: model[key], Had: old[key] != "", Has: model[key] != ""})
		}
	}
	for delta, err := range ordmap.Diff(t.Context(), before, after, from) {
		got = append(got, must(delta, err))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("Diff gave %d deltas, want %d", len(got), len(want))
	}
}

func TestDiffSkipsSharedPagesUnread(t *testing.T) {
	backend, forest := memory.New(), uuid.New()
	l := loader.New(cache.New(backend, 1<<26), forest).Fork()
	model := map[string]string{}
	for i := range 50_000 {
		model[fmt.Sprintf("%06d", i)] = "old"
	}
	before := build(t, l, model)
	after := must(before.Apply(t.Context(), []ordmap.Edit{{Key: "025000", Value: "new"}}))
	if err := l.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	cold := cache.New(backend, 1<<26)
	before.Loader = loader.New(cold, forest)
	after.Loader = before.Loader
	var got []ordmap.Delta
	for delta, err := range ordmap.Diff(t.Context(), before, after, "") {
		got = append(got, must(delta, err))
	}
	same(t, "deltas", got, []ordmap.Delta{{Key: "025000", Before: "old", After: "new", Had: true, Has: true}})
	if reads, _ := cold.Stats(); reads > 8 {
		t.Errorf("the diff read %d pages", reads)
	}
}
