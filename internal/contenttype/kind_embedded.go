package contenttype

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"treecms/internal/tree"
)

// Embedded is an object of a member of the field's Target. It is stored with its type's name in _type, which
// a writer can leave out if there is only one member.
var Embedded = &Kind{conform: conformEmbedded}

// Open takes an item of an embedded field apart. The type is nil if the item is not an object of one of the members.
func (f *Field) Open(item string) (*Type, tree.Fields) {
	fields, ok := splitObject(item)
	if fields.Type == "" && ok && len(f.Target.Members) == 1 {
		fields.Type = f.Target.Members[0].Name
	}
	return f.Target.Member(fields.Type), fields
}

func splitObject(item string) (fields tree.Fields, ok bool) {
	var raw map[string]json.RawMessage
	if !strings.HasPrefix(item, "{") || json.Unmarshal([]byte(item), &raw) != nil {
		return fields, false
	}
	for _, name := range slices.Sorted(maps.Keys(raw)) {
		if name == tree.TypeField {
			fields.Type = strings.Trim(string(raw[name]), `"`)
		} else {
			fields.Attrs = append(fields.Attrs, tree.Attr{Name: name, Value: string(raw[name])})
		}
	}
	return fields, true
}

func joinObject(fields tree.Fields) string {
	return string(fields.With(tree.Attr{Name: tree.TypeField, Value: tree.Quote(fields.Type)}).AppendJSON(nil, nil))
}

func conformEmbedded(f *Field, item string) (string, error) {
	t, fields := f.Open(item)
	if t == nil {
		return "", expected("an object whose _type is "+f.Target.memberNames(), item)
	}
	fields, err := t.conform(fields)
	return joinObject(fields), err
}

func (t *Type) memberNames() string { return typeNames(t.Members) }

func typeNames(types []*Type) string {
	names := make([]string, len(types))
	for i, member := range types {
		names[i] = member.Name
	}
	return strings.Join(names, " or ")
}
