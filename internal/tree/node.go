package tree

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync/atomic"

	"treecms/internal/ordmap"
	"treecms/store/loader"
)

// Node is a node in its place in a snapshot. Its ID, name and path are known without reading its record.
// A Node from Snapshot.Version has no place: it has no parent, name or path.
type Node struct {
	link
	parent   *Node
	snapshot *Snapshot
	loaded   atomic.Pointer[record]
}

// Snapshot returns the snapshot that the node was read from.
func (n *Node) Snapshot() *Snapshot { return n.snapshot }

// Parent returns the node's parent, or nil for the root of a tree.
func (n *Node) Parent() *Node {
	if n.parent == nil || n.parent.UUID == RootUUID {
		return nil
	}
	return n.parent
}

// Ancestors returns the nodes above n, from its tree's root down.
func (n *Node) Ancestors() []*Node {
	list := make([]*Node, 0, 4)
	for up := n.Parent(); up != nil; up = up.Parent() {
		list = append(list, up)
	}
	slices.Reverse(list)
	return list
}

// Tree returns the root of the node's tree, whose name is the tree's.
func (n *Node) Tree() *Node {
	for n.Parent() != nil {
		n = n.parent
	}
	return n
}

// Path returns the node's path in its tree.
func (n *Node) Path() string { return string(n.AppendPath(make([]byte, 0, 64))) }

// AppendPath appends the node's path.
func (n *Node) AppendPath(out []byte) []byte {
	switch parent := n.Parent(); {
	case parent == nil:
		return append(out, '/')
	case parent.Parent() != nil:
		out = parent.AppendPath(out)
	}
	return append(append(out, '/'), n.Name...)
}

// Ref returns the node's tree and path.
func (n *Node) Ref() Ref { return Ref{Tree: n.Tree().Name, Path: n.Path()} }

// Key returns bytes that sort the node among its siblings, and that no sibling shares.
func (n *Node) Key() string { return n.key }

// Size returns the number of nodes in the subtree, n included.
func (n *Node) Size() int { return n.size }

func (n *Node) place() place { return place{n.parent.UUID, n.position(), n.Name} }

func (n *Node) record(ctx context.Context) (*record, error) {
	if rec := n.loaded.Load(); rec != nil {
		return rec, nil
	}
	rec, err := loadRecord(ctx, n.snapshot.Loader, n.ID)
	if err == nil {
		n.loaded.Store(rec)
	}
	return rec, err
}

// Content returns the node's type, attributes and provenance.
func (n *Node) Content(ctx context.Context) (*Content, error) {
	rec, err := n.record(ctx)
	if err != nil {
		return nil, err
	}
	return rec.content(ctx, n.snapshot.Loader)
}

// State returns what indexes see of the node.
func (n *Node) State(ctx context.Context) (State, error) {
	content, err := n.Content(ctx)
	return State{n.parent.UUID, content}, err
}

// Preload reads the content of many nodes together. It skips nil nodes.
func Preload(ctx context.Context, nodes []*Node) error {
	return loader.Each(ctx, len(nodes), func(ctx context.Context, i int) (err error) {
		if Prefetch(nodes, i); nodes[i] != nil {
			_, err = nodes[i].Content(ctx)
		}
		return err
	})
}

// ChildMap returns the map of n's children. A nil node has none.
func (n *Node) ChildMap(ctx context.Context) (ordmap.Map, error) {
	if n == nil || n.size == 1 {
		return ordmap.Map{}, nil
	}
	rec, err := n.record(ctx)
	if err != nil {
		return ordmap.Map{}, err
	}
	return ordmap.Map{Loader: n.snapshot.Loader, Root: rec.children}, nil
}

func (n *Node) child(e ordmap.Entry) *Node {
	child := &Node{parent: n, snapshot: n.snapshot}
	child.parse(e)
	return child
}

func (n *Node) childAt(ctx context.Context, key string) (*Node, error) {
	children, err := n.ChildMap(ctx)
	if err != nil {
		return nil, err
	}
	value, ok, err := children.Get(ctx, key)
	if !ok {
		return nil, err
	}
	return n.child(ordmap.Entry{Key: key, Value: value}), nil
}

