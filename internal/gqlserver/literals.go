package gqlserver

import (
	"encoding/json"
	"strconv"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"
	"github.com/vektah/gqlparser/v2/validator/core"
)

// literals makes a value written in the query mean what it would mean in a variable.
//
// gqlparser reads every number as an int64 or a float64, and an empty list as nil. Inside a custom scalar
// that would round or refuse numbers, and turn [] into null. So those literals become variables of the
// document's own, named by their text, which no client's variable can be.
type literals struct {
	doc       *document
	exact     map[*ast.Value]bool
	variables []*ast.Value
}

// visit sees each value before the specified rules do. A value in a fragment is seen more than once.
func (l *literals) visit(walker *validator.Walker, value *ast.Value, report validator.AddErrFunc) {
	switch {
	case value.Kind == ast.Variable:
		l.variables = append(l.variables, value)
		if walker.CurrentOperation != nil && value.ExpectedType != nil && value.ExpectedType.NonNull {
			l.doc.operations[walker.CurrentOperation].nonNull[value.Raw] = true
		}
	case value.Definition == nil || value.Definition.Kind != ast.Scalar:
	case value.Kind == ast.ListValue && value.ExpectedType.Elem != nil: // its items are visited on their own
	case value.Kind == ast.IntValue && value.Definition.Name == "Int":
		if _, err := strconv.ParseInt(value.Raw, 10, 32); err != nil {
			report(validator.Message("Int cannot represent %.100s, which does not fit in 32 bits.", value.Raw), core.At(value.Position))
		}
	case !value.Definition.BuiltIn:
		l.protect(value)
	}
}

func (l *literals) protect(value *ast.Value) {
	number := value.Kind == ast.IntValue || value.Kind == ast.FloatValue
	if number || value.Kind == ast.ListValue && len(value.Children) == 0 {
		if l.exact == nil {
			l.exact = map[*ast.Value]bool{}
		}
		l.exact[value] = true
	}
	if number {
		value.Kind = ast.EnumValue // which validation compares by its text, and does not convert
	}
	for _, child := range value.Children {
		l.protect(child.Value)
	}
}

// finish rewrites the document once it is known to be valid.
func (l *literals) finish() {
	l.doc.constants = map[string]any{}
	for value := range l.exact {
		if value.Kind == ast.ListValue {
			value.Raw = "[]"
			l.doc.constants[value.Raw] = []any{}
		} else {
			l.doc.constants[value.Raw] = json.Number(value.Raw)
		}
		value.Kind = ast.Variable
	}
	// A variable in a shared fragment points at its definition in whichever operation was validated last,
	// and would take that operation's default. Defaults are applied when variables are coerced.
	for _, value := range l.variables {
		value.VariableDefinition = nil
	}
}
