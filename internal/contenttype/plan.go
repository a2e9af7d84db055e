package contenttype

import (
	"context"
	"slices"

	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
)

const (
	// maxRanges bounds the ranges of an index that "in" tests multiply into.
	maxRanges = 1000
	// smallPlan is the size up to which reading and sorting all candidates beats a longer ordered scan.
	smallPlan = 100
	// maxTrial is the most nodes that such a scan is given.
	maxTrial = 50_000
)

// plan is a way to find a superset of a list's nodes. Every node that it finds is tested against the whole query,
// so a plan decides the cost and never the answer.
type plan struct {
	index      *index     // nil for the children of the query's Parent, or for below
	below      *tree.Node // walk this subtree
	ranges     []keyRange
	ordered    bool // each range is in the list's order, or its reverse if descending
	descending bool
	exact      bool // the ranges hold each node of the list once, and no other
	covering   bool // exact, or at least nearly all that the ranges hold is in the list
	size       int
}

// keyRange is a range of keys that all start with stem. In an ordered plan, the rest of a key is the item's.
type keyRange struct {
	ordmap.Range
	stem string
}

// plan chooses a plan. If its cost cannot be known beforehand, it also returns the cheapest of those whose cost can.
func (q *Query) plan(ctx context.Context) (chosen, sure *plan, err error) {
	plans, err := q.plans(ctx)
	if err != nil {
		return nil, nil, err
	}
	if i := slices.IndexFunc(plans, func(p *plan) bool { return p.ordered && p.covering }); i >= 0 {
		return plans[i], nil, nil
	}
	if err := q.estimate(ctx, plans); err != nil {
		return nil, nil, err
	}
	if i := slices.IndexFunc(plans, func(p *plan) bool { return p.ordered }); i > 0 && plans[0].size > smallPlan {
		return plans[i], plans[0], nil
	}
	return plans[0], nil, nil
}

func (q *Query) plans(ctx context.Context) ([]*plan, error) {
	if q.Where.size() > maxFilterSize {
		return nil, fault.New(fault.LimitExceeded, "the filter has more than the limit of %d parts", maxFilterSize)
	}
	tests := q.Where.conjuncts(nil)
	var plans []*plan
	if q.Parent != nil {
		plans = append(plans, &plan{ranges: []keyRange{{}}, ordered: len(q.Order) == 0})
		tests = append(tests, &Filter{op: In, field: parentField, operands: []string{quoteUUID(q.Parent.UUID)}})
	}
	for _, top := range []*tree.Node{q.Under, q.Tree} {
		if top != nil {
			plans = append(plans, &plan{below: top, ranges: []keyRange{{}}, size: top.Size()})
		}
	}
	for _, x := range q.Type.indexes {
		p, err := q.planFor(ctx, x, tests)
		if err != nil {
			return nil, err
		}
		plans = append(plans, p)
	}
	return plans, nil
}

// planFor uses equality tests on an index's first fields, and range tests on the next.
func (q *Query) planFor(ctx context.Context, x *index, tests []*Filter) (*plan, error) {
	p := &plan{index: x, exact: true}
	stems, rest, used := []string{x.prefix(q.Chain)}, x.fields, 0
	for ; len(rest) > 0; rest, used = rest[1:], used+1 {
		f := rest[0]
		i := slices.IndexFunc(tests, func(t *Filter) bool { return t.op == In && t.field == f })
		if i < 0 || len(stems)*len(tests[i].operands) > maxRanges {
			break
		}
		keys, err := q.operandKeys(ctx, tests[i])
		if err != nil {
			return nil, err
		}
		var longer []string
		for _, key := range keys {
			p.exact = p.exact && len(key) < maxKey && (!f.List || len(keys) == 1)
			for _, stem := range stems {
				longer = append(longer, stem+key)
			}
		}
		stems = longer
	}
	var bounds ordmap.Range
	for _, t := range tests {
		// Two range tests of a list may be passed by different items, so only one can narrow the range.
		if len(rest) > 0 && t.field == rest[0] && (!t.field.List || bounds == ordmap.Range{}) && t.bound(&bounds) {
			used++
			p.exact = p.exact && t.field.Kind != Reference && len(bounds.From) < maxKey && len(bounds.To) < maxKey
		}
	}
	for _, stem := range stems {
		r := keyRange{ordmap.Prefix(stem), stem}
		if r.From += bounds.From; bounds.To != "" {
			r.To = stem + bounds.To
		}
		p.ranges = append(p.ranges, r)
	}
	p.covering = used == len(tests) && q.Under == nil && q.Tree == nil
	p.exact = p.exact && p.covering && !slices.ContainsFunc(rest, func(f *Field) bool { return f.List })
	p.descending = len(q.Order) > 0 && q.Order[0].Descending
	p.ordered = (q.Parent == nil || len(q.Order) > 0) &&
		slices.EqualFunc(rest, q.Order, func(f *Field, step Order) bool { return step == Order{f, p.descending} })
	return p, nil
}

