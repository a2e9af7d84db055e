package forest

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/store"
	"treecms/store/loader"
)

// A prune first commits floors, so that no later write uses what is below them, and outwaits the writes that began
// earlier. Whatever a head can then come to reach is reachable already, or has yet to be written. So it marks what is
// reachable, and deletes the rest unless that was written lately.

// PruneWait is how long a prune waits for commits under way: commitWindow, and time to move the head.
const PruneWait = 3 * commitWindow

// PruneRequest says what to drop.
type PruneRequest struct {
	Forest    string        // "" for all, and the catalogue's own history
	OlderThan time.Duration // the state that each head had this long ago is the earliest to stay
	Grace     time.Duration // nothing younger goes; an import or upload that has run for longer is refused
	DryRun    bool
	// Wait must be PruneWait, unless the caller knows that every write takes less.
	Wait time.Duration
}

// PruneReport is what a prune dropped, or would drop.
type PruneReport struct {
	Before  time.Time // history up to this time was asked for
	Forests []PrunedForest
	Objects int // deleted from the store
	Kept    int
}

// PrunedForest is a forest's part of a PruneReport.
type PrunedForest struct {
	Name             string
	Draft, Published uint64   // revisions dropped
	Holders          []string // what needs older history than was asked for
}

// SharesStore reports whether other processes may be using the store.
func (s *Session) SharesStore() bool { return s.service.lease > 0 }

