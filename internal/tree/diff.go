package tree

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/google/uuid"

	"treecms/internal/ordmap"
	"treecms/store/loader"
)

// Pair is one node in two snapshots. Before or After is nil where the node does not exist.
type Pair struct{ Before, After *Node }

// UUID returns the node's UUID.
func (p Pair) UUID() uuid.UUID { return cmp.Or(p.After, p.Before).UUID }

// Kinds is the ways in which a node changed.
type Kinds uint8

// The kinds of change. Reordered is a new position under the same parent. Restamped is content that was
// saved anew, whether or not its fields differ.
const (
	Added Kinds = 1 << iota
	Updated
	Moved
	Renamed
	Reordered
	Removed
	Restamped

	// Visible is the kinds that a person would call a change.
	Visible = Restamped - 1
)

// Kinds returns how the node itself differs, whatever happened below it.
func (p Pair) Kinds(ctx context.Context) (Kinds, error) {
	switch {
	case p.Before == nil:
		return Added, nil
	case p.After == nil:
		return Removed, nil
	}
	var kinds Kinds
	if p.After.parent != nil {
		before, after := p.Before.place(), p.After.place()
		if before.parent != after.parent {
			kinds |= Moved
		} else if before.position != after.position {
			kinds |= Reordered
		}
		if before.name != after.name {
			kinds |= Renamed
		}
	}
	if p.Before.Version == p.After.Version {
		return kinds, nil
	}
	records, err := loader.Map(ctx, []*Node{p.Before, p.After}, func(ctx context.Context, n *Node) (*record, error) { return n.record(ctx) })
	if err != nil || records[0].inline == nil && records[0].block == records[1].block {
		return kinds, err
	}
	before, after, err := p.Contents(ctx)
	if err != nil {
		return 0, err
	}
	if before.encoded != after.encoded {
		kinds |= Restamped
		if !before.Equal(after.Fields) {
			kinds |= Updated
		}
	}
	return kinds, nil
}

// Contents returns both sides' content, which is empty where the node does not exist.
func (p Pair) Contents(ctx context.Context) (before, after *Content, err error) {
	both, err := loader.Map(ctx, []*Node{p.Before, p.After}, func(ctx context.Context, n *Node) (*Content, error) {
		if n == nil {
			return emptyRoot.inline, nil
		}
		return n.Content(ctx)
	})
	if err != nil {
		return nil, nil, err
	}
	return both[0], both[1], nil
}

// FieldChange is an attribute that differs. A value is "" where the attribute is absent.
type FieldChange struct{ Name, Locale, Before, After string }

// TypeField stands for a node's type wherever fields are listed by name.
const TypeField = "_type"

// Changes lists how other differs from f: the type first, then attributes by name and locale.
func (f Fields) Changes(other Fields) []FieldChange {
	var changes []FieldChange
	if f.Type != other.Type {
		changes = append(changes, FieldChange{Name: TypeField, Before: quoteType(f.Type), After: quoteType(other.Type)})
	}
	for _, attr := range f.With(other.Attrs...).Attrs {
		if before, after := f.Exact(attr.Name, attr.Locale), other.Exact(attr.Name, attr.Locale); before != after {
			changes = append(changes, FieldChange{attr.Name, attr.Locale, before, after})
		}
	}
	return changes
}

func quoteType(name string) string {
	if name == "" {
		return ""
	}
	return Quote(name)
}

// Change is a node that differs between two snapshots.
type Change struct {
	Pair
	Kinds Kinds
	Trail Trail // to go on after it
}

// Diff yields the nodes that changed in one of the wanted ways, parents before their children, from just after
// a trail. It leaves out the hidden root, and does not read subtrees that are equal. An error ends the sequence.
func Diff(ctx context.Context, before, after *Snapshot, wanted Kinds, from Trail) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		d := differ{before: before, after: after, classify: true, visit: func(c Change) bool {
			if c.Kinds&wanted == 0 {
				return true
			}
			c.Kinds, c.Trail = c.Kinds&wanted, slices.Clone(c.Trail)
			return yield(c, nil)
		}}
		if err := d.below(ctx, Pair{before.Root(), after.Root()}, nil, from); err != nil && !errors.Is(err, errStopped) {
			yield(Change{}, err)
		}
	}
}

// NewVersions calls visit with every node of after whose version is not the one in before, ancestors of
// changed nodes included. It reads no leaf.
func NewVersions(ctx context.Context, before, after *Snapshot, visit func(ID) error) error {
	var failed error
	d := differ{before: before, after: after, visit: func(c Change) bool {
		if c.After != nil && (c.Before == nil || c.Before.Version != c.After.Version) {
			failed = visit(c.After.ID)
		}
		return failed == nil
	}}
	err := d.below(ctx, Pair{before.Root(), after.Root()}, nil, nil)
	return cmp.Or(failed, err)
}

var errStopped = errors.New("stopped")

