package forest

import (
	"context"

	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/internal/tree"
	"treecms/store"
)

// PublishRequest says what to take from the draft to the published branch.
type PublishRequest struct {
	Forest   string
	Revision store.Hash // the draft revision that was reviewed, or zero for the latest
	Key      string     // for idempotency
}

// Publish publishes in one step. Once it returns, every server shows the result.
func (s *Session) Publish(ctx context.Context, r PublishRequest) (*Result, error) {
	key := s.keyOf(r.Key, "publish", r)
	return s.changePublished(ctx, r.Forest, key, func(ctx context.Context, info *Info, c *commit) error {
		draft, err := s.service.draftFor(ctx, info, c)
		if err == nil && !r.Revision.IsZero() {
			draft, err = draft.ancestor(ctx, c.loader, r.Revision)
		}
		if err != nil {
			return fault.At(err, "revision")
		}
		after, err := c.snapshot().Adopt(ctx, tree.Open(c.loader, draft.tree), c.Stamp)
		if err == nil && after.Roots != c.tree {
			c.tree, c.source = after.Roots, draft.ID
		}
		return err
	})
}

// Unpublish takes nodes, with everything below them, off the published branch. The draft keeps them.
// A path names the node that has it on the published branch or, failing that, in the draft.
func (s *Session) Unpublish(ctx context.Context, forest string, nodes []tree.Ref, key string) (*Result, error) {
	return s.changePublished(ctx, forest, s.keyOf(key, "unpublish", nodes), func(ctx context.Context, info *Info, c *commit) error {
		draft, err := s.service.draftFor(ctx, info, c)
		if err != nil {
			return err
		}
		w, err := s.service.begin(ctx, c.snapshot(), c.Stamp)
		if err != nil {
			return err
		}
		if err := w.txn.Withdraw(ctx, tree.Open(c.loader, draft.tree), nodes); err != nil {
			return fault.At(err, "nodes")
		}
		after, err := w.finish(ctx)
		if err == nil {
			c.tree = after.Roots
		}
		return err
	})
}

func (s *Session) changePublished(ctx context.Context, forest string, key idempotency, build func(context.Context, *Info, *commit) error) (*Result, error) {
	info, err := s.open(ctx, forest, auth.Publish)
	if err != nil {
		return nil, fault.At(err, "forest")
	}
	o, err := s.write(ctx, s.service.head(info.ID, publishedHead), &job{key: key, build: func(ctx context.Context, c *commit) error {
		return build(ctx, info, c)
	}})
	if err != nil {
		return nil, err
	}
	return s.result(ctx, info, At{}, o, nil)
}

// draftFor returns the draft to publish from. It is read after the commit's parent, so it is at least as new as
// any that was published before, and a slow publish cannot undo a later one.
func (s *Service) draftFor(ctx context.Context, info *Info, c *commit) (draft *Revision, err error) {
	if c.batch.draft == nil {
		c.batch.draft, err = s.head(info.ID, draftHead).current(ctx)
	}
	return c.batch.draft, err
}
