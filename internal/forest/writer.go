package forest

import (
	"context"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/tree"
)

// edit applies edits to a commit.
func (s *Service) edit(ctx context.Context, c *commit, edits ...tree.Edit) ([]uuid.UUID, error) {
	w, err := s.begin(ctx, c.snapshot(), c.Stamp)
	if err != nil {
		return nil, err
	}
	nodes, err := w.apply(ctx, edits)
	if err != nil {
		return nil, err
	}
	return nodes, w.commit(ctx, c)
}

// writer is a transaction under the forest's rules.
type writer struct {
	txn    *tree.Txn
	schema *contenttype.Schema
}

func (s *Service) begin(ctx context.Context, base *tree.Snapshot, stamp tree.Stamp) (*writer, error) {
	schema, err := s.schemaOf(ctx, base)
	if err != nil {
		return nil, err
	}
	return &writer{txn: base.Edit(stamp), schema: schema}, nil
}

func (w *writer) apply(ctx context.Context, edits []tree.Edit) ([]uuid.UUID, error) {
	edits = slices.Clone(edits)
	for i, edit := range edits {
		var err error
		switch e := edit.(type) {
		case tree.AddTree:
			e.Fields.Attrs, err = w.localize(e.Fields.Attrs)
			edits[i] = e
		case tree.Add:
			e.Fields.Attrs, err = w.localize(e.Fields.Attrs)
			edits[i] = e
		case tree.Update:
			e.Set, err = w.localize(e.Set)
			edits[i] = e
		}
		if err != nil {
			return nil, fault.At(err, strconv.Itoa(i), "locale")
		}
	}
	return w.txn.Apply(ctx, edits...)
}

// localize gives attributes their locales in stored form.
func (w *writer) localize(attrs []tree.Attr) ([]tree.Attr, error) {
	attrs = slices.Clone(attrs)
	for i := range attrs {
		var err error
		if attrs[i].Locale, err = w.schema.Locales.Stored(attrs[i].Locale); err != nil {
			return nil, err
		}
	}
	return attrs, nil
}

func (w *writer) finish(ctx context.Context) (*tree.Snapshot, error) { return w.txn.Finish(ctx, nil) }

// commit finishes the transaction into a commit.
func (w *writer) commit(ctx context.Context, c *commit) error {
	after, err := w.finish(ctx)
	if err == nil {
		c.tree = after.Roots
	}
	return err
}
