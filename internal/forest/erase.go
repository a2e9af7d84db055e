package forest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"treecms/store"
)

// erasure is the catalogue's reminder to remove every row of a forest that it does not list. It stays until that
// is done, so the work survives a crash.
type erasure struct {
	Forest uuid.UUID
	Due    time.Time
	Last   time.Time // only a pass that starts after this is the last

	Begun     time.Time `json:",omitzero"` // when the forest's making began, if it is not a deleted one
	Overtaken bool      `json:",omitzero"` // a prune has given up waiting for the maker
}

const erasures = table[erasure]("erase/")

const (
	// eraseClaim is how long other servers leave an erasure to the one that has started on it.
	eraseClaim = 10 * time.Minute
	// deleteGroup is how many rows are deleted together.
	deleteGroup = 1024
	// clockDrift is more than the clocks of servers differ by.
	clockDrift = time.Hour
)

// eraseDue carries out the erasures whose time has come, and returns how long it is until the next.
func (s *Service) eraseDue(ctx context.Context, _ *Revision) (time.Duration, error) {
	c, err := s.readCatalog(ctx)
	if err != nil {
		return 0, err
	}
	list, err := erasures.list(ctx, c.records, "")
	if err != nil || len(list) == 0 {
		return untilNews, err
	}
	now := time.Now()
	if first := slices.MinFunc(list, func(a, b *erasure) int { return a.Due.Compare(b.Due) }); first.Due.After(now) {
		return min(first.Due.Sub(now), clockCheck), nil
	}
	var claimed []uuid.UUID
	err = s.changeCatalog(ctx, func(ctx context.Context, c *commit) error {
		claimed = nil
		list, err := erasures.list(ctx, c.stored(), "")
		for i := 0; i < len(list) && err == nil; i++ {
			if e := list[i]; !e.Due.After(now) {
				claimed = append(claimed, e.Forest)
				if e.Due = now; s.lease > 0 { // otherwise there is no other server
					e.Due = now.Add(eraseClaim)
				}
				err = erasures.set(ctx, c, e.Forest.String(), e)
			}
		}
		return err
	})
	if err != nil || len(claimed) == 0 {
		return 0, err
	}
	if err := s.erase(ctx, claimed...); err != nil {
		return 0, err
	}
	return 0, s.changeCatalog(ctx, func(ctx context.Context, c *commit) error { return noteErased(ctx, c, claimed, now) })
}

func noteErased(ctx context.Context, c *commit, erased []uuid.UUID, began time.Time) error {
	for _, id := range erased {
		e, err := erasures.get(ctx, c.stored(), id.String())
		if err != nil {
			return err
		} else if e != nil && began.Before(e.Last) {
			e.Due = e.Last
		} else {
			e = nil
		}
		if err := erasures.set(ctx, c, id.String(), e); err != nil {
			return err
		}
	}
	return nil
}

// erase removes every row of forests that nothing names.
func (s *Service) erase(ctx context.Context, doomed ...uuid.UUID) error {
	rows := sweeper{store: s.store, before: time.Now().Add(clockDrift)}
	err := s.store.Scan(ctx, doomed, func(row store.Row) error {
		if row.Table == store.HeadRow {
			return s.removeHead(ctx, row.Forest, row.Name)
		}
		return rows.remove(ctx, row)
	})
	if err != nil {
		return err
	}
	return rows.finish(ctx)
}

func (s *Service) removeHead(ctx context.Context, forest uuid.UUID, name string) error {
	defer s.heads.Delete(headID{forest, name})
	for {
		value, err := s.store.Head(ctx, forest, name)
		if err != nil || value.IsZero() {
			return err
		}
		if err := s.store.Swap(ctx, forest, name, value, store.Hash{}); !errors.Is(err, store.ErrRefused) {
			return err
		}
	}
}

// sweeper deletes rows in groups.
type sweeper struct {
	store   store.Store
	before  time.Time // objects written since stay
	waiting map[uuid.UUID][]store.Row
}

func (w *sweeper) remove(ctx context.Context, row store.Row) error {
	if w.waiting == nil {
		w.waiting = map[uuid.UUID][]store.Row{}
	}
	rows := append(w.waiting[row.Forest], row)
	if w.waiting[row.Forest] = rows; len(rows) < deleteGroup {
		return nil
	}
	w.waiting[row.Forest] = rows[:0]
	return w.store.Delete(ctx, row.Forest, rows, w.before)
}

func (w *sweeper) finish(ctx context.Context) error {
	for forest, rows := range w.waiting {
		if err := w.store.Delete(ctx, forest, rows, w.before); err != nil {
			return err
		}
		if err := w.store.Reclaim(ctx, forest); err != nil {
			return err
		}
	}
	return nil
}
