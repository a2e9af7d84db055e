package forest

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/internal/tree"
	"treecms/store"
)

// Result is the answer to a write.
type Result struct {
	Revision  *Revision       // nil if nothing was written
	View      *View           // the branch or editor just after the write
	Nodes     []uuid.UUID     // one for each edit; the nil UUID for a removal
	Conflicts []tree.Conflict // if there are any, nothing was written
}

// target is the head that a write goes to.
type target struct {
	*head
	info *Info
	at   At
}

// branchTarget opens a branch for a write.
func (s *Session) branchTarget(ctx context.Context, forest string, branch Branch) (target, error) {
	need := auth.Publish
	if branch == Draft {
		need = auth.Edit
	}
	info, err := s.open(ctx, forest, need)
	if err != nil {
		return target{}, fault.At(err, "forest")
	}
	return target{s.service.head(info.ID, branch.head()), info, At{Branch: branch}}, nil
}

// editTarget opens the draft or, unless the UUID is nil, one of the forest's editors.
func (s *Session) editTarget(ctx context.Context, forest string, editor uuid.UUID) (target, error) {
	t, err := s.branchTarget(ctx, forest, Draft)
	if err != nil || editor == uuid.Nil {
		return t, err
	}
	if _, err := s.editorIn(ctx, t.info, editor); err != nil {
		return target{}, fault.At(err, "editor")
	}
	return target{s.service.editorHead(t.info.ID, editor), t.info, At{Editor: editor}}, nil
}

// commit runs a job on a target. A job that ends in conflicts gives a result that lists them.
func (s *Session) commit(ctx context.Context, t target, j *job) (*Result, error) {
	o, err := s.write(ctx, t.head, j)
	result := &Result{Revision: o.written, Nodes: o.nodes}
	if clash, ok := errors.AsType[conflicts](err); ok {
		result.Conflicts = clash
	} else if err != nil {
		return nil, err
	}
	if o.written != nil {
		o.head = o.written
	}
	if result.View, err = s.view(ctx, t.info, t.at, o.head, ""); err != nil {
		return nil, errUnknown(err) // it was written, but the caller cannot be told so
	}
	return result, nil
}

// EditRequest is a set of edits that apply in order, all or none. Attributes may name any of the forest's
// locales, in any spelling.
type EditRequest struct {
	Forest  string
	Editor  uuid.UUID  // nil for the draft branch
	Base    store.Hash // if set, the edits are made to this revision, and merged with what came after it
	Edits   []tree.Edit
	Message string
	Key     string // for idempotency
}

// Edit commits edits. An error's path starts with "edits" and the index of the edit.
func (s *Session) Edit(ctx context.Context, r EditRequest) (*Result, error) {
	t, err := s.editTarget(ctx, r.Forest, r.Editor)
	if err != nil {
		return nil, err
	} else if len(r.Edits) > MaxEdits {
		return nil, fault.New(fault.LimitExceeded, "the mutation has %d edits; the limit is %d", len(r.Edits), MaxEdits)
	}
	j := &job{message: r.Message, names: tree.Subjects(r.Edits), build: func(ctx context.Context, c *commit) (err error) {
		if r.Base.IsZero() || r.Base == c.parent.ID {
			c.nodes, err = s.service.edit(ctx, c, r.Edits...)
			return fault.At(err, "edits")
		}
		return s.service.editSince(ctx, c, r.Base, r.Edits)
	}}
	if r.Key != "" {
		kinds := make([]string, len(r.Edits))
		for i, edit := range r.Edits {
			kinds[i] = fmt.Sprintf("%T", edit)
		}
		j.key = s.keyOf(r.Key, "edit", kinds, r.Edits, r.Base, r.Message)
	}
	return s.commit(ctx, t, j)
}

// namedBase returns the revision that a write names as its base, which must be in the commit's history.
func (s *Service) namedBase(ctx context.Context, c *commit, id store.Hash) (*Revision, error) {
	base, err := s.ancestor(ctx, c.loader, c.parent, id)
	if fault.Is(err, fault.NotFound) && c.head != draftHead {
		// An editor also descends from the draft that it is based on.
		if base, err = loadRevision(ctx, c.loader, c.source); err == nil {
			base, err = s.ancestor(ctx, c.loader, base, id)
		}
	}
	return base, fault.At(err, "base")
}

// editSince makes edits to an earlier revision, in memory, and merges the outcome into a commit.
func (s *Service) editSince(ctx context.Context, c *commit, id store.Hash, edits []tree.Edit) error {
	base, err := s.namedBase(ctx, c, id)
	if err != nil {
		return err
	}
	scratch := &commit{Revision: &Revision{Stamp: c.Stamp, state: base.state}, loader: c.loader.Fork()}
	nodes, err := s.edit(ctx, scratch, edits...)
	if err != nil {
		return fault.At(err, "edits")
	}
	if err := s.merge(ctx, c, tree.Merge{Base: tree.Open(c.loader, base.tree), Mine: scratch.snapshot(), Strict: true}); err != nil {
		return err
	}
	c.nodes = nodes
	return nil
}

// Revert undoes one commit of the draft branch in a new one, and keeps what came after it.
func (s *Session) Revert(ctx context.Context, forest string, revision store.Hash, key string) (*Result, error) {
	t, err := s.branchTarget(ctx, forest, Draft)
	if err != nil {
		return nil, err
	}
	return s.commit(ctx, t, &job{message: "Revert " + revision.String(), key: s.keyOf(key, "revert", revision), build: func(ctx context.Context, c *commit) error {
		undone, err := s.service.ancestor(ctx, c.loader, c.parent, revision)
		if err != nil {
			return fault.At(err, "revision")
		} else if undone.Seq == 1 {
			return fault.At(fault.New(fault.Invalid, "the creation of a forest cannot be reverted"), "revision")
		}
		before, err := s.service.ancestor(ctx, c.loader, undone, undone.parent())
		if fault.Is(err, fault.NotFound) {
			return fault.At(fault.New(fault.Invalid, "the revision cannot be reverted: what came before it has been pruned"), "revision")
		} else if err != nil {
			return err
		}
		return s.service.merge(ctx, c, tree.Merge{Base: tree.Open(c.loader, undone.tree), Mine: tree.Open(c.loader, before.tree)})
	}})
}
