// Package contenttype compiles a forest's settings into the rules for its content.
package contenttype

import (
	"encoding/json"

	"treecms/internal/fault"
	"treecms/internal/tree"
)

// LocalesSetting is the attribute of the hidden root that lists the locales.
const LocalesSetting = "locales"

// Schema is a forest's compiled settings. It never changes.
type Schema struct {
	Locales Locales
}

// Compile reads the hidden root's fields.
func Compile(settings tree.Fields) (*Schema, error) {
	s := &Schema{Locales: Locales{"en"}}
	if value := settings.Exact(LocalesSetting, ""); value != "" {
		if err := json.Unmarshal([]byte(value), &s.Locales); err != nil {
			return nil, fault.New(fault.Invalid, "the locales must be a list of strings")
		}
	}
	return s, s.Locales.Check()
}
