package forest

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/store"
	"treecms/store/loader"
)

// floor is where a forest's history begins since it was pruned. What is below it counts as gone, whether or not the
// store or a cache still has it. The zero floor keeps everything.
type floor struct {
	// Seqs has the earliest revision of each head. An editor has no entry: a revision of it lasts as long as its base.
	Seqs  map[string]uint64
	Time  time.Time // of the draft's earliest revision, or zero if that is its first
	Set   time.Time // when the prune began
	Swept time.Time // unreachable objects written before this may be gone
}

// floors is keyed by the forest's ID. The catalogue's own has the nil UUID.
const floors = table[floor]("floor/")

func (c *catalog) floorOf(ctx context.Context, forest uuid.UUID) (*floor, error) {
	f, err := floors.cached(ctx, c, forest.String())
	if f == nil {
		f = &floor{}
	}
	return f, err
}

// floorOf returns a floor as it is now. A commit that uses an old revision must ask within its job.
func (s *Service) floorOf(ctx context.Context, forest uuid.UUID) (*floor, error) {
	c, err := s.readCatalog(loader.Blocking(ctx))
	if err != nil {
		return nil, err
	}
	return c.floorOf(ctx, forest)
}

func (v *View) floor(ctx context.Context) (*floor, error) {
	return v.session.catalog.Load().floorOf(ctx, v.ID)
}

func (r *Revision) ofEditor() bool { return strings.HasPrefix(r.head, editorPrefix) }

func (f *floor) pruned() bool { return !f.Set.IsZero() }

// first returns the Seq of a head's earliest revision.
func (f *floor) first(head string) uint64 { return max(f.Seqs[head], 1) }

// forgets reports whether the version that was replaced or removed at a time is gone.
func (f *floor) forgets(at time.Time) bool { return !f.Time.IsZero() && !at.After(f.Time) }

func (f *floor) keeps(ctx context.Context, l *loader.Loader, r *Revision) (bool, error) {
	if !r.ofEditor() || f.first(draftHead) == 1 {
		return r.Seq == 0 || r.Seq >= f.first(r.head), nil
	}
	base, err := f.load(ctx, l, r.source)
	return base != nil, err
}

// load returns a revision that another links to, or nil if there is none or it has been pruned.
func (f *floor) load(ctx context.Context, l *loader.Loader, id store.Hash) (*Revision, error) {
	r, err := loadRevision(ctx, l, id)
	if id.IsZero() || f.pruned() && errors.Is(err, loader.ErrMissing) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if kept, err := f.keeps(ctx, l, r); !kept {
		return nil, err
	}
	return r, nil
}

// parent returns the revision before a kept one, or nil if that is its head's earliest.
func (f *floor) parent(ctx context.Context, l *loader.Loader, r *Revision) (*Revision, error) {
	switch {
	case r.Seq <= f.first(r.head):
		return nil, nil
	case r.ofEditor():
		return f.load(ctx, l, r.parent())
	default:
		return loadRevision(ctx, l, r.parent())
	}
}

// atSeq returns one of a revision's ancestors, or nil if it has been pruned.
func (f *floor) atSeq(ctx context.Context, l *loader.Loader, r *Revision, seq uint64) (*Revision, error) {
	if seq < f.first(r.head) {
		return nil, nil
	}
	old, err := r.atSeq(ctx, l, seq)
	if r.ofEditor() && f.pruned() && errors.Is(err, loader.ErrMissing) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if kept, err := f.keeps(ctx, l, old); !kept {
		return nil, err
	}
	return old, nil
}

// find returns a revision that a user named.
func (f *floor) find(ctx context.Context, l *loader.Loader, id store.Hash) (*Revision, error) {
	r, err := f.load(ctx, l, id)
	if r == nil && (err == nil || errors.Is(err, loader.ErrMissing)) {
		return nil, f.errNoRevision(id)
	}
	return r, err
}

func (f *floor) errNoRevision(id store.Hash) error {
	if f.pruned() {
		return fault.New(fault.NotFound, "the forest has no revision %s; it may have been pruned", id)
	}
	return fault.New(fault.NotFound, "the forest has no revision %s", id)
}

