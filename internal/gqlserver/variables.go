package gqlserver

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"

	"treecms/internal/fault"
)

// coerceVariables applies the specification's input coercion. Built-in scalars come out as literals do:
// int64, float64, string and bool. Custom scalars are left as decoded, with numbers as json.Number.
func coerceVariables(schema *ast.Schema, doc *document, op *operation, given map[string]any) (map[string]any, error) {
	definitions := op.definition.VariableDefinitions
	coerced := make(map[string]any, len(definitions)+len(doc.constants))
	maps.Copy(coerced, doc.constants)
	c := coercer{schema: schema, constants: doc.constants}
	for _, definition := range definitions {
		name := definition.Variable
		err := c.member(coerced, given, name, definition.Type, definition.DefaultValue)
		if value, set := coerced[name]; err == nil && set && value == nil && op.nonNull[name] {
			err = fault.At(badValue("it is used where null is not allowed"), name)
		}
		if err != nil {
			problem := fault.From(err)
			problem.Message = fmt.Sprintf("variable $%s: %s", strings.Join(problem.Path, "."), problem.Message)
			return nil, problem
		}
	}
	return coerced, nil
}

type coercer struct {
	schema    *ast.Schema
	constants map[string]any
}

func badValue(format string, args ...any) error { return fault.New(fault.BadRequest, format, args...) }

// member coerces one variable or input field from given into coerced, unless it is absent and optional.
func (c coercer) member(coerced, given map[string]any, name string, typ *ast.Type, fallback *ast.Value) error {
	value, set := given[name]
	var err error
	switch {
	case set:
	case fallback != nil:
		if value, err = fallback.Value(c.constants); err != nil {
			return fault.At(badValue("its default is not a valid %s", typ), name)
		}
	case typ.NonNull:
		return fault.At(badValue("a value of type %s is required", typ), name)
	default:
		return nil
	}
	if coerced[name], err = c.value(typ, value); err != nil {
		return fault.At(err, name)
	}
	return nil
}

func (c coercer) value(typ *ast.Type, value any) (any, error) {
	switch {
	case value == nil && typ.NonNull:
		return nil, badValue("expected %s, found null", typ)
	case value == nil:
		return value, nil
	case typ.Elem != nil:
		return c.list(typ.Elem, value)
	}
	definition := c.schema.Types[typ.NamedType]
	if object, ok := value.(map[string]any); ok && definition.Kind == ast.InputObject {
		return c.object(definition, object)
	}
	if coerced, ok := coerceLeaf(definition, value); ok {
		return coerced, nil
	}
	return nil, badValue("expected %s, found %s", definition.Name, describe(value))
}

func (c coercer) list(itemType *ast.Type, value any) ([]any, error) {
	items, ok := value.([]any)
	if !ok {
		items = []any{value}
	}
	coerced := make([]any, len(items))
	for i, item := range items {
		var err error
		if coerced[i], err = c.value(itemType, item); err != nil {
			return nil, fault.At(err, strconv.Itoa(i))
		}
	}
	return coerced, nil
}

func (c coercer) object(definition *ast.Definition, given map[string]any) (map[string]any, error) {
	oneOf := definition.Directives.ForName("oneOf") != nil
	for name, value := range given {
		if definition.Fields.ForName(name) == nil {
			return nil, badValue("%s has no field %.100q", definition.Name, name)
		}
		if oneOf && value == nil {
			return nil, badValue("the one field of %s must not be null", definition.Name)
		}
	}
	if oneOf && len(given) != 1 {
		return nil, badValue("%s takes exactly one field, found %d", definition.Name, len(given))
	}
	coerced := make(map[string]any, len(given))
	for _, field := range definition.Fields {
		if err := c.member(coerced, given, field.Name, field.Type, field.DefaultValue); err != nil {
			return nil, err
		}
	}
	return coerced, nil
}

func coerceLeaf(definition *ast.Definition, value any) (any, bool) {
	text, isText := value.(string)
	switch definition.Name {
	case "String":
		return value, isText
	case "Boolean":
		_, ok := value.(bool)
		return value, ok
	case "Int":
		number, ok := asFloat(value)
		return int64(number), ok && number == math.Trunc(number) && number >= math.MinInt32 && number <= math.MaxInt32
	case "Float":
		return asFloat(value)
	case "ID":
		return asID(value)
	}
	if definition.Kind == ast.Enum {
		return value, isText && definition.EnumValues.ForName(text) != nil
	}
	return value, definition.Kind == ast.Scalar
}

func asFloat(value any) (float64, bool) {
	switch value := value.(type) {
	case json.Number:
		number, err := value.Float64()
		return number, err == nil
	case int64:
		return float64(value), true
	case float64:
		return value, true
	default:
		return 0, false
	}
}

func asID(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case int64:
		return strconv.FormatInt(value, 10), true
	case json.Number:
		return string(value), !strings.ContainsAny(string(value), ".eE")
	default:
		return "", false
	}
}

func describe(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return "an object"
	case []any:
		return "a list"
	case string:
		return fmt.Sprintf("%.100q", value)
	default:
		return fmt.Sprintf("%.100s", fmt.Sprint(value))
	}
}
