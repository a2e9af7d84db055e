package contenttype

import (
	"fmt"
	"slices"
	"strings"

	"treecms/internal/fault"
	"treecms/internal/tree"
)

// translation carries fields from one schema to another.
type translation struct {
	from, to *Schema
	// lose is told of a value that has no place in the new schema, and says whether to drop it.
	lose func(field, locale, why string) bool
	// fits, if set, says whether a reference or an asset is allowed in a field that took other things before.
	fits func(f *Field, item string) bool
}

// Translate returns fields that were written under another schema with this one's renames and conversions
// applied. Values that do not fit stay as they are.
func (s *Schema) Translate(from *Schema, f tree.Fields) tree.Fields {
	if s == from {
		return f
	}
	return translation{from: from, to: s, lose: func(string, string, string) bool { return false }}.node(f)
}

// Lineage is the schemas that a forest has had, from an earlier one to a later one, so that content can follow
// changes that no one SDL still tells of.
type Lineage []*Schema

func (l Lineage) steps() []translation {
	steps := make([]translation, len(l)-1)
	for i := range steps {
		steps[i] = translation{from: l[i], to: l[i+1]}
	}
	return steps
}

// Revive returns the fields of an old version as a node would have them now. Values that have no place any more are left out.
func (l Lineage) Revive(f tree.Fields) tree.Fields {
	for _, x := range l.steps() {
		x.lose = func(string, string, string) bool { return true }
		f = x.node(f)
	}
	return f
}

// Reinterprets reports whether content written under the last schema could fit the first and yet mean something
// else there, because a name or the default locale has changed hands.
func (l Lineage) Reinterprets() bool {
	// Over several steps, any name that is given up may be taken again.
	return slices.ContainsFunc(l.steps(), func(x translation) bool { return x.to.reinterprets(x.from, len(l) > 2) })
}

func (s *Schema) reinterprets(old *Schema, anyRename bool) bool {
	x := translation{from: old, to: s}
	return foldLocale(s.Locales[0]) != foldLocale(old.Locales[0]) || reusesName(old.Types, s.Types, (*Type).names, anyRename) ||
		slices.ContainsFunc(old.Types, func(was *Type) bool {
			t := s.Type(x.typeName(was.Name))
			return t != nil && (reusesName(was.Fields, t.Fields, (*Field).names, anyRename) || reusesName(was.Values, t.Values, EnumValue.names, anyRename))
		})
}

// reusesName reports whether a rename takes a name that was another's, or frees one that another takes.
func reusesName[T any](before, after []T, names func(T) (own, renamedFrom string), anyRename bool) bool {
	has := func(list []T, name string) bool {
		return slices.ContainsFunc(list, func(item T) bool { own, _ := names(item); return own == name })
	}
	return slices.ContainsFunc(before, func(item T) bool {
		name, _ := names(item)
		next := successor(name, before, after, names)
		return next != name && (anyRename || has(before, next) || has(after, name))
	})
}

// successor returns the name that something has after a change. A @renamed that was there before has done its work.
func successor[T any](name string, before, after []T, names func(T) (own, renamedFrom string)) string {
	for _, candidate := range after {
		own, from := names(candidate)
		done := func(old T) bool {
			oldName, oldFrom := names(old)
			return oldName == own && oldFrom == from
		}
		if from == name && !slices.ContainsFunc(before, done) {
			return own
		}
	}
	// Going back, as a revert does, undoes a rename.
	named := func(list []T, name string) int {
		return slices.IndexFunc(list, func(item T) bool { own, _ := names(item); return own == name })
	}
	if i := named(before, name); i >= 0 && named(after, name) < 0 {
		if _, former := names(before[i]); named(after, former) >= 0 && named(before, former) < 0 {
			return former
		}
	}
	return name
}

func (t *Type) names() (own, renamedFrom string)     { return t.Name, t.renamedFrom }
func (f *Field) names() (own, renamedFrom string)    { return f.Name, f.renamedFrom }
func (v EnumValue) names() (own, renamedFrom string) { return v.Name, v.renamedFrom }

func (x translation) typeName(name string) string {
	if name == "" {
		return ""
	}
	return successor(name, x.from.Types, x.to.Types, (*Type).names)
}