// Prune drops old history and unreachable objects. Servers may go on using the store meanwhile, and if it is
// interrupted the next prune finishes its work.
func (s *Session) Prune(ctx context.Context, r PruneRequest) (*PruneReport, error) {
	if err := s.needServerAdmin(); err != nil {
		return nil, err
	} else if r.OlderThan < 0 || r.Grace < 0 {
		return nil, fault.New(fault.BadRequest, "an age cannot be negative")
	}
	now := time.Now().UTC()
	p := prune{PruneRequest: r, service: s.service, began: now, forests: map[uuid.UUID]*pruning{}}
	p.report.Before = now.Add(-max(r.OlderThan, r.Grace))
	if err := p.choose(ctx, s); err != nil {
		return nil, err
	}
	steps := []func(context.Context) error{p.plan, p.mark, p.sweep}
	if !r.DryRun {
		// An editor, schedule or webhook that was made just as the floors were set is seen the second time.
		steps = []func(context.Context) error{p.plan, p.setFloors, p.outwait, p.plan, p.setFloors, p.mark, p.sweep, p.eraseDeleted}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return p.summarize(), nil
}

type prune struct {
	PruneRequest
	service *Service
	began   time.Time
	forests map[uuid.UUID]*pruning
	report  PruneReport
}

var errOtherPrune = fault.New(fault.Overloaded, "another prune has begun meanwhile")

func (p *prune) choose(ctx context.Context, s *Session) (err error) {
	chosen := []*Info{nil}
	if p.Forest != "" {
		chosen[0], err = s.open(ctx, p.Forest, auth.Admin)
	} else if chosen, err = s.Forests(ctx); err == nil {
		chosen = append(chosen, &Info{})
	}
	for i := 0; i < len(chosen) && err == nil; i++ {
		f := &pruning{Info: chosen[i], service: p.service, loader: p.service.loader(chosen[i].ID), holders: map[string]string{}}
		f.old, err = s.catalog.Load().floorOf(ctx, f.ID)
		f.floor = floor{Seqs: map[string]uint64{}, Set: p.began, Swept: p.began.Add(-p.Grace)}
		if err == nil && f.old.Swept.After(f.floor.Swept) {
			f.floor.Swept = f.old.Swept
		}
		p.forests[f.ID] = f
	}
	return err
}

// each runs a step on every forest, and forgets those that have been deleted meanwhile.
func (p *prune) each(ctx context.Context, step func(*pruning) error) error {
	for id, f := range p.forests {
		err := step(f)
		if err != nil && id != uuid.Nil {
			if c, failed := p.service.readCatalog(ctx); failed == nil && fault.Is(f.stillListed(ctx, c.records), fault.NotFound) {
				delete(p.forests, id)
				continue
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *prune) plan(ctx context.Context) error {
	c, err := p.service.readCatalog(ctx)
	if err != nil {
		return err
	}
	return p.each(ctx, func(f *pruning) error {
		if err := f.plan(ctx, c, p.report.Before); err != nil || p.DryRun || f.ID == uuid.Nil {
			return err
		}
		h := p.service.head(f.ID, draftHead)
		draft, err := h.current(ctx)
		if err != nil {
			return err
		}
		return h.completeLatest(ctx, draft)
	})
}

func (p *prune) setFloors(ctx context.Context) error {
	return p.service.changeCatalog(ctx, func(ctx context.Context, c *commit) error {
		all := map[string]floor{}
		for id, f := range p.forests {
			if id != uuid.Nil {
				if err := f.stillListed(ctx, c.stored()); fault.Is(err, fault.NotFound) {
					continue
				} else if err != nil {
					return err
				}
			}
			stored, err := floors.get(ctx, c.stored(), id.String())
			if err != nil {
				return err
			} else if stored != nil && !stored.Set.Equal(f.old.Set) && !stored.Set.Equal(p.began) {
				return errOtherPrune
			}
			all[id.String()] = f.floor
		}
		return floors.setAll(ctx, c, all)
	})
}

func (p *prune) outwait(ctx context.Context) error {
	sleep(ctx, p.Wait)
	return ctx.Err()
}

func (p *prune) mark(ctx context.Context) error {
	return p.each(ctx, func(f *pruning) error {
		heads, err := p.service.readTips(ctx, f.loader, f.heads)
		if err == nil {
			f.marked, err = p.service.reachable(ctx, f.loader, &f.floor, heads.list(), nil)
		}
		return err
	})
}

func (p *prune) sweep(ctx context.Context) error {
	rows := sweeper{store: p.service.store, before: p.began.Add(-p.Grace)}
	err := p.service.store.Scan(ctx, slices.Collect(maps.Keys(p.forests)), func(row store.Row) error {
		f := p.forests[row.Forest]
		if row.Table == store.HeadRow && !p.DryRun {
			return f.dropIfUnused(ctx, row.Name, rows.before)
		} else if row.Table != store.ObjectRow {
			return nil
		}
		if _, marked := f.marked[row.Key.Hash]; marked || !row.Written.Before(rows.before) {
			p.report.Kept++
			return nil
		}
		if p.report.Objects++; p.DryRun {
			return nil
		}
		return rows.remove(ctx, row)
	})
	if err != nil {
		return err
	}
	return rows.finish(ctx)
}

// dropIfUnused removes the head, or the turn head, of an editor or a webhook that ended before the prune began.
func (p *pruning) dropIfUnused(ctx context.Context, name string, before time.Time) error {
	owner := strings.TrimSuffix(name, turnSuffix)
	if _, used := slices.BinarySearch(p.heads, owner); used || !strings.HasPrefix(owner, editorPrefix) && !strings.HasPrefix(owner, webhookPrefix) {
		return nil
	}
	// One that has just been made is not listed either.
	found, err := p.service.readTips(ctx, p.loader, []string{owner})
	if err != nil && !errors.Is(err, loader.ErrMissing) || found[owner] != nil && !found[owner].Time.Before(before) {
		return err
	}
	return p.service.removeHead(ctx, p.ID, name)
}

func (p *prune) eraseDeleted(ctx context.Context) (err error) {
	if p.Forest != "" {
		return nil
	}
	err = p.service.changeCatalog(ctx, func(ctx context.Context, c *commit) error { return overtake(ctx, c, p.began.Add(-p.Grace)) })
	if err == nil {
		_, err = p.service.eraseDue(ctx, nil)
	}
	return err
}

func (p *prune) summarize() *PruneReport {
	delete(p.forests, uuid.Nil)
	for _, f := range p.forests {
		dropped := func(head string) uint64 { return f.floor.first(head) - f.old.first(head) }
		holders := slices.DeleteFunc([]string{f.holders[draftHead], f.holders[publishedHead]}, func(holder string) bool { return holder == "" })
		p.report.Forests = append(p.report.Forests, PrunedForest{f.Name, dropped(draftHead), dropped(publishedHead), slices.Compact(holders)})
	}
	slices.SortFunc(p.report.Forests, func(a, b PrunedForest) int { return cmp.Compare(a.Name, b.Name) })
	return &p.report
}
