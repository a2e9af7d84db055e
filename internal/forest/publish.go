package forest

import (
	"context"
	"strconv"

	"github.com/google/uuid"

	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/loader"
)

// PublishRequest says what to take from the draft to the published branch.
type PublishRequest struct {
	Forest  string
	Nodes   []tree.Ref // nil for everything; an empty list is nothing
	Subtree bool       // with all that is or was below the nodes
	// ContentTypes takes the draft's content types and locales along, even if the nodes fit the published ones.
	ContentTypes bool
	Templates    bool        // take the draft's templates along
	Except       []uuid.UUID // treat the draft as if it lacked these subtrees
	Revision     store.Hash  // the draft revision that was reviewed, or zero for the latest
	Key          string      // for idempotency

	skipGone  bool // pass over nodes that are on neither branch
	rehearsal bool // write nothing to the store
}

// Publish publishes in one step. Once it returns, every server shows the result.
func (s *Session) Publish(ctx context.Context, r PublishRequest) (*Result, error) {
	return s.changePublished(ctx, r.Forest, r.Nodes, s.keyOf(r.Key, "publish", r), func(ctx context.Context, c *commit, draft *Revision) (err error) {
		if !r.Revision.IsZero() {
			if draft, err = s.service.reviewed(ctx, c.loader, draft, r); err != nil {
				return err
			}
		}
		source := &commit{Revision: &Revision{Stamp: c.Stamp, state: draft.state}, loader: c.loader}
		if len(r.Except) > 0 {
			refs := make([]tree.Ref, len(r.Except))
			for i, id := range r.Except {
				refs[i].UUID = id
			}
			if err := s.service.withdraw(ctx, source, source.snapshot(), refs); err != nil {
				return err
			}
		}
		r := r
		if r.skipGone && r.Nodes != nil {
			if r.Nodes, err = present(ctx, r.Nodes, source.snapshot(), c.snapshot()); err != nil {
				return err
			}
		}
		if err := s.service.publish(ctx, c, source.snapshot(), r); err != nil {
			return err
		}
		if c.tree != c.parent.tree {
			c.source = draft.ID
		}
		return nil
	})
}

// present returns the references that name a node in at least one of the snapshots.
func present(ctx context.Context, refs []tree.Ref, snapshots ...*tree.Snapshot) ([]tree.Ref, error) {
	found := make([]tree.Ref, 0, len(refs))
	for _, ref := range refs {
		if n, err := tree.ResolveIn(ctx, ref, snapshots...); err != nil {
			return nil, err
		} else if n != nil {
			found = append(found, ref)
		}
	}
	return found, nil
}

// reviewed returns the revision that a request names. A node that is newer than that is refused, since its
// absence there would be taken for a removal.
func (s *Service) reviewed(ctx context.Context, l *loader.Loader, draft *Revision, r PublishRequest) (*Revision, error) {
	revision, err := s.ancestor(ctx, l, draft, r.Revision)
	if err != nil {
		return nil, fault.At(err, "revision")
	}
	then, now := tree.Open(l, revision.tree), tree.Open(l, draft.tree)
	return revision, loader.Each(ctx, len(r.Nodes), func(ctx context.Context, i int) error {
		if n, err := then.Resolve(ctx, r.Nodes[i]); n != nil || err != nil {
			return err
		}
		n, err := now.Resolve(ctx, r.Nodes[i])
		if n == nil {
			return err
		}
		if old, err := then.Find(ctx, n.UUID); old != nil || err != nil {
			return err
		}
		return fault.At(fault.New(fault.NotFound, "%q is not in revision %s", n.Ref(), revision.ID), "nodes", strconv.Itoa(i))
	})
}

