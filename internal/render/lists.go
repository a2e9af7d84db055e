package render

import (
	"html/template"
	"strconv"
	"strings"

	"treecms/internal/theme"
)

// The default theme's two long lists are written here, since a template spends some microseconds on each value.

// Entries is the navigation.
type Entries []Entry

// HTML returns an item of a list for each entry.
func (entries Entries) HTML() template.HTML {
	return listItems(entries, func(out *strings.Builder, e Entry) {
		current := ""
		if e.Current {
			current = ` aria-current="page"`
		}
		fill(out, `<li class="d`, strconv.Itoa(e.Depth), `"><a href="`, e.URL(), `"`+current+">", e.LinkTitle(), "</a>")
	})
}

// Items is the pages of a list of children.
type Items []*Page

// HTML returns an item of a list for each page, with its description.
func (items Items) HTML() template.HTML {
	return listItems(items, func(out *strings.Builder, p *Page) {
		locale := p.written()
		fill(out, `<li lang="`, locale.Lang, `" dir="`, locale.Dir, `"><a href="`, p.URL(), `">`, p.Title(), "</a>")
		if description := p.Description(); description != "" {
			fill(out, "<p>", description, "</p>")
		}
	})
}

// listItems stops once it has more than a template may write.
func listItems[T any](items []T, open func(*strings.Builder, T)) template.HTML {
	var out strings.Builder
	out.Grow(128 * len(items))
	for i := 0; i < len(items) && out.Len() <= theme.MaxOutput; i++ {
		open(&out, items[i])
		out.WriteString("</li>")
	}
	return template.HTML(out.String())
}

// fill writes markup and text in turn, and escapes the text.
func fill(out *strings.Builder, parts ...string) {
	for i, part := range parts {
		if i%2 == 1 {
			part = template.HTMLEscapeString(part)
		}
		out.WriteString(part)
	}
}
