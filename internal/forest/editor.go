package forest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/internal/tree"
)

// editorEntry is an open editor's entry in the catalogue. Its content is behind a head of its own.
type editorEntry struct {
	ID      uuid.UUID
	Forest  uuid.UUID
	Name    string
	Author  string
	Created time.Time

	ForestName string
}

const editors = table[editorEntry]("editor/")

// Editor is a private line of edits, as one request sees it.
type Editor struct {
	ID      uuid.UUID
	Name    string
	Author  string
	Created time.Time
	View    *View // its content
}

func (s *Service) editorHead(forest, editor uuid.UUID) *head {
	return s.head(forest, editorPrefix+editor.String())
}

func (e *editorEntry) head() string { return editorPrefix + e.ID.String() }

func errNoEditor(id uuid.UUID) error {
	return fault.New(fault.NotFound, "there is no open editor %s", id)
}

func (s *Session) editorIn(ctx context.Context, info *Info, id uuid.UUID) (*editorEntry, error) {
	entry, err := editors.cached(ctx, s.catalog.Load(), id.String())
	if err == nil && (entry == nil || entry.Forest != info.ID) {
		return nil, errNoEditor(id)
	}
	return entry, err
}

// openEditor finds an editor by its ID alone. Those of forests that the caller's token is not for do not exist.
func (s *Session) openEditor(ctx context.Context, id uuid.UUID, need auth.Role) (*editorEntry, target, error) {
	if err := s.Need(need); err != nil {
		return nil, target{}, err
	}
	entry, err := editors.cached(ctx, s.catalog.Load(), id.String())
	if err != nil {
		return nil, target{}, err
	} else if entry == nil || s.token.RoleIn(entry.Forest, false) < need {
		return nil, target{}, fault.At(errNoEditor(id), "editor")
	}
	info, err := s.open(ctx, entry.ForestName, need)
	if err != nil {
		return nil, target{}, err
	}
	return entry, target{s.service.editorHead(info.ID, id), info, At{Editor: id}}, nil
}

func (e *editorEntry) with(v *View) *Editor { return &Editor{e.ID, e.Name, e.Author, e.Created, v} }

// Editor returns an open editor, or fails with fault.NotFound.
func (s *Session) Editor(ctx context.Context, id uuid.UUID) (*Editor, error) {
	entry, t, err := s.openEditor(ctx, id, auth.Preview)
	if err != nil {
		return nil, err
	}
	view, err := s.View(ctx, t.info.Name, t.at, "")
	return entry.with(view), err
}

// Editors lists the forest's open editors, oldest first. It needs preview rights.
func (v *View) Editors(ctx context.Context) ([]*Editor, error) {
	if err := v.needPreview(); err != nil {
		return nil, err
	}
	entries, err := v.session.catalog.Load().editorsOf(ctx, v.ID)
	if err == nil {
		err = v.session.Spend(len(entries))
	}
	list := make([]*Editor, len(entries))
	for i := 0; i < len(list) && err == nil; i++ {
		list[i], err = v.session.Editor(ctx, entries[i].ID)
	}
	return list, err
}

func (c *catalog) editorsOf(ctx context.Context, forest uuid.UUID) ([]*editorEntry, error) {
	entries, err := editors.list(ctx, c.records, "")
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(entries, func(a, b *editorEntry) int { return a.Created.Compare(b.Created) })
	return slices.DeleteFunc(entries, func(e *editorEntry) bool { return e.Forest != forest }), nil
}

// OpenEditor starts an editor on the draft as it is now. It copies nothing.
func (s *Session) OpenEditor(ctx context.Context, forest, name string) (*Editor, error) {
	t, err := s.branchTarget(ctx, forest, Draft)
	if err != nil {
		return nil, err
	} else if len(name) > tree.MaxName {
		return nil, fault.New(fault.LimitExceeded, "the name has %d bytes; the limit is %d", len(name), tree.MaxName)
	}
	draft, err := t.current(ctx)
	if err != nil {
		return nil, err
	}
	entry := &editorEntry{ID: uuid.New(), Forest: t.info.ID, ForestName: t.info.Name, Name: name, Author: s.token.Name}
	t = target{s.service.editorHead(t.info.ID, entry.ID), t.info, At{Editor: entry.ID}}
	result, err := s.commit(ctx, t, &job{message: "Open the editor", build: func(_ context.Context, c *commit) error {
		c.tree, c.records, c.source, c.merged = draft.tree, draft.records, draft.ID, draft.ID
		return nil
	}})
	if err != nil {
		return nil, err
	}
	entry.Created = result.Revision.Time
	err = s.changeForest(ctx, t.info, func(ctx context.Context, c *commit) error { return editors.set(ctx, c, entry.ID.String(), entry) })
	return entry.with(result.View), err
}

// DiscardEditor closes an editor, and returns it as it last was. What it had not committed is dropped.
func (s *Session) DiscardEditor(ctx context.Context, id uuid.UUID) (*Editor, error) {
	_, t, err := s.openEditor(ctx, id, auth.Edit)
	if err != nil {
		return nil, err
	}
	last, err := s.Editor(ctx, id)
	if err != nil {
		return nil, err
	}
	defer s.service.heads.Delete(t.headID)
	return last, s.changeCatalog(ctx, func(ctx context.Context, c *commit) error { return editors.set(ctx, c, id.String(), nil) })
}

// Base returns the view of the draft revision that the editor last caught up with.
func (e *Editor) Base(ctx context.Context) (*View, error) {
	return e.View.session.View(ctx, e.View.Name, At{Revision: e.View.revision.source}, "")
}

// Start returns the view that the editor's uncommitted changes are measured from. That is its base, with
// whatever of its work has reached the draft since.
func (e *Editor) Start(ctx context.Context) (*View, error) {
	v := e.View
	draft, err := v.branch(ctx, Draft)
	if err != nil {
		return nil, err
	}
	scratch := v.Snapshot.Loader.Fork()
	start, err := mergeBase(ctx, scratch, v.revision, draft)
	if err != nil {
		return nil, err
	}
	return v.session.viewThrough(ctx, scratch, v.Info, At{Revision: start.ID}, start, "")
}

// Check reports whether the draft is still at the editor's base, and what would conflict if it were committed now.
// A mendable error is a rule that the merged content would break.
func (e *Editor) Check(ctx context.Context) (upToDate bool, found []tree.Conflict, err error) {
	v, service := e.View, e.View.session.service
	draft, err := v.branch(ctx, Draft)
	if err != nil || draft.ID == v.revision.source {
		return err == nil, nil, err
	}
	m, err := editorChanges(ctx, v.Snapshot.Loader, v.revision, draft)
	if err == nil {
		err = service.merge(ctx, service.head(v.ID, draftHead).scratch(draft), m)
	}
	if clash, ok := errors.AsType[conflicts](err); ok {
		return false, clash, nil
	}
	return false, nil, err
}
