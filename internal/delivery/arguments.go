package delivery

import (
	"github.com/vektah/gqlparser/v2/ast"

	"treecms/internal/fault"
	"treecms/internal/paging"
)

// Arguments have been validated, and variables coerced. A null argument means the same as none.

func (x *execution) argument(f *field, name string) (any, error) {
	argument := f.written[0].Arguments.ForName(name)
	if argument == nil {
		return nil, nil
	}
	value, err := argument.Value.Value(x.variables)
	if err != nil {
		return nil, fault.New(fault.BadRequest, "%s has a number that is out of range", name)
	}
	return value, nil
}

// textArgument returns a string, an ID or an enum value, and whether it is given.
func (x *execution) textArgument(f *field, name string) (text string, given bool) {
	switch argument := f.written[0].Arguments.ForName(name); {
	case argument == nil || argument.Value.Kind == ast.NullValue:
		return "", false
	case argument.Value.Kind == ast.Variable:
		text, given = x.variables[argument.Value.Raw].(string)
		return text, given
	default:
		return argument.Value.Raw, true
	}
}

func (x *execution) intArgument(f *field, name string) *int {
	value, _ := x.argument(f, name) // validation has checked an Int's range
	if number, ok := value.(int64); ok {
		return new(int(number))
	}
	return nil
}

func (x *execution) window(f *field) paging.Window {
	cursor := func(name string) *string {
		if text, given := x.textArgument(f, name); given {
			return new(text)
		}
		return nil
	}
	return paging.Window{First: x.intArgument(f, "first"), Last: x.intArgument(f, "last"), After: cursor("after"), Before: cursor("before")}
}

// asList applies the rule that one value stands for a list of it, which is left to the executor for literals.
func asList(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}