func (x translation) node(f tree.Fields) tree.Fields {
	f = x.locales(f)
	if f.Type == "" || len(x.to.Types) == 0 {
		return f
	}
	t := x.to.NodeType(x.typeName(f.Type))
	if t != nil {
		return x.object(x.from.Type(f.Type), t, f, "")
	}
	if x.lose(tree.TypeField, "", "there is no type "+f.Type+", so the node keeps its attributes without a type") {
		f.Type = ""
	}
	return f
}

// keepsLocales reports whether every value stays in its locale, as it does when locales are only added or reordered.
func (x translation) keepsLocales() bool {
	return x.from.Locales[0] == x.to.Locales[0] &&
		!slices.ContainsFunc(x.from.Locales, func(locale string) bool { return !slices.Contains(x.to.Locales, locale) })
}

// locales respells locales and follows a change of the default.
func (x translation) locales(f tree.Fields) tree.Fields {
	if slices.Equal(x.from.Locales, x.to.Locales) {
		return f
	}
	var attrs, fallbacks []tree.Attr
	t, demoted := x.from.NodeType(f.Type), x.to.Locales.index(x.from.Locales[0]) != 0
	for _, attr := range f.Attrs {
		locale := attr.Locale
		if locale == "" && demoted && !isMetadata(attr.Name) && (t == nil || t.Field(attr.Name) != nil && t.Field(attr.Name).Localized) {
			// The old default's value goes to its own locale, and stays the fallback until the new default has one.
			i := x.from.Locales.index(x.to.Locales[0])
			if locale = x.from.Locales[0]; i < 0 || f.Exact(attr.Name, x.from.Locales[i]) == "" {
				if fallbacks = append(fallbacks, attr); x.to.Locales.index(locale) < 0 {
					continue
				}
			}
		}
		stored, err := x.to.Locales.Stored(locale)
		if err != nil {
			if stored = locale; x.lose(attr.Name, locale, "the forest no longer has the locale") {
				continue
			}
		}
		attrs = append(attrs, tree.Attr{Name: attr.Name, Locale: stored, Value: attr.Value})
	}
	return tree.Fields{Type: f.Type}.With(append(fallbacks, attrs...)...)
}

// object translates the fields of a node or an embedded object. old is nil if its type was only a label.
func (x translation) object(old, t *Type, f tree.Fields, prefix string) tree.Fields {
	if old == nil {
		old = &Type{}
	}
	var kept, translated []tree.Attr
	for _, attr := range f.Attrs {
		field := t.Field(successor(attr.Name, old.Fields, t.Fields, (*Field).names))
		var why string
		switch {
		case isMetadata(attr.Name):
			translated = append(translated, attr)
			continue
		case attr.Value == "null":
			continue
		case field == nil:
			why = "the type " + t.Name + " has no such field"
		case field.Name == attr.Name && slices.ContainsFunc(f.Attrs, func(other tree.Attr) bool {
			return other.Name != attr.Name && successor(other.Name, old.Fields, t.Fields, (*Field).names) == attr.Name
		}):
			why = "the field " + field.renamedFrom + " is renamed to it"
		case attr.Locale != "" && !field.Localized:
			why = "the field is no longer @localized"
		default:
			value, err := x.value(old.Field(attr.Name), field, attr, prefix)
			if err == nil {
				translated = append(translated, tree.Attr{Name: field.Name, Locale: attr.Locale, Value: value})
				continue
			}
			why = fault.From(err).Message
		}
		if !x.lose(prefix+attr.Name, attr.Locale, why) {
			if field != nil {
				attr.Name = field.Name
			}
			kept = append(kept, attr)
		}
	}
	return tree.Fields{Type: t.Name}.With(append(kept, translated...)...)
}

// value converts a value where that loses nothing. It returns "" for no value.
func (x translation) value(old, f *Field, attr tree.Attr, prefix string) (string, error) {
	if old == nil {
		old = &Field{Kind: JSON}
	}
	items, isList := splitList(attr.Value)
	switch {
	case !isList || !f.List && (f.Kind == JSON || !old.List):
		items = []string{attr.Value}
	case !f.List && len(items) > 1:
		return "", invalid("it holds %d items, and the field is no longer a list", len(items))
	}
	var kept []string
	for _, item := range items {
		if item = x.item(old, f, item, attr, prefix); item == "" {
			continue
		}
		stored, err := f.conformItem(item)
		if err == nil && f.Kind == Float && !sameNumber(item, stored) {
			err = invalid("a Float cannot hold every digit of %.40s", item)
		}
		if err != nil && !f.List {
			return "", err
		} else if err == nil || !x.lose(prefix+attr.Name, attr.Locale, fault.From(err).Message) {
			kept = append(kept, item)
		}
	}
	switch {
	case f.List:
		return f.conform(joinList(kept))
	case len(kept) == 0:
		return "", nil
	default:
		return f.conform(kept[0])
	}
}

