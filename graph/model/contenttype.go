package model

import (
	"strings"

	"treecms/internal/contenttype"
)

// ContentType describes an object type.
type ContentType struct {
	Name        string
	Description *string
	Embedded    bool
	Children    []string // nil for any
	Fields      []ContentField
}

// ContentField describes a field.
type ContentField struct {
	Name                      string
	Description, Deprecated   *string
	Kind                      FieldKind
	Targets, Values           []string
	List, Required, Localized bool
	Min, Max, Pattern         *string
}

// FieldKind is a value of the enum of that name.
type FieldKind string

func (f *Forest) Types() []ContentType {
	var types []ContentType
	for _, t := range f.View.Schema.Types {
		if t.Class != contenttype.Object {
			continue
		}
		described := ContentType{Name: t.Name, Description: OrNull(t.Description), Embedded: t.Embedded}
		if children, restricted := t.ChildTypes(); restricted {
			described.Children = objectNames(children...)
		}
		for _, field := range t.Fields {
			described.Fields = append(described.Fields, describeField(field))
		}
		types = append(types, described)
	}
	return types
}

func describeField(f *contenttype.Field) ContentField {
	least, most, pattern := f.Check()
	described := ContentField{
		Name: f.Name, Description: OrNull(f.Description), Deprecated: OrNull(f.Deprecated), Kind: FieldKind(strings.ToUpper(f.Kind.Name)),
		List: f.List, Required: f.Required, Localized: f.Localized, Min: OrNull(least), Max: OrNull(most), Pattern: OrNull(pattern),
	}
	switch f.Kind {
	case contenttype.Enumerated:
		described.Kind = "ENUM"
		for _, value := range f.Target.Values {
			described.Values = append(described.Values, value.Name)
		}
	case contenttype.Reference:
		described.Kind, described.Targets = "REFERENCE", objectNames(f.Target)
	case contenttype.Embedded:
		described.Kind, described.Targets = "EMBEDDED", objectNames(f.Target)
	}
	return described
}

// objectNames lists the object types that some types stand for. It is never nil.
func objectNames(types ...*contenttype.Type) []string {
	names := []string{}
	for _, t := range types {
		for _, member := range t.Members {
			names = append(names, member.Name)
		}
	}
	return names
}
