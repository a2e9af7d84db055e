package apitest

import (
	"fmt"
	"path"
	"strings"
)

// Reconfigured selects what tests read of a change of content types or locales.
const Reconfigured = "{ revision { id } impact { rewritten lost losses { path field locale } } userErrors { code message path } }"

// SetTypes sets the content types, with further arguments, and may fail.
func (s Site) SetTypes(sdl, arguments string) *Response {
	s.t.Helper()
	return s.Mutate("setContentTypes(forest: %q, sdl: %s %s) %s", s.Name, encode(sdl), arguments, Reconfigured)
}

// SetLocales sets the locales, which are separated by spaces, and may fail.
func (s Site) SetLocales(locales, arguments string) *Response {
	s.t.Helper()
	return s.Mutate("setLocales(forest: %q, locales: %s %s) %s", s.Name, encode(strings.Fields(locales)), arguments, Reconfigured)
}

// AddTyped is Add for a node with a type.
func AddTyped(nodePath, typeName, attributes string) string {
	parent, name := path.Split(nodePath)
	return fmt.Sprintf("{add: {parent: %s, name: %s, type: %q, attributes: %s}}", Ref(parent), encode(name), typeName, attributes)
}

// Retype is the edit that gives a node a type.
func Retype(nodePath, typeName string) string {
	return fmt.Sprintf("{update: {node: %s, type: %q}}", Ref(nodePath), typeName)
}

// Translate is Set in a locale.
func Translate(nodePath, locale, attributes string) string {
	return fmt.Sprintf("{update: {node: %s, locale: %q, set: %s}}", Ref(nodePath), locale, attributes)
}

// UUID returns the UUID of the draft's node at a path.
func (s Site) UUID(nodePath string) string {
	s.t.Helper()
	return s.Node(Draft, nodePath, "uuid").String("uuid")
}

// HasAttributes asserts a node's attributes in the default locale, as JSON.
func (s Site) HasAttributes(at, nodePath, want string) {
	s.t.Helper()
	s.Node(at, nodePath, "attributes").Has("attributes", want)
}

// Says asserts that the errors and user errors mention each of some texts.
func (r *Response) Says(texts ...string) *Response {
	r.t.Helper()
	said := []string{fmt.Sprint(r.Errors)}
	roots, _ := r.Data.(map[string]any)
	for name := range roots {
		said = append(said, r.Strings(name+".userErrors.*.message")...)
	}
	for _, text := range texts {
		if !strings.Contains(strings.Join(said, "\n"), text) {
			r.t.Errorf("want an error that says %q, got %.2000s", text, r.Body)
		}
	}
	return r
}
