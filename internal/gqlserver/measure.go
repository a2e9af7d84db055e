package gqlserver

import (
	"github.com/vektah/gqlparser/v2/ast"

	"treecms/internal/fault"
)

// extent is the size that a selection set would have with every fragment spread written out.
type extent struct {
	depth         int
	selections    int
	introspection int // selections below __schema and __type
	elements      int // selections, directives and values
}

// ruler measures a document in time proportional to its text, however often its fragments repeat.
// It stops at the first limit passed, so no sum can overflow.
type ruler struct {
	fragments map[string]*ast.FragmentDefinition
	measured  map[*ast.FragmentDefinition]*extent // nil while the fragment is being measured
	written   int                                 // elements in the text itself
	err       error
}

// measure refuses a document that would be costly to validate or run. It returns the number of
// elements in the text.
func measure(doc *ast.QueryDocument) (int, error) {
	r := ruler{
		fragments: make(map[string]*ast.FragmentDefinition, len(doc.Fragments)),
		measured:  make(map[*ast.FragmentDefinition]*extent, len(doc.Fragments)),
	}
	for _, fragment := range doc.Fragments {
		if r.fragments[fragment.Name] != nil {
			return 0, fault.New(fault.BadRequest, "there is more than one fragment named %q", fragment.Name)
		}
		r.fragments[fragment.Name] = fragment
	}
	elements := 0
	for _, operation := range doc.Operations {
		elements += r.selections(operation.SelectionSet).elements + r.directives(operation.Directives)
		for _, variable := range operation.VariableDefinitions {
			r.written++
			elements += 1 + r.value(variable.DefaultValue, 0) + r.directives(variable.Directives)
		}
	}
	for _, fragment := range doc.Fragments {
		elements += r.fragment(fragment).elements
	}
	r.check(elements, MaxDocumentElements, "the document, with its fragments written out,", "elements")
	return r.written, r.err
}

func (r *ruler) check(amount, limit int, what, unit string) {
	if amount > limit && r.err == nil {
		r.err = Exceeded(what, limit, unit)
	}
}

func (r *ruler) selections(set ast.SelectionSet) extent {
	var total extent
	for _, selection := range set {
		if r.err != nil {
			return extent{}
		}
		part := r.selection(selection)
		r.written++
		total.depth = max(total.depth, part.depth)
		total.selections += 1 + part.selections
		total.introspection += part.introspection
		total.elements += 1 + part.elements
		r.check(total.depth, MaxDepth, "the query depth", "levels")
		r.check(total.selections, MaxSelections, "the query, with its fragments written out,", "selections")
		r.check(total.introspection, MaxIntrospectionSelections, "introspection", "selections")
	}
	return total
}

func (r *ruler) selection(selection ast.Selection) extent {
	var inner extent
	switch selection := selection.(type) {
	case *ast.Field:
		inner = r.selections(selection.SelectionSet)
		inner.depth++
		inner.elements += r.arguments(selection.Arguments) + r.directives(selection.Directives)
		if selection.Name == "__schema" || selection.Name == "__type" {
			inner.introspection = inner.selections
		}
	case *ast.InlineFragment:
		inner = r.selections(selection.SelectionSet)
		inner.elements += r.directives(selection.Directives)
	case *ast.FragmentSpread:
		if fragment := r.fragments[selection.Name]; fragment != nil {
			inner = r.fragment(fragment)
		}
		inner.elements += r.directives(selection.Directives)
	}
	return inner
}

func (r *ruler) fragment(fragment *ast.FragmentDefinition) extent {
	known, seen := r.measured[fragment]
	switch {
	case r.err != nil:
		return extent{}
	case known != nil:
		return *known
	case seen:
		r.err = fault.New(fault.BadRequest, "fragment %q is spread within itself", fragment.Name)
		return extent{}
	}
	r.measured[fragment] = nil
	size := r.selections(fragment.SelectionSet)
	size.elements += r.directives(fragment.Directives)
	r.measured[fragment] = &size
	return size
}

func (r *ruler) directives(directives ast.DirectiveList) int {
	elements := len(directives)
	r.written += elements
	for _, directive := range directives {
		elements += r.arguments(directive.Arguments)
	}
	return elements
}

func (r *ruler) arguments(arguments ast.ArgumentList) int {
	elements := 0
	for _, argument := range arguments {
		elements += r.value(argument.Value, 0)
	}
	return elements
}

func (r *ruler) value(value *ast.Value, depth int) int {
	if value == nil {
		return 0
	}
	r.check(depth, MaxValueDepth, "the nesting of a literal", "levels")
	r.written++
	elements := 1
	for _, child := range value.Children {
		elements += r.value(child.Value, depth+1)
	}
	return elements
}
