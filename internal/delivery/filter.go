package delivery

import (
	"maps"
	"slices"
	"strings"

	"treecms/internal/contenttype"
	"treecms/internal/fault"
)

// queryable returns the fields that a type's lists may be able to use.
func queryable(t *contenttype.Type) []*contenttype.Field {
	return append(slices.Clip(t.Fields), contenttype.UpdatedAt)
}

func (g *generator) filter(t *contenttype.Type) {
	name := t.Name + "Filter"
	var members []member
	for _, f := range queryable(t) {
		if op := contenttype.Op(f.Name); op != contenttype.And && op != contenttype.Or && op != contenttype.Not {
			members = append(members, member{signature: f.Name + ": " + g.tests(f)})
		}
	}
	g.define("input", name, "", "Everything that is given must hold.", append(members,
		member{signature: "and: [" + name + "!]"}, member{signature: "or: [" + name + "!]"}, member{signature: "not: " + name}))
}

// tests returns the name of the input that has a field's tests, and defines it if it is the first to need it.
func (g *generator) tests(f *contenttype.Field) string {
	name, operand, ordered := f.Kind.Name, f.Kind.Name, false
	switch {
	case !f.Comparable():
		name, operand = "Presence", ""
	case f.Kind == contenttype.Reference:
		name, operand = "Reference", "UUID"
	case f.Kind == contenttype.Asset:
		operand = "String"
	case f.Kind == contenttype.Enumerated:
		name, operand = f.Target.Name, f.Target.Name
	case f.Kind.Textual:
		name, operand, ordered = "String", "String", true
	default:
		ordered = f.Kind != contenttype.Boolean
	}
	description := ""
	if f.List && operand != "" {
		name, description = name+"List", "A test passes if any item does. contains is the same as eq, and ne is its opposite."
	}
	if name += "Filter"; g.filters[name] {
		return name
	}
	g.filters[name] = true
	var members []member
	offer := func(condition bool, operand string, operators ...string) {
		for _, operator := range operators {
			if condition {
				members = append(members, member{signature: operator + ": " + operand})
			}
		}
	}
	offer(operand != "", operand, "eq", "ne")
	offer(operand != "", "["+operand+"!]", "in")
	offer(ordered, operand, "lt", "lte", "gt", "gte")
	offer(f.Kind.Textual, operand, "startsWith")
	offer(f.Kind.Textual || f.List && operand != "", operand, "contains")
	offer(true, "Boolean", "exists")
	g.define("input", name, "", description, members)
	return name
}

// where reads a list's filter.
func (x *execution) where(f *field, t *contenttype.Type) (*contenttype.Filter, error) {
	value, err := x.argument(f, "where")
	if value == nil {
		return nil, err
	}
	return x.filter(t, value)
}

func (x *execution) filter(t *contenttype.Type, input any) (*contenttype.Filter, error) {
	if err := x.work(1); err != nil {
		return nil, err
	}
	var all []*contenttype.Filter
	object, _ := input.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(object)) {
		value := object[name]
		if value == nil {
			continue
		}
		var parts []*contenttype.Filter
		var err error
		switch contenttype.Op(name) {
		case contenttype.And:
			parts, err = x.filters(t, value)
		case contenttype.Or:
			// An empty list matches nothing, but one whose filters were all left out is left out itself.
			if parts, err = x.filters(t, value); len(parts) > 0 || len(asList(value)) == 0 {
				parts = []*contenttype.Filter{contenttype.Any(parts...)}
			}
		case contenttype.Not:
			if parts, err = x.filters(t, value); len(parts) > 0 {
				parts = []*contenttype.Filter{contenttype.Negate(allOf(parts))}
			}
		default:
			parts, err = x.tests(t.QueryField(name), value)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, parts...)
	}
	return allOf(all), nil
}

func allOf(parts []*contenttype.Filter) *contenttype.Filter {
	switch len(parts) {
	case 0:
		return nil
	case 1:
		return parts[0]
	default:
		return contenttype.All(parts...)
	}
}

func (x *execution) filters(t *contenttype.Type, inputs any) (filters []*contenttype.Filter, err error) {
	for _, input := range asList(inputs) {
		filter, err := x.filter(t, input)
		if err != nil {
			return nil, err
		}
		if filter != nil { // or else it has no tests, because their variables were not sent
			filters = append(filters, filter)
		}
	}
	return filters, nil
}

func (x *execution) tests(declared *contenttype.Field, input any) (tests []*contenttype.Filter, err error) {
	object, _ := input.(map[string]any)
	for _, operator := range slices.Sorted(maps.Keys(object)) {
		// One variable can serve many lists, so its size is counted for each.
		operands := asList(object[operator])
		for _, operand := range operands {
			text, _ := operand.(string)
			x.parsed += len(text)
		}
		if err := x.work(len(operands)); err != nil {
			return nil, err
		}
		test, err := declared.Test(operator, object[operator])
		if err != nil {
			return nil, err
		}
		tests = append(tests, test)
	}
	return tests, nil
}

func orderValue(step contenttype.Order) string {
	if step.Descending {
		return step.Field.Name + "_DESC"
	}
	return step.Field.Name + "_ASC"
}

func (g *generator) order(t *contenttype.Type) {
	var members []member
	for _, f := range queryable(t) {
		if f.Sortable() {
			members = append(members,
				member{signature: orderValue(contenttype.Order{Field: f})}, member{signature: orderValue(contenttype.Order{Field: f, Descending: true})})
		}
	}
	g.define("enum", t.Name+"Order", "", "Nodes without a value come first in ascending order, and last in descending order.", members)
}

// orderBy reads a list's order.
func (x *execution) orderBy(f *field, t *contenttype.Type) (order []contenttype.Order, err error) {
	values, err := x.argument(f, "orderBy")
	for _, value := range asList(values) {
		text, _ := value.(string)
		name := text[:strings.LastIndexByte(text, '_')]
		step := contenttype.Order{Field: t.QueryField(name), Descending: text[len(name):] == "_DESC"}
		if slices.ContainsFunc(order, func(earlier contenttype.Order) bool { return earlier.Field == step.Field }) {
			return nil, fault.New(fault.BadRequest, "orderBy has %s twice", name)
		}
		order = append(order, step)
	}
	return order, err
}