// differ walks the entries that differ. A node that moved is visited where it is now; one that was removed,
// where it was.
type differ struct {
	before, after *Snapshot
	classify      bool
	visit         func(Change) bool
	leave         func(uuid.UUID) error // if set, told of each node that has left an entry but still exists
	paired        int                   // entries so far
	cold          bool                  // it has waited for the store since it last set out to scout
}

// deltas yields the entries that differ among a node's children, from a key.
func (p Pair) deltas(ctx context.Context, from string) iter.Seq2[ordmap.Delta, error] {
	return func(yield func(ordmap.Delta, error) bool) {
		before, err := p.Before.ChildMap(ctx)
		var after ordmap.Map
		if err == nil {
			after, err = p.After.ChildMap(ctx)
		}
		if err != nil {
			yield(ordmap.Delta{}, err)
		} else if before.Len()+after.Len() > 0 {
			ordmap.Diff(ctx, before, after, from)(yield)
		}
	}
}

func (d *differ) below(ctx context.Context, parent Pair, trail, from Trail) error {
	if parent.Before != nil && parent.After != nil && parent.Before.Version == parent.After.Version {
		return nil
	}
	start := ""
	if len(from) > 0 {
		start = from[0]
	}
	var group []ordmap.Delta
	size := 32 // it grows, so that a short page reads little and a long one in few rounds
	for delta, err := range parent.deltas(ctx, start) {
		if err != nil {
			return err
		}
		if group = append(group, delta); len(group) == size {
			if err := d.visitGroup(ctx, parent, group, trail, from); err != nil {
				return err
			}
			group, size = group[:0], min(4*size, walkGroup)
		}
	}
	return d.visitGroup(ctx, parent, group, trail, from)
}

func (d *differ) visitGroup(ctx context.Context, parent Pair, group []ordmap.Delta, trail, from Trail) error {
	changes, err := d.pairs(ctx, parent, group)
	if d.paired += len(changes); d.cold && err == nil {
		err = d.scout(ctx, changes)
	}
	for i := 0; i < len(changes) && err == nil; i++ {
		change, key := changes[i], group[i].Key
		if change.Pair == (Pair{}) {
			if _, id := splitKey(key); d.leave != nil {
				err = d.leave(id)
			}
			continue
		}
		var rest Trail
		change.Trail = append(trail, key) // a stack: visit copies what it keeps
		if len(from) > 0 && key == from[0] {
			rest = from[1:]
		} else if !d.visit(change) {
			return errStopped
		}
		err = d.below(ctx, change.Pair, change.Trail, rest)
	}
	return err
}

// scout reads ahead below some siblings, level by level, so that the walk does not wait for the store under each in turn.
// Like the groups, it reads more the longer the walk has gone on.
func (d *differ) scout(ctx context.Context, level []Change) error {
	for room := min(32+2*d.paired, walkGroup); ; room -= len(level) {
		level = slices.DeleteFunc(slices.Clone(level), func(c Change) bool {
			return c.Before == nil || c.After == nil || c.Before.Version == c.After.Version || c.After.size == 1
		})
		if level = level[:min(len(level), room)]; len(level) < 2 {
			return nil
		}
		d.cold = false
		below, err := loader.Map(ctx, level, func(ctx context.Context, parent Change) ([]Change, error) {
			var group []ordmap.Delta
			for delta, err := range parent.deltas(ctx, "") {
				if err != nil {
					return nil, err
				} else if group = append(group, delta); len(group) == room/len(level) {
					break
				}
			}
			return d.pairs(ctx, parent.Pair, group)
		})
		if err != nil {
			return err
		}
		level = slices.Concat(below...)
	}
}

func (d *differ) pairs(ctx context.Context, parent Pair, group []ordmap.Delta) ([]Change, error) {
	if len(group) == 0 {
		return nil, nil
	}
	return loader.Map(ctx, group, func(ctx context.Context, delta ordmap.Delta) (Change, error) {
		change, err := d.pair(ctx, parent, delta)
		d.cold = d.cold || loader.Pending(err)
		return change, err
	})
}

// pair finds both sides of a differing entry. It returns no pair for the place that a moved node has left.
func (d *differ) pair(ctx context.Context, parent Pair, delta ordmap.Delta) (c Change, err error) {
	_, id := splitKey(delta.Key)
	if delta.Had {
		c.Before = parent.Before.child(ordmap.Entry{Key: delta.Key, Value: delta.Before})
	} else if c.Before, err = d.before.Find(ctx, id); err != nil {
		return Change{}, err
	}
	if delta.Has {
		c.After = parent.After.child(ordmap.Entry{Key: delta.Key, Value: delta.After})
	} else if _, moved, err := ordmap.Lookup(ctx, d.after.Loader, d.after.Places, string(id[:])); moved || err != nil {
		return Change{}, err
	}
	if c.Before == nil || c.After == nil || c.Before.Version != c.After.Version {
		sides := [...]*Node{c.Before, c.After}
		err = loader.Each(ctx, len(sides), func(ctx context.Context, i int) error {
			_, err := sides[i].ChildMap(ctx)
			return err
		})
	}
	if err == nil && d.classify {
		c.Kinds, err = c.Pair.Kinds(ctx)
	}
	return c, err
}
