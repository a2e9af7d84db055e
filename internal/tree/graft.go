package tree

import (
	"context"
	"strconv"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/ordmap"
)

// Adopt returns a snapshot with all the nodes and indexes of another, but with its own past: what the other
// once called its nodes stays private. It shares every object, and costs only what has moved.
func (s *Snapshot) Adopt(ctx context.Context, other *Snapshot, stamp Stamp) (*Snapshot, error) {
	var former []ordmap.Edit
	if !s.Places.IsZero() {
		for delta, err := range ordmap.DiffSaved(ctx, s.Loader, s.Places, other.Places) {
			if err != nil {
				return nil, err
			}
			if delta.Had {
				former = appendFormer(former, uuid.UUID([]byte(delta.Key)), parsePlace(delta.Before), parsePlace(delta.After), stamp.Time)
			}
		}
	}
	roots := other.Roots
	var err error
	roots.Past, err = ordmap.Update(ctx, s.Loader, s.Past, former)
	return Open(s.Loader, roots), err
}

// either resolves a reference in the first snapshot that has it.
func either(ctx context.Context, ref Ref, first, second *Snapshot) (uuid.UUID, error) {
	for _, s := range []*Snapshot{first, second} {
		if n, err := s.Resolve(ctx, ref); err != nil {
			return uuid.Nil, err
		} else if n != nil {
			return n.UUID, nil
		}
	}
	return uuid.Nil, ref.notFound()
}

// Withdraw removes grafted nodes with their subtrees. Naming a node that only the source has does nothing.
func (t *Txn) Withdraw(ctx context.Context, source *Snapshot, refs []Ref) error {
	t.grafting = true
	for i, ref := range refs {
		id, err := either(ctx, ref, t.base, source)
		if err != nil {
			return fault.At(err, strconv.Itoa(i))
		}
		d, err := t.get(ctx, id)
		if err != nil {
			return err
		}
		d.detach()
	}
	return nil
}
