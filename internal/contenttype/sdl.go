package contenttype

import (
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/parser"

	"treecms/internal/fault"
)

// Limits on content types.
const (
	MaxSDL         = 256 << 10 // bytes
	MaxIndexes     = 16        // on one type
	MaxIndexFields = 8
	MaxEntries     = 50_000 // that one node's lists make in indexes
)

// prelude is what the SDL may use without declaring it.
var prelude = &ast.Source{BuiltIn: true, Input: `
	scalar Long scalar Date scalar DateTime scalar Markdown scalar JSON scalar Asset
	directive @embedded on OBJECT
	directive @index(by: [String!]) repeatable on OBJECT | FIELD_DEFINITION
	directive @children(types: [String!]!) on OBJECT
	directive @renamed(from: String!) on OBJECT | FIELD_DEFINITION | ENUM_VALUE
	directive @unique on FIELD_DEFINITION
	directive @localized on FIELD_DEFINITION
	directive @check(min: Float, max: Float, pattern: String) on FIELD_DEFINITION
`}

func invalidAt(at *ast.Position, format string, args ...any) error {
	return invalid("line %d: "+format, append([]any{at.Line}, args...)...)
}

func fromParser(err error) error {
	problem := gqlerror.WrapIfUnwrapped(err)
	if len(problem.Locations) == 0 {
		return invalid("%s", problem.Message)
	}
	return invalid("line %d: %s", problem.Locations[0].Line, problem.Message)
}

