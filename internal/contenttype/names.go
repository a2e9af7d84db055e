package contenttype

import (
	"slices"
	"strings"
	"unicode"

	"github.com/vektah/gqlparser/v2/ast"
)

// The typed schema is built from the content types, and its own names must not clash with theirs.
var (
	builtinTypes = []string{"Query", "Mutation", "Subscription", "Node", "Content", "Untyped", "PageInfo", "UUID", "ID", "MarkdownFormat", "Reference", "Presence"}
	typeSuffixes = []string{"Connection", "Edge", "Filter", "ListFilter", "Order"}
)

// RootFields returns the names of a node type's two fields of Query: Page has page and pageList, and FAQItem has faqItem.
func RootFields(typeName string) (one, list string) {
	capitals := len(typeName) - len(strings.TrimLeftFunc(typeName, unicode.IsUpper))
	if capitals > 1 && capitals < len(typeName) && unicode.IsLower(rune(typeName[capitals])) {
		capitals--
	}
	one = strings.ToLower(typeName[:capitals]) + typeName[capitals:]
	return one, one + "List"
}

func checkNames(definitions ast.DefinitionList) error {
	bases := map[string]bool{}
	for _, kind := range Scalars {
		bases[kind.Name] = true
	}
	for _, name := range builtinTypes {
		bases[name] = true
	}
	for _, d := range definitions {
		if bases[d.Name] && definitions.ForName(d.Name) == d || isMetadata(d.Name) {
			return invalidAt(d.Position, "the name %s is built in: choose another, or use it without declaring it", d.Name)
		}
		bases[d.Name] = true
	}
	owners := map[string]string{"node": "the schema", "content": "the schema"}
	for _, d := range definitions {
		if i := slices.IndexFunc(typeSuffixes, func(suffix string) bool {
			base, ok := strings.CutSuffix(d.Name, suffix)
			return ok && bases[base]
		}); i >= 0 {
			return invalidAt(d.Position, "the name %s is needed for what is generated from %s: choose another", d.Name, strings.TrimSuffix(d.Name, typeSuffixes[i]))
		}
		if item, ok := strings.CutSuffix(d.Name, "List"); ok && (d.Kind == ast.Enum || isNodeType(d)) && hasListFilter(item, definitions) {
			return invalidAt(d.Position, "%s needs the name %[1]sFilter, which is kept for lists of %s: choose another name", d.Name, item)
		}
		if !isNodeType(d) {
			continue
		}
		one, list := RootFields(d.Name)
		for _, name := range []string{one, list} {
			if owner, taken := owners[name]; taken && owner != d.Name {
				return invalidAt(d.Position, "%s needs the query field %s, which %s has: choose another name", d.Name, name, owner)
			}
			owners[name] = d.Name
		}
	}
	return nil
}

func isNodeType(d *ast.Definition) bool {
	return d.Kind == ast.Object && d.Directives.ForName("embedded") == nil
}

// hasListFilter reports whether a built-in or declared name may get an input named for a list of it.
func hasListFilter(name string, definitions ast.DefinitionList) bool {
	if d := definitions.ForName(name); d != nil {
		return d.Kind == ast.Enum
	}
	return name == "Reference" || slices.ContainsFunc(Scalars, func(k *Kind) bool { return k.Name == name })
}
