package forest

import (
	"context"
	"time"

	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/internal/tree"
)

// stillListed fails if a forest has been deleted since it was opened.
func (info *Info) stillListed(ctx context.Context, r records) error {
	now, err := forests.get(ctx, r, tree.Fold(info.Name))
	if err == nil && (now == nil || now.ID != info.ID) {
		return info.errDeleted()
	}
	return err
}

func (info *Info) errDeleted() error {
	return fault.At(fault.New(fault.NotFound, "the forest %q has been deleted", info.Name), "forest")
}

// changeForest commits a change to what the catalogue holds for a forest, unless that has been deleted.
func (s *Session) changeForest(ctx context.Context, info *Info, build func(context.Context, *commit) error) error {
	return s.changeCatalog(ctx, func(ctx context.Context, c *commit) error {
		if err := info.stillListed(ctx, c.stored()); err != nil {
			return err
		}
		return build(ctx, c)
	})
}

// SetVisibility says whether anyone may read a forest's published branch, and returns its draft. Once it returns,
// every server goes by that.
func (s *Session) SetVisibility(ctx context.Context, forest string, public bool) (*View, error) {
	info, err := s.open(ctx, forest, auth.Admin)
	if err != nil {
		return nil, fault.At(err, "forest")
	}
	changed := *info
	changed.Public = public
	err = s.changeForest(ctx, info, func(ctx context.Context, c *commit) error { return forests.set(ctx, c, tree.Fold(info.Name), &changed) })
	if err != nil {
		return nil, err
	}
	return s.View(ctx, forest, At{Branch: Draft}, "")
}

// DeleteForest ends a forest with its editors, schedules, webhooks and tokens, in one step, and frees its name.
// Its rows are erased afterwards, by a server's background work or by Prune.
func (s *Session) DeleteForest(ctx context.Context, forest string) error {
	if err := s.needServerAdmin(); err != nil {
		return err
	}
	info, err := s.open(ctx, forest, auth.Admin)
	if err != nil {
		return fault.At(err, "forest")
	}
	return s.changeForest(ctx, info, func(ctx context.Context, c *commit) error {
		if err := unlist(ctx, c, info); err != nil {
			return err
		}
		return erasures.set(ctx, c, info.ID.String(), &erasure{Forest: info.ID, Due: c.Time.Add(erasePause), Last: c.Time.Add(stragglerTime)})
	})
}

const (
	// erasePause lets reads that are under way finish.
	erasePause = 2 * time.Second
	// stragglerTime is when a deleted forest is erased a second time, for what writes under way have added.
	stragglerTime = time.Hour
)

// unlist drops all that the catalogue holds for a forest.
func unlist(ctx context.Context, c *commit, info *Info) error {
	id := info.ID
	plans, err := schedules.list(ctx, c.stored(), id.String())
	for i := 0; i < len(plans) && err == nil; i++ {
		err = replaceSchedule(ctx, c, plans[i], nil)
	}
	if err == nil {
		err = webhooks.drop(ctx, c, id.String(), func(e *webhookEntry) (string, bool) { return keyIn(id, e.ID), true })
	}
	if err == nil {
		err = editors.drop(ctx, c, "", func(e *editorEntry) (string, bool) { return e.ID.String(), e.Forest == id })
	}
	if err == nil {
		err = tokens.drop(ctx, c, "", func(t *auth.Token) (string, bool) { return t.ID, t.Forest == id })
	}
	if err == nil {
		err = floors.set(ctx, c, id.String(), nil)
	}
	if err != nil {
		return err
	}
	return forests.set(ctx, c, tree.Fold(info.Name), nil)
}
