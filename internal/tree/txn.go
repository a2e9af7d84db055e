package tree

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/store"
)

// MaxWritten bounds a transaction's work: each change of a node counts the size of all its fields.
const MaxWritten = 1 << 30

// Txn collects changes to a snapshot in memory; Finish turns them into a new one. After an error, drop it.
type Txn struct {
	// Conform, if set, checks the fields that a node is about to get, and returns them in their stored form.
	Conform func(Fields) (Fields, error)
	// Revive, if set, brings the fields of an old version up to date before Restore gives them to a node.
	Revive func(context.Context, *Content) (Fields, error)
	// Rules is stored in all new content.
	Rules uint64
	// KeepStamps leaves edited nodes their author and time, for a change of form that is nobody's edit.
	KeepStamps bool

	base   *Snapshot
	stamp  Stamp
	root   *draft
	drafts map[uuid.UUID]*draft
	opened []*draft // the values of drafts, in a repeatable order

	size                     int
	copiedNodes, copiedBytes int
	grafting                 bool
}

// draft is a node while a transaction works on it. If a node has a draft, so have all its ancestors in the base.
type draft struct {
	id  uuid.UUID
	was *Node // in the base; nil if it is not there

	parent   *draft // nil if the node is nowhere
	name     string
	position string
	moved    bool // its entry in the base no longer counts

	fields  *Fields    // new fields, to be stamped
	content *Content   // or else new content, to be stored as it is
	twin    store.Hash // a stored version that it may turn out to equal
	fresh   bool       // the UUID was made here, so it has no past
	copied  bool       // see Effect
	forced  bool       // it was removed whatever refers to it

	arrived map[string][]*draft // children put here by this transaction, by folded name
	keys    []string            // sorted keys that they were given, even if they have left again
	dirty   bool                // it or something below it may have changed
}

// Edit starts a transaction whose changes will carry the stamp. The snapshot's loader must be a fork.
func (s *Snapshot) Edit(stamp Stamp) *Txn {
	root := &draft{id: RootUUID, was: s.Root()}
	return &Txn{base: s, stamp: stamp, root: root, drafts: map[uuid.UUID]*draft{RootUUID: root}, opened: []*draft{root}}
}

// Settings returns the hidden root's fields as they are now.
func (t *Txn) Settings(ctx context.Context) (Fields, error) { return t.root.fieldsOf(ctx) }

// Size returns how many bytes of fields the transaction has been given.
func (t *Txn) Size() int { return t.size }

func (t *Txn) register(d *draft) *draft {
	t.drafts[d.id], t.opened = d, append(t.opened, d)
	return d
}

// open returns the draft of a node of the base.
func (t *Txn) open(n *Node) *draft {
	if d := t.drafts[n.UUID]; d != nil {
		return d
	}
	return t.register(&draft{id: n.UUID, was: n, parent: t.open(n.parent), name: n.Name, position: n.position()})
}

// get returns the draft for any UUID. For an unknown one it is nowhere, and has no content.
func (t *Txn) get(ctx context.Context, id uuid.UUID) (*draft, error) {
	if d := t.drafts[id]; d != nil {
		return d, nil
	}
	n, err := t.base.Find(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case n == nil:
		return t.register(&draft{id: id}), nil
	}
	return t.open(n), nil
}

// resolve returns the draft of a node that is in the forest now.
func (t *Txn) resolve(ctx context.Context, ref Ref) (*draft, error) {
	if ref.Tree == "" {
		d, err := t.get(ctx, ref.UUID)
		if err == nil && (d == t.root || !d.under(t.root)) {
			return nil, ref.NotFound()
		}
		return d, err
	}
	d := t.root
	for _, name := range append([]string{ref.Tree}, SplitPath(ref.Path)...) {
		holders, err := t.named(ctx, d, name)
		if err != nil {
			return nil, err
		} else if len(holders) == 0 {
			return nil, ref.NotFound()
		}
		d = holders[0]
	}
	return d, nil
}

// under reports whether d is top or lies below it. There must be no cycle above d.
func (d *draft) under(top *draft) bool {
	for d != nil && d != top {
		d = d.parent
	}
	return d != nil
}

