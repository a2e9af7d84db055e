package render

import (
	"html/template"
	"net/url"
	"regexp"
	"strings"

	"treecms/internal/asset"
	"treecms/internal/theme"
	"treecms/internal/tree"
	"treecms/store"
)

// The paths under which sites are served.
const (
	SitesPath         = "/sites/"          // then a forest, a tree and a path
	PreviewPath       = "/preview/"        // then a key, and as above
	PreviewAssetsPath = "/preview-assets/" // then a key, a forest and an asset's ID
)

// StylesheetPath is the address of the built-in style sheet, which changes with it.
var StylesheetPath = "/theme/" + store.Sum([]byte(theme.Style)).String()[:12] + ".css"

// Base returns the address below which a forest's trees are: the published ones, or those that a preview key opens.
func Base(forest, previewKey string) string {
	if previewKey != "" {
		return PreviewPath + previewKey + "/" + url.PathEscape(forest) + "/"
	}
	return SitesPath + url.PathEscape(forest) + "/"
}

func (s *site) addressOf(root *tree.Node, path, locale string) string {
	address := append(append(make([]byte, 0, 256), s.base...), url.PathEscape(root.Name)...)
	start := len(address)
	for name := range strings.SplitSeq(path, "/") {
		if name != "" {
			address = append(append(address, '/'), url.PathEscape(name)...)
		}
	}
	if len(address) == start {
		address = append(address, '/')
	}
	if locale != s.view.Schema.Locales[0] {
		address = append(append(address, "?locale="...), locale...)
	}
	return string(address)
}

func (s *site) address(n *tree.Node, locale string) string {
	return s.addressOf(n.Tree(), n.Path(), locale)
}

func withQuery(address, query string) string {
	switch {
	case query == "":
		return address
	case strings.Contains(address, "?"):
		return address + "&" + query
	}
	return address + "?" + query
}

func (s *site) assetsBase() string {
	return PreviewAssetsPath + s.key + "/" + url.PathEscape(s.view.Name) + "/"
}

func (s *site) assetAddress(id store.Hash) string {
	if s.key != "" {
		return s.assetsBase() + id.String()
	}
	return asset.Path(s.view.Name, id)
}

var assetAddress = regexp.MustCompile(`^/assets/[^/]+/([0-9a-f]{40})(?:[/?#]|$)`)

func assetAt(address string) (store.Hash, bool) {
	if match := assetAddress.FindStringSubmatch(address); match != nil {
		return store.ParseHash(match[1])
	}
	return store.Hash{}, false
}

// styles finds the only places where url( starts an address. Elsewhere it may be part of another site's address,
// which must not be given the preview's key. Sanitised text has no styles.
var styles = regexp.MustCompile(`(?is)<style\b.*?</style>|\sstyle="[^"]*"`)

// previewAddresses keeps a preview's visitor in the preview, where an author has written out an address of the forest.
func (s *site) previewAddresses(page string) string {
	after := func(marks ...string) *strings.Replacer {
		var pairs []string
		for _, forest := range []string{url.PathEscape(s.view.Name), template.HTMLEscapeString(s.view.Name)} {
			for _, before := range marks {
				pairs = append(pairs, before+"/assets/"+forest+"/", before+s.assetsBase(), before+SitesPath+forest+"/", before+s.base)
			}
		}
		return strings.NewReplacer(pairs...)
	}
	return styles.ReplaceAllStringFunc(after(`="`, `='`).Replace(page), after(`url(`, `url("`, `url('`).Replace)
}
