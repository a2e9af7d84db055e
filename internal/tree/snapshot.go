// Package tree is the non-destructive tree: it reads, edits, compares, merges and grafts snapshots of a forest.
//
// A snapshot never changes. An edit makes new versions of a node and its ancestors and shares the rest.
// A version is the hash of a node's record, so it stands for the whole subtree. A node's name and position
// belong to its parent's record, so a move does not touch what is moved.
//
// All trees hang under one hidden root, whose attributes are the forest's settings. Lookups return nil, not
// an error, for what does not exist, and every read may run inside loader.Each.
package tree

import (
	"context"
	"strings"
	"sync"

	"github.com/google/uuid"

	"treecms/internal/codec"
	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/store"
	"treecms/store/loader"
)

// RootUUID is the hidden root's UUID in every forest.
var RootUUID = uuid.Max

// Roots is all that a revision stores of a snapshot. The zero Roots is the empty forest.
type Roots struct {
	Node   store.Hash // the hidden root's version
	Places store.Hash // UUID -> parent, position and name
	Index  store.Hash // entries derived from content, which this package only carries along
	Past   store.Hash // former names and deleted nodes: the only part that depends on history
}

// Snapshot reads one state of a forest. It remembers the parents that it has located, so make one for each request.
type Snapshot struct {
	Roots
	Loader *loader.Loader

	root    Node
	mu      sync.Mutex
	parents map[uuid.UUID]*Node
}

// Open returns the snapshot with the given roots.
func Open(l *loader.Loader, roots Roots) *Snapshot {
	s := &Snapshot{Roots: roots, Loader: l}
	s.root.ID, s.root.snapshot = ID{RootUUID, roots.Node}, s
	return s
}

// Root returns the hidden root. Its children are the roots of the trees.
func (s *Snapshot) Root() *Node { return &s.root }

// At returns the node at a path in a tree.
func (s *Snapshot) At(ctx context.Context, tree, path string) (*Node, error) {
	root, err := s.root.Child(ctx, tree)
	if root == nil {
		return nil, err
	}
	return root.At(ctx, path)
}

// At returns the node at a path below n.
func (n *Node) At(ctx context.Context, path string) (*Node, error) {
	for name := range strings.SplitSeq(path, "/") {
		if name == "" {
			continue
		}
		var err error
		if n, err = n.Child(ctx, name); n == nil {
			return nil, err
		}
	}
	return n, nil
}

// Resolve returns the node that a reference names.
func (s *Snapshot) Resolve(ctx context.Context, ref Ref) (*Node, error) {
	if ref.Tree != "" {
		return s.At(ctx, ref.Tree, ref.Path)
	}
	return s.Find(ctx, ref.UUID)
}

// ResolveIn returns the node that a reference names in the first snapshot that has one, or nil.
func ResolveIn(ctx context.Context, ref Ref, snapshots ...*Snapshot) (*Node, error) {
	for _, s := range snapshots {
		if n, err := s.Resolve(ctx, ref); n != nil || err != nil {
			return n, err
		}
	}
	return nil, nil
}

// Find returns the node with a UUID, in whichever tree it is. It never returns the hidden root.
func (s *Snapshot) Find(ctx context.Context, id uuid.UUID) (*Node, error) {
	if known, ok := s.Loader.Recall(s.Node, id).(*located); ok {
		parent, err := s.findParent(ctx, known.parent)
		if err != nil {
			return nil, err
		}
		return &Node{link: known.link, parent: parent, snapshot: s}, nil
	}
	node, err := s.search(ctx, id)
	if node != nil {
		s.Loader.Remember(s.Node, id, func() any {
			known := &located{node.link, node.parent.UUID}
			known.Name, known.key = strings.Clone(node.Name), strings.Clone(node.key) // or it would hold their page
			return known
		})
	}
	return node, err
}

// located is where a search found a node. Lists and references ask for the same nodes in request after request.
type located struct {
	link
	parent uuid.UUID
}

func (s *Snapshot) search(ctx context.Context, id uuid.UUID) (*Node, error) {
	key := string(id[:])
	trees, err := s.root.ChildMap(ctx)
	if err != nil {
		return nil, err
	}
	// Every search goes on to the node's ancestors, and the last of those needs no index.
	if e, ok := trees.Glance(func(e ordmap.Entry) bool { return strings.HasSuffix(e.Key, key) }); ok {
		return s.root.child(e), nil
	}
	value, ok, err := ordmap.Lookup(ctx, s.Loader, s.Places, key)
	if !ok {
		return nil, err
	}
	at := parsePlace(value)
	parent, err := s.findParent(ctx, at.parent)
	if err != nil {
		return nil, err
	}
	var node *Node
	if parent != nil {
		node, err = parent.childAt(ctx, orderKey(at.position, id))
	}
	if node == nil && err == nil {
		err = fault.New(fault.Corrupt, "the index places node %s where it is not", id)
	}
	return node, err
}

func (s *Snapshot) findParent(ctx context.Context, id uuid.UUID) (*Node, error) {
	if id == RootUUID {
		return &s.root, nil
	}
	s.mu.Lock()
	node := s.parents[id]
	s.mu.Unlock()
	if node != nil {
		return node, nil
	}
	node, err := s.Find(ctx, id)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.parents == nil {
		s.parents = map[uuid.UUID]*Node{}
	}
	s.parents[id] = node
	return node, err
}

// place is where a node is: an entry of the Places map.
type place struct {
	parent   uuid.UUID
	position string
	name     string
}

func (p place) encode() codec.Writer {
	return make(codec.Writer, 0, 24+len(p.position)+len(p.name)).UUID(p.parent).Text(p.position).Text(p.name)
}

func readPlace(r *codec.Reader) place { return place{r.UUID(), r.Text(), r.Text()} }

func parsePlace(value string) place {
	r := codec.Read(value)
	return readPlace(&r)
}