func (x translation) item(old, f *Field, item string, attr tree.Attr, prefix string) string {
	switch {
	case old.Kind == Long && f.Kind == Int:
		return strings.Trim(item, `"`)
	case old.Kind == Enumerated && f.Kind == Enumerated:
		name, _ := tree.Unquote(item)
		return tree.Quote(successor(name, old.Target.Values, f.Target.Values, EnumValue.names))
	case old.Kind == Embedded && f.Kind == Embedded:
		if was, fields := old.Open(item); was != nil {
			if t := f.Target.Member(x.typeName(was.Name)); t != nil {
				return joinObject(x.object(was, t, fields, prefix+attr.Name+"."))
			} else if x.lose(prefix+attr.Name, attr.Locale, "the field no longer takes a "+was.Name) {
				return ""
			}
		}
	case f.Kind == Asset && old.Kind != Asset && x.fits != nil && !x.fits(f, item):
		if x.lose(prefix+attr.Name, attr.Locale, "it is not an uploaded asset") {
			return ""
		}
	case f.Kind == Reference && x.fits != nil && !x.widens(old, f) && !x.fits(f, item):
		if x.lose(prefix+attr.Name, attr.Locale, "it refers to a node that is not a "+f.Target.memberNames()) {
			return ""
		}
	}
	return item
}

// widens reports whether a reference field takes every type that it took before.
func (x translation) widens(old, f *Field) bool {
	return old.Kind == Reference && !slices.ContainsFunc(old.Target.Members, func(t *Type) bool { return f.Target.Member(x.typeName(t.Name)) == nil })
}

// fingerprint writes all about a type that its nodes' values and their keys depend on. It leaves out an optional
// field that an older schema lacks, since no node has a value for it.
func (t *Type) fingerprint(out *strings.Builder, older *Schema, done map[*Type]bool) {
	fmt.Fprint(out, "{", t.Name, " ", t.Class, t.Embedded, typeNames(t.Members))
	if done[t] || t.IsNode() && len(done) > 0 {
		return
	}
	done[t] = true
	fmt.Fprint(out, t.restricted, typeNames(t.children))
	for _, v := range t.Values {
		fmt.Fprint(out, " ", v.Name, "<", v.renamedFrom)
	}
	for _, f := range t.Fields {
		if was := older.Type(t.Name); was != nil && was.Field(f.Name) == nil && !f.Required && f.renamedFrom == "" {
			continue
		}
		fmt.Fprintln(out, f.Name, f.Kind.Name, f.List, f.Required, f.Localized, f.unique, f.renamedFrom, f.pattern)
		for _, b := range []*bound{f.min, f.max} {
			if fmt.Fprint(out, "|"); b != nil {
				fmt.Fprint(out, b.text)
			}
		}
		if f.Target != nil {
			for _, target := range append([]*Type{f.Target}, f.Target.Members...) {
				target.fingerprint(out, older, done)
			}
		}
	}
}

// touchesAny reports whether a node may need attention whatever its type: its locales change, or its label becomes a type.
func (x translation) touchesAny() bool {
	return !x.keepsLocales() || len(x.from.Types) == 0 && len(x.to.Types) > 0
}

// unchanged reports whether nodes of one of the old schema's types need no attention, unless touchesAny.
func (x translation) unchanged(old *Type) bool {
	return x.keepsValues(old) && len(x.from.indexesNotIn(x.to, old.Name))+len(x.to.indexesNotIn(x.from, old.Name)) == 0
}

// keepsValues is unchanged, but for which indexes the type has.
func (x translation) keepsValues(old *Type) bool {
	if old == nil {
		return false
	}
	t := x.to.NodeType(x.typeName(old.Name))
	if t == nil || slices.ContainsFunc(x.from.Types, func(other *Type) bool { return x.typeName(other.Name) != other.Name }) {
		return false // with a type renamed, an equal fingerprint may mean other types
	}
	var before, after strings.Builder
	old.fingerprint(&before, x.from, map[*Type]bool{})
	t.fingerprint(&after, x.from, map[*Type]bool{})
	return before.String() == after.String()
}