func (s *Schema) compileTypes() error {
	if len(s.SDL) > MaxSDL {
		return fault.New(fault.LimitExceeded, "the content types have %d bytes; the limit is %d", len(s.SDL), MaxSDL)
	}
	source := &ast.Source{Input: s.SDL}
	doc, err := parser.ParseSchema(source)
	if err != nil {
		return fromParser(err)
	} else if len(doc.Schema)+len(doc.SchemaExtension)+len(doc.Directives)+len(doc.Extensions) > 0 {
		return invalid("content types are types, interfaces, unions and enums: no schema, directive or extend")
	} else if len(doc.Definitions) == 0 {
		return nil
	}
	if err := checkNames(doc.Definitions); err != nil {
		return err
	}
	checked, err := gqlparser.LoadSchema(prelude, source)
	if err != nil {
		return fromParser(err)
	}
	s.byName = map[string]*Type{}
	// Each step needs the one before it to be done for all types, since types refer to each other.
	for _, step := range []func(*ast.Definition) error{s.declare, func(d *ast.Definition) error { return s.link(d, checked) }, s.addFields, s.addRules} {
		for _, definition := range doc.Definitions {
			if err := step(definition); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Schema) declare(d *ast.Definition) (err error) {
	class, ok := map[ast.DefinitionKind]Class{ast.Object: Object, ast.Interface: Interface, ast.Union: Union, ast.Enum: Enum}[d.Kind]
	if !ok {
		return invalidAt(d.Position, "%s cannot be a content type: those are types, interfaces, unions and enums", d.Name)
	}
	t := &Type{Name: d.Name, Description: d.Description, Class: class, Embedded: d.Directives.ForName("embedded") != nil, byName: map[string]*Field{}}
	s.Types, s.byName[t.Name] = append(s.Types, t), t
	for _, v := range d.EnumValues {
		value := EnumValue{Name: v.Name, Description: v.Description, Deprecated: deprecation(v.Directives)}
		if value.renamedFrom, err = textArgument(v.Directives, "renamed", "from"); err != nil {
			return err
		}
		t.Values = append(t.Values, value)
	}
	t.renamedFrom, err = textArgument(d.Directives, "renamed", "from")
	if t.renamedFrom != "" && slices.ContainsFunc(s.Types, func(other *Type) bool { return other != t && other.renamedFrom == t.renamedFrom }) {
		return invalidAt(d.Position, "two types are @renamed from %s", t.renamedFrom)
	}
	return err
}

func (s *Schema) link(d *ast.Definition, checked *ast.Schema) error {
	t := s.byName[d.Name]
	for _, name := range d.Interfaces {
		t.Interfaces = append(t.Interfaces, s.byName[name])
	}
	for _, possible := range checked.PossibleTypes[d.Name] {
		if member := s.byName[possible.Name]; member != nil && member.Class == Object && !slices.Contains(t.Members, member) {
			t.Members = append(t.Members, member)
		}
	}
	if t.Class == Enum {
		return nil
	} else if len(t.Members) == 0 {
		return invalidAt(d.Position, "no type belongs to %s", t.Name)
	}
	t.Embedded = t.Members[0].Embedded
	if slices.ContainsFunc(t.Members, func(m *Type) bool { return m.Embedded != t.Embedded }) {
		return invalidAt(d.Position, "%s mixes @embedded types with node types", t.Name)
	}
	return nil
}

func (s *Schema) addFields(d *ast.Definition) error {
	t := s.byName[d.Name]
	for _, definition := range d.Fields {
		f, err := s.compileField(t, definition)
		if err != nil {
			return err
		}
		if f.renamedFrom != "" && slices.ContainsFunc(t.Fields, func(other *Field) bool { return other.renamedFrom == f.renamedFrom }) {
			return invalidAt(definition.Position, "two fields of %s are @renamed from %s", t.Name, f.renamedFrom)
		}
		t.Fields, t.byName[f.Name] = append(t.Fields, f), f
	}
	return nil
}

func (s *Schema) compileField(t *Type, d *ast.FieldDefinition) (*Field, error) {
	f := &Field{Name: d.Name, Description: d.Description, List: d.Type.Elem != nil, Required: d.Type.NonNull, Target: s.byName[d.Type.Name()]}
	refuse := func(why string) (*Field, error) { return nil, invalidAt(d.Position, "%s.%s %s", t.Name, f.Name, why) }
	switch i := slices.IndexFunc(Scalars, func(k *Kind) bool { return k.Name == d.Type.Name() }); {
	case isMetadata(f.Name) || f.Name == "id":
		return refuse("has a name that is kept for built-in fields: id, and all that start with _")
	case len(d.Arguments) > 0:
		return refuse("cannot have arguments")
	case f.List && d.Type.Elem.Elem != nil:
		return refuse("is a list of lists: use a list of an @embedded type, or JSON")
	case i >= 0:
		f.Kind = Scalars[i]
	case f.Target == nil:
		return refuse("cannot be of type " + d.Type.Name() + ": use String")
	case f.Target.Class == Enum:
		f.Kind = Enumerated
	case f.Target.Embedded:
		f.Kind = Embedded
	default:
		f.Kind = Reference
	}
	why, err := f.readDirectives(t, d.Directives)
	if why != "" {
		return refuse(why)
	}
	return f, err
}

// addRules reads the directives that name fields or other types.
func (s *Schema) addRules(d *ast.Definition) error {
	t := s.byName[d.Name]
	if !t.IsNode() {
		if d.Directives.ForName("index") != nil || d.Directives.ForName("children") != nil {
			return invalidAt(d.Position, "%s is not a node type, so it cannot have @index or @children", t.Name)
		}
		return nil
	}
	if children := d.Directives.ForName("children"); children != nil {
		names, err := listArgument(children, "types")
		if err != nil {
			return err
		}
		for _, name := range names {
			allowed := s.byName[name]
			if allowed == nil || allowed.Embedded || allowed.Class == Enum {
				return invalidAt(children.Position, "@children names %q, which is not a node type", name)
			}
			t.children = append(t.children, allowed.Members...)
		}
		t.restricted = true
	}
	return t.addIndexes(d)
}

func (t *Type) addIndexes(d *ast.Definition) error {
	t.addIndex(nil) // lists the type's nodes
	for _, f := range d.Fields {
		if field := t.Field(f.Name); field.unique || f.Directives.ForName("index") != nil {
			t.addIndex([]*Field{field}).unique = field.unique
		}
	}
	for _, directive := range d.Directives.ForNames("index") {
		names, err := listArgument(directive, "by")
		if err != nil {
			return err
		} else if len(names) == 0 || len(names) > MaxIndexFields {
			return invalidAt(directive.Position, "@index needs 1 to %d fields in by", MaxIndexFields)
		}
		var fields []*Field
		for _, name := range names {
			f := t.QueryField(name)
			switch {
			case f == nil:
				return invalidAt(directive.Position, "@index names %q, which is not a field of %s, _parent or _updatedAt", name, t.Name)
			case !f.Comparable() || slices.Contains(fields, f):
				return invalidAt(directive.Position, "@index cannot use %s there", name)
			case f.List && slices.ContainsFunc(fields, func(other *Field) bool { return other.List }):
				return invalidAt(directive.Position, "@index can use only one list, but has %s", strings.Join(names, ", "))
			}
			fields = append(fields, f)
		}
		t.addIndex(fields)
	}
	if len(t.indexes) > MaxIndexes+1 {
		return fault.New(fault.LimitExceeded, "%s has %d indexes; the limit is %d", t.Name, len(t.indexes)-1, MaxIndexes)
	}
	return nil
}
