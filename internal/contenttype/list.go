package contenttype

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
	"treecms/store/loader"
)

// maxFilterSize is the most tests and combinations that one filter may have.
const maxFilterSize = 500

// Order is one step of a list's order. Nodes without a value come first, and so last when it is descending.
type Order struct {
	Field      *Field // must be Sortable
	Descending bool
}

// Query is a list of the nodes of one type. The answer is the same whichever indexes there are. Do not change it once it is in use.
type Query struct {
	Snapshot *tree.Snapshot
	Type     *Type
	Parent   *tree.Node // only its children
	Under    *tree.Node // only the nodes below it
	Tree     *tree.Node // only this root and the nodes below it
	Where    *Filter
	// Order's ties go by UUID, in the direction of its last step. With no steps, children of a Parent are in their
	// own order.
	Order []Order
	Chain []string // the reader's locales
	// Spend is told how many nodes are about to be read, and can refuse with fault.LimitExceeded.
	Spend func(nodes int) error

	tested int  // bytes that the filter has looked at, and that are not paid for yet
	length *int // of the whole list, if a window has had to read it all
}

// Item is a node in a list.
type Item struct {
	Node *tree.Node
	Key  string // the list is in order of these, whatever the revision, so they serve as cursors
}

// Window is the part of a list to return: at most Limit items between two keys, which are "" for no bound.
type Window struct {
	After, Before string
	Limit         int  // at least 1
	FromEnd       bool // take the last items instead of the first; they are returned last first
}

// List returns a window of the list, with the nodes' content loaded. It waits for the store, even inside loader.Each.
func (q *Query) List(ctx context.Context, w Window) ([]Item, error) {
	ctx = loader.Blocking(ctx)
	p, sure, err := q.plan(ctx)
	if err != nil {
		return nil, err
	} else if sure == nil {
		return q.window(ctx, p, w)
	}
	// An ordered scan may fill the window at once, or pass over most of the forest. It gets as long as the sure plan
	// would take, and costs the request nothing if it fails.
	trial, spent := *q, 0
	trial.Spend = func(nodes int) error {
		if spent += nodes; spent > min(sure.size+w.Limit, maxTrial) {
			return errTrialOver
		}
		return nil
	}
	items, err := trial.window(ctx, p, w)
	if errors.Is(err, errTrialOver) {
		return q.window(ctx, sure, w)
	} else if err != nil {
		return nil, err
	}
	return items, q.spend(spent)
}

var errTrialOver = errors.New("the ordered scan is taking too long")

func (q *Query) window(ctx context.Context, p *plan, w Window) ([]Item, error) {
	var items []Item
	trim := func() {
		slices.SortFunc(items, func(a, b Item) int { return strings.Compare(a.Key, b.Key) })
		if items = slices.CompactFunc(items, func(a, b Item) bool { return a.Key == b.Key }); w.FromEnd {
			slices.Reverse(items)
		}
		// Once the window is full, further items matter only if they beat its last.
		if items = items[:min(len(items), w.Limit)]; len(items) == w.Limit && w.FromEnd {
			w.After = items[w.Limit-1].Key
		} else if len(items) == w.Limit {
			w.Before = items[w.Limit-1].Key
		}
	}
	for _, r := range p.ranges {
		found, passed := 0, 0
		if p.ordered {
			r.Range = p.narrow(r, w)
		}
		err := q.scan(ctx, p, r.Range, func(item Item) bool {
			if passed++; item.Key > w.After && (w.Before == "" || item.Key < w.Before) {
				if items, found = append(items, item), found+1; !p.ordered && len(items)/2 > w.Limit {
					trim()
				}
			}
			return !p.ordered || found < w.Limit
		})
		if err != nil {
			return nil, err
		} else if found > 0 && (!p.ordered || len(p.ranges) > 1) {
			trim()
		}
		if !p.ordered && len(p.ranges) == 1 && (p.index == nil || !slices.ContainsFunc(p.index.fields, func(f *Field) bool { return f.List })) {
			q.length = &passed
		}
	}
	return items, nil
}

// Count returns the length of the whole list. If an index covers the filter, it reads no node.
func (q *Query) Count(ctx context.Context) (int, error) {
	if q.length != nil {
		return *q.length, nil
	}
	ctx = loader.Blocking(ctx)
	unordered := *q
	unordered.Order = nil
	plans, err := unordered.plans(ctx)
	if err != nil {
		return 0, err
	}
	if err := unordered.estimate(ctx, plans); err != nil {
		return 0, err
	}
	if i := slices.IndexFunc(plans, func(p *plan) bool { return p.exact }); i >= 0 {
		return plans[i].size, nil
	}
	if count, ok, err := unordered.countByExclusion(ctx, plans[0].size); ok || err != nil {
		return count, err
	}
	keys := map[string]bool{}
	for _, r := range plans[0].ranges {
		if err := unordered.scan(ctx, plans[0], r.Range, func(item Item) bool { keys[item.Key] = true; return true }); err != nil {
			return 0, err
		}
	}
	return len(keys), nil
}