// Child returns the child with a name, in any letter case or Unicode form.
func (n *Node) Child(ctx context.Context, name string) (*Node, error) {
	children, err := n.ChildMap(ctx)
	if children.Len() == 0 {
		return nil, err
	}
	if e, ok := children.Glance(func(e ordmap.Entry) bool { return hasName(e, name) }); ok {
		return n.child(e), nil
	}
	return n.lookUpChild(ctx, name)
}

func (n *Node) lookUpChild(ctx context.Context, name string) (*Node, error) {
	rec, err := n.record(ctx)
	if err != nil {
		return nil, err
	}
	key, ok, err := ordmap.Lookup(ctx, n.snapshot.Loader, rec.names, Fold(name))
	if !ok {
		return nil, err
	}
	return n.childAt(ctx, key)
}

// Children returns the children whose Key is in a range. The zero range is all of them, in order.
func (n *Node) Children(ctx context.Context, r ordmap.Range) ([]*Node, error) {
	children, err := n.ChildMap(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := children.List(ctx, r)
	return n.ChildrenFrom(entries), err
}

// ChildrenFrom returns the children that entries of n's ChildMap stand for.
func (n *Node) ChildrenFrom(entries []ordmap.Entry) []*Node {
	nodes, list := make([]Node, len(entries)), make([]*Node, len(entries))
	for i, e := range entries {
		nodes[i].parent, nodes[i].snapshot, list[i] = n, n.snapshot, &nodes[i]
		nodes[i].parse(e)
	}
	return list
}

// CountChildren returns how many children have a Key between a range's bounds.
func (n *Node) CountChildren(ctx context.Context, r ordmap.Range) (int, error) {
	children, err := n.ChildMap(ctx)
	if err != nil {
		return 0, err
	}
	return children.Count(ctx, r)
}

// ChildrenAt returns up to limit children, from the one that has index siblings before it.
func (n *Node) ChildrenAt(ctx context.Context, index, limit int) ([]*Node, error) {
	children, err := n.ChildMap(ctx)
	if err != nil || limit == 0 {
		return nil, err
	}
	key, ok, err := children.KeyAt(ctx, index)
	if !ok {
		return nil, err
	}
	return n.Children(ctx, ordmap.Range{From: key, Limit: limit})
}

// Index returns how many siblings come before the node. A tree's siblings are the other trees.
func (n *Node) Index(ctx context.Context) (int, error) {
	return n.parent.CountChildren(ctx, ordmap.Range{To: n.key})
}

// Version returns any stored version of a node of this forest, without a place, or nil if there is none.
func (s *Snapshot) Version(ctx context.Context, id ID) (*Node, error) {
	rec, err := loadRecord(ctx, s.Loader, id)
	if err == nil {
		_, err = rec.content(ctx, s.Loader) // a prune may have taken it first
	}
	if id.UUID == RootUUID || errors.Is(err, loader.ErrMissing) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	node := &Node{link: link{ID: id, size: rec.size, height: len(rec.heights)}, snapshot: Open(s.Loader.Lenient(), s.Roots)}
	node.loaded.Store(rec)
	return node, nil
}

// SettingsHistory yields the forest's settings, and then each earlier state of them that is still stored.
func (s *Snapshot) SettingsHistory(ctx context.Context) iter.Seq2[Fields, error] {
	return func(yield func(Fields, error) bool) {
		for version := s.Node; !version.IsZero(); {
			content, err := Open(s.Loader, Roots{Node: version}).root.Content(ctx)
			if err != nil {
				if !errors.Is(err, loader.ErrMissing) {
					yield(Fields{}, err)
				}
				return
			} else if !yield(content.Fields, nil) {
				return
			}
			version = content.Previous
		}
	}
}

// Previous returns the version that the node had before its content last changed, or nil. Following it
// from version to version lists the node's own history.
func (n *Node) Previous(ctx context.Context) (*Node, error) {
	content, err := n.Content(ctx)
	if err != nil || content.Previous.IsZero() {
		return nil, err
	}
	return n.snapshot.Version(ctx, ID{n.UUID, content.Previous})
}