func (d *draft) key() string { return orderKey(d.position, d.id) }

// ref names the node for a message, as far as it can be placed.
func (d *draft) ref() string {
	var names []string
	for ; d.parent != nil && len(names) <= MaxDepth+1; d = d.parent {
		names = append(names, d.name)
	}
	if d.id != RootUUID || len(names) == 0 {
		return d.id.String()
	}
	slices.Reverse(names)
	return names[0] + ":/" + strings.Join(names[1:], "/")
}

// named returns the children of d that have a name: at most one, unless a merge or graft is under way.
func (t *Txn) named(ctx context.Context, d *draft, name string) ([]*draft, error) {
	holders := slices.Clone(d.arrived[Fold(name)])
	if d.was != nil {
		n, err := d.was.Child(ctx, name)
		if err != nil {
			return nil, err
		}
		if n != nil && !t.open(n).moved {
			holders = append(holders, t.open(n))
		}
	}
	return holders, nil
}

// children returns all the children that d has now, in order.
func (t *Txn) children(ctx context.Context, d *draft) ([]*draft, error) {
	var list []*draft
	if d.was != nil {
		nodes, err := d.was.Children(ctx, ordmap.Range{})
		if err != nil {
			return nil, err
		}
		for _, n := range nodes {
			if child := t.open(n); !child.moved {
				list = append(list, child)
			}
		}
	}
	for _, holders := range d.arrived {
		list = append(list, holders...)
	}
	if len(d.arrived) > 0 {
		slices.SortFunc(list, func(a, b *draft) int { return strings.Compare(a.key(), b.key()) })
	}
	return list, nil
}

func (d *draft) soil() {
	for ; d != nil && !d.dirty; d = d.parent {
		d.dirty = true
	}
}

// detach takes a node, with what is below it, out of the forest.
func (d *draft) detach() {
	if d.parent != nil && d.moved {
		name := Fold(d.name)
		d.parent.arrived[name] = slices.DeleteFunc(d.parent.arrived[name], func(other *draft) bool { return other == d })
	}
	d.parent.soil()
	d.parent, d.moved = nil, true
}

// attach puts a node somewhere, and checks nothing.
func (d *draft) attach(parent *draft, name, position string) {
	d.detach()
	d.parent, d.name, d.position = parent, name, position
	if parent.arrived == nil {
		parent.arrived = map[string][]*draft{}
	}
	folded := Fold(name)
	parent.arrived[folded] = append(parent.arrived[folded], d)
	key := d.key()
	if i, found := slices.BinarySearch(parent.keys, key); !found {
		parent.keys = slices.Insert(parent.keys, i, key)
	}
	parent.soil()
}

// fieldsOf returns the fields that a node has now.
func (d *draft) fieldsOf(ctx context.Context) (Fields, error) {
	switch {
	case d.fields != nil:
		return *d.fields, nil
	case d.content != nil:
		return d.content.Fields, nil
	case d.was == nil:
		return Fields{}, nil
	}
	content, err := d.was.Content(ctx)
	if err != nil {
		return Fields{}, err
	}
	return content.Fields, nil
}

func (t *Txn) setFields(d *draft, f Fields) error {
	if slices.ContainsFunc(f.Attrs, func(a Attr) bool { return a.Name == TypeField }) {
		return fault.New(fault.Invalid, "an attribute cannot be called %s, which stands for the node's type", TypeField)
	}
	if t.Conform != nil && d != t.root {
		var err error
		if f, err = t.Conform(f); err != nil {
			return err
		}
	}
	size := f.size()
	if t.size += size; size > MaxContent {
		return fault.New(fault.LimitExceeded, "the content of %q has %d bytes; the limit is %d", d.ref(), size, MaxContent)
	} else if t.size > MaxWritten {
		return fault.New(fault.LimitExceeded, "the edits of one commit may rewrite at most %d MiB of content", MaxWritten>>20)
	}
	d.fields, d.content = &f, nil
	d.soil()
	return nil
}

// drop removes a node that a side has removed, which settled then whether references stood in the way.
func (d *draft) drop() {
	d.detach()
	d.forced = true
}
