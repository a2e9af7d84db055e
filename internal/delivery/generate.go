package delivery

import (
	"fmt"
	"slices"
	"strings"

	"treecms/internal/contenttype"
)

// generator writes a schema's SDL, and notes the resolver of each field as it writes it. The names that it makes up
// are reserved in package contenttype.
type generator struct {
	flavour
	sdl       strings.Builder
	resolvers map[coordinate]resolver
	filters   map[string]bool // the inputs that are written already
}

// member is a field or an enum value.
type member struct {
	signature   string // its name, and any arguments and type
	description string
	resolve     resolver
}

const (
	untyped       = "Untyped"
	forwardPaging = "first: Int, after: String"
	bothPaging    = forwardPaging + ", last: Int, before: String"
)

const preamble = `"A whole number of 64 bits, written as a string."
scalar Long

"A day of the calendar, such as \"2026-03-01\"."
scalar Date

"An instant, such as \"2026-03-01T09:30:00Z\"."
scalar DateTime

"Any JSON value."
scalar JSON

"The identity of a node, in every view and locale."
scalar UUID

enum MarkdownFormat {
  "Exactly as it was saved."
  MARKDOWN
  "Rendered, and safe to put in a page."
  HTML
}
`

func generate(f flavour) *generator {
	g := &generator{flavour: f, resolvers: introspectionResolvers(), filters: map[string]bool{}}
	g.sdl.WriteString(preamble)
	g.define("type", "Query", "", "", queryFields(f.types))
	for _, t := range f.types.Types {
		g.contentType(t)
		if t.IsNode() {
			g.connection(t.Name)
			g.filter(t)
			g.order(t)
		}
	}
	g.define("interface", "Node", "", "Something that node(id:) can fetch again.", nodeFields[:1])
	g.define("interface", "Content", " implements Node", "A node of a tree.", nodeFields)
	g.define("type", untyped, " implements Content & Node", "A node that has none of the content types.", slices.Concat(nodeFields, untypedFields))
	g.connection("Content")
	g.define("type", "PageInfo", "", "Where a page lies in its list.", pageInfoFields)
	g.define("type", "Asset", "", "An uploaded file.", assetFields)
	return g
}

func (g *generator) define(keyword, name, implements, description string, members []member) {
	g.sdl.WriteByte('\n')
	g.describe("", description)
	fmt.Fprintf(&g.sdl, "%s %s%s {\n", keyword, name, implements)
	for _, m := range members {
		g.describe("  ", m.description)
		fmt.Fprintf(&g.sdl, "  %s\n", m.signature)
		if keyword == "type" {
			g.resolvers[coordinate{name, m.signature[:strings.IndexAny(m.signature, "(:")]}] = m.resolve
		}
	}
	g.sdl.WriteString("}\n")
}

func (g *generator) describe(indent, description string) {
	if description != "" {
		fmt.Fprintf(&g.sdl, "%s%s\n", indent, appendText(nil, description))
	}
}

func (g *generator) contentType(t *contenttype.Type) {
	var members []member
	switch t.Class {
	case contenttype.Union:
		g.sdl.WriteByte('\n')
		g.describe("", t.Description)
		fmt.Fprintf(&g.sdl, "union %s = %s\n", t.Name, strings.Join(names(t.Members), " | "))
	case contenttype.Enum:
		for _, v := range t.Values {
			members = append(members, member{signature: v.Name + deprecation(v.Deprecated), description: v.Description})
		}
		g.define("enum", t.Name, "", t.Description, members)
	default:
		for _, f := range t.Fields {
			members = append(members, member{g.signature(f) + deprecation(f.Deprecated), f.Description, valueResolver(f)})
		}
		keyword, implements, interfaces := "type", "", names(t.Interfaces)
		if t.Class == contenttype.Interface {
			keyword = "interface"
		}
		if !t.Embedded {
			members, interfaces = append(members, nodeFields...), append(interfaces, "Content", "Node")
		}
		if len(interfaces) > 0 {
			implements = " implements " + strings.Join(interfaces, " & ")
		}
		g.define(keyword, t.Name, implements, t.Description, members)
	}
}

func (g *generator) signature(f *contenttype.Field) string {
	arguments, result := "", f.Kind.Name
	if f.Kind == contenttype.Markdown {
		arguments, result = "(format: MarkdownFormat! = MARKDOWN)", "String"
	} else if f.Target != nil {
		result = f.Target.Name
	}
	if f.List {
		result = "[" + result + "!]"
	}
	// A single reference may lead to a node that the reader cannot see.
	if f.Required && !g.preview && (f.List || f.Kind != contenttype.Reference) {
		result += "!"
	}
	return f.Name + arguments + ": " + result
}

func deprecation(reason string) string {
	if reason == "" {
		return ""
	}
	return fmt.Sprintf(" @deprecated(reason: %s)", appendText(nil, reason))
}

func names(types []*contenttype.Type) []string {
	list := make([]string, len(types))
	for i, t := range types {
		list[i] = t.Name
	}
	return list
}
