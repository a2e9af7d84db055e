package render

import (
	"encoding/hex"
	"slices"

	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
)

const (
	childrenPerPage = 50
	navigationWidth = 40 // entries on one level
	navigationDepth = 4
	maxScans        = 8 // reads to fill a list, among nodes that are not listed
)

// Children is one page of a node's children.
type Children struct {
	Items          Items
	Previous, Next *Link
}

// Link leads to more of a list, and has the title of the item next to those shown.
type Link struct{ Title, URL string }

// Entry is a line of the navigation.
type Entry struct {
	*Page
	Depth   int
	Current bool
}

func parseFrom(parameter string) (string, error) {
	key, err := hex.DecodeString(parameter)
	if err != nil {
		return "", fault.New(fault.BadRequest, "the parameter \"from\" is not one that this site gave out")
	}
	return string(key), nil
}

// list returns up to want of the children in a range that are listed, and the child to go on from if there may be more.
func (s *site) list(parent *tree.Node, r ordmap.Range, want int) (found []*Page, rest *Page, _ error) {
	r.Limit = want + 1
	for range maxScans {
		nodes, err := parent.Children(s.ctx, r)
		if err != nil {
			return nil, nil, err
		}
		pages, err := s.pages(nodes)
		if err != nil {
			return nil, nil, err
		}
		for _, rest = range pages {
			if rest.listed() && len(found) == want {
				return found, rest, nil
			} else if rest.listed() {
				found = append(found, rest)
			}
		}
		if len(nodes) < r.Limit {
			return found, nil, nil
		} else if r.Reverse {
			r.To = rest.node.Key()
		} else {
			r.From = ordmap.After(rest.node.Key())
		}
	}
	return slices.DeleteFunc(found, func(p *Page) bool { return p == rest }), rest, nil
}

// Children returns the page of children that the request asks for, or the first.
func (p *Page) Children() (Children, error) {
	return remember(&p.children, func() (c Children, err error) {
		var next *Page
		if c.Items, next, err = p.site.list(p.node, ordmap.Range{From: p.from}, childrenPerPage); next != nil {
			c.Next = p.listFrom(next, next)
		}
		if err != nil || p.from == "" {
			return c, err
		}
		earlier, rest, err := p.site.list(p.node, ordmap.Range{To: p.from, Reverse: true}, childrenPerPage)
		switch {
		case rest == nil && len(earlier) > 0:
			c.Previous = &Link{earlier[0].Title(), p.URL()}
		case len(earlier) == childrenPerPage:
			c.Previous = p.listFrom(earlier[len(earlier)-1], earlier[0])
		case rest != nil:
			c.Previous = p.listFrom(rest, append(earlier, rest)[0])
		}
		return c, err
	})
}

func (p *Page) listFrom(first, nearest *Page) *Link {
	return &Link{nearest.Title(), withQuery(p.URL(), "from="+hex.EncodeToString([]byte(first.node.Key())))}
}

// Navigation returns the top level of the tree, opened along the way to this page. Of a wide level it has the part around that way.
func (p *Page) Navigation() (Entries, error) {
	return remember(&p.navigation, func() (Entries, error) { return p.level(nil, append(p.node.Ancestors(), p.node), 0) })
}

func (p *Page) level(entries []Entry, way []*tree.Node, depth int) ([]Entry, error) {
	var onWay *tree.Node
	if len(way) > 1 {
		onWay = way[1]
	}
	pages, err := p.site.around(way[0], onWay)
	for i := 0; i < len(pages) && err == nil; i++ {
		id := pages[i].node.UUID
		entries = append(entries, Entry{pages[i], depth, id == p.node.UUID})
		if onWay != nil && id == onWay.UUID && depth+1 < navigationDepth {
			entries, err = p.level(entries, way[1:], depth+1)
		}
	}
	return entries, err
}

// around returns the first children of a node or, if that leaves a given one out, those on either side of it.
func (s *site) around(parent, child *tree.Node) ([]*Page, error) {
	first, rest, err := s.list(parent, ordmap.Range{}, navigationWidth)
	if err != nil || rest == nil || child == nil || child.Key() < rest.node.Key() {
		return first, err
	}
	before, _, err := s.list(parent, ordmap.Range{To: child.Key(), Reverse: true}, navigationWidth/4)
	if err != nil {
		return nil, err
	}
	slices.Reverse(before)
	after, _, err := s.list(parent, ordmap.Range{From: child.Key()}, navigationWidth-len(before))
	return append(before, after...), err
}
