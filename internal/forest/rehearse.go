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
