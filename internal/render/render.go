// Package render shows a view of a forest as a web site: pages, redirects and sitemaps.
//
// It decides no rights, and shows only what its view reaches. An answer depends on the view's revision and the request
// alone, and its cost does not grow with the site. Authors' templates can write any HTML, so whoever sends a page must
// sandbox it.
package render

import (
	"bytes"
	"context"
	"html/template"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/maypok86/otter/v2"

	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/markdown"
	"treecms/internal/ordmap"
	"treecms/internal/theme"
	"treecms/internal/tree"
)

// The memory for rendered Markdown, and for the sources of compiled templates.
const (
	markdownCacheBytes = 32 << 20
	templateCacheBytes = 2 << 20
)

// Engine renders pages, and is safe for concurrent use.
type Engine struct {
	markdown  *markdown.PageRenderer
	templates *otter.Cache[forest.Template, *theme.Template]
}

// New returns an engine with empty caches.
func New() *Engine {
	return &Engine{markdown.NewPageRenderer(markdownCacheBytes), otter.Must(&otter.Options[forest.Template, *theme.Template]{
		MaximumWeight: templateCacheBytes,
		Weigher:       func(t forest.Template, _ *theme.Template) uint32 { return uint32(len(t.Source) + 4096) },
	})}
}

// Request asks for something of a site.
type Request struct {
	View       *forest.View
	PreviewKey string // of the link that opened the view, if one did
	Path       string // below the forest: a tree's name, and then a path in it
	Query      url.Values
	Origin     string // such as "https://example.org", for the addresses in a sitemap
}

// Answer says what a body is, or where to go instead.
type Answer struct {
	Status   int
	XML      bool
	Location string
}

// site is one request's work.
type site struct {
	*Engine
	ctx  context.Context // templates cannot pass one on
	view *forest.View
	key  string
	base string // the address of the forest, with its last slash
}

func (e *Engine) site(ctx context.Context, view *forest.View, key string) *site {
	return &site{e, ctx, view, key, Base(view.Name, key)}
}

// HTML returns a node's body, with links that lead to the published site.
func (e *Engine) HTML(ctx context.Context, view *forest.View, node *tree.Node) (string, error) {
	page, err := e.site(ctx, view, "").page(node)
	if err != nil {
		return "", err
	}
	body, err := page.Body()
	return string(body), err
}

// Render answers a request, and writes the body to an empty buffer. It fails with fault.NotFound where there is nothing.
func (e *Engine) Render(ctx context.Context, r Request, out *bytes.Buffer) (Answer, error) {
	s := e.site(ctx, r.View, r.PreviewKey)
	treeName, below, _ := strings.Cut(r.Path, "/")
	if treeName == "" {
		return s.firstTree()
	}
	root, err := s.view.Snapshot.Root().Child(ctx, treeName)
	if err != nil {
		return Answer{}, err
	} else if root == nil { // it may have been renamed, or moved into another
		return s.redirect(s.view.Snapshot.Root(), r.Path)
	}
	node, err := root.At(ctx, below)
	switch {
	case err != nil:
		return Answer{}, err
	case below == sitemapName && (node == nil || r.Query.Has("part")):
		return Answer{Status: http.StatusOK, XML: true}, s.sitemap(root, r.Origin, r.Query.Get("part"), out)
	case node == nil:
		return s.redirect(root, below)
	}
	page, err := s.page(node)
	if err != nil {
		return Answer{}, err
	} else if page.file != "" {
		return Answer{Status: http.StatusFound, Location: page.file}, nil
	}
	if page.from, err = parseFrom(r.Query.Get("from")); err == nil {
		err = s.write(page, out)
	}
	return Answer{Status: http.StatusOK}, err
}

func errNoPage() error { return fault.New(fault.NotFound, "there is no page at this address") }

func (s *site) firstTree() (Answer, error) {
	roots, err := s.view.Snapshot.Root().Children(s.ctx, ordmap.Range{Limit: 1})
	if err != nil {
		return Answer{}, err
	} else if len(roots) == 0 {
		return Answer{}, errNoPage()
	}
	return Answer{Status: http.StatusFound, Location: s.address(roots[0], s.view.Locale)}, nil
}

// redirect answers for a path that no node has: a former one, an alias, or the name of a page's source file.
func (s *site) redirect(root *tree.Node, below string) (Answer, error) {
	node, err := contenttype.Redirect(s.ctx, root, below)
	if bare := pagePath(path.Clean("/" + below)); node == nil && err == nil && bare != path.Clean("/"+below) {
		node, err = contenttype.Redirect(s.ctx, root, bare)
	}
	if err != nil {
		return Answer{}, err
	} else if node == nil {
		return Answer{}, errNoPage()
	}
	return Answer{Status: http.StatusMovedPermanently, Location: s.address(node, s.view.Locale)}, nil
}

func (s *site) write(page *Page, out *bytes.Buffer) error {
	names := []string{page.Type(), theme.Default}
	if page.Type() == theme.Layout {
		names = names[1:]
	}
	if err := s.run(page, out, names...); err != nil {
		return err
	}
	page.Content = template.HTML(out.String())
	out.Reset()
	if err := s.run(page, out, theme.Layout); err != nil || s.key == "" {
		return err
	}
	text := s.previewAddresses(out.String())
	out.Reset()
	out.WriteString(text)
	return nil
}

// run runs the first of some templates that the forest has, or else the built-in one with the last name.
func (s *site) run(page *Page, out *bytes.Buffer, names ...string) error {
	for _, name := range names {
		source, err := s.view.Template(s.ctx, name)
		if err != nil {
			return err
		} else if source == "" {
			continue
		}
		key := forest.Template{Name: name, Source: source}
		compiled, ok := s.templates.GetIfPresent(key)
		if !ok {
			if compiled, err = theme.Compile(name, source); err != nil {
				return err
			}
			s.templates.Set(forest.Template{Name: strings.Clone(name), Source: strings.Clone(source)}, compiled)
		}
		return compiled.Run(s.ctx, out, page)
	}
	return theme.BuiltIn[names[len(names)-1]].Run(s.ctx, out, page)
}
