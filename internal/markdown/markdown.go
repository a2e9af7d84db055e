// Package markdown turns GitHub Flavored Markdown into HTML that is safe to put in a page.
//
// HTML written in the text is kept as far as it is harmless: the result has no script, style, frame, form, event
// handler or script address. The result depends on the text alone, so it is cached by the text.
package markdown

import (
	"regexp"

	"github.com/maypok86/otter/v2"
	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
)

// entryBytes is about what the cache spends on an entry beside its text.
const entryBytes = 160

// Renderer renders Markdown, and is safe for concurrent use.
type Renderer struct {
	markdown goldmark.Markdown
	policy   *bluemonday.Policy
	rendered *otter.Cache[string, string]
}

// New returns a renderer that remembers at most cacheBytes of texts and their HTML.
func New(cacheBytes uint64) *Renderer {
	return &Renderer{
		markdown: newMarkdown(goldmark.WithParserOptions(parser.WithAutoHeadingID())),
		policy:   newPolicy(),
		rendered: otter.Must(&otter.Options[string, string]{
			MaximumWeight: max(cacheBytes, 1),
			Weigher:       func(text, html string) uint32 { return uint32(min(len(text)+len(html)+entryBytes, 1<<31-1)) },
		}),
	}
}

func newMarkdown(options ...goldmark.Option) goldmark.Markdown {
	return goldmark.New(append(options, withGuards(),
		goldmark.WithExtensions(extension.Linkify, extension.Strikethrough, extension.TaskList,
			// The policy drops style, which is where alignment goes by default.
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		goldmark.WithRendererOptions(html.WithUnsafe()),
	)...)
}

func newPolicy() *bluemonday.Policy {
	policy := bluemonday.UGCPolicy()
	policy.RequireNoFollowOnLinks(false) // the links are the site's own
	policy.AllowURLSchemes("tel")
	// The stock rules for these two drop any text with a colon or a question mark.
	policy.AllowAttrs("alt").OnElements("img")
	policy.AllowAttrs("title").OnElements("a", "img", "abbr")
	policy.AllowElements("kbd")
	policy.AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol")
	policy.AllowAttrs("class").Matching(regexp.MustCompile(`^language-[\w+#.-]+$`)).OnElements("code")
	policy.AllowAttrs("type").Matching(regexp.MustCompile(`^checkbox$`)).OnElements("input")
	policy.AllowAttrs("checked", "disabled").Matching(regexp.MustCompile(`^$`)).OnElements("input")
	return policy
}

// HTML renders a text.
func (r *Renderer) HTML(text string) string {
	return renderOnce(r.rendered, text, r.render, func(html string) string { return html })
}

func (r *Renderer) render(text string) string {
	raw := outputFor(text)
	_ = r.markdown.Convert([]byte(text), raw) // only writing can fail, and this writes to memory
	return r.policy.SanitizeReader(&raw.buffer).String()
}
