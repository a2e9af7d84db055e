package delivery

import (
	"strings"
	"sync"

	"treecms/internal/contenttype"
	"treecms/internal/forest"
	"treecms/internal/paging"
	"treecms/internal/tree"
)

// listResolver returns the resolver of a type's list.
func listResolver(t *contenttype.Type) resolver {
	return func(x *execution, f *field, _ source) error {
		view, c, err := x.readList(f, t)
		if err != nil {
			return err
		}
		return x.together(func() error { return x.object(f.selection, f.typ.NamedType, source{view: view, other: c}) })
	}
}

func (x *execution) readList(f *field, t *contenttype.Type) (*forest.View, *connection, error) {
	view, err := x.localized(f)
	if err != nil {
		return nil, nil, err
	}
	q := &contenttype.Query{Type: t, Spend: view.Session().Spend}
	if q.Where, err = x.where(f, t); err != nil {
		return nil, nil, err
	}
	if q.Order, err = x.orderBy(f, t); err != nil {
		return nil, nil, err
	}
	_, ofParent := x.textArgument(f, "parent")
	cursors, window := listCursors(q, ofParent), x.window(f)
	keys, err := window.Keys(cursors)
	if err != nil {
		return nil, nil, err
	}
	if view, err = x.catchUp(view, &cursors, window); err != nil {
		return nil, nil, err
	}
	q.Snapshot, q.Chain = view.Snapshot, view.Chain
	if exists, err := x.scope(f, view, q); err != nil || !exists {
		return view, &connection{}, err
	}
	c, err := x.page(q, cursors, keys)
	return view, c, err
}

// listCursors marks cursors with all that the meaning of their keys depends on.
func listCursors(q *contenttype.Query, ofParent bool) paging.Cursors {
	mark := []string{q.Type.Name}
	for _, step := range q.Order {
		mark = append(mark, orderValue(step))
	}
	if ofParent && len(q.Order) == 0 {
		mark = append(mark, "children")
	}
	return paging.Cursors{Field: strings.Join(mark, " ")}
}

// scope applies tree, parent and under to a query, and reports whether all that they name exists.
func (x *execution) scope(f *field, view *forest.View, q *contenttype.Query) (exists bool, err error) {
	if path, given := x.textArgument(f, "parent"); given {
		if q.Parent, err = x.atPath(f, view, path, nil); q.Parent == nil {
			return false, err
		}
	}
	if path, given := x.textArgument(f, "under"); given {
		if q.Under, err = x.atPath(f, view, path, nil); q.Under == nil {
			return false, err
		}
	}
	if name, given := x.textArgument(f, "tree"); given && q.Parent == nil && q.Under == nil {
		q.Tree, err = view.Snapshot.Root().Child(x.ctx, name)
		return q.Tree != nil, err
	}
	return true, nil
}

// page reads a window of a list. What the connection reads later waits for the store and is paid for at once, so it is
// remembered from one pass to the next.
func (x *execution) page(q *contenttype.Query, cursors paging.Cursors, keys contenttype.Window) (*connection, error) {
	ctx := x.ctx
	items, err := q.List(ctx, keys)
	if err != nil {
		return nil, err
	}
	c := &connection{count: sync.OnceValues(func() (int, error) { return q.Count(ctx) })}
	items, c.HasPrevious, c.HasNext = paging.Trim(items, keys)
	c.Nodes = make([]*tree.Node, len(items))
	for i, item := range items {
		c.Nodes[i] = item.Node
	}
	var keyOf map[*tree.Node]string
	c.Cursor = func(n *tree.Node) string {
		if keyOf == nil {
			keyOf = make(map[*tree.Node]string, len(items))
			for _, item := range items {
				keyOf[item.Node] = item.Key
			}
		}
		return cursors.Write(keyOf[n])
	}
	if keys.After != "" {
		c.anyBefore = sync.OnceValues(func() (bool, error) {
			first, err := q.List(ctx, contenttype.Window{Limit: 1})
			return len(first) > 0 && first[0].Key <= keys.After, err
		})
	}
	if keys.Before != "" {
		c.anyAfter = sync.OnceValues(func() (bool, error) {
			last, err := q.List(ctx, contenttype.Window{Limit: 1, FromEnd: true})
			return len(last) > 0 && last[0].Key >= keys.Before, err
		})
	}
	return c, nil
}