// ancestor returns a revision that a user named, which must be in r's history.
func (s *Service) ancestor(ctx context.Context, l *loader.Loader, r *Revision, id store.Hash) (*Revision, error) {
	f, err := s.floorOf(ctx, l.Forest())
	if err != nil {
		return nil, err
	}
	old, err := f.find(ctx, l, id)
	if err != nil {
		return nil, err
	}
	if ok, err := r.descendsFrom(ctx, l, old); err != nil {
		return nil, err
	} else if !ok {
		return nil, fault.New(fault.NotFound, "revision %s is not in the history of %s", id, describeHead(r.head))
	}
	return old, nil
}

// findRevision returns a revision of any head that a user named.
func (s *Session) findRevision(ctx context.Context, info *Info, id store.Hash) (*Revision, error) {
	c, draft := s.catalog.Load(), s.service.head(info.ID, draftHead)
	f, err := c.floorOf(ctx, info.ID)
	if err != nil {
		return nil, err
	}
	r, err := f.find(ctx, draft.loader, id)
	if err != nil || !r.ofEditor() || r.Time.After(f.Set) {
		return r, err
	}
	// Of an editor that was closed before the prune, only what it committed is left.
	if entry, err := editors.cached(ctx, c, strings.TrimPrefix(r.head, editorPrefix)); err != nil || entry != nil && entry.Forest == info.ID {
		return r, err
	}
	tip, err := s.revision(ctx, draft)
	if err != nil {
		return nil, err
	}
	if committed, err := tip.includes(ctx, draft.loader, r); err != nil || committed {
		return r, err
	}
	return nil, f.errNoRevision(id)
}

// draftAt returns the revision that the draft had at a time.
func (s *Session) draftAt(ctx context.Context, info *Info, at time.Time) (*Revision, error) {
	f, err := s.catalog.Load().floorOf(ctx, info.ID)
	if err != nil {
		return nil, err
	} else if at.Before(f.Time) {
		return nil, fault.New(fault.NotFound, "the history before %s has been pruned", f.Time.Format(time.RFC3339Nano))
	}
	h := s.service.head(info.ID, draftHead)
	revision, err := s.revision(ctx, h)
	if err == nil {
		revision, err = revision.rewind(ctx, h.loader, func(_ uint64, t time.Time) bool { return t.After(at) })
	}
	if err == nil && revision.Seq == 0 {
		return nil, fault.New(fault.NotFound, "the forest has no revision as early as %s", at.Format(time.RFC3339))
	}
	return revision, err
}

// stillKept fails if a prune has dropped a revision that a job was given.
func (s *Service) stillKept(ctx context.Context, l *loader.Loader, r *Revision) error {
	f, err := s.floorOf(ctx, l.Forest())
	if err == nil {
		_, err = f.find(ctx, l, r.ID)
	}
	return err
}

// stillStored fails if objects that a write has been storing since a time, ahead of its commit, may be gone.
func (s *Service) stillStored(ctx context.Context, info *Info, since time.Time) error {
	c, err := s.readCatalog(ctx)
	if err != nil {
		return err
	}
	switch doomed, err := erasures.get(ctx, c.records, info.ID.String()); {
	case err != nil:
		return err
	case doomed != nil && doomed.Begun.IsZero():
		return info.errDeleted()
	}
	f, err := c.floorOf(ctx, info.ID)
	if err == nil && since.Before(f.Swept) {
		return errOutlasted
	}
	return err
}

// commitWindow is how long a batch may take to build without looking whether a prune has begun.
const commitWindow = 10 * time.Second

// overtaken reports whether a batch has taken so long that a prune may not have waited for it. known is the
// catalogue that the server had when the batch began.
func (h *head) overtaken(ctx context.Context, began time.Time, known *catalog) bool {
	if time.Since(began) < commitWindow || known == nil {
		return false
	}
	then, err := known.floorOf(ctx, h.forest)
	if err != nil {
		return true
	}
	now, err := h.service.floorOf(ctx, h.forest)
	return err != nil || !now.Set.Equal(then.Set)
}