func (s *Service) publish(ctx context.Context, c *commit, source *tree.Snapshot, r PublishRequest) error {
	source, err := s.withoutHeld(ctx, c, source, r)
	if err != nil {
		return err
	}
	published := c.snapshot()
	old, err := s.schemaOf(ctx, published)
	if err != nil {
		return err
	}
	schema, err := s.schemaOf(ctx, source)
	if err != nil {
		return err
	}
	var lineage contenttype.Lineage
	if !schema.Same(old) {
		if lineage, err = s.lineage(ctx, source, old.ID); err != nil {
			return err
		} else if lineage == nil {
			lineage = contenttype.Lineage{old, schema}
		}
	}
	// Clients depend on the published types, so those change only when asked to, or when there is no other way.
	withTypes := r.ContentTypes || schema.Same(old) || len(r.Nodes) > 0 && (len(old.Types) == 0 || published.Places.IsZero() || lineage.Reinterprets())
	everything := r.Nodes == nil
	same, err := sameTemplates(ctx, published, source)
	if err != nil {
		return err
	}
	if withTypes && (same || r.Templates) && r.Subtree && len(r.Nodes) > 0 {
		if everything, err = published.Covers(ctx, source, r.Nodes); err != nil {
			return err
		}
	}
	if everything {
		if err := schema.CheckComplete(ctx, published, old, source); err != nil {
			return err
		}
		after, err := published.Adopt(ctx, source, c.Stamp)
		if err == nil {
			c.tree = after.Roots
		}
		return err
	}
	if !withTypes {
		if err := s.graft(ctx, c, source, r, false, nil); !fault.Is(err, fault.Invalid) {
			return err
		}
	}
	err = s.graft(ctx, c, source, r, true, lineage)
	if fault.Is(err, fault.DataLoss) {
		return fault.New(fault.DataLoss, "this needs the draft's content types, which other published nodes do not fit, so publish those too: %s",
			fault.From(err).Message)
	}
	return err
}

// graft publishes some nodes, under the source's types or under those that are published.
func (s *Service) graft(ctx context.Context, c *commit, source *tree.Snapshot, r PublishRequest, withTypes bool, via contenttype.Lineage) error {
	w, err := s.begin(ctx, c.snapshot(), c.Stamp)
	if err != nil {
		return err
	}
	w.Published, w.Foreign, w.Spill = true, !withTypes, !r.rehearsal
	w.Via = via
	if err := w.graftSettings(ctx, source, withTypes, r.Templates); err != nil {
		return err
	}
	if err := w.txn.Graft(ctx, source, r.Nodes, r.Subtree); err != nil {
		return fault.At(err, "nodes")
	}
	return w.commit(ctx, c)
}

// Unpublish takes nodes, with everything below them, off the published branch. The draft keeps them.
// A path names the node that has it on the published branch or, failing that, in the draft.
func (s *Session) Unpublish(ctx context.Context, forest string, nodes []tree.Ref, key string) (*Result, error) {
	return s.changePublished(ctx, forest, nodes, s.keyOf(key, "unpublish", nodes), func(ctx context.Context, c *commit, draft *Revision) error {
		return fault.At(s.service.withdraw(ctx, c, tree.Open(c.loader, draft.tree), nodes), "nodes")
	})
}

func (s *Service) withdraw(ctx context.Context, c *commit, source *tree.Snapshot, nodes []tree.Ref) error {
	w, err := s.begin(ctx, c.snapshot(), c.Stamp)
	if err != nil {
		return err
	}
	if err := w.txn.Withdraw(ctx, source, nodes); err != nil {
		return err
	}
	return w.commit(ctx, c)
}

// changePublished commits to the published branch. build gets a draft that was read after the commit's parent,
// so it is at least as new as any that was published before, and a slow publish cannot undo a later one.
func (s *Session) changePublished(ctx context.Context, forest string, nodes []tree.Ref, key idempotency,
	build func(ctx context.Context, c *commit, draft *Revision) error,
) (*Result, error) {
	t, err := s.branchTarget(ctx, forest, Published)
	if err != nil {
		return nil, err
	} else if len(nodes) > MaxEdits {
		return nil, fault.New(fault.LimitExceeded, "the mutation names %d nodes; the limit is %d", len(nodes), MaxEdits)
	}
	return s.commit(ctx, t, &job{key: key, names: nodes, build: func(ctx context.Context, c *commit) error { return build(ctx, c, c.batch.draft) }})
}
