package delivery

import (
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/paging"
	"treecms/internal/tree"
	"treecms/store/loader"
)

// connection is a page of nodes. The zero connection is an empty list.
type connection struct {
	paging.Page
	count func() (int, error)
	// If set, these tell whether there are items beyond the cursors that the page was asked for with.
	anyBefore, anyAfter func() (bool, error)
}

func (g *generator) connection(item string) {
	g.define("type", item+"Connection", "", "A page of a list.", []member{
		{"nodes: [" + item + "!]!", "", func(x *execution, f *field, from source) error {
			return x.nodeList(f, from.view, from.other.(*connection).Nodes)
		}},
		{"edges: [" + item + "Edge!]!", "", connectionEdges},
		{"pageInfo: PageInfo!", "", func(x *execution, f *field, from source) error { return x.object(f.selection, "PageInfo", from) }},
		{"totalCount: Int!", "The length of the whole list.", connectionCount},
	})
	g.define("type", item+"Edge", "", "", []member{
		{"cursor: String!", "", func(x *execution, _ *field, from source) error {
			return x.text(from.other.(*connection).Cursor(from.node))
		}},
		{"node: " + item + "!", "", func(x *execution, f *field, from source) error { return x.node(f.selection, from.view, from.node) }},
	})
}

func connectionEdges(x *execution, f *field, from source) error {
	nodes := from.other.(*connection).Nodes
	return x.list(f, len(nodes), func(i int) error {
		tree.Prefetch(nodes, i)
		from.node = nodes[i]
		return x.object(f.selection, f.typ.Elem.NamedType, from)
	})
}

func connectionCount(x *execution, _ *field, from source) error {
	c := from.other.(*connection)
	if c.count == nil {
		return x.number(0)
	}
	count, err := c.count()
	if err != nil {
		return err
	}
	return x.number(count)
}

var pageInfoFields = []member{
	{"hasNextPage: Boolean!", "", func(x *execution, _ *field, from source) error {
		c := from.other.(*connection)
		return x.either(c.HasNext, c.anyAfter)
	}},
	{"hasPreviousPage: Boolean!", "", func(x *execution, _ *field, from source) error {
		c := from.other.(*connection)
		return x.either(c.HasPrevious, c.anyBefore)
	}},
	{"startCursor: String", "", func(x *execution, _ *field, from source) error { return x.cursor(from.other.(*connection), 0) }},
	{"endCursor: String", "", func(x *execution, _ *field, from source) error {
		c := from.other.(*connection)
		return x.cursor(c, len(c.Nodes)-1)
	}},
}

func (x *execution) either(known bool, look func() (bool, error)) (err error) {
	if !known && look != nil {
		if known, err = look(); err != nil {
			return err
		}
	}
	return x.boolean(known)
}

func (x *execution) cursor(c *connection, i int) error {
	if len(c.Nodes) == 0 {
		return errNull
	}
	return x.text(c.Cursor(c.Nodes[i]))
}

// catchUp returns the view to read a page from, and marks new cursors with it. That is the given view, unless a cursor
// came from a server that had seen a later publish. A request reads the head again at most once.
func (x *execution) catchUp(view *forest.View, c *paging.Cursors, w paging.Window) (*forest.View, error) {
	if view.At != (forest.At{}) {
		return view, nil
	}
	seen, err := c.Seen(w.After, w.Before)
	if c.Seq = view.Seq(); err != nil || seen <= c.Seq {
		return view, err
	}
	if x.latest == nil {
		if x.latest, err = view.AtLeast(loader.Blocking(x.ctx), seen); err != nil {
			return nil, err
		}
	}
	if !x.latest.Schema.Same(view.Schema) {
		return nil, x.stop(fault.New(fault.Unavailable, "the content types have just changed: send the request again"))
	}
	c.Seq = x.latest.Seq()
	return x.latest.In(view.Locale)
}
