package render

import (
	"cmp"
	"html/template"
	"slices"
	"strings"
	"time"

	"treecms/internal/contenttype"
	"treecms/internal/markdown"
	"treecms/internal/tree"
)

// Page is a node as templates see it. A template can call every exported method, so none may give out anything but
// plain values and other pages, and each that is costly remembers its result.
type Page struct {
	// Content is the output of the page's own template, for the layout.
	Content template.HTML

	site    *site
	node    *tree.Node
	content *tree.Content
	typed   *contenttype.Type // nil unless the forest declares the node's type
	file    string            // the asset's address, if the node stands for a file
	from    string            // the key at which its list of children starts

	text       *markdown.Page
	body       *template.HTML
	attributes map[string]any
	children   *Children
	navigation *Entries
	ancestors  *[]*Page
	fields     *[]Field
}

func remember[T any](slot **T, work func() (T, error)) (T, error) {
	if *slot == nil {
		value, err := work()
		if err != nil {
			return value, err
		}
		*slot = &value
	}
	return **slot, nil
}

func (s *site) page(node *tree.Node) (*Page, error) {
	content, err := node.Content(s.ctx)
	if err != nil {
		return nil, err
	}
	p := &Page{site: s, node: node, content: content, typed: s.view.Schema.NodeType(content.Type)}
	if id, ok := assetAt(p.attribute("file")); ok && p.value("body") == "" {
		p.file = s.assetAddress(id)
	}
	return p, nil
}

// pages reads some nodes together. Nil stays nil.
func (s *site) pages(nodes []*tree.Node) ([]*Page, error) {
	err := s.view.Session().Spend(len(nodes))
	if err == nil {
		err = tree.Preload(s.ctx, nodes)
	}
	pages := make([]*Page, len(nodes))
	for i := 0; i < len(nodes) && err == nil; i++ {
		if nodes[i] != nil {
			pages[i], err = s.page(nodes[i])
		}
	}
	return pages, err
}

func (p *Page) value(name string) string { return p.content.Get(name, p.site.view.Chain) }

// attribute returns a text, or a number as it was written. It is "" for any other value.
func (p *Page) attribute(name string) string {
	value := p.value(name)
	if text, ok := tree.Unquote(value); ok || value == "" || !strings.ContainsAny(value[:1], "-0123456789") {
		return text
	}
	return value
}

// listed reports whether the page belongs in navigation and sitemaps: it is no file, and Hugo's front matter does not hide it.
func (p *Page) listed() bool {
	const never = `"list":"never"`
	return p.file == "" && p.value("headless") != "true" && !strings.Contains(p.value("build"), never) &&
		(p.value("title") != "" || !strings.Contains(p.value("cascade"), never))
}

func (p *Page) String() string { return p.Title() }

// Title returns the title, or else the node's name.
func (p *Page) Title() string {
	name := p.node.Name
	if p.node.Parent() == nil {
		name = p.site.view.Name
	}
	return cmp.Or(strings.TrimSpace(p.attribute("title")), name)
}

// LinkTitle returns the short title for navigation that Hugo's pages can have, or else the title.
func (p *Page) LinkTitle() string {
	return cmp.Or(p.attribute("linkTitle"), p.attribute("linktitle"), p.Title())
}

func (p *Page) Description() string { return p.attribute("description") }
func (p *Page) Name() string        { return p.node.Name }
func (p *Page) Path() string        { return p.node.Path() }
func (p *Page) UUID() string        { return p.node.UUID.String() }
func (p *Page) Type() string        { return p.content.Type }
func (p *Page) Updated() string     { return p.content.Time.UTC().Format(time.RFC3339) }
func (p *Page) Forest() string      { return p.site.view.Name }
func (p *Page) Preview() bool       { return p.site.key != "" }
func (p *Page) Stylesheet() string  { return StylesheetPath }

// URL returns the page's address in this site and locale.
func (p *Page) URL() string {
	if p.file != "" {
		return p.file
	}
	return p.site.address(p.node, p.site.view.Locale)
}

// Attributes returns all attributes as a reader in this locale sees them.
func (p *Page) Attributes() map[string]any {
	if p.attributes == nil {
		p.attributes = map[string]any{}
		for _, attr := range p.content.Attrs {
			if _, done := p.attributes[attr.Name]; done {
				continue
			} else if text, ok := tree.Unquote(p.value(attr.Name)); ok {
				p.attributes[attr.Name] = text
			} else if value := p.value(attr.Name); value != "" {
				p.attributes[attr.Name] = tree.Decode(value)
			}
		}
	}
	return p.attributes
}

// bodyNames returns the attributes that make up the body: "body", or else the type's Markdown fields.
func (p *Page) bodyNames() (names []string) {
	if strings.HasPrefix(p.value("body"), `"`) {
		return []string{"body"}
	}
	for i := 0; p.typed != nil && i < len(p.typed.Fields); i++ {
		if f := p.typed.Fields[i]; f.Kind == contenttype.Markdown && !f.List && f.Name != "title" && f.Name != "description" {
			names = append(names, f.Name)
		}
	}
	return names
}

func (p *Page) markdown() *markdown.Page {
	if p.text == nil {
		var texts []string
		for _, name := range p.bodyNames() {
			texts = append(texts, p.attribute(name))
		}
		p.text = p.site.markdown.Page(strings.Join(texts, "\n\n"))
	}
	return p.text
}

// Body returns the body as safe HTML.
func (p *Page) Body() (template.HTML, error) {
	return remember(&p.body, func() (template.HTML, error) { return p.site.linked(p.node, p.markdown()) })
}

// HasHeading reports whether the body starts with a heading that can stand for the title.
func (p *Page) HasHeading() bool {
	text := p.markdown()
	return strings.HasPrefix(text.HTML, "<h1") && len(text.Headings) > 0 && (p.attribute("title") == "" || text.Headings[0].Text == p.Title())
}

// Headings returns the body's headings of the second and third level.
func (p *Page) Headings() []markdown.Heading {
	const most = 200
	all := p.markdown().Headings
	return slices.DeleteFunc(slices.Clone(all[:min(len(all), most)]), func(h markdown.Heading) bool { return h.Level != 2 && h.Level != 3 })
}

// Ancestors returns the pages above this one, from the tree's root down.
func (p *Page) Ancestors() ([]*Page, error) {
	return remember(&p.ancestors, func() ([]*Page, error) { return p.site.pages(p.node.Ancestors()) })
}

// Parent returns the page above this one, or nil.
func (p *Page) Parent() (*Page, error) {
	above, err := p.Ancestors()
	if err != nil || len(above) == 0 {
		return nil, err
	}
	return above[len(above)-1], nil
}

// Home returns the root of the page's tree.
func (p *Page) Home() (*Page, error) {
	above, err := p.Ancestors()
	if err != nil || len(above) == 0 {
		return p, err
	}
	return above[0], nil
}
