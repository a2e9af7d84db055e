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
	contenttype.Upkeep
	service  *Service
	txn      *tree.Txn
	base     *tree.Snapshot
	stamp    tree.Stamp
	lineages map[uint64]contenttype.Lineage
}

func (s *Service) begin(ctx context.Context, base *tree.Snapshot, stamp tree.Stamp) (*writer, error) {
	schema, err := s.schemaOf(ctx, base)
	if err != nil {
		return nil, err
	}
	w := &writer{Upkeep: contenttype.Upkeep{From: schema, To: schema}, service: s, txn: base.Edit(stamp), base: base, stamp: stamp}
	w.txn.Conform = func(f tree.Fields) (tree.Fields, error) { return w.To.Conform(f) }
	w.txn.Revive, w.txn.Rules = w.revive, schema.ID
	return w, nil
}

// revive carries an old version through the changes of settings since it was written.
func (w *writer) revive(ctx context.Context, old *tree.Content) (_ tree.Fields, err error) {
	lineage, known := w.lineages[old.Rules]
	if !known {
		if lineage, err = w.service.lineage(ctx, w.base, old.Rules); err != nil {
			return tree.Fields{}, err
		}
		if w.lineages == nil {
			w.lineages = map[uint64]contenttype.Lineage{}
		}
		w.lineages[old.Rules] = lineage
	}
	if lineage == nil { // those settings have been pruned, or were only ever an editor's
		if _, err := w.To.Conform(old.Fields); err == nil {
			return old.Fields, nil
		}
		lineage = contenttype.Lineage{{Locales: w.To.Locales}, w.To}
	}
	return lineage.Revive(old.Fields), nil
}

// reconfigure makes the settings that the transaction has now those that it goes by.
func (w *writer) reconfigure(ctx context.Context) error {
	settings, err := w.txn.Settings(ctx)
	if err == nil {
		err = w.checkTemplates(ctx, settings)
	}
	if err != nil {
		return err
	}
	schema, err := w.service.compile(settings)
	if err == nil && !schema.Same(w.To) {
		w.To, w.txn.Rules = schema, schema.ID
	}
	return err
}

// apply makes a person's edits. A change of settings must come before the edits that depend on it.
func (w *writer) apply(ctx context.Context, edits []tree.Edit) ([]uuid.UUID, error) {
	w.Authored, edits = true, slices.Clone(edits)
	for i, edit := range edits {
		var err error
		switch e := edit.(type) {
		case tree.Configure:
			if _, err := w.txn.Apply(ctx, e); err != nil {
				return nil, err
			}
			if err := w.reconfigure(ctx); err != nil {
				return nil, err
			}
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
		if attrs[i].Locale, err = w.To.Locales.Stored(attrs[i].Locale); err != nil {
			return nil, err
		}
	}
	return attrs, nil
}

func (w *writer) finish(ctx context.Context) (*tree.Snapshot, error) {
	after, err := w.txn.Finish(ctx, w.Observe)
	if err != nil {
		return nil, err
	}
	return w.Finish(ctx, w.base, after, w.stamp)
}

// commit finishes the transaction into a commit.
func (w *writer) commit(ctx context.Context, c *commit) error {
	after, err := w.finish(ctx)
	if err == nil {
		c.tree = after.Roots
	}
	return err
}
