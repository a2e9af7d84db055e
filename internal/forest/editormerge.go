package forest

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/loader"
)

// mergeNote is a head's record of the last revision of an editor that it has merged. It commits together with
// the merge, so no change is ever merged twice, even if the editor never hears of it.
type mergeNote struct {
	Revision string
	Seq      uint64 // of the commit that merged it
}

// mergeNotes is keyed by the name of the editor's head.
const mergeNotes = table[mergeNote]("merged/")

// lastMerged returns the latest revision of an editor that a revision of another head includes, or nil.
func lastMerged(ctx context.Context, l *loader.Loader, editor, into *Revision) (*Revision, uint64, error) {
	note, err := mergeNotes.get(ctx, records{l, into.records}, editor.head)
	if note == nil {
		return nil, 0, err
	}
	id, _ := store.ParseHash(note.Revision)
	merged, err := loadRevision(ctx, l, id)
	return merged, note.Seq, err
}

func (c *commit) noteMerge(ctx context.Context, editor *Revision) error {
	c.merged = editor.ID
	return mergeNotes.set(ctx, c, editor.head, &mergeNote{editor.ID.String(), c.Seq})
}

// mergeBase returns the latest state that an editor and a draft revision share.
func mergeBase(ctx context.Context, l *loader.Loader, editor, draft *Revision) (*Revision, error) {
	base, err := loadRevision(ctx, l, editor.source)
	if err != nil {
		return nil, err
	}
	merged, seq, err := lastMerged(ctx, l, editor, draft)
	if merged == nil || seq <= base.Seq {
		return base, err
	} else if merged.Seq > editor.Seq {
		return editor, nil // a later revision of the editor is in already
	}
	return merged, nil
}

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
		base, source, err := c.sharedWith(ctx, theirs)
		if err != nil || base.ID == theirs.ID && len(resolutions) == 0 {
			return err
		}
		if base.ID != theirs.ID {
			c.tree, c.source, c.merged = theirs.tree, source.ID, theirs.ID
		}
		err = s.merge(ctx, c, tree.Merge{Base: tree.Open(c.loader, base.tree), Mine: tree.Open(c.loader, c.parent.tree), Resolutions: resolutions})
		if err == nil && theirs.head != draftHead {
			err = c.noteMerge(ctx, theirs)
		}
		return err
	}}
}

// sharedWith returns the latest state that the commit's editor shares with a revision of the draft or of another
// editor, which is that revision if there is nothing new in it, and the editor's base once they are merged.
func (c *commit) sharedWith(ctx context.Context, theirs *Revision) (shared, base *Revision, err error) {
	if base, err = loadRevision(ctx, c.loader, c.source); err != nil {
		return nil, nil, err
	}
	if theirs.head == draftHead {
		if theirs.Seq <= base.Seq {
			return theirs, base, nil
		}
		shared, err = mergeBase(ctx, c.loader, c.parent, theirs)
		return shared, theirs, err
	}
	theirBase, err := loadRevision(ctx, c.loader, theirs.source)
	if err != nil {
		return nil, nil, err
	}
	if shared = theirBase; theirBase.Seq > base.Seq {
		shared, base = base, theirBase
	}
	// Either editor may have merged the other since. The later of those merges is the better base.
	older := shared
	for _, pair := range [][2]*Revision{{theirs, c.parent}, {c.parent, theirs}} {
		merged, _, err := lastMerged(ctx, c.loader, pair[0], pair[1])
		if err != nil {
			return nil, nil, err
		} else if merged == nil {
			continue
		} else if merged.head == theirs.head && merged.Seq >= theirs.Seq {
			return theirs, base, nil
		}
		mergedBase, err := loadRevision(ctx, c.loader, merged.source)
		if err != nil {
			return nil, nil, err
		}
		if mergedBase.Seq >= older.Seq && (shared == older || merged.Time.After(shared.Time)) {
			shared = merged
		}
	}
	return shared, base, nil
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
		base, err := mergeBase(ctx, c.loader, mine, c.parent)
		if err != nil {
			return err
		}
		err = s.service.merge(ctx, c, tree.Merge{Base: tree.Open(c.loader, base.tree), Mine: tree.Open(c.loader, mine.tree)})
		if err != nil || c.tree == c.parent.tree {
			return err
		}
		return c.noteMerge(ctx, mine)
	}})
	if err == nil && len(result.Conflicts) == 0 {
		// The commit stands without this step: the draft's note keeps the editor right until it next catches up.
		if _, err := s.commit(ctx, editor, s.service.mergeInto(result.View.revision, nil)); err != nil {
			s.service.log.Warn("an editor could not catch up after its commit", "editor", id, "error", err)
		}
	}
	return result, err
}
