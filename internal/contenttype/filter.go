package contenttype

import (
	"bytes"
	"context"
	"strings"

	"treecms/internal/fault"
	"treecms/internal/tree"
)

// Op is what a Filter tests.
type Op string

// The tests of a field, and the three that combine filters. On a list, a test passes if any item does.
const (
	In         Op = "in" // equal to one of the operands
	Less       Op = "lt"
	AtMost     Op = "lte"
	Greater    Op = "gt"
	AtLeast    Op = "gte"
	Exists     Op = "exists"
	StartsWith Op = "startsWith"
	Contains   Op = "contains" // a text has the operand in it
	And        Op = "and"
	Or         Op = "or"
	Not        Op = "not"
)

// MaxOperands is the most values that one test may have.
const MaxOperands = 1000

// Filter selects nodes by what a reader sees in them: fallback values count, and a reference that leads nowhere does not.
// The nil *Filter selects all.
type Filter struct {
	op       Op
	field    *Field
	operands []string        // in stored form
	keys     map[string]bool // of the operands
	key      []byte          // of the only operand
	text     string          // the same as text, if it is
	parts    []*Filter
}

// All selects what every part does.
func All(parts ...*Filter) *Filter { return &Filter{op: And, parts: parts} }

// Any selects what at least one part does.
func Any(parts ...*Filter) *Filter { return &Filter{op: Or, parts: parts} }

// Negate selects what the filter does not.
func Negate(f *Filter) *Filter { return &Filter{op: Not, parts: []*Filter{f}} }

// Test returns a filter for one operator of the typed schema: eq, ne, in, lt, lte, gt, gte, exists, startsWith
// or contains. The operand is a decoded JSON value. eq null is exists false, and contains on a list is eq.
func (f *Field) Test(operator string, operand any) (*Filter, error) {
	op, operands := Op(operator), []any{operand}
	switch {
	case operator == "ne":
		equal, err := f.Test("eq", operand)
		return Negate(equal), err
	case op == Exists && operand == false, operator == "eq" && operand == nil:
		return Negate(&Filter{op: Exists, field: f}), nil
	case operand == nil:
		return nil, fault.New(fault.BadRequest, "%s: %s cannot be null; leave it out to match everything", f.Name, operator)
	case op == Exists:
		return &Filter{op: Exists, field: f}, nil
	case operator == "eq", op == Contains && f.List:
		op = In
	case op == In:
		if list, ok := operand.([]any); ok {
			operands = list
		}
	}
	if len(operands) > MaxOperands {
		return nil, fault.New(fault.LimitExceeded, "%s: in has %d values; the limit is %d", f.Name, len(operands), MaxOperands)
	}
	filter := &Filter{op: op, field: f, keys: make(map[string]bool, len(operands))}
	for _, operand := range operands {
		item, err := tree.Encode(operand)
		if err == nil {
			item, err = f.Kind.conform(f, item)
		}
		if err != nil {
			return nil, fault.New(fault.BadRequest, "%s: %s: %s", f.Name, operator, fault.From(err).Message)
		}
		filter.key = f.Kind.key(nil, item)
		filter.text, _ = tree.Unquote(item)
		filter.operands, filter.keys[string(filter.key)] = append(filter.operands, item), true
	}
	return filter, nil
}

// conjuncts appends the filters that must all hold.
func (f *Filter) conjuncts(list []*Filter) []*Filter {
	if f == nil {
		return list
	} else if f.op != And {
		return append(list, f)
	}
	for _, part := range f.parts {
		list = part.conjuncts(list)
	}
	return list
}

// size is how many tests the filter makes of each node.
func (f *Filter) size() int {
	if f == nil {
		return 0
	}
	size := 1
	for _, part := range f.parts {
		size += part.size()
	}
	return size
}

// bytesPerNode is how many bytes of values a filter may test for what reading one node counts against the request.
const bytesPerNode = 4096

func (f *Filter) matches(ctx context.Context, q *Query, node tree.State) (bool, error) {
	if f == nil {
		return true, nil
	}
	if f.field == nil {
		for _, part := range f.parts {
			// And ends at the first false; Or and Not at the first true.
			if ok, err := part.matches(ctx, q, node); err != nil || ok == (f.op != And) {
				return f.op == Or, err
			}
		}
		return f.op != Or, nil
	}
	value := f.field.Value(node, q.Chain)
	if q.tested += 32 + len(value); q.tested >= bytesPerNode {
		if err := q.spend(q.tested / bytesPerNode); err != nil {
			return false, err
		}
		q.tested %= bytesPerNode
	}
	for _, item := range f.field.Items(value) {
		if !f.passes(item) {
			continue
		} else if f.field.Kind != Reference || f.field == parentField {
			return true, nil
		}
		if n, err := f.field.Follow(ctx, q.Snapshot, item); n != nil || err != nil {
			return true, err
		}
	}
	return false, nil
}

func (f *Filter) passes(item string) bool {
	var own [64]byte
	switch f.op {
	case Exists:
		return true
	case In:
		return f.keys[string(f.field.Kind.key(own[:0], item))]
	case StartsWith, Contains:
		text, _ := tree.Unquote(item)
		return f.op == Contains && strings.Contains(text, f.text) || strings.HasPrefix(text, f.text)
	}
	switch order := bytes.Compare(f.field.Kind.key(own[:0], item), f.key); {
	case order < 0:
		return f.op == Less || f.op == AtMost
	case order > 0:
		return f.op == Greater || f.op == AtLeast
	default:
		return f.op == AtMost || f.op == AtLeast
	}
}
