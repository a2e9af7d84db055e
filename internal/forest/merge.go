package forest

import (
	"context"
	"fmt"
	"slices"

	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/tree"
)

// conflicts is the error with which a merge that is not clean ends a job.
type conflicts []tree.Conflict

func (c conflicts) Error() string { return fmt.Sprintf("%d conflicts", len(c)) }

// merge brings changes into a commit, whose snapshot is "theirs". Editors, edits with a base, reverts and
// imports all come through here.
func (s *Service) merge(ctx context.Context, c *commit, m tree.Merge) error {
	w, found, unused, err := s.tryMerge(ctx, c, m)
	if err != nil {
		return err
	}
	if len(unused) > 0 {
		// A resolution may be left over because another one solved its conflict too. If the conflict is
		// not there even with no resolutions, it has changed since the caller saw it.
		m.Resolutions = nil
		_, all, _, err := s.tryMerge(ctx, c, m)
		if err != nil {
			return err
		}
		for _, r := range unused {
			if !slices.ContainsFunc(all, func(c tree.Conflict) bool { return c.Key == r.Conflict }) {
				return errStale(r)
			}
		}
	}
	if len(found) > 0 {
		return conflicts(found)
	}
	return w.commit(ctx, c)
}

func errStale(r tree.Resolution) error {
	return fault.At(fault.New(fault.StaleResolution, "conflict %.60q has changed or is gone: check the editor again", r.Conflict), "resolutions")
}

func (s *Service) tryMerge(ctx context.Context, c *commit, m tree.Merge) (*writer, []tree.Conflict, []tree.Resolution, error) {
	w, err := s.begin(ctx, c.snapshot(), c.Stamp)
	if err != nil {
		return nil, nil, nil, err
	}
	m.Prepare = func() (func(*tree.Snapshot, tree.Fields) tree.Fields, error) {
		if err := w.reconfigure(ctx); err != nil {
			return nil, err
		}
		schemas := map[*tree.Snapshot]*contenttype.Schema{}
		for _, side := range []*tree.Snapshot{m.Base, m.Mine, w.base} {
			if schemas[side], err = s.schemaOf(ctx, side); err != nil {
				return nil, err
			}
		}
		return func(side *tree.Snapshot, f tree.Fields) tree.Fields { return w.To.Translate(schemas[side], f) }, nil
	}
	found, unused, err := w.txn.Merge(ctx, m)
	return w, found, unused, err
}
