package forest

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"treecms/internal/contenttype"
	"treecms/internal/tree"
)

// withoutHeld returns a draft without the held subtrees that a request would publish, and does not name.
func (s *Service) withoutHeld(ctx context.Context, c *commit, draft *tree.Snapshot, r PublishRequest) (*tree.Snapshot, error) {
	if r.Nodes != nil && !r.Subtree {
		return draft, nil
	}
	held, err := contenttype.Held(ctx, draft, c.snapshot())
	if err != nil || len(held) == 0 {
		return draft, err
	}
	named := map[uuid.UUID]bool{}
	for _, ref := range r.Nodes {
		if n, err := draft.Resolve(ctx, ref); err != nil {
			return nil, err
		} else if n != nil {
			named[n.UUID] = true
		}
	}
	isNamed := func(n *tree.Node) bool { return named[n.UUID] }
	var refs []tree.Ref
	for _, n := range held {
		if r.Nodes == nil || !isNamed(n) && slices.ContainsFunc(n.Ancestors(), isNamed) {
			refs = append(refs, tree.Ref{UUID: n.UUID})
		}
	}
	rest := &commit{Revision: &Revision{Stamp: c.Stamp, state: state{tree: draft.Roots}}, loader: c.loader}
	if err := s.withdraw(ctx, rest, draft, refs); err != nil {
		return nil, err
	}
	return rest.snapshot(), nil
}
