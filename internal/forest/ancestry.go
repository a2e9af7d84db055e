package forest

import (
	"context"
	"slices"
	"strings"

	"treecms/internal/ordmap"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/loader"
)

// A revision of the draft or of an editor knows how much of every other head it includes: of the draft through
// its base, and of each editor through a note. Notes commit with the merge that they record and are passed on by
// later merges, so no change is ever merged twice, by whatever route it travels and whatever crashes.

// mergeNote names the latest revision of an editor that a revision includes.
type mergeNote struct {
	Revision string
	Seq      uint64
}

// mergeNotes is keyed by the name of the editor's head.
const mergeNotes = table[mergeNote]("merged/")

// draftBase returns the latest draft revision that r includes.
func (r *Revision) draftBase(ctx context.Context, l *loader.Loader) (*Revision, error) {
	if r.head == draftHead {
		return r, nil
	}
	return loadRevision(ctx, l, r.source)
}

// noteOn returns how much of an editor r includes, which is the zero note for nothing.
func (r *Revision) noteOn(ctx context.Context, l *loader.Loader, editor string) (mergeNote, error) {
	if r.head == editor {
		return mergeNote{r.ID.String(), r.Seq}, nil
	}
	note, err := mergeNotes.get(ctx, records{l, r.records}, editor)
	if note == nil {
		return mergeNote{}, err
	}
	return *note, nil
}

func (r *Revision) includes(ctx context.Context, l *loader.Loader, other *Revision) (bool, error) {
	if other.head == draftHead {
		base, err := r.draftBase(ctx, l)
		return err == nil && base.Seq >= other.Seq, err
	}
	note, err := r.noteOn(ctx, l, other.head)
	return note.Seq >= other.Seq, err
}

// ahead returns r's notes on the editors of which it includes more than another revision does.
func (r *Revision) ahead(ctx context.Context, l *loader.Loader, other *Revision) (map[string]mergeNote, error) {
	var names []string
	if r.ofEditor() {
		names = append(names, r.head)
	}
	for delta, err := range ordmap.DiffSaved(ctx, l, other.records, r.records) {
		if err != nil {
			return nil, err
		} else if delta.Has {
			names = append(names, strings.TrimPrefix(delta.Key, string(mergeNotes)))
		}
	}
	notes := map[string]mergeNote{}
	for _, name := range names {
		own, err := r.noteOn(ctx, l, name)
		if err != nil {
			return nil, err
		}
		if theirs, err := other.noteOn(ctx, l, name); err != nil {
			return nil, err
		} else if own.Seq > theirs.Seq {
			notes[name] = own
		}
	}
	return notes, nil
}

// include records that the commit has merged a revision.
func (c *commit) include(ctx context.Context, merged *Revision) error {
	notes, err := merged.ahead(ctx, c.loader, c.Revision)
	if err != nil {
		return err
	}
	if err := mergeNotes.setAll(ctx, c, notes); err != nil {
		return err
	}
	if c.merged = merged.ID; c.head == draftHead {
		return nil
	}
	base, err := merged.draftBase(ctx, c.loader)
	if err != nil {
		return err
	}
	known, err := c.includes(ctx, c.loader, base)
	if !known {
		c.source = base.ID
	}
	return err
}

// commonAncestors returns the latest revisions that both an editor's revision and another include.
func commonAncestors(ctx context.Context, l *loader.Loader, editor, other *Revision) ([]*Revision, error) {
	bases, err := loader.Map(ctx, []*Revision{editor, other}, func(ctx context.Context, r *Revision) (*Revision, error) { return r.draftBase(ctx, l) })
	if err != nil {
		return nil, err
	}
	common := []*Revision{slices.MinFunc(bases, func(a, b *Revision) int { return a.Time.Compare(b.Time) })}
	notes, err := editor.ahead(ctx, l, common[0])
	if err != nil {
		return nil, err
	}
	for name, note := range notes {
		if theirs, err := other.noteOn(ctx, l, name); err != nil {
			return nil, err
		} else if theirs.Seq < note.Seq {
			note = theirs
		}
		if shared, err := common[0].noteOn(ctx, l, name); err != nil {
			return nil, err
		} else if note.Seq <= shared.Seq {
			continue // it is not among the latest, and may have been pruned
		}
		if id, ok := store.ParseHash(note.Revision); ok {
			revision, err := loadRevision(ctx, l, id)
			if err != nil {
				return nil, err
			}
			common = append(common, revision)
		}
	}
	slices.SortFunc(common[1:], func(a, b *Revision) int { return strings.Compare(a.head, b.head) })
	var latest []*Revision
	for _, candidate := range common {
		if !slices.ContainsFunc(common, func(r *Revision) (later bool) {
			if r != candidate && err == nil {
				later, err = r.includes(ctx, l, candidate)
			}
			return later
		}) {
			latest = append(latest, candidate)
		}
	}
	return latest, err
}

// mergeBase returns the state that an editor's revision and another have both grown from. If they have several
// latest common ancestors, that is a merge of those, as in Git, which exists only in the fork l.
func mergeBase(ctx context.Context, l *loader.Loader, editor, other *Revision) (*Revision, error) {
	ancestors, err := commonAncestors(ctx, l, editor, other)
	if err != nil {
		return nil, err
	} else if len(ancestors) == 1 {
		return ancestors[0], nil
	}
	first := ancestors[0]
	virtual := &commit{Revision: &Revision{ID: first.ID, Stamp: first.Stamp}, loader: l}
	virtual.tree, virtual.records = first.tree, first.records
	for i, ancestor := range ancestors {
		if i > 0 {
			base, err := mergeBase(ctx, l, ancestor, virtual.Revision)
			if err != nil {
				return nil, err
			}
			if err := virtual.mergeAnyhow(ctx, base, ancestor); err != nil {
				return nil, err
			}
		}
		if err := virtual.include(ctx, ancestor); err != nil {
			return nil, err
		}
	}
	return virtual.Revision, nil
}

// mergeAnyhow merges into a virtual base, where nobody can be asked about a conflict and no rules apply.
func (c *commit) mergeAnyhow(ctx context.Context, base, mine *Revision) error {
	m := tree.Merge{Base: tree.Open(c.loader, base.tree), Mine: tree.Open(c.loader, mine.tree), KeepMyContent: true}
	for {
		txn := c.snapshot().Edit(c.Stamp)
		found, _, err := txn.Merge(ctx, m)
		if err != nil {
			return err
		}
		if len(found) == 0 {
			after, err := txn.Finish(ctx, nil)
			if err == nil {
				c.tree = after.Roots
			}
			return err
		}
		for _, conflict := range found {
			resolution := tree.Resolution{Conflict: conflict.Key, Take: tree.Theirs}
			if slices.Contains(m.Resolutions, resolution) {
				return conflicts(found)
			}
			m.Resolutions = append(m.Resolutions, resolution)
		}
	}
}

// editorChanges returns the merge that brings an editor's revision into another revision.
func editorChanges(ctx context.Context, l *loader.Loader, editor, into *Revision) (tree.Merge, error) {
	scratch := l.Fork()
	base, err := mergeBase(ctx, scratch, editor, into)
	if err != nil {
		return tree.Merge{}, err
	}
	return tree.Merge{Base: tree.Open(scratch, base.tree), Mine: tree.Open(l, editor.tree), KeepMyContent: true}, nil
}
