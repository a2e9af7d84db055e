package tree

import (
	"cmp"
	"context"
	"strconv"

	"github.com/google/uuid"

	"treecms/internal/fault"
)

// Edit is one change to a forest.
type Edit interface {
	// apply returns the node that the edit made or changed, or nil.
	apply(ctx context.Context, t *Txn) (*draft, error)
}

// Apply makes the edits in order, and returns the UUID of each one's node, or the nil UUID for a removal.
// An error's path starts with the index of the edit.
func (t *Txn) Apply(ctx context.Context, edits ...Edit) ([]uuid.UUID, error) {
	ids := make([]uuid.UUID, len(edits))
	for i, edit := range edits {
		d, err := edit.apply(ctx, t)
		if err != nil {
			return nil, fault.At(err, strconv.Itoa(i))
		}
		if d != nil {
			ids[i] = d.id
		}
	}
	return ids, nil
}

// Subjects returns the nodes that edits change or add to, for reading ahead.
func Subjects(edits []Edit) []Ref {
	refs := make([]Ref, 0, len(edits))
	for _, edit := range edits {
		switch e := edit.(type) {
		case Add:
			refs = append(refs, e.Parent)
		case Update:
			refs = append(refs, e.Node)
		case Move:
			refs = append(refs, e.Node)
		case Remove:
			refs = append(refs, e.Node)
		}
	}
	return refs
}

// AddTree adds a tree.
type AddTree struct {
	Name   string
	UUID   uuid.UUID // nil for a new one
	Fields Fields
}

func (e AddTree) apply(ctx context.Context, t *Txn) (*draft, error) {
	return t.create(ctx, t.root, Add{Name: e.Name, UUID: e.UUID, Fields: e.Fields})
}

// Configure sets the forest's settings, which are attributes of the hidden root.
type Configure struct{ Set []Attr }

func (e Configure) apply(ctx context.Context, t *Txn) (*draft, error) {
	fields, err := t.root.fieldsOf(ctx)
	if err != nil {
		return nil, err
	}
	return nil, t.setFields(t.root, fields.With(e.Set...))
}

// Add adds a node.
type Add struct {
	Parent Ref
	Name   string
	UUID   uuid.UUID // nil for a new one
	Fields Fields
	Anchor
}

func (e Add) apply(ctx context.Context, t *Txn) (*draft, error) {
	parent, err := t.resolve(ctx, e.Parent)
	if err != nil {
		return nil, fault.At(err, "parent")
	}
	return t.create(ctx, parent, e)
}

func (t *Txn) create(ctx context.Context, parent *draft, e Add) (*draft, error) {
	var d *draft
	var err error
	if e.UUID == uuid.Nil {
		d = t.newDraft()
	} else if d, err = t.get(ctx, e.UUID); err != nil {
		return nil, err
	} else if d.was != nil || d.moved {
		return nil, fault.At(fault.New(fault.Invalid, "the UUID %s is in use", e.UUID), "uuid")
	}
	sibling, before, err := t.sibling(ctx, e.Anchor)
	if err != nil {
		return nil, err
	}
	position, err := t.positionFor(ctx, d, parent, sibling, before)
	if err != nil {
		return nil, err
	}
	if err := t.put(ctx, d, parent, e.Name, position); err != nil {
		return nil, err
	}
	return d, t.setFields(d, Fields{Type: e.Fields.Type}.With(e.Fields.Attrs...))
}

// newDraft makes a node with a time-ordered UUID, so that new nodes are neighbours in the indexes.
func (t *Txn) newDraft() *draft { return t.register(&draft{id: uuid.Must(uuid.NewV7()), fresh: true}) }

// put is attach with every check.
func (t *Txn) put(ctx context.Context, d, parent *draft, name, position string) error {
	if err := CheckName(name); err != nil {
		return fault.At(err, "name")
	}
	depth := 0
	for up := parent; up != nil; up, depth = up.parent, depth+1 {
		if up == d {
			return fault.New(fault.Cycle, "%q cannot move below itself", d.ref())
		}
	}
	if depth > MaxDepth+1 {
		return errTooDeep()
	}
	holders, err := t.named(ctx, parent, name)
	if err != nil {
		return err
	}
	if len(holders) > 0 && holders[0] != d {
		return fault.At(fault.New(fault.NameTaken, "%q exists already", holders[0].ref()), "name")
	}
	d.attach(parent, name, position)
	return nil
}

func errTooDeep() error {
	return fault.New(fault.LimitExceeded, "the tree would be deeper than the limit of %d levels", MaxDepth)
}

// Update changes a node's fields.
type Update struct {
	Node    Ref
	Set     []Attr  // one with no Value is removed
	Type    *string // nil to keep it
	Replace bool    // drop the attributes that Set does not name
}

func (e Update) apply(ctx context.Context, t *Txn) (*draft, error) {
	d, err := t.resolve(ctx, e.Node)
	if err != nil {
		return nil, fault.At(err, "node")
	}
	fields, err := d.fieldsOf(ctx)
	if err != nil {
		return nil, err
	}
	if e.Type != nil {
		fields.Type = *e.Type
	}
	if e.Replace {
		fields.Attrs = nil
	}
	return d, t.setFields(d, fields.With(e.Set...))
}

// Move moves, renames or reorders a node. A rename alone keeps its position.
type Move struct {
	Node   Ref
	Parent *Ref    // nil for the anchor's parent, or else its own
	Name   *string // nil to keep it
	Anchor
}

func (e Move) apply(ctx context.Context, t *Txn) (*draft, error) {
	d, err := t.resolve(ctx, e.Node)
	if err != nil {
		return nil, fault.At(err, "node")
	}
	sibling, before, err := t.sibling(ctx, e.Anchor)
	if err != nil {
		return nil, err
	}
	parent := cmp.Or(sibling, d).parent
	if e.Parent != nil {
		if parent, err = t.resolve(ctx, *e.Parent); err != nil {
			return nil, fault.At(err, "parent")
		}
	}
	if (parent == t.root) != (d.parent == t.root) && !parent.under(d) {
		return nil, fault.New(fault.Invalid, "the root of a tree cannot become a child, nor a child the root of a tree")
	}
	position := d.position
	if sibling != nil || parent != d.parent || e.Parent != nil && e.Name == nil {
		if position, err = t.positionFor(ctx, d, parent, sibling, before); err != nil {
			return nil, err
		}
	}
	return d, t.put(ctx, d, parent, *cmp.Or(e.Name, &d.name), position)
}

// Remove removes a node and everything below it.
type Remove struct {
	Node             Ref
	EvenIfReferenced bool // for the caller, who knows what a reference is
}

func (e Remove) apply(ctx context.Context, t *Txn) (*draft, error) {
	d, err := t.resolve(ctx, e.Node)
	if err != nil {
		return nil, fault.At(err, "node")
	}
	d.detach()
	d.forced = e.EvenIfReferenced
	return nil, nil
}
