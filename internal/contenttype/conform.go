package contenttype

import (
	"math/big"
	"slices"
	"strings"

	"treecms/internal/fault"
	"treecms/internal/tree"
)

// bound is a minimum or maximum of @check.
type bound struct {
	value *big.Rat
	text  string
}

// Conform checks a draft node's fields, and returns them in their stored form. Required fields may be missing.
// Errors name the field and the rule, and have the field as their path.
func (s *Schema) Conform(f tree.Fields) (tree.Fields, error) {
	for _, attr := range f.Attrs {
		if attr.Locale != "" && !slices.Contains(s.Locales[1:], attr.Locale) {
			return f, within(invalid("it has a translation for %q, which is not one of the forest's other locales", attr.Locale), attr.Name)
		}
	}
	if f.Type == "" || len(s.Types) == 0 {
		return f, nil
	}
	t := s.NodeType(f.Type)
	if t == nil {
		return f, invalid("the content types have no node type %.100q", f.Type)
	}
	f, err := t.conform(f)
	if err != nil {
		return f, err
	}
	return f, s.checkEntries(t, f)
}

// checkEntries refuses a node whose lists, in all their indexes and locales, would have too many entries.
func (s *Schema) checkEntries(t *Type, f tree.Fields) error {
	entries := 0
	for _, x := range t.indexes {
		if i := slices.IndexFunc(x.fields, func(f *Field) bool { return f.List }); i >= 0 {
			longest := 0
			for _, attr := range f.Attrs {
				if attr.Name == x.fields[i].Name {
					longest = max(longest, len(x.fields[i].Items(attr.Value)))
				}
			}
			entries += longest * len(s.chains(x))
		}
	}
	if entries > MaxEntries {
		return fault.New(fault.LimitExceeded, "the node's lists would have %d index entries; the limit is %d", entries, MaxEntries)
	}
	return nil
}

// isMetadata reports whether an attribute belongs to tools, not to the type. Any node may have those.
func isMetadata(name string) bool { return strings.HasPrefix(name, "_") }

func (t *Type) conform(f tree.Fields) (tree.Fields, error) {
	attrs := make([]tree.Attr, 0, len(f.Attrs))
	for _, attr := range f.Attrs {
		var err error
		switch field := t.Field(attr.Name); {
		case attr.Value == "null":
			continue
		case isMetadata(attr.Name):
		case field == nil:
			err = invalid("the type %s has no such field", t.Name)
		case attr.Locale != "" && !field.Localized:
			err = invalid("it is not @localized, so write it without a locale")
		default:
			attr.Value, err = field.conform(attr.Value)
		}
		if err != nil {
			return f, within(err, attr.Name)
		}
		attrs = append(attrs, attr)
	}
	return tree.Fields{Type: t.Name, Attrs: attrs}, nil
}

func (f *Field) conform(value string) (string, error) {
	if !f.List {
		return f.conformItem(value)
	}
	items, ok := splitList(value)
	if !ok {
		return "", expected("a list", value)
	}
	for i, item := range items {
		var err error
		if item == "null" {
			err = invalid("a list cannot hold null")
		} else {
			items[i], err = f.conformItem(item)
		}
		if err != nil {
			return "", within(err, i)
		}
	}
	return joinList(items), f.checkBounds(big.NewRat(int64(len(items)), 1), " items")
}

func (f *Field) conformItem(item string) (string, error) {
	item, err := f.Kind.conform(f, item)
	if err != nil {
		return "", err
	}
	if f.pattern != nil {
		if text, _ := tree.Unquote(item); !f.pattern.MatchString(text) {
			return "", expected("text that matches @check(pattern: "+tree.Quote(f.pattern.String())+")", item)
		}
	}
	if !f.List && (f.min != nil || f.max != nil) {
		return item, f.checkBounds(f.Kind.measure(item))
	}
	return item, nil
}

func (f *Field) checkBounds(amount *big.Rat, unit string) error {
	shown, _ := amount.Float64()
	switch {
	case f.min != nil && amount.Cmp(f.min.value) < 0:
		return invalid("@check wants at least %s%s, found %v", f.min.text, unit, shown)
	case f.max != nil && amount.Cmp(f.max.value) > 0:
		return invalid("@check allows at most %s%s, found %v", f.max.text, unit, shown)
	default:
		return nil
	}
}

// visit calls each for a type's fields in all locales, and for those of the objects embedded in them.
// A field that has no value in the default locale is visited with "".
func (t *Type) visit(f tree.Fields, each func(field *Field, value string) error) error {
	for _, field := range t.Fields {
		if f.Exact(field.Name, "") == "" {
			if err := each(field, ""); err != nil {
				return within(err, field.Name)
			}
		}
	}
	for _, attr := range f.Attrs {
		field := t.Field(attr.Name)
		if field == nil {
			continue
		}
		err := each(field, attr.Value)
		if field.Kind == Embedded {
			for _, item := range field.Items(attr.Value) {
				if inner, fields := field.Open(item); inner != nil && err == nil {
					err = inner.visit(fields, each)
				}
			}
		}
		if err != nil {
			return within(err, field.Name)
		}
	}
	return nil
}

// complete checks that a node has every required field, as a published one must.
func (s *Schema) complete(f tree.Fields) error {
	t := s.NodeType(f.Type)
	if t == nil {
		return nil
	}
	return t.visit(f, func(field *Field, value string) error {
		if field.Required && value == "" {
			return invalid("it is required, so the node cannot be published without it")
		}
		return nil
	})
}
