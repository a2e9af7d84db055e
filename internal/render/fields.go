package render

import (
	"context"
	"html/template"
	"slices"
	"strings"

	"treecms/internal/contenttype"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/loader"
)

// Limits on what is shown of a page's other attributes.
const (
	maxValues     = 500
	maxValueDepth = 8
)

// notFields are the attributes that the page shows elsewhere, and front matter that is meant for a site generator.
var notFields = strings.Fields(`title description date aliases build cascade draft headless keywords layout linkTitle linktitle
	menu menus next params permalink prev published sidebar slug toc type url weight`)

// Field is an attribute, ready to show.
type Field struct {
	Name  string
	Value template.HTML
}

// Fields returns the attributes other than the title, the description and the body.
func (p *Page) Fields() ([]Field, error) {
	return remember(&p.fields, func() ([]Field, error) {
		shown := append(p.bodyNames(), "title", "description", "date")
		if p.typed == nil {
			shown = append(shown, notFields...)
		}
		w := &valueWriter{page: p}
		list := w.fields(p.typed, p.content.Fields, shown, 0)
		return list, w.err
	})
}

// HTML shows one attribute as its kind suggests: Markdown rendered, references as links and assets as images.
func (p *Page) HTML(name string) (template.HTML, error) {
	w := &valueWriter{page: p}
	html := w.value(fieldOf(p.typed, name), p.value(name), 0)
	return template.HTML(html), w.err
}

// Follow returns the pages that a reference field leads to.
func (p *Page) Follow(name string) ([]*Page, error) {
	f := fieldOf(p.typed, name)
	if f == nil || f.Kind != contenttype.Reference {
		return nil, nil
	}
	return p.site.follow(f, f.Items(p.value(name)))
}

// Asset returns the address of the asset in a field, or "".
func (p *Page) Asset(name string) string {
	if id, ok := assetIn(fieldOf(p.typed, name), p.value(name)); ok {
		return p.site.assetAddress(id)
	}
	return ""
}

func assetIn(f *contenttype.Field, item string) (store.Hash, bool) {
	if f != nil && f.Kind == contenttype.Asset {
		return contenttype.AssetOf(item)
	}
	text, _ := tree.Unquote(item)
	return assetAt(text)
}

func fieldOf(t *contenttype.Type, name string) *contenttype.Field {
	if t == nil {
		return nil
	}
	return t.Field(name)
}

// valueWriter turns stored values into HTML, and keeps the first error.
type valueWriter struct {
	page  *Page
	count int
	err   error
}

func (w *valueWriter) fields(t *contenttype.Type, fields tree.Fields, except []string, depth int) (list []Field) {
	var names []string
	for i := 0; t != nil && i < len(t.Fields); i++ {
		names = append(names, t.Fields[i].Name)
	}
	for i := 0; t == nil && i < len(fields.Attrs); i++ {
		names = append(names, fields.Attrs[i].Name)
	}
	for _, name := range slices.Compact(names) {
		if strings.HasPrefix(name, "_") || slices.Contains(except, name) {
			continue
		}
		if html := w.value(fieldOf(t, name), fields.Get(name, w.page.site.view.Chain), depth); html != "" {
			list = append(list, Field{name, template.HTML(html)})
		}
	}
	return list
}

func (w *valueWriter) value(f *contenttype.Field, value string, depth int) string {
	if w.err != nil || w.count > maxValues || depth > maxValueDepth {
		return ""
	}
	items := []string{value}
	if strings.HasPrefix(value, "[") {
		items = (&contenttype.Field{List: true}).Items(value)
	}
	items = items[:min(len(items), maxValues-w.count)]
	w.count += len(items)
	var shown []string
	if f != nil && f.Kind == contenttype.Reference {
		var pages []*Page
		pages, w.err = w.page.site.follow(f, items)
		for _, p := range pages {
			shown = append(shown, anchor(p.URL(), p.Title()))
		}
		return strings.Join(shown, ", ")
	}
	for _, item := range items {
		if html := w.item(f, item, depth); html != "" && w.err == nil {
			shown = append(shown, html)
		}
	}
	if slices.ContainsFunc(shown, func(html string) bool { return html[0] == '<' && !strings.HasPrefix(html, "<a ") }) {
		return strings.Join(shown, "\n")
	}
	return strings.Join(shown, ", ")
}

func (w *valueWriter) item(f *contenttype.Field, item string, depth int) string {
	s := w.page.site
	text, isText := tree.Unquote(item)
	id, isAsset := assetIn(f, item)
	switch {
	case item == "" || item == "null" || w.err != nil:
		return ""
	case isAsset:
		return w.asset(id)
	case f != nil && f.Kind == contenttype.Markdown:
		var html template.HTML
		html, w.err = s.linked(w.page.node, s.markdown.Page(text))
		return string(html)
	case f != nil && f.Kind == contenttype.Embedded:
		t, fields := f.Open(item)
		return definitions(w.fields(t, fields, nil, depth+1))
	case isText && (strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")) && !strings.ContainsAny(text, " \n"):
		return anchor(text, text)
	case isText:
		return template.HTMLEscapeString(text)
	case item[0] == '[':
		return w.value(nil, item, depth+1)
	case item[0] == '{':
		object, _ := tree.Decode(item).(map[string]any)
		attrs, _ := tree.EncodeAttrs(object, "") // it was just decoded
		return definitions(w.fields(nil, tree.Fields{Attrs: attrs}, nil, depth+1))
	}
	return template.HTMLEscapeString(item)
}

func (w *valueWriter) asset(id store.Hash) string {
	s := w.page.site
	info, err := s.view.Asset(s.ctx, id)
	switch w.err = err; {
	case info == nil:
		return ""
	case strings.HasPrefix(info.Type, "image/"):
		return `<img src="` + template.HTMLEscapeString(s.assetAddress(id)) + `" alt="" loading="lazy">`
	}
	return anchor(s.assetAddress(id), info.Type)
}

func anchor(address, text string) string {
	return `<a href="` + template.HTMLEscapeString(address) + `">` + template.HTMLEscapeString(text) + "</a>"
}

func definitions(fields []Field) string {
	if len(fields) == 0 {
		return ""
	}
	var out strings.Builder
	for _, f := range fields {
		out.WriteString("<dt>" + template.HTMLEscapeString(f.Name) + "</dt><dd>" + string(f.Value) + "</dd>")
	}
	return "<dl>" + out.String() + "</dl>"
}

func (s *site) follow(f *contenttype.Field, items []string) ([]*Page, error) {
	nodes, err := loader.Map(s.ctx, items[:min(len(items), maxValues)], func(ctx context.Context, item string) (*tree.Node, error) {
		return f.Follow(ctx, s.view.Snapshot, item)
	})
	if err != nil {
		return nil, err
	}
	return s.pages(slices.DeleteFunc(nodes, func(n *tree.Node) bool { return n == nil }))
}
