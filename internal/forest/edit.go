package forest

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"treecms/internal/auth"
	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/tree"
)

// Result is the answer to a write.
type Result struct {
	Revision *Revision   // nil if nothing was written
	View     *View       // the branch or editor just after the write
	Nodes    []uuid.UUID // one for each edit; the nil UUID for a removal
}

func (s *Session) result(ctx context.Context, info *Info, at At, o outcome, nodes []uuid.UUID) (*Result, error) {
	shown := o.head
	if o.written != nil {
		if shown = o.written; !shown.receipt.request.IsZero() {
			nodes = shown.receipt.nodes
		}
	}
	view, err := s.view(ctx, info, at, shown, "")
	if err != nil {
		return nil, errUnknown(err) // it was written, but the caller cannot be told so
	}
	return &Result{Revision: o.written, View: view, Nodes: nodes}, nil
}

// EditRequest is a set of edits that apply in order, all or none. Attributes may name any of the forest's
// locales, in any spelling.
type EditRequest struct {
	Forest  string
	Edits   []tree.Edit
	Message string
	Key     string // for idempotency
}

// Edit commits edits to the draft branch. An error's path starts with "edits" and the index of the edit.
func (s *Session) Edit(ctx context.Context, r EditRequest) (*Result, error) {
	info, err := s.open(ctx, r.Forest, auth.Edit)
	if err != nil {
		return nil, fault.At(err, "forest")
	} else if len(r.Edits) > MaxEdits {
		return nil, fault.New(fault.LimitExceeded, "the mutation has %d edits; the limit is %d", len(r.Edits), MaxEdits)
	}
	var nodes []uuid.UUID
	j := &job{message: r.Message, build: func(ctx context.Context, c *commit) (err error) {
		nodes, err = s.service.edit(ctx, c, r.Edits...)
		c.receipt.nodes = nodes
		return fault.At(err, "edits")
	}}
	if r.Key != "" {
		kinds := make([]string, len(r.Edits))
		for i, edit := range r.Edits {
			kinds[i] = fmt.Sprintf("%T", edit)
		}
		j.key = s.keyOf(r.Key, "edit", kinds, r.Edits, r.Message)
	}
	o, err := s.write(ctx, s.service.head(info.ID, draftHead), j)
	if err != nil {
		return nil, err
	}
	return s.result(ctx, info, At{Branch: Draft}, o, nodes)
}

// CreateTree adds an empty tree to the draft branch.
func (s *Session) CreateTree(ctx context.Context, forest, name string) (*Result, error) {
	result, err := s.Edit(ctx, EditRequest{Forest: forest, Edits: []tree.Edit{tree.AddTree{Name: name}}, Message: "Create the tree " + name})
	if problem := fault.From(err); err != nil && len(problem.Path) > 2 {
		return nil, &fault.Error{Code: problem.Code, Message: problem.Message, Path: problem.Path[2:]}
	}
	return result, err
}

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
	after, err := w.finish(ctx)
	if err != nil {
		return nil, err
	}
	c.tree = after.Roots
	return nodes, nil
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
