package contenttype

import (
	"slices"
	"strings"

	"treecms/internal/tree"
)

// Enumerated is one of the values of the field's Target, stored as a string. It sorts by name.
var Enumerated = &Kind{key: textKey, conform: func(f *Field, item string) (string, error) {
	text, _ := tree.Unquote(item)
	if slices.ContainsFunc(f.Target.Values, func(v EnumValue) bool { return v.Name == text }) {
		return item, nil
	}
	names := make([]string, len(f.Target.Values))
	for i, v := range f.Target.Values {
		names[i] = v.Name
	}
	return "", expected("one of "+strings.Join(names, ", "), item)
}}
