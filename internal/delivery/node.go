package delivery

import (
	"context"
	"encoding/hex"
	"slices"
	"time"

	"treecms/graph/model"
	"treecms/internal/contenttype"
	"treecms/internal/forest"
	"treecms/internal/ordmap"
	"treecms/internal/paging"
	"treecms/internal/tree"
)

// nodeFields are the fields of Content.
var nodeFields = []member{
	{"id: ID!", "Differs between views and between locales.", nodeID},
	{"_uuid: UUID!", "The same in every view and locale.", func(x *execution, _ *field, from source) error {
		x.out = append(appendUUID(append(x.out, '"'), from.node.UUID), '"')
		return nil
	}},
	{"_version: String!", "Changes whenever the node's fields, or anything below it, do.", func(x *execution, _ *field, from source) error {
		x.out = append(hex.AppendEncode(append(x.out, '"'), from.node.Version[:]), '"')
		return nil
	}},
	{"_name: String!", "The last part of the path or, for a root, the tree's name.", func(x *execution, _ *field, from source) error {
		return x.text(from.node.Name)
	}},
	{"_path: String!", "", nodePath},
	{"_locale: String", "The forest's locale that is closest to the one asked for.", func(x *execution, _ *field, from source) error {
		return x.text(from.view.Locale)
	}},
	{"_updatedAt: DateTime!", "When the node's own fields last changed.", func(x *execution, _ *field, from source) error {
		x.out = append(from.content.Time.UTC().AppendFormat(append(x.out, '"'), time.RFC3339Nano), '"')
		return nil
	}},
	{"_parent: Content", "", func(x *execution, f *field, from source) error {
		return x.node(f.selection, from.view, from.node.Parent())
	}},
	{"_ancestors: [Content!]!", "From the tree's root down.", func(x *execution, f *field, from source) error {
		ancestors := from.node.Ancestors()
		if err := x.spend(len(ancestors)); err != nil {
			return err
		}
		return x.nodeList(f, from.view, ancestors)
	}},
	{"_children(" + bothPaging + "): ContentConnection!", "", nodeChildren},
	{"_descendants(depth: Int, " + forwardPaging + "): ContentConnection!", "In document order, and at most depth levels down.", nodeDescendants},
	{"_referrers(" + forwardPaging + "): ContentConnection!", "The nodes that have a reference to this one.", nodeReferrers},
}

var untypedFields = []member{{"attributes: JSON!", "", func(x *execution, _ *field, from source) error {
	x.out = from.content.AppendJSON(x.out, from.view.Chain)
	return nil
}}}

// node writes a node, or null, as the type that it has.
func (x *execution) node(s *selection, view *forest.View, n *tree.Node) error {
	if n == nil {
		return errNull
	}
	content, err := n.Content(x.ctx)
	if err != nil {
		return err
	}
	from := source{view: view, node: n, content: content}
	if known := s.compiled(content.Type); known != nil {
		return x.write(known, from)
	} else if x.schema.types.NodeType(content.Type) == nil {
		return x.object(s, untyped, from)
	}
	return x.object(s, content.Type, from)
}

func (x *execution) nodeList(f *field, view *forest.View, nodes []*tree.Node) error {
	return x.list(f, len(nodes), func(i int) error {
		tree.Prefetch(nodes, i)
		return x.node(f.selection, view, nodes[i])
	})
}

// nodeID writes the id that the fixed schema gives the same node.
func nodeID(x *execution, _ *field, from source) error {
	if x.idView != from.view {
		x.idView, x.idPrefix = from.view, appendText(x.idPrefix[:0], model.NewForest(x.ctx, from.view).ID)
		x.idPrefix[len(x.idPrefix)-1] = '/'
	}
	x.out = append(appendUUID(append(x.out, x.idPrefix...), from.node.UUID), '"')
	return nil
}

func nodePath(x *execution, _ *field, from source) error {
	start := len(x.out)
	x.out = from.node.AppendPath(append(x.out, '"'))
	if slices.ContainsFunc(x.out[start+1:], needsEscape) {
		x.out = appendText(x.out[:start], from.node.Path())
	} else {
		x.out = append(x.out, '"')
	}
	return nil
}

func nodeChildren(x *execution, f *field, from source) error {
	return x.related(f, from, "children", paging.Children, func(ctx context.Context, n *tree.Node) (int, error) {
		return n.CountChildren(ctx, ordmap.Range{})
	})
}

func nodeDescendants(x *execution, f *field, from source) error {
	levels, err := paging.Levels(x.intArgument(f, "depth"))
	if err != nil {
		return err
	}
	return x.related(f, from, "descendants", func(ctx context.Context, c paging.Cursors, n *tree.Node, w paging.Window) (paging.Page, error) {
		return paging.Descendants(ctx, c, n, levels, w)
	}, func(ctx context.Context, n *tree.Node) (int, error) { return n.CountDescendants(ctx, levels, x.spend) })
}

func nodeReferrers(x *execution, f *field, from source) error {
	return x.related(f, from, "referrers", paging.Referrers, contenttype.CountReferrers)
}

// related writes a connection of the nodes that stand in some relation to one.
func (x *execution) related(f *field, from source, relation string,
	read func(context.Context, paging.Cursors, *tree.Node, paging.Window) (paging.Page, error),
	count func(context.Context, *tree.Node) (int, error),
) error {
	cursors, window, n := paging.Cursors{Field: relation, Owner: from.node.UUID}, x.window(f), from.node
	view, err := x.catchUp(from.view, &cursors, window)
	if err == nil && view != from.view {
		n, err = view.Snapshot.Find(x.ctx, n.UUID)
	}
	if err != nil {
		return err
	}
	c := &connection{}
	if n != nil { // or else it is no longer published
		c.Page, err = read(x.ctx, cursors, n, window)
		c.count = func() (int, error) { return count(x.ctx, n) }
		// Even a page that is not complete yet took work to find.
		if err := x.spend(len(c.Nodes)); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	return x.object(f.selection, f.typ.NamedType, source{view: view, other: c})
}
