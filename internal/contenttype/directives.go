package contenttype

import (
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"

	"github.com/vektah/gqlparser/v2/ast"
)

// readDirectives applies a field's directives, or says why they do not fit it.
func (f *Field) readDirectives(t *Type, directives ast.DirectiveList) (why string, err error) {
	has := func(name string) bool { return directives.ForName(name) != nil }
	f.Localized, f.unique, f.Deprecated = has("localized"), has("unique"), deprecation(directives)
	if f.renamedFrom, err = textArgument(directives, "renamed", "from"); err != nil {
		return "", err
	}
	switch indexed := f.unique || has("index"); {
	case t.Class == Interface && (indexed || f.Localized || has("check") || has("renamed")):
		return "is in an interface: put its directives on the types that implement it", nil
	case t.Embedded && (indexed || f.Localized):
		return "is in an @embedded type, which is localized as a whole by the field that holds it, and has no indexes", nil
	case indexed && !f.Comparable():
		return "is of a kind that cannot be indexed or unique", nil
	case slices.ContainsFunc(directives.ForNames("index"), func(d *ast.Directive) bool { return len(d.Arguments) > 0 }):
		return "has @index(by:), which goes on the type; on a field, write just @index", nil
	case has("check"):
		return f.readCheck(directives)
	}
	return "", nil
}

func (f *Field) readCheck(directives ast.DirectiveList) (why string, err error) {
	if f.min, err = boundArgument(directives.ForName("check"), "min"); err != nil {
		return "", err
	}
	if f.max, err = boundArgument(directives.ForName("check"), "max"); err != nil {
		return "", err
	}
	pattern, err := textArgument(directives, "check", "pattern")
	switch {
	case err != nil:
		return "", err
	case (f.min != nil || f.max != nil) && !f.List && f.Kind.measure == nil:
		return "has a min or max, which only numbers, text and lists can have", nil
	case f.min != nil && f.max != nil && f.min.value.Cmp(f.max.value) > 0:
		return "has a min above its max", nil
	case pattern != "" && !f.Kind.Textual:
		return "has a pattern, which only text can have", nil
	case pattern != "":
		if f.pattern, err = regexp.Compile(pattern); err != nil {
			return "has a bad pattern: " + err.Error(), nil
		}
	}
	return "", nil
}

func deprecation(directives ast.DirectiveList) string {
	if reason, _ := textArgument(directives, "deprecated", "reason"); reason != "" {
		return reason
	} else if directives.ForName("deprecated") != nil {
		return "No longer supported"
	}
	return ""
}

func isText(v *ast.Value) bool { return v.Kind == ast.StringValue || v.Kind == ast.BlockValue }

// textArgument returns "" if the directive or its argument is absent.
func textArgument(directives ast.DirectiveList, directive, name string) (string, error) {
	d := directives.ForName(directive)
	if d == nil || d.Arguments.ForName(name) == nil {
		return "", nil
	}
	value := d.Arguments.ForName(name).Value
	if !isText(value) {
		return "", invalidAt(d.Position, "@%s(%s:) takes a string", directive, name)
	}
	return value.Raw, nil
}

func listArgument(d *ast.Directive, name string) ([]string, error) {
	argument := d.Arguments.ForName(name)
	if argument == nil {
		return nil, nil
	}
	values := ast.ChildValueList{{Value: argument.Value}}
	if argument.Value.Kind == ast.ListValue {
		values = argument.Value.Children
	}
	list := make([]string, len(values))
	for i, child := range values {
		if !isText(child.Value) {
			return nil, invalidAt(d.Position, "@%s(%s:) takes a list of strings", d.Name, name)
		}
		list[i] = child.Value.Raw
	}
	return list, nil
}

func boundArgument(d *ast.Directive, name string) (*bound, error) {
	argument := d.Arguments.ForName(name)
	if argument == nil {
		return nil, nil
	}
	text := argument.Value.Raw
	if n, ok := parseInteger(text); ok && !isText(argument.Value) {
		return &bound{big.NewRat(n, 1), text}, nil
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || isText(argument.Value) || math.IsInf(n, 0) || math.IsNaN(n) {
		return nil, invalidAt(d.Position, "@%s(%s:) takes a number", d.Name, name)
	}
	value, _ := measureNumber(strconv.FormatFloat(n, 'g', -1, 64))
	return &bound{value, text}, nil
}
