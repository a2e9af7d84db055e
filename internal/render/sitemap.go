package render

import (
	"bytes"
	"context"
	"fmt"
	"html/template"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"treecms/internal/ordmap"
	"treecms/internal/tree"
	"treecms/store/loader"
)

const (
	sitemapName  = "sitemap.xml"
	sitemapSize  = 2000 // nodes in one part
	sitemapHead  = `<?xml version="1.0" encoding="UTF-8"?>` + "\n" + `<%s xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">` + "\n"
	maxAddresses = 50_000 // in one file, by the sitemap protocol
)

// sitemap writes all of a small tree. For a large one it writes an index or, from 1, a part. The parts divide the forest's
// nodes in the order of their UUIDs, in which any part can be found without reading those before it.
func (s *site) sitemap(root *tree.Node, origin, part string, out *bytes.Buffer) error {
	size := min(sitemapSize, maxAddresses/len(s.view.Schema.Locales))
	number, err := strconv.Atoi(part)
	if part != "" && (err != nil || number < 0) {
		return errNoPage()
	}
	if number == 0 && root.Size() <= size {
		nodes, err := root.Descendants(s.ctx, 0, nil, size)
		if err != nil {
			return err
		}
		return s.writeAddresses(append([]*tree.Node{root}, nodes...), origin, out)
	}
	places, err := ordmap.Open(s.ctx, s.view.Snapshot.Loader, s.view.Snapshot.Places)
	if err != nil {
		return err
	}
	parts := (places.Len() + size - 1) / size
	if number > parts {
		return errNoPage()
	} else if number > 0 {
		nodes, err := s.nodesFrom(places, (number-1)*size, size)
		if err != nil {
			return err
		}
		return s.writeAddresses(slices.DeleteFunc(nodes, func(n *tree.Node) bool { return n.Tree().UUID != root.UUID }), origin, out)
	}
	fmt.Fprintf(out, sitemapHead, "sitemapindex")
	address := template.HTMLEscapeString(origin + s.addressOf(root, sitemapName, s.view.Schema.Locales[0]))
	for i := range parts {
		fmt.Fprintf(out, "<sitemap><loc>%s?part=%d</loc></sitemap>\n", address, i+1)
	}
	out.WriteString("</sitemapindex>\n")
	return nil
}

// nodesFrom returns nodes by their rank among the forest's UUIDs.
func (s *site) nodesFrom(places ordmap.Map, rank, count int) ([]*tree.Node, error) {
	key, ok, err := places.KeyAt(s.ctx, rank)
	if !ok {
		return nil, err
	}
	entries, err := places.List(s.ctx, ordmap.Range{From: key, Limit: count})
	if err != nil {
		return nil, err
	}
	return loader.Map(s.ctx, entries, func(ctx context.Context, e ordmap.Entry) (*tree.Node, error) {
		return s.view.Snapshot.Find(ctx, uuid.UUID([]byte(e.Key)))
	})
}

// writeAddresses lists each page in the default locale, and in those that it is translated to.
func (s *site) writeAddresses(nodes []*tree.Node, origin string, out *bytes.Buffer) error {
	pages, err := s.pages(nodes)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, sitemapHead, "urlset")
	for _, p := range slices.DeleteFunc(pages, func(p *Page) bool { return !p.listed() }) {
		for i, locale := range s.view.Schema.Locales {
			if i == 0 || slices.ContainsFunc(p.content.Attrs, func(a tree.Attr) bool { return a.Locale == locale }) {
				fmt.Fprintf(out, "<url><loc>%s</loc><lastmod>%s</lastmod></url>\n", template.HTMLEscapeString(origin+s.address(p.node, locale)), p.Updated())
			}
		}
	}
	out.WriteString("</urlset>\n")
	return nil
}
