package forest

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/internal/tree"
)

// MergeRequest asks for another view's changes to be brought into an editor.
type MergeRequest struct {
	Editor      uuid.UUID
	From        *At // the draft branch, a revision of it, or another editor; nil for the draft branch
	Resolutions []tree.Resolution
}

// MergeEditor brings changes into an editor. If conflicts are left, it returns them and changes nothing.
func (s *Session) MergeEditor(ctx context.Context, r MergeRequest) (*Editor, []tree.Conflict, error) {
	entry, t, err := s.openEditor(ctx, r.Editor, auth.Edit)
	if err != nil {
		return nil, nil, err
	} else if len(r.Resolutions) > MaxEdits {
		return nil, nil, fault.New(fault.LimitExceeded, "the mutation has %d resolutions; the limit is %d", len(r.Resolutions), MaxEdits)
	}
	from, err := s.locate(ctx, t.info, *cmp.Or(r.From, &At{Branch: Draft}))
	if err != nil {
		return nil, nil, fault.At(err, "from")
	} else if from.head == publishedHead || from.head == t.name {
		return nil, nil, fault.At(fault.New(fault.Invalid, "an editor merges from the draft branch or from another editor"), "from")
	}
	result, err := s.commit(ctx, t, s.service.mergeInto(from, r.Resolutions))
	if err != nil {
		return nil, nil, err
	}
	return entry.with(result.View), result.Conflicts, nil
}

// mergeInto is the job that merges a revision into an editor. It replays the editor's changes on the other side,
// so it costs what those cost.
func (s *Service) mergeInto(theirs *Revision, resolutions []tree.Resolution) *job {
	return &job{message: "Merge " + theirs.ID.String(), build: func(ctx context.Context, c *commit) error {
		known, err := c.parent.includes(ctx, c.loader, theirs)
		if err != nil || known && len(resolutions) == 0 {
			return err
		} else if known {
			return errStale(resolutions[0])
		}
		if err := s.stillKept(ctx, c.loader, theirs); err != nil {
			return fault.At(err, "from")
		}
		m, err := editorChanges(ctx, c.loader, c.parent, theirs)
		if err != nil {
			return err
		}
		c.tree, m.Resolutions = theirs.tree, resolutions
		if err := s.merge(ctx, c, m); err != nil {
			return err
		}
		return c.include(ctx, theirs)
	}}
}

// CommitEditor merges an editor's changes into the draft as one revision, unless they conflict. The editor stays
// open, and catches up with that revision.
func (s *Session) CommitEditor(ctx context.Context, id uuid.UUID, message, key string) (*Result, error) {
	_, editor, err := s.openEditor(ctx, id, auth.Edit)
	if err != nil {
		return nil, err
	}
	draft := target{s.service.head(editor.info.ID, draftHead), editor.info, At{Branch: Draft}}
	result, err := s.commit(ctx, draft, &job{message: message, key: s.keyOf(key, "commit", id, message), build: func(ctx context.Context, c *commit) error {
		mine, err := editor.current(ctx)
		if err != nil {
			return err
		}
		m, err := editorChanges(ctx, c.loader, mine, c.parent)
		if err == nil {
			err = s.service.merge(ctx, c, m)
		}
		if err != nil || c.tree == c.parent.tree {
			return err
		}
		return c.include(ctx, mine)
	}})
	if err == nil && len(result.Conflicts) == 0 {
		// The commit stands without this step: the draft's note keeps the editor right until it next catches up.
		if _, err := s.commit(ctx, editor, s.service.mergeInto(result.View.revision, nil)); err != nil {
			s.service.log.Warn("an editor could not catch up after its commit", "editor", id, "error", err)
		}
	}
	return result, err
}
