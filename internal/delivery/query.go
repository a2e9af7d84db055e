package delivery

import (
	"context"
	"fmt"

	"treecms/graph/model"
	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
	"treecms/store/loader"
)

const lookupArguments = "(tree: String, path: String, uuid: UUID, locale: String): "

func queryFields(types *contenttype.Schema) []member {
	var fields []member
	for _, t := range types.Types {
		if !t.IsNode() {
			continue
		}
		one, list := contenttype.RootFields(t.Name)
		fields = append(fields,
			member{one + lookupArguments + t.Name, "The " + t.Name + " with a path or a UUID.", lookup(t)},
			member{fmt.Sprintf("%s(tree: String, parent: String, under: String, where: %sFilter, orderBy: [%[2]sOrder!], locale: String, %s): %[2]sConnection!",
				list, t.Name, bothPaging), "With parent, only the children of that path; with under, only what is below it.", listResolver(t)})
	}
	return append(fields,
		member{"content" + lookupArguments + "Content", "The node with a path or a UUID, whatever its type.", lookup(nil)},
		member{"node(id: ID!): Node", "The node with an id of this view.", queryNode},
		member{"_sdl: String!", "This schema as SDL.", func(x *execution, _ *field, _ source) error { return x.text(x.schema.sdl) }})
}

// localized returns the view in a root field's locale.
func (x *execution) localized(f *field) (*forest.View, error) {
	if locale, given := x.textArgument(f, "locale"); given {
		return x.view.In(locale)
	}
	return x.view, nil
}

// rootNode writes what a root field has found.
func (x *execution) rootNode(f *field, view *forest.View, n *tree.Node) error {
	x.nodes++
	return x.together(func() error { return x.node(f.selection, view, n) })
}

func queryNode(x *execution, f *field, _ source) error {
	id, _ := x.textArgument(f, "id")
	address, err := model.ParseAddress(id)
	if err != nil {
		return err
	} else if address.At != x.view.At || tree.Fold(address.Forest) != tree.Fold(x.view.Name) {
		return errNull // another view has other types and needs other rights
	}
	view, err := x.view.In(address.Locale)
	if err != nil {
		return err
	}
	n, err := view.Snapshot.Find(x.ctx, address.UUID)
	if err != nil {
		return err
	}
	return x.rootNode(f, view, n)
}

// lookup returns the resolver that finds one node of a type, or of any if t is nil.
func lookup(t *contenttype.Type) resolver {
	return func(x *execution, f *field, _ source) error {
		view, err := x.localized(f)
		if err != nil {
			return err
		}
		id, err := x.argument(f, "uuid")
		if err != nil {
			return err
		}
		var n *tree.Node
		switch path, byPath := x.textArgument(f, "path"); {
		case byPath == (id != nil):
			err = fault.New(fault.BadRequest, "give either path or uuid")
		case byPath:
			n, err = x.atPath(f, view, path, t)
		default:
			n, err = x.withUUID(f, view, id, t)
		}
		if err != nil {
			return err
		}
		return x.rootNode(f, view, n)
	}
}

func (x *execution) withUUID(f *field, view *forest.View, value any, t *contenttype.Type) (*tree.Node, error) {
	id, err := model.UnmarshalUUID(value)
	if err != nil {
		return nil, err
	}
	n, err := view.Snapshot.Find(x.ctx, id)
	if name, given := x.textArgument(f, "tree"); n == nil || given && tree.Fold(name) != tree.Fold(n.Tree().Name) {
		return nil, err
	}
	return ofType(x.ctx, n, t)
}

// ofType returns the node if it has the type, or if t is nil.
func ofType(ctx context.Context, n *tree.Node, t *contenttype.Type) (*tree.Node, error) {
	if t == nil {
		return n, nil
	}
	content, err := n.Content(ctx)
	if err != nil || content.Type != t.Name {
		return nil, err
	}
	return n, nil
}

// atPath returns the node of a type at a path: in the field's tree or, if it names none, in the one tree that has such a node.
func (x *execution) atPath(f *field, view *forest.View, path string, t *contenttype.Type) (*tree.Node, error) {
	if name, given := x.textArgument(f, "tree"); given {
		n, err := view.Snapshot.At(x.ctx, name, path)
		if n == nil {
			return nil, err
		}
		return ofType(x.ctx, n, t)
	}
	roots, err := view.Snapshot.Root().Children(x.ctx, ordmap.Range{Limit: forest.MaxNodes + 1})
	if err == nil {
		err = x.stop(view.Session().Spend(len(roots)))
	}
	if err != nil {
		return nil, err
	}
	candidates, err := loader.Map(x.ctx, roots, func(ctx context.Context, root *tree.Node) (*tree.Node, error) {
		n, err := root.At(ctx, path)
		if n == nil {
			return nil, err
		}
		return ofType(ctx, n, t)
	})
	var found *tree.Node
	for _, n := range candidates {
		if n != nil && found != nil {
			return nil, fault.New(fault.BadRequest, "the trees %q and %q both have %.300q: choose one with tree", found.Tree().Name, n.Tree().Name, path)
		} else if n != nil {
			found = n
		}
	}
	return found, err
}
