package markdown

import (
	"html"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/maypok86/otter/v2"
	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extensionast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Page is a text as a page of a site shows it. It is shared, and nobody may change it.
type Page struct {
	HTML     string
	Headings []Heading
	Links    []Link
}

// Heading is a heading, with the anchor that leads to it.
type Heading struct {
	Level    int
	ID, Text string
}

// Link is the address of a link or an image. It stands, escaped, at HTML[Start:End].
type Link struct {
	Address    string
	Start, End int
}

// PageRenderer renders what static site generators add to Markdown too: highlighted code, anchors in any script, footnotes,
// definition lists, alerts and shortcodes. It is safe for concurrent use.
type PageRenderer struct {
	markdown goldmark.Markdown
	policy   *bluemonday.Policy
	rendered *otter.Cache[string, *Page]
}

// NewPageRenderer returns a renderer that remembers at most cacheBytes of texts and their pages.
func NewPageRenderer(cacheBytes uint64) *PageRenderer {
	policy := newPolicy()
	policy.AllowAttrs("id").OnElements("h1", "h2", "h3", "h4", "h5", "h6", "dt")
	policy.AllowAttrs("class").Matching(regexp.MustCompile(`^(hl-[a-z]+|shortcode)$`)).OnElements("span")
	return &PageRenderer{
		markdown: newMarkdown(
			goldmark.WithExtensions(extension.Footnote, extension.DefinitionList),
			goldmark.WithParserOptions(parser.WithHeadingAttribute()),
			goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(highlighter{}, 1))),
		),
		policy: policy,
		rendered: otter.Must(&otter.Options[string, *Page]{
			MaximumWeight: max(cacheBytes, 1),
			Weigher: func(text string, p *Page) uint32 {
				return uint32(min(len(text)+len(p.HTML)+entryBytes*(1+len(p.Headings)+len(p.Links)), 1<<31-1))
			},
		}),
	}
}

// These work on sanitised HTML, in whose text every quote and angle bracket is escaped.
var (
	alertStart = regexp.MustCompile(`<blockquote>\n<p>\[!((?i)note|tip|important|warning|caution)\][+-]? *([^\n<]*)`)
	scrollable = strings.NewReplacer("<pre>", `<pre tabindex="0">`, "<table>", `<table tabindex="0">`, `type="checkbox"`, `type="checkbox" aria-label="Done"`)
)

// Page renders a text.
func (r *PageRenderer) Page(written string) *Page {
	return renderOnce(r.rendered, written, r.render, func(html string) *Page { return &Page{HTML: html} })
}

func (r *PageRenderer) render(written string) *Page {
	source := r.expandShortcodes([]byte(strings.ReplaceAll(strings.TrimPrefix(written, "\ufeff"), "\r\n", "\n")))
	document := r.markdown.Parser().Parse(text.NewReader(source))
	page := &Page{Headings: anchor(document, source)}
	markCode(document, source)
	raw := outputFor(written)
	_ = r.markdown.Renderer().Render(raw, source, document) // only writing can fail, and this writes to memory
	page.HTML = alertStart.ReplaceAllStringFunc(scrollable.Replace(r.policy.SanitizeReader(&raw.buffer).String()), alert)
	page.Links = linksIn(page.HTML)
	return page
}

// linksIn finds the addresses in sanitised HTML, where each pair of quotes is an attribute's.
func linksIn(sanitised string) (links []Link) {
	for rest := sanitised; rest != ""; {
		var before, value string
		before, rest, _ = strings.Cut(rest, `"`)
		start := len(sanitised) - len(rest)
		value, rest, _ = strings.Cut(rest, `"`)
		if rest != "" && (strings.HasSuffix(before, " href=") || strings.HasSuffix(before, " src=")) {
			links = append(links, Link{html.UnescapeString(value), start, start + len(value)})
		}
	}
	return links
}

func alert(start string) string {
	match := alertStart.FindStringSubmatch(start)
	kind, title := strings.ToLower(match[1]), match[2]
	if title == "" {
		title = strings.ToUpper(kind[:1]) + kind[1:]
	}
	return `<blockquote class="alert-` + kind + `"><p><strong>` + title + `</strong>`
}

// each calls visit with every node of one type.
func each[T ast.Node](root ast.Node, visit func(T)) {
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if found, ok := node.(T); ok && entering {
			visit(found)
		}
		return ast.WalkContinue, nil
	})
}

// anchor gives each heading and defined term the ID that GitHub and Hugo would, unless it names its own.
func anchor(document ast.Node, source []byte) (headings []Heading) {
	repeats := map[string]int{}
	identify := func(node ast.Node) (id, title string) {
		var words []byte
		each(node, func(t *ast.Text) { words = append(words, t.Value(source)...) })
		title = html.UnescapeString(string(util.UnescapePunctuations(words)))
		own, _ := node.AttributeString("id")
		if written, ok := own.([]byte); ok {
			id = string(written)
		} else {
			stem := slug(title)
			for id = stem; repeats[id] > 0; repeats[stem]++ {
				id = stem + "-" + strconv.Itoa(repeats[stem])
			}
		}
		repeats[id]++
		node.SetAttributeString("id", []byte(id))
		return id, title
	}
	each(document, func(node *ast.Heading) {
		id, title := identify(node)
		headings = append(headings, Heading{node.Level, id, title})
	})
	each(document, func(term *extensionast.DefinitionTerm) { identify(term) })
	return headings
}

func slug(heading string) string {
	id := strings.Map(func(r rune) rune {
		switch {
		case r == ' ' || r == '-':
			return '-'
		case r == '_' || unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
			return unicode.ToLower(r)
		}
		return -1
	}, strings.TrimSpace(heading))
	if id == "" {
		return "heading"
	}
	return id
}