// operandKeys returns the distinct keys of the values that pass an In test.
func (q *Query) operandKeys(ctx context.Context, t *Filter) ([]string, error) {
	keys := make([]string, 0, len(t.operands))
	for _, item := range t.operands {
		if t.field.Kind == Reference && t.field != parentField {
			if n, err := t.field.Follow(ctx, q.Snapshot, item); err != nil {
				return nil, err
			} else if n == nil {
				continue
			}
		}
		keys = append(keys, string(t.field.appendKey(nil, item)))
	}
	slices.Sort(keys)
	return slices.Compact(keys), nil
}

// bound narrows a range of one field's keys to those that may pass the test, and reports whether it can.
func (f *Filter) bound(r *ordmap.Range) bool {
	var key string
	if len(f.operands) == 1 {
		key = string(f.field.appendKey(nil, f.operands[0]))
	}
	// Values that share a cut key may lie on either side of the operand.
	equal, cut := ordmap.Prefix(key), len(key) == maxKey
	from, to := presentTag, ""
	switch {
	case f.op == Exists:
	case f.op == AtLeast, f.op == Greater && cut:
		from = equal.From
	case f.op == Greater:
		from = equal.To
	case f.op == AtMost, f.op == Less && cut:
		to = equal.To
	case f.op == Less:
		to = equal.From
	case f.op == StartsWith:
		text, _ := tree.Unquote(f.operands[0])
		start := escape([]byte(presentTag), text)
		starting := ordmap.Prefix(string(start[:min(len(start), maxKey)]))
		from, to = starting.From, starting.To
	default:
		return false
	}
	if r.From = max(r.From, from); to != "" && (r.To == "" || to < r.To) {
		r.To = to
	}
	return true
}

func (q *Query) source(ctx context.Context, p *plan) (ordmap.Map, error) {
	if p.index == nil {
		return q.Parent.ChildMap(ctx)
	}
	return openIndex(ctx, q.Snapshot)
}

// estimate counts what each plan would find, and sorts the plans by that.
func (q *Query) estimate(ctx context.Context, plans []*plan) error {
	for _, p := range plans {
		if p.below != nil {
			continue
		}
		m, err := q.source(ctx, p)
		for i := 0; i < len(p.ranges) && err == nil; i++ {
			var count int
			count, err = m.Count(ctx, p.ranges[i].Range)
			p.size += count
		}
		if err != nil {
			return err
		}
	}
	slices.SortStableFunc(plans, func(a, b *plan) int { return a.size - b.size })
	return nil
}

// narrow returns the part of an ordered plan's range that a window needs.
func (p *plan) narrow(r keyRange, w Window) ordmap.Range {
	low, high := w.After, w.Before
	if p.descending {
		low, high = string(invertIf(true, []byte(high))), string(invertIf(true, []byte(low)))
	}
	if low != "" {
		r.From = max(r.From, ordmap.After(r.stem+low))
	}
	if high != "" && (r.To == "" || r.stem+high < r.To) {
		r.To = r.stem + high
	}
	r.Reverse, r.Limit = w.FromEnd != p.descending, w.Limit
	return r.Range
}
