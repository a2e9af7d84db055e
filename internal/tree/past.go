package tree

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"treecms/internal/codec"
	"treecms/internal/ordmap"
	"treecms/store"
	"treecms/store/loader"
)

// The Past map has three kinds of key.
const (
	formerPrefix  = "f" // parent, folded name, 0, UUID -> when the node left that name
	gravePrefix   = "g" // UUID -> a removed node's last place and version
	removalPrefix = "r" // time, UUID -> the top of a removed subtree
)

func sortableTime(t time.Time) string {
	return string(binary.BigEndian.AppendUint64(nil, uint64(t.UnixMicro())))
}

func formerKey(parent uuid.UUID, name string) string {
	return formerPrefix + string(parent[:]) + Fold(name) + "\x00"
}

// appendFormer remembers a node's old name, unless it still has it. One entry serves all its descendants too.
func appendFormer(edits []ordmap.Edit, id uuid.UUID, old, now place, when time.Time) []ordmap.Edit {
	if old.parent == now.parent && Fold(old.name) == Fold(now.name) {
		return edits
	}
	return append(edits, ordmap.Edit{Key: formerKey(old.parent, old.name) + string(id[:]), Value: sortableTime(when)})
}

// Redirect returns the node that is or once was at a path below n. For each name it tries the present child
// first, and then the nodes that had the name, the latest first.
func (n *Node) Redirect(ctx context.Context, path string) (*Node, error) {
	type step struct {
		id   uuid.UUID
		left int
	}
	// Former names can form loops, so a path is not bounded by the tree.
	const maxSteps = 10_000
	if strings.Count(path, "/") > 2*MaxDepth {
		return nil, nil
	}
	s, tried := n.snapshot, map[step]bool{}
	var follow func(id uuid.UUID, names []string) (*Node, error)
	follow = func(id uuid.UUID, names []string) (*Node, error) {
		if tried[step{id, len(names)}] || len(tried) == maxSteps {
			return nil, nil
		}
		tried[step{id, len(names)}] = true
		node, err := s.Find(ctx, id)
		if err != nil || len(names) == 0 {
			return node, err
		}
		holders, err := s.holders(ctx, node, id, names[0])
		for i := 0; i < len(holders) && err == nil; i++ {
			if node, err = follow(holders[i], names[1:]); node != nil {
				return node, nil
			}
		}
		return nil, err
	}
	return follow(n.UUID, SplitPath(path))
}

// holders returns who has or had a name under a parent, which is nil if it was removed.
func (s *Snapshot) holders(ctx context.Context, parent *Node, id uuid.UUID, name string) ([]uuid.UUID, error) {
	var ids []uuid.UUID
	if parent != nil {
		child, err := parent.Child(ctx, name)
		if err != nil {
			return nil, err
		} else if child != nil {
			ids = append(ids, child.UUID)
		}
	}
	prefix := formerKey(id, name)
	entries, err := s.listPast(ctx, ordmap.Prefix(prefix))
	slices.SortStableFunc(entries, func(a, b ordmap.Entry) int { return strings.Compare(b.Value, a.Value) })
	for _, e := range entries {
		if rest := e.Key[len(prefix):]; len(rest) == len(id) {
			ids = append(ids, uuid.UUID([]byte(rest)))
		}
	}
	return ids, err
}

func (s *Snapshot) listPast(ctx context.Context, r ordmap.Range) ([]ordmap.Entry, error) {
	past, err := ordmap.Open(ctx, s.Loader, s.Past)
	if err != nil {
		return nil, err
	}
	return past.List(ctx, r)
}

type grave struct {
	place   place
	version store.Hash
	stamp   Stamp
}

func removalKey(id uuid.UUID, when time.Time) string {
	return removalPrefix + sortableTime(when) + string(id[:])
}

func appendGrave(edits []ordmap.Edit, n *Node, stamp Stamp, top bool) []ordmap.Edit {
	value := n.place().encode().Hash(n.Version).Text(stamp.Author).Time(stamp.Time)
	edits = append(edits, ordmap.Edit{Key: gravePrefix + string(n.UUID[:]), Value: string(value)})
	if top {
		edits = appendRemoval(edits, n, n.Ref(), stamp)
	}
	return edits
}

func appendRemoval(edits []ordmap.Edit, n *Node, at Ref, stamp Stamp) []ordmap.Edit {
	value := codec.Writer{}.UUID(n.UUID).Hash(n.Version).Text(at.Tree).Text(at.Path).Int(n.size).Text(stamp.Author).Time(stamp.Time)
	return append(edits, ordmap.Edit{Key: removalKey(n.UUID, stamp.Time), Value: string(value)})
}

// grave returns what is remembered of a removed node, or the zero grave.
func (s *Snapshot) grave(ctx context.Context, id uuid.UUID) (grave, error) {
	value, ok, err := ordmap.Lookup(ctx, s.Loader, s.Past, gravePrefix+string(id[:]))
	if !ok {
		return grave{}, err
	}
	return parseGrave(value), nil
}

func parseGrave(value string) grave {
	r := codec.Read(value)
	return grave{readPlace(&r), r.Hash(), Stamp{r.Text(), r.Time()}}
}

// unbury forgets that a node was removed, if it was, and returns its last version, so that its history goes on.
// Children that went with it and do not come back are listed as removals of their own.
func (f *finisher) unbury(ctx context.Context, d *draft) (*Node, error) {
	g, err := f.base.grave(ctx, d.id)
	if g.version.IsZero() {
		return nil, err
	}
	f.past = append(f.past, ordmap.Edit{Key: gravePrefix + string(d.id[:]), Delete: true}, ordmap.Edit{Key: removalKey(d.id, g.stamp.Time), Delete: true})
	last, err := f.base.Version(ctx, ID{d.id, g.version})
	if last == nil {
		return nil, err
	}
	children, err := last.Children(ctx, ordmap.Range{})
	if errors.Is(err, loader.ErrMissing) { // they have been pruned
		return last, nil
	}
	for _, child := range children {
		if back := f.drafts[child.UUID]; back != nil && back.under(f.root) {
			continue
		}
		if own, err := f.base.grave(ctx, child.UUID); err != nil {
			return nil, err
		} else if own.version == child.Version && own.stamp.Time.Equal(g.stamp.Time) {
			at, _ := ParseRef(strings.TrimSuffix(d.ref(), "/") + "/" + child.Name)
			f.past = appendRemoval(f.past, child, at, g.stamp)
		}
	}
	return last, err
}

// Removal is a subtree that was removed and has not been restored.
type Removal struct {
	ID         // the last version, for Restore
	Tree, Path string
	Size       int // nodes in the subtree
	Stamp
	Key string // for the next call of Removals
}

// Removals lists removed subtrees, the latest first, from after the one with a Key or from the start.
func (s *Snapshot) Removals(ctx context.Context, after string, limit int) ([]Removal, error) {
	r := ordmap.Prefix(removalPrefix)
	if r.Reverse, r.Limit = true, limit; after != "" {
		r.To = removalPrefix + after
	}
	entries, err := s.listPast(ctx, r)
	list := make([]Removal, len(entries))
	for i, e := range entries {
		r := codec.Read(e.Value)
		list[i] = Removal{ID{r.UUID(), r.Hash()}, r.Text(), r.Text(), r.Int(), Stamp{r.Text(), r.Time()}, e.Key[len(removalPrefix):]}
	}
	return list, err
}
