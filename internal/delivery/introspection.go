package delivery

import (
	"fmt"
	"slices"

	"github.com/99designs/gqlgen/graphql/introspection"
)

type (
	metaSchema    = introspection.Schema
	metaType      = introspection.Type
	metaField     = introspection.Field
	metaInput     = introspection.InputValue
	metaEnumValue = introspection.EnumValue
	metaDirective = introspection.Directive
)

func introspectionResolvers() map[coordinate]resolver {
	return map[coordinate]resolver{
		{"Query", "__schema"}: func(x *execution, f *field, _ source) error { return x.meta(f, introspection.WrapSchema(x.schema.ast)) },
		{"Query", "__type"}: func(x *execution, f *field, _ source) error {
			name, _ := x.textArgument(f, "name")
			return x.meta(f, introspection.WrapTypeFromDef(x.schema.ast, x.schema.ast.Types[name]))
		},

		{"__Schema", "description"}:      metaOf((*metaSchema).Description),
		{"__Schema", "types"}:            metaOf((*metaSchema).Types),
		{"__Schema", "queryType"}:        metaOf((*metaSchema).QueryType),
		{"__Schema", "mutationType"}:     metaOf((*metaSchema).MutationType),
		{"__Schema", "subscriptionType"}: metaOf((*metaSchema).SubscriptionType),
		{"__Schema", "directives"}:       metaOf((*metaSchema).Directives),

		{"__Type", "kind"}:           metaOf((*metaType).Kind),
		{"__Type", "name"}:           metaOf((*metaType).Name),
		{"__Type", "description"}:    metaOf((*metaType).Description),
		{"__Type", "specifiedByURL"}: metaOf((*metaType).SpecifiedByURL),
		{"__Type", "ofType"}:         metaOf((*metaType).OfType),
		{"__Type", "fields"}:         onlyFor(metaVisible((*metaType).Fields), "OBJECT", "INTERFACE"),
		{"__Type", "interfaces"}:     onlyFor(metaOf((*metaType).Interfaces), "OBJECT", "INTERFACE"),
		{"__Type", "possibleTypes"}:  onlyFor(metaOf(possibleObjects), "INTERFACE", "UNION"),
		{"__Type", "enumValues"}:     onlyFor(metaVisible((*metaType).EnumValues), "ENUM"),
		{"__Type", "inputFields"}:    onlyFor(metaVisible((*metaType).VisibleInputFields), "INPUT_OBJECT"),
		{"__Type", "isOneOf"}:        onlyFor(metaOf((*metaType).IsOneOf), "INPUT_OBJECT"),

		{"__Field", "name"}:              metaOf(func(f *metaField) string { return f.Name }),
		{"__Field", "description"}:       metaOf((*metaField).Description),
		{"__Field", "args"}:              metaVisible((*metaField).VisibleArgs),
		{"__Field", "type"}:              metaOf(func(f *metaField) *metaType { return f.Type }),
		{"__Field", "isDeprecated"}:      metaOf((*metaField).IsDeprecated),
		{"__Field", "deprecationReason"}: metaOf((*metaField).DeprecationReason),

		{"__InputValue", "name"}:              metaOf(func(v *metaInput) string { return v.Name }),
		{"__InputValue", "description"}:       metaOf((*metaInput).Description),
		{"__InputValue", "type"}:              metaOf(func(v *metaInput) *metaType { return v.Type }),
		{"__InputValue", "defaultValue"}:      metaOf(func(v *metaInput) *string { return v.DefaultValue }),
		{"__InputValue", "isDeprecated"}:      metaOf((*metaInput).IsDeprecated),
		{"__InputValue", "deprecationReason"}: metaOf((*metaInput).DeprecationReason),

		{"__EnumValue", "name"}:              metaOf(func(v *metaEnumValue) string { return v.Name }),
		{"__EnumValue", "description"}:       metaOf((*metaEnumValue).Description),
		{"__EnumValue", "isDeprecated"}:      metaOf((*metaEnumValue).IsDeprecated),
		{"__EnumValue", "deprecationReason"}: metaOf((*metaEnumValue).DeprecationReason),

		{"__Directive", "name"}:         metaOf(func(d *metaDirective) string { return d.Name }),
		{"__Directive", "description"}:  metaOf((*metaDirective).Description),
		{"__Directive", "isRepeatable"}: metaOf(func(d *metaDirective) bool { return d.IsRepeatable }),
		{"__Directive", "locations"}:    metaOf(func(d *metaDirective) []string { return d.Locations }),
		{"__Directive", "args"}:         metaVisible((*metaDirective).VisibleArgs),
	}
}

func metaOf[Object, Value any](read func(*Object) Value) resolver {
	return func(x *execution, f *field, from source) error { return x.meta(f, read(from.other.(*Object))) }
}

// metaVisible is metaOf for a field that has the argument includeDeprecated.
func metaVisible[Object, Value any](read func(*Object, bool) Value) resolver {
	return func(x *execution, f *field, from source) error {
		deprecated, err := x.argument(f, "includeDeprecated")
		if err != nil {
			return err
		}
		return x.meta(f, read(from.other.(*Object), deprecated == true))
	}
}

// onlyFor makes a field of __Type null for other kinds, as the specification asks and gqlgen does not.
func onlyFor(resolve resolver, kinds ...string) resolver {
	return func(x *execution, f *field, from source) error {
		if !slices.Contains(kinds, from.other.(*metaType).Kind()) {
			return errNull
		}
		return resolve(x, f, from)
	}
}

// possibleObjects leaves out the interfaces that gqlgen counts among an interface's possible types.
func possibleObjects(t *metaType) []metaType {
	return slices.DeleteFunc(t.PossibleTypes(), func(possible metaType) bool { return possible.Kind() != "OBJECT" })
}

// meta writes a value of package introspection.
func (x *execution) meta(f *field, value any) error {
	switch value := value.(type) {
	case bool:
		return x.boolean(value)
	case string:
		return x.text(value)
	case *string:
		if value == nil {
			return errNull
		}
		return x.text(*value)
	case *metaType:
		if value == nil {
			return errNull
		}
	case *metaSchema, *metaField, *metaInput, *metaEnumValue, *metaDirective:
	case []string:
		return metaList(x, f, value)
	case []metaType:
		return metaList(x, f, value)
	case []metaField:
		return metaList(x, f, value)
	case []metaInput:
		return metaList(x, f, value)
	case []metaEnumValue:
		return metaList(x, f, value)
	case []metaDirective:
		return metaList(x, f, value)
	default:
		return fmt.Errorf("introspection gave a %T", value)
	}
	return x.object(f.selection, f.typ.Name(), source{other: value})
}

func metaList[T any](x *execution, f *field, items []T) error {
	return x.list(f, len(items), func(i int) error { return x.meta(f, &items[i]) })
}