// countByExclusion counts a list in one tree as that in all trees less those in the others, if they have fewer
// nodes than there are candidates.
func (q *Query) countByExclusion(ctx context.Context, candidates int) (count int, ok bool, err error) {
	if q.Tree == nil {
		return 0, false, nil
	}
	roots, err := q.Snapshot.Root().Children(ctx, ordmap.Range{})
	roots = slices.DeleteFunc(roots, func(root *tree.Node) bool { return root.UUID == q.Tree.UUID })
	others := 0
	for _, root := range roots {
		others += root.Size()
	}
	if err != nil || others >= min(candidates, q.Tree.Size()) {
		return 0, false, err
	}
	part := *q
	part.Tree = nil
	count, err = part.Count(ctx)
	for i := 0; i < len(roots) && err == nil; i++ {
		var there int
		part.Tree = roots[i]
		there, err = part.Count(ctx)
		count -= there
	}
	return count, true, err
}

// scan calls visit with the nodes of one of a plan's ranges that belong to the list, until it returns false.
func (q *Query) scan(ctx context.Context, p *plan, r ordmap.Range, visit func(Item) bool) error {
	group := func(nodes []*tree.Node) (bool, error) {
		if err := ctx.Err(); err != nil {
			return false, err
		}
		items := make([]Item, len(nodes))
		err := loader.Each(ctx, len(nodes), func(ctx context.Context, i int) (err error) {
			tree.Prefetch(nodes, i)
			items[i], err = q.item(ctx, nodes[i])
			return err
		})
		return err == nil && !slices.ContainsFunc(items, func(item Item) bool { return item.Node != nil && !visit(item) }), err
	}
	if !p.ordered {
		// All of it has to be read, so refuse now if that is too much.
		if err := q.spend(p.size / len(p.ranges)); err != nil {
			return err
		}
	}
	if p.below != nil {
		nodes, err := p.below.Descendants(ctx, 0, nil, p.size)
		if err == nil {
			_, err = group(append(nodes, p.below))
		}
		return err
	}
	m, err := q.source(ctx, p)
	if err != nil {
		return err
	}
	if p.index != nil && !p.ordered && len(p.ranges) == 1 {
		if many, err := isShare(ctx, q.Snapshot, p.size, 5); err != nil {
			return err
		} else if many {
			return sweep(ctx, q.Snapshot, m, r, group)
		}
	}
	return m.Scan(ctx, r, func(entries []ordmap.Entry) (_ bool, err error) {
		var nodes []*tree.Node
		if p.ordered {
			err = q.spend(len(entries))
		}
		if err == nil && p.index == nil {
			nodes = q.Parent.ChildrenFrom(entries)
		} else if err == nil {
			nodes, err = locate(ctx, q.Snapshot, entries)
		}
		if err != nil {
			return false, err
		}
		return group(nodes)
	})
}

// item returns the zero Item for a node that is not in the list.
func (q *Query) item(ctx context.Context, n *tree.Node) (Item, error) {
	parent := n.Parent()
	if q.Parent != nil && (parent == nil || parent.UUID != q.Parent.UUID) || q.Tree != nil && n.Tree().UUID != q.Tree.UUID {
		return Item{}, nil
	}
	if q.Under != nil {
		for parent != nil && parent.UUID != q.Under.UUID {
			parent = parent.Parent()
		}
		if parent == nil {
			return Item{}, nil
		}
	}
	state, err := n.State(ctx)
	if err != nil || state.Content.Type != q.Type.Name {
		return Item{}, err
	}
	if ok, err := q.Where.matches(ctx, q, state); !ok || err != nil {
		return Item{}, err
	}
	if q.Parent != nil && len(q.Order) == 0 {
		return Item{n, n.Key()}, nil
	}
	key, descending := make([]byte, 0, 64), false
	for _, step := range q.Order {
		start := len(key)
		key, descending = step.Field.appendKey(key, step.Field.Value(state, q.Chain)), step.Descending
		invertIf(descending, key[start:])
	}
	key = append(key, n.UUID[:]...)
	invertIf(descending, key[len(key)-len(n.UUID):])
	return Item{n, string(key)}, nil
}

func invertIf(condition bool, key []byte) []byte {
	if condition {
		for i := range key {
			key[i] = ^key[i]
		}
	}
	return key
}

// spend is Spend with an error that names the index that would help.
func (q *Query) spend(nodes int) error {
	err := q.Spend(nodes)
	if !fault.Is(err, fault.LimitExceeded) {
		return err
	}
	var equal, rest []string
	if q.Parent != nil {
		equal = append(equal, parentField.Name)
	}
	for _, step := range q.Order {
		rest = append(rest, step.Field.Name)
	}
	for _, f := range q.Where.conjuncts(nil) {
		if f.op == In {
			equal = append(equal, f.field.Name)
		} else if f.field != nil && f.op != Contains && f.field.Comparable() && len(rest) == 0 {
			rest = append(rest, f.field.Name)
		}
	}
	var names []string
	for _, name := range append(equal, rest...) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if slices.ContainsFunc(q.Type.indexes, func(x *index) bool {
		return slices.EqualFunc(x.fields, names, func(f *Field, name string) bool { return f.Name == name })
	}) {
		return err
	}
	advice := fmt.Sprintf(`this list needs @index(by: ["%s"]) on %s`, strings.Join(names, `", "`), q.Type.Name)
	return fault.New(fault.LimitExceeded, "%s; %s", fault.From(err).Message, advice)
}
