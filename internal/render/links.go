package render

import (
	"context"
	"html/template"
	"net/url"
	"path"
	"regexp"
	"strings"

	"treecms/internal/contenttype"
	"treecms/internal/markdown"
	"treecms/internal/tree"
	"treecms/store/loader"
)

// maxLookups is how many links of one text are looked up. The others get their likeliest address.
const maxLookups = 2000

var (
	markdownFile = regexp.MustCompile(`(?i)\.(md|markdown|mdx)$`)
	sourceFile   = regexp.MustCompile(`(?i)(/_?index)?\.(md|markdown|mdx|html?)$|/_index$`)
)

// pagePath returns the path of the page that a file at a clean, absolute path becomes.
func pagePath(file string) string { return path.Clean("/" + sourceFile.ReplaceAllString(file, "")) }

// link is an address in a text that may mean a node.
type link struct {
	*url.URL
	candidates []string // paths in the tree, the likeliest first
}

// parseLink returns a link without candidates for an address that needs no change.
func parseLink(from *tree.Node, address string) link {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "" || u.Host != "" || u.Path == "" || strings.HasPrefix(u.Path, SitesPath) || assetAddress.MatchString(address) {
		return link{}
	}
	// A relative link starts from the page's address, or from the folder of its file, which is the page itself if it was an index.
	own := from.Path()
	folders := []string{own, path.Dir(own), "/"}
	if strings.HasPrefix(u.Path, "/") {
		folders = folders[2:]
	} else if from.Size() == 1 && markdownFile.MatchString(u.Path) {
		folders[0], folders[1] = folders[1], folders[0]
	}
	l := link{URL: u}
	for _, folder := range folders {
		file := path.Join(folder, u.Path)
		if l.candidates = append(l.candidates, pagePath(file)); pagePath(file) != file {
			l.candidates = append(l.candidates, file)
		}
	}
	return l
}

// find returns the first candidate that the tree has or, failing that, once had.
func (l link) find(ctx context.Context, root *tree.Node) (*tree.Node, error) {
	former := func(ctx context.Context, path string) (*tree.Node, error) {
		return contenttype.Redirect(ctx, root, path)
	}
	for _, lookup := range []func(context.Context, string) (*tree.Node, error){root.At, former} {
		for _, candidate := range l.candidates {
			if node, err := lookup(ctx, candidate); node != nil || err != nil {
				return node, err
			}
		}
	}
	return nil, nil
}

// linked returns a text's HTML, with its links leading to the nodes that they mean. One that would lead nowhere is only its text.
func (s *site) linked(from *tree.Node, text *markdown.Page) (template.HTML, error) {
	if len(text.Links) == 0 {
		return template.HTML(text.HTML), nil
	}
	links, root := make([]link, len(text.Links)), from.Tree()
	for i, written := range text.Links {
		links[i] = parseLink(from, written.Address)
	}
	targets, err := loader.Map(s.ctx, links[:min(len(links), maxLookups)], func(ctx context.Context, l link) (*tree.Node, error) {
		return l.find(ctx, root)
	})
	if err != nil {
		return "", err
	}
	pages, err := s.pages(targets)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	done := 0
	for i, l := range links {
		if l.URL == nil {
			continue
		}
		before, address := text.HTML[done:text.Links[i].Start], s.addressOf(root, l.candidates[0], s.view.Locale)
		if i < len(pages) && pages[i] != nil {
			address = pages[i].URL()
		} else if start, isLink := strings.CutSuffix(before, `href="`); isLink && i < len(pages) && l.candidates[0] != "/"+sitemapName {
			before = start + `data-missing="`
		}
		if address = withQuery(address, l.RawQuery); l.Fragment != "" {
			address += "#" + l.EscapedFragment()
		}
		out.WriteString(before)
		out.WriteString(template.HTMLEscapeString(address))
		done = text.Links[i].End
	}
	out.WriteString(text.HTML[done:])
	return template.HTML(out.String()), nil
}
