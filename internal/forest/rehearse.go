package forest

import (
	"context"

	"treecms/internal/tree"
)

// Rehearse publishes from this view in memory alone, and returns the published branch as it is and as it would be.
// It fails as Publish would. Of the request, it reads only which nodes and settings to take. It needs preview rights.
func (v *View) Rehearse(ctx context.Context, r PublishRequest) (before, after *View, err error) {
	if err := v.needPreview(); err != nil {
		return nil, nil, err
	}
	if before, err = v.session.View(ctx, v.Name, At{}, v.Locale); err != nil {
		return nil, nil, err
	}
	service := v.session.service
	r.rehearsal = true
	scratch := &commit{Revision: &Revision{Stamp: v.revision.Stamp, state: before.revision.state}, loader: v.Snapshot.Loader.Fork()}
	if err := service.publish(ctx, scratch, tree.Open(scratch.loader, v.revision.tree), r); err != nil {
		return nil, nil, err
	}
	outcome := *v
	outcome.Snapshot = scratch.snapshot()
	if outcome.Schema, err = service.schemaOf(ctx, outcome.Snapshot); err != nil {
		return nil, nil, err
	}
	return before, &outcome, nil
}

// rehearse runs a job's work on a target without storing anything.
func (s *Session) rehearse(ctx context.Context, t target, build func(context.Context, *commit) error) (*Result, error) {
	revision, err := t.current(ctx)
	if err == nil {
		err = build(ctx, t.scratch(revision))
	}
	if err != nil {
		return nil, err
	}
	view, err := s.view(ctx, t.info, t.at, revision, "")
	return &Result{View: view}, err
}

// scratch returns a commit on top of a revision, for working something out without storing it.
func (h *head) scratch(r *Revision) *commit {
	return &commit{Revision: r.follow(h.name, ""), parent: r, loader: h.loader.Fork()}
}
