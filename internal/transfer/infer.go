package transfer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"treecms/internal/tree"
)

// What inferred types are called.
const (
	pageType    = "Page"
	fileType    = "File"
	otherFields = "otherFields" // holds, by their keys, the values that no other field of a page can
)

const (
	maxInferred = 500 // fields
	maxIndexed  = 12  // indexes
)

// kinds is the kinds of value that a key was seen with.
type kinds uint16

const (
	isText kinds = 1 << iota
	isDate
	isInstant
	isInt
	isLong
	isFloat
	isDigits // a number, such as 3.10, that would not come back as it was written
	isBoolean
	isOther
	isList
	isTranslated
)

func kindOf(value string) kinds {
	switch value[0] {
	case 'n':
		return 0
	case 't', 'f':
		return isBoolean
	case '{':
		return isOther
	case '[':
		all := isList
		items, _ := tree.Decode(value).([]any)
		for _, item := range items {
			text, _ := tree.Encode(item) // it was JSON
			if text[0] == 'n' || text[0] == '[' {
				return isOther
			}
			all |= kindOf(text)
		}
		return all
	case '"':
		if len(value) < 12 || value[5] != '-' {
			return isText
		} else if _, err := time.Parse(`"`+time.DateOnly+`"`, value); err == nil {
			return isDate
		} else if _, err := time.Parse(`"`+time.RFC3339+`"`, value); err == nil {
			return isInstant
		}
		return isText
	}
	if _, err := strconv.ParseInt(value, 10, 32); err == nil {
		return isInt
	} else if _, err := strconv.ParseInt(value, 10, 64); err == nil {
		return isLong
	} else if n, err := strconv.ParseFloat(value, 64); err == nil && strconv.FormatFloat(n, 'f', -1, 64) == value {
		return isFloat
	}
	return isDigits
}

// scalar returns the narrowest kind of field that holds every value.
func (k kinds) scalar() string {
	switch k &^= isList | isTranslated; {
	case k == isBoolean:
		return "Boolean"
	case k&(isOther|isBoolean) != 0:
		return "JSON"
	case k == isDate:
		return "Date"
	case k == isInstant:
		return "DateTime"
	case k == isInt:
		return "Int"
	case k&^isInt == isLong:
		return "Long"
	case k&^isInt == isFloat:
		return "Float"
	}
	return "String"
}

// fieldName returns the GraphQL name for a key, or "" if it has nothing to make one from.
func fieldName(key string) string {
	switch key {
	case "id", "and", "or", "not": // kept for the typed schema and its filters
		return key + "_"
	case otherFields:
		return ""
	}
	name := strings.Trim(strings.Map(func(r rune) rune {
		if r < 0x80 && isAlphanumeric(byte(r)) {
			return r
		}
		return '_'
	}, key), "_")
	switch {
	case name == "" || len(name) > 100:
		return ""
	case name[0] <= '9':
		return "n" + name
	case name == strings.TrimRight(key, "_"):
		return key
	case name != key:
		return fieldName(name)
	}
	return name
}

// inferTypes returns SDL that fits a source's pages.
func inferTypes(ctx context.Context, source Source) (string, error) {
	seen, files := map[string]kinds{BodyAttribute: isText, "title": 0}, ""
	for page, err := range source(ctx) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return "", err
		}
		if page.inferredType() == fileType {
			files = fmt.Sprintf("\ntype %s {\n  %s: String @localized\n}\n", fileType, FileAttribute)
		}
		for _, attr := range page.Attrs {
			name := fieldName(attr.Name)
			if _, known := seen[name]; page.Type == "" && name != "" && !strings.HasPrefix(attr.Name, "_") && (known || len(seen) < maxInferred) {
				if seen[name] |= kindOf(attr.Value); attr.Locale != "" {
					seen[name] |= isTranslated
				}
			}
		}
	}
	var fields, indexes strings.Builder
	for _, name := range slices.Sorted(maps.Keys(seen)) {
		kind := seen[name].scalar()
		if name == BodyAttribute && seen[name]&^isTranslated&^(isText|isDate|isInstant) == 0 {
			kind = "Markdown"
		} else if kind != "JSON" && seen[name]&isList != 0 {
			kind = "[" + kind + "!]"
		}
		if seen[name]&isTranslated != 0 {
			kind += " @localized"
		}
		fmt.Fprintf(&fields, "  %s: %s\n", name, kind)
	}
	for _, by := range inferIndexes(seen) {
		fmt.Fprintf(&indexes, "\n  @index(by: [\"%s\"])", strings.Join(by, `", "`))
	}
	return fmt.Sprintf("type %s%s\n{\n%s  %s: JSON @localized\n}\n%s", pageType, &indexes, &fields, otherFields, files), nil
}

// inferIndexes covers the usual lists: by title, date or rank, of all pages, of a folder, or of a tag.
func inferIndexes(seen map[string]kinds) (list [][]string) {
	var groups, date []string
	for _, name := range slices.Sorted(maps.Keys(seen)) {
		switch key := plainKey(name); {
		case seen[name].scalar() == "JSON":
		case slices.Contains([]string{"tags", "categories", "category"}, key):
			groups = append(groups, name)
		case seen[name]&isList != 0:
		case key == "date" || slices.Contains(rankKeys, key):
			if list = append(list, []string{name}, []string{"_parent", name}); key == "date" {
				date = []string{name}
			}
		case key == "title" || key == "publishdate" || key == "pubdate" || key == "lastmod":
			list = append(list, []string{name})
		}
	}
	for _, name := range groups {
		list = append(list, append([]string{name}, date...))
	}
	return list[:min(len(list), maxIndexed)]
}

// inferredType returns the type that suits a page that has none, if any.
func (p Page) inferredType() string {
	switch {
	case p.Type != "":
		return ""
	case slices.ContainsFunc(p.Attrs, func(attr tree.Attr) bool { return attr.Name != FileAttribute && !strings.HasPrefix(attr.Name, "_") }):
		return pageType
	case slices.ContainsFunc(p.Uploads, func(u Upload) bool { return !u.Loose }):
		return fileType
	}
	return ""
}
