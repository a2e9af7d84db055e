package contenttype_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store/memory"
)

const (
	fields  = `{ n: Int  s: String @localized  tags: [String!]  ref: Item }`
	plain   = `type Item ` + fields
	indexed = `type Item @index(by: ["n"]) @index(by: ["s"]) @index(by: ["n", "s"]) @index(by: ["tags", "n"]) @index(by: ["s", "tags"])
		@index(by: ["_parent", "n"]) @index(by: ["ref", "s"]) ` + fields
)

// Two of the texts are longer than an index key, and differ only beyond it.
var texts = []string{"", "a", "a\x00", "ab", "b", "é", strings.Repeat("x", 300) + "1", strings.Repeat("x", 300) + "2"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// twins is two forests that get the same edits: one with indexes, one without.
type twins struct {
	*rand.Rand
	t       *testing.T
	service *forest.Service
	ids     []uuid.UUID
}

func (w *twins) session() *forest.Session { return must(w.service.Operator(w.t.Context(), "test")) }

func (w *twins) setTypes(name, sdl string) {
	_, _, err := w.session().SetContentTypes(w.t.Context(), forest.TypesRequest{Forest: name, SDL: sdl})
	must(0, err)
}

func newTwins(t *testing.T, seed uint64) *twins {
	w := &twins{rand.New(rand.NewPCG(seed, 3)), t, forest.New(memory.New(), forest.Options{}), []uuid.UUID{{1}}}
	t.Cleanup(w.service.Close)
	for _, name := range []string{"with", "without"} {
		must(w.session().CreateForest(t.Context(), name, false, []string{"en", "de", "de-CH"}))
		w.setTypes(name, plain)
		must(w.session().Edit(t.Context(), forest.EditRequest{Forest: name, Edits: []tree.Edit{tree.AddTree{Name: "t", UUID: w.ids[0]}}}))
	}
	return w
}

func (w *twins) id() uuid.UUID { return w.ids[w.IntN(len(w.ids))] }

func (w *twins) value(field string) any {
	switch field {
	case "n":
		return w.IntN(5) - 2
	case "ref":
		return w.id().String()
	default:
		return texts[w.IntN(len(texts))]
	}
}

func (w *twins) attrs() (attrs []tree.Attr) {
	for name, value := range map[string]any{"n": w.value("n"), "s": w.value("s"), "ref": w.value("ref"), "tags": []any{w.value("s"), w.value("s")}[:w.IntN(3)]} {
		attrs = append(attrs, tree.Attr{Name: name, Value: must(tree.Encode(value))})
	}
	slices.SortFunc(attrs, func(a, b tree.Attr) int { return cmp.Compare(a.Name, b.Name) })
	attrs = append(attrs, tree.Attr{Name: "s", Locale: []string{"de", "de-CH"}[w.IntN(2)], Value: must(tree.Encode(w.value("s")))})
	return slices.DeleteFunc(attrs, func(tree.Attr) bool { return w.IntN(3) == 0 })
}

// change makes one random edit in both forests, sometimes as a merge from an earlier revision.
func (w *twins) change() {
	node := tree.Ref{UUID: w.id()}
	var edit tree.Edit = tree.Update{Node: node, Set: w.attrs(), Type: new("Item")}
	switch kind := w.IntN(20); {
	case kind < 10:
		w.ids = append(w.ids, uuid.UUID{byte(w.Uint32()), byte(len(w.ids)), 1})
		edit = tree.Add{Parent: node, Name: fmt.Sprint(len(w.ids)), UUID: w.ids[len(w.ids)-1], Fields: tree.Fields{Type: "Item", Attrs: w.attrs()}}
		if w.IntN(2) == 0 {
			edit = tree.Add{Parent: tree.Ref{UUID: w.ids[0]}, Name: fmt.Sprint(len(w.ids)), UUID: w.ids[len(w.ids)-1], Fields: edit.(tree.Add).Fields}
		}
	case kind < 13:
		edit = tree.Move{Node: node, Parent: &tree.Ref{UUID: w.id()}}
	case kind == 13 && node.UUID != w.ids[0]:
		edit = tree.Remove{Node: node, EvenIfReferenced: true}
	}
	merged := w.IntN(3) == 0
	for _, name := range []string{"with", "without"} {
		request := forest.EditRequest{Forest: name, Edits: []tree.Edit{edit}}
		if merged {
			request.Base = must(w.view(name, "").History(w.t.Context(), [20]byte{}, 2))[1].ID
		}
		if _, err := w.session().Edit(w.t.Context(), request); err != nil && !fault.From(err).Code.Mendable() {
			w.t.Fatal(err)
		}
	}
}

func (w *twins) view(name, locale string) *forest.View {
	return must(w.session().View(w.t.Context(), name, forest.At{Branch: forest.Draft}, locale))
}

// row is a node's values as a reader sees them, each as a list.
type row map[string][]any

func rowOf(ctx context.Context, v *forest.View, content *tree.Content) row {
	r := row{}
	for _, name := range []string{"n", "s", "tags", "ref"} {
		switch value := tree.Decode(content.Get(name, v.Chain)).(type) {
		case nil:
		case []any:
			r[name] = value
		default:
			r[name] = []any{value}
		}
	}
	r["ref"] = slices.DeleteFunc(r["ref"], func(id any) bool { return must(v.Snapshot.Find(ctx, uuid.MustParse(id.(string)))) == nil })
	return r
}

func compare(field string, a, b any) int {
	if field == "n" {
		var x, y int
		must(fmt.Sscan(fmt.Sprint(a, " ", b), &x, &y))
		return cmp.Compare(x, y)
	}
	return cmp.Compare(a.(string), b.(string))
}

// condition is a filter, and a plain function that must agree with it.
type condition struct {
	build func(*contenttype.Type) *contenttype.Filter
	holds func(row) bool
}

func (w *twins) condition(depth int) condition {
	if kind := w.IntN(8); depth > 0 && kind < 4 {
		a, b := w.condition(depth-1), w.condition(depth-1)
		switch kind {
		case 0:
			return condition{func(t *contenttype.Type) *contenttype.Filter { return contenttype.Any(a.build(t), b.build(t)) }, func(r row) bool { return a.holds(r) || b.holds(r) }}
		case 1:
			return condition{func(t *contenttype.Type) *contenttype.Filter { return contenttype.Negate(a.build(t)) }, func(r row) bool { return !a.holds(r) }}
		}
		return condition{func(t *contenttype.Type) *contenttype.Filter { return contenttype.All(a.build(t), b.build(t)) }, func(r row) bool { return a.holds(r) && b.holds(r) }}
	}
	field := []string{"n", "s", "tags", "ref"}[w.IntN(4)]
	operators := []string{"eq", "eq", "in", "ne", "exists", "lt", "lte", "gt", "gte", "startsWith", "contains"}
	operator := operators[w.IntN(map[string]int{"ref": 5, "n": 9, "s": 11, "tags": 11}[field])]
	one, other := w.value(field), w.value(field)
	operand := cmp.Or(map[string]any{"exists": true}[operator], one)
	if operator == "in" {
		operand = []any{one, other}
	}
	passes := func(v any) bool {
		order := compare(field, v, one)
		text, _ := v.(string)
		part, _ := one.(string)
		return map[string]bool{
			"eq": order == 0, "ne": order == 0, "in": order == 0 || compare(field, v, other) == 0, "exists": true,
			"lt": order < 0, "lte": order <= 0, "gt": order > 0, "gte": order >= 0, "startsWith": strings.HasPrefix(text, part),
			"contains": order == 0 || field == "s" && strings.Contains(text, part),
		}[operator]
	}
	return condition{
		func(t *contenttype.Type) *contenttype.Filter { return must(t.Field(field).Test(operator, operand)) },
		func(r row) bool { return slices.ContainsFunc(r[field], passes) != (operator == "ne") },
	}
}

// pages reads a whole list in small windows, from either end.
func pages(ctx context.Context, q *contenttype.Query, fromEnd bool) (ids []uuid.UUID) {
	for window := (contenttype.Window{Limit: 3, FromEnd: fromEnd}); ; {
		items := must(q.List(ctx, window))
		for _, item := range items {
			if ids = append(ids, item.Node.UUID); fromEnd {
				window.Before = item.Key
			} else {
				window.After = item.Key
			}
		}
		if len(items) < window.Limit {
			if fromEnd {
				slices.Reverse(ids)
			}
			return ids
		}
	}
}

func (w *twins) compareLists(label string) {
	ctx, where, locale, scope := w.t.Context(), w.condition(2), []string{"", "de", "de-CH"}[w.IntN(3)], w.IntN(6)
	orders := [][]string{nil, {"n"}, {"s"}, {"n", "s"}}[w.IntN(4)]
	descending, top := []bool{w.IntN(2) == 0, w.IntN(2) == 0}, []uuid.UUID{w.ids[0], w.id()}[w.IntN(2)]
	if w.IntN(5) == 0 {
		where = condition{func(*contenttype.Type) *contenttype.Filter { return nil }, func(row) bool { return true }}
	}
	var want []uuid.UUID
	for _, name := range []string{"without", "with"} {
		v := w.view(name, locale)
		q := &contenttype.Query{Snapshot: v.Snapshot, Type: v.Schema.Type("Item"), Chain: v.Chain, Spend: func(int) error { return nil }}
		q.Where = where.build(q.Type)
		for i, field := range orders {
			q.Order = append(q.Order, contenttype.Order{Field: q.Type.Field(field), Descending: descending[i]})
		}
		if n := must(v.Snapshot.Find(ctx, top)); scope == 0 {
			q.Parent = n
		} else if scope == 1 {
			q.Under = n
		}
		if name == "without" {
			want = expected(ctx, v, q, where)
		}
		unread := *q
		for _, fromEnd := range []bool{false, true} {
			if got := pages(ctx, q, fromEnd); !slices.Equal(got, want) {
				w.t.Fatalf("%s: %s indexes, from the end %v:\n got %v\nwant %v", label, name, fromEnd, got, want)
			}
		}
		if first, after := must(unread.Count(ctx)), must(q.Count(ctx)); first != len(want) || after != len(want) {
			w.t.Fatalf("%s: %s indexes, the count is %d, and %d after the pages; want %d", label, name, first, after, len(want))
		}
	}
}

// expected answers a query by looking at every node.
func expected(ctx context.Context, v *forest.View, q *contenttype.Query, where condition) (ids []uuid.UUID) {
	rows := map[uuid.UUID]row{}
	must(0, cmp.Or(q.Parent, q.Under, v.Snapshot.Root()).Walk(ctx, func(n *tree.Node, content *tree.Content) error {
		if r := rowOf(ctx, v, content); content.Type == "Item" && where.holds(r) && (q.Parent == nil || n.Parent().UUID == q.Parent.UUID) {
			ids, rows[n.UUID] = append(ids, n.UUID), r
		}
		return nil
	}))
	if q.Parent != nil && len(q.Order) == 0 {
		return ids
	}
	slices.SortFunc(ids, func(a, b uuid.UUID) int {
		sign := 1
		for _, step := range q.Order {
			if sign = 1; step.Descending {
				sign = -1
			}
			order := slices.CompareFunc(rows[a][step.Field.Name], rows[b][step.Field.Name], func(x, y any) int {
				return compare(step.Field.Name, fmt.Sprintf("%.200s", x), fmt.Sprintf("%.200s", y)) // order goes by the start of a text
			})
			if order != 0 {
				return sign * order
			}
		}
		return sign * slices.Compare(a[:], b[:])
	})
	return ids
}

func TestListsAreTheSameWithAndWithoutIndexesThroughEditsMovesAndMerges(t *testing.T) {
	for seed := range uint64(6) {
		w := newTwins(t, seed)
		// A root of the type can be referred to like any other node.
		for _, name := range []string{"with", "without"} {
			must(w.session().Edit(t.Context(), forest.EditRequest{Forest: name, Edits: []tree.Edit{tree.Update{Node: tree.Ref{Tree: "t"}, Type: new("Item")}}}))
		}
		for step := range 150 {
			if step == int(seed)*10 { // so the indexes are first built from existing content
				w.setTypes("with", indexed)
				w.setTypes("without", plain+" ")
			}
			if w.change(); step%3 == 0 {
				for query := range 4 {
					w.compareLists(fmt.Sprintf("seed %d, step %d, query %d", seed, step, query))
				}
			}
		}
		if problems := must(w.session().Check(t.Context())).Problems; len(problems) > 0 {
			t.Fatal(problems)
		}
	}
}

func TestAnIndexedListReadsOnePageAndAScanPastTheLimitNamesTheIndex(t *testing.T) {
	w := newTwins(t, 1)
	w.setTypes("with", indexed)
	var edits []tree.Edit
	for i := range 2000 {
		attrs := []tree.Attr{{Name: "n", Value: fmt.Sprint(i % 2)}, {Name: "s", Value: tree.Quote(fmt.Sprint(i))}}
		edits = append(edits, tree.Add{Parent: tree.Ref{Tree: "t"}, Name: fmt.Sprint(i), Fields: tree.Fields{Type: "Item", Attrs: attrs}})
	}
	list := func(name string) (int, error) {
		must(w.session().Edit(t.Context(), forest.EditRequest{Forest: name, Edits: edits}))
		v, spent := w.view(name, ""), 0
		item := v.Schema.Type("Item")
		q := contenttype.Query{Snapshot: v.Snapshot, Type: item, Where: must(item.Field("n").Test("eq", 1)), Order: []contenttype.Order{{Field: item.Field("s"), Descending: true}}}
		q.Spend = func(nodes int) error {
			if spent += nodes; spent > 500 {
				return fault.New(fault.LimitExceeded, "too many")
			}
			return nil
		}
		_, err := q.List(t.Context(), contenttype.Window{Limit: 20})
		return spent, err
	}
	if spent, err := list("with"); spent != 20 || err != nil {
		t.Errorf("with the index: %d nodes read, %v", spent, err)
	}
	if _, err := list("without"); err == nil || !strings.Contains(err.Error(), `@index(by: ["n", "s"]) on Item`) {
		t.Errorf("without the index: %v", err)
	}
}

func TestAListThatWasScannedIsNotScannedAgainForItsCount(t *testing.T) {
	w := newTwins(t, 1)
	var edits []tree.Edit
	for i := range 5000 { // more than one group of a walk
		edits = append(edits, tree.Add{Parent: tree.Ref{Tree: "t"}, Name: fmt.Sprint(i), Fields: tree.Fields{Type: "Item", Attrs: []tree.Attr{{Name: "n", Value: fmt.Sprint(i)}}}})
	}
	v, spent := must(w.session().Edit(t.Context(), forest.EditRequest{Forest: "without", Edits: edits})).View, 0
	n := v.Schema.Type("Item").Field("n")
	q := contenttype.Query{Snapshot: v.Snapshot, Type: v.Schema.Type("Item"), Where: must(n.Test("gte", 7)), Order: []contenttype.Order{{Field: n, Descending: true}}}
	q.Spend = func(nodes int) error { spent += nodes; return nil }
	items, count := must(q.List(t.Context(), contenttype.Window{Limit: 2})), must(q.Count(t.Context()))
	if len(items) != 2 || items[0].Node.Name != "4999" || items[1].Node.Name != "4998" || count != 4993 || spent > 6000 {
		t.Errorf("%v of %d, for %d nodes", items, count, spent)
	}
}
