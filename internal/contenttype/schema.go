// Package contenttype compiles a forest's settings, its locales and its content types, into the rules for its
// content: what is valid, what is indexed, how lists are answered, and how content follows a change of types.
//
// A snapshot's Index map is a function of its nodes and its schema alone, so equal forests have equal indexes.
// Values are handled as the canonical JSON text in which they are stored.
package contenttype

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/cespare/xxhash/v2"

	"treecms/internal/fault"
	"treecms/internal/tree"
)

// The attributes of the hidden root that a Schema is compiled from.
const (
	LocalesSetting = "locales"
	TypesSetting   = "contentTypes"
)

// Schema is a forest's compiled settings. It never changes.
type Schema struct {
	ID      uint64 // see Identify
	Locales Locales
	SDL     string  // as it was given
	Types   []*Type // in the order of the SDL. With none, a node's type is a free label.
	byName  map[string]*Type
	source  [2]string
}

// Class is the sort of thing that a Type is.
type Class int

// The classes.
const (
	Object Class = iota
	Interface
	Union
	Enum
)

// Type is a type that the SDL declares.
type Type struct {
	Name, Description string
	Class             Class
	Embedded          bool        // its values, or its members', live inside an attribute and are not nodes
	Fields            []*Field    // of an object or interface
	Interfaces        []*Type     // that it implements
	Members           []*Type     // the object types that a value of it can have; for an object, itself
	Values            []EnumValue // of an enum

	byName      map[string]*Field
	renamedFrom string
	children    []*Type // the types that its children may have
	restricted  bool    // whether children counts
	indexes     []*index
}

// EnumValue is a value of an enum.
type EnumValue struct {
	Name, Description string
	Deprecated        string // the reason, if it is
	renamedFrom       string
}

// Field is a field of a type. Lists are flat and hold no nulls; an absent value is never stored as null.
type Field struct {
	Name, Description string
	Deprecated        string // the reason, if it is
	Kind              *Kind
	Target            *Type // of an enum, a reference or an embedded object
	List              bool
	Required          bool // when published
	Localized         bool

	unique      bool
	renamedFrom string
	min, max    *bound
	pattern     *regexp.Regexp
	builtin     func(tree.State) string
}

// Type returns the type with a name, or nil.
func (s *Schema) Type(name string) *Type { return s.byName[name] }

// NodeType returns the object type that nodes can have under a name, or nil.
func (s *Schema) NodeType(name string) *Type {
	if t := s.byName[name]; t != nil && t.IsNode() {
		return t
	}
	return nil
}

// IsNode reports whether nodes can have the type.
func (t *Type) IsNode() bool { return t.Class == Object && !t.Embedded }

// Field returns the declared field with a name, or nil.
func (t *Type) Field(name string) *Field { return t.byName[name] }

// Member returns the member with a name, or nil.
func (t *Type) Member(name string) *Type {
	if i := slices.IndexFunc(t.Members, func(m *Type) bool { return m.Name == name }); i >= 0 {
		return t.Members[i]
	}
	return nil
}

// Value returns the JSON that a reader with these locales sees in a node's field, or "".
func (f *Field) Value(node tree.State, locales []string) string {
	switch {
	case f.builtin != nil:
		return f.builtin(node)
	case f.Localized:
		return node.Content.Get(f.Name, locales)
	default:
		return node.Content.Exact(f.Name, "")
	}
}

// Items returns the items of a field's value: none for "", and the value itself unless the field is a list.
func (f *Field) Items(value string) []string {
	switch {
	case value == "":
		return nil
	case f.List:
		items, _ := splitList(value)
		return items
	default:
		return []string{value}
	}
}

// Identify returns a number that differs between settings that compile to different schemas.
func Identify(settings tree.Fields) uint64 {
	texts := source(settings)
	return (xxhash.Sum64String(texts[0])*3 ^ xxhash.Sum64String(texts[1])) >> 8 // in every content, where this much takes eight bytes
}

// Compile reads the hidden root's fields.
func Compile(settings tree.Fields) (*Schema, error) {
	s := &Schema{ID: Identify(settings), source: source(settings), Locales: Locales{"en"}}
	if value := settings.Exact(LocalesSetting, ""); value != "" {
		if err := json.Unmarshal([]byte(value), &s.Locales); err != nil {
			return nil, fault.New(fault.Invalid, "the locales must be a list of strings")
		}
	}
	if err := s.Locales.Check(); err != nil {
		return nil, err
	}
	if value := settings.Exact(TypesSetting, ""); value != "" {
		var ok bool
		if s.SDL, ok = tree.Unquote(value); !ok {
			return nil, fault.New(fault.Invalid, "the content types must be a string of SDL")
		}
	}
	if err := s.compileTypes(); err != nil {
		return nil, err
	}
	return s, nil
}

// From reports whether the schema was compiled from these settings. An ID is too short to be sure of that.
func (s *Schema) From(settings tree.Fields) bool { return s.source == source(settings) }

func source(settings tree.Fields) [2]string {
	return [2]string{settings.Exact(LocalesSetting, ""), settings.Exact(TypesSetting, "")}
}

// Same reports whether two schemas come from the same settings.
func (s *Schema) Same(other *Schema) bool {
	return s == other || s.SDL == other.SDL && slices.Equal(s.Locales, other.Locales)
}
