package forest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"treecms/store"
	"treecms/store/loader"
)

// pruning is the work on one forest or, with the nil UUID, on the catalogue.
type pruning struct {
	*Info
	service *Service
	loader  *loader.Loader
	old     *floor // what the last prune left; nothing below it can be had back
	floor   floor
	heads   []string          // all that were in use at any time since the prune began
	holders map[string]string // what keeps a branch's floor lower than asked
	marked  map[store.Hash]struct{}
}

// plan works out the highest floor that keeps the state at a time, and all that is in use by a catalogue.
// When called again it can only lower the floor.
func (p *pruning) plan(ctx context.Context, c *catalog, before time.Time) error {
	open, hooks, err := p.listHeads(ctx, c)
	if err != nil {
		return err
	}
	heads, err := p.service.readTips(ctx, p.loader, p.heads)
	if err != nil {
		return err
	}
	for name, tip := range heads {
		if !tip.ofEditor() {
			if err := p.cut(ctx, name, tip, before); err != nil {
				return err
			}
		}
	}
	if p.ID == uuid.Nil {
		return nil
	}
	for _, entry := range open {
		if err := p.holdForEditor(ctx, entry, heads[entry.head()]); err != nil {
			return err
		}
	}
	for _, hook := range hooks {
		var stored store.Hash
		if tip := heads[hook.head()]; tip != nil {
			stored = tip.records
		}
		cursor, err := hook.progress(ctx, records{p.loader, stored})
		if err != nil {
			return err
		}
		p.hold(publishedHead, cursor.Seq, "the webhook "+hook.ID.String())
	}
	if err := p.holdForSchedules(ctx, c); err != nil {
		return err
	}
	return p.date(ctx, heads[draftHead])
}

func (p *pruning) listHeads(ctx context.Context, c *catalog) (open []*editorEntry, hooks []*webhookEntry, err error) {
	if p.ID == uuid.Nil {
		p.heads = []string{catalogHead}
		return nil, nil, nil
	}
	if open, err = c.editorsOf(ctx, p.ID); err != nil {
		return nil, nil, err
	}
	if hooks, err = webhooks.list(ctx, c.records, p.ID.String()); err != nil {
		return nil, nil, err
	}
	p.heads = append(p.heads, draftHead, publishedHead, assetsHead)
	for _, entry := range open {
		p.heads = append(p.heads, entry.head())
	}
	for _, hook := range hooks {
		p.heads = append(p.heads, hook.head())
	}
	slices.Sort(p.heads)
	p.heads = slices.Compact(p.heads)
	return open, hooks, nil
}

func (p *pruning) hold(head string, seq uint64, holder string) {
	seq = max(seq, p.old.first(head))
	if planned, ok := p.floor.Seqs[head]; !ok || seq < planned {
		p.floor.Seqs[head], p.holders[head] = seq, holder
	}
}

// cut keeps a head from the revision that it had at a time, or from the first that a repeated write may ask for.
func (p *pruning) cut(ctx context.Context, name string, tip *Revision, before time.Time) error {
	r, err := tip.rewind(ctx, p.loader, func(seq uint64, at time.Time) bool { return seq > p.old.first(name) && at.After(before) })
	if err != nil {
		return err
	}
	p.hold(name, r.Seq, "")
	if r, err = p.earliestKeyed(ctx, r); r != nil {
		p.hold(name, r.Seq, "an idempotency key")
	}
	return err
}

// earliestKeyed returns the earliest of r and its ancestors whose idempotency key is in force, or nil.
func (p *pruning) earliestKeyed(ctx context.Context, r *Revision) (keyed *Revision, err error) {
	for r != nil && !r.keys.recent.IsZero() && p.floor.Set.Sub(r.Time) < keyLifetime {
		if !r.receipt.request.IsZero() {
			keyed = r
		}
		r, err = p.old.parent(ctx, p.loader, r)
	}
	return keyed, err
}

// holdForEditor keeps the base of every revision that a merge of the editor may go back to: each that it includes
// and that had not reached the draft at the base.
func (p *pruning) holdForEditor(ctx context.Context, entry *editorEntry, tip *Revision) error {
	keyed, err := p.earliestKeyed(ctx, tip)
	if err != nil {
		return err
	}
	holder := fmt.Sprintf("the editor %s, opened by %q", entry.ID, entry.Author)
	seen := map[store.Hash]bool{}
	for next := []*Revision{tip, keyed}; len(next) > 0; {
		r := next[len(next)-1]
		if next = next[:len(next)-1]; r == nil || seen[r.ID] {
			continue
		}
		seen[r.ID] = true
		base, err := r.draftBase(ctx, p.loader)
		if err != nil {
			return err
		}
		p.hold(draftHead, base.Seq, holder)
		more, err := p.uncommitted(ctx, r, base)
		if err != nil {
			return err
		}
		next = append(next, more...)
	}
	return nil
}

// uncommitted returns the latest other revision of each editor that r includes and its base does not.
func (p *pruning) uncommitted(ctx context.Context, r, base *Revision) ([]*Revision, error) {
	notes, err := r.ahead(ctx, p.loader, base)
	if err != nil {
		return nil, err
	}
	own, err := base.noteOn(ctx, p.loader, r.head)
	if err != nil {
		return nil, err
	}
	var ids []store.Hash
	if delete(notes, r.head); r.Seq > own.Seq+1 {
		ids = append(ids, r.parent())
	}
	for _, note := range notes {
		id, _ := store.ParseHash(note.Revision)
		ids = append(ids, id)
	}
	return loader.Map(ctx, ids, func(ctx context.Context, id store.Hash) (*Revision, error) { return p.old.load(ctx, p.loader, id) })
}

func (p *pruning) holdForSchedules(ctx context.Context, c *catalog) error {
	plans, err := schedules.list(ctx, c.records, p.ID.String())
	for i := 0; i < len(plans) && err == nil; i++ {
		var pinned *Revision
		if plans[i].Finished.IsZero() {
			pinned, err = p.old.load(ctx, p.loader, plans[i].Revision)
		}
		if pinned != nil {
			p.hold(draftHead, pinned.Seq, "the schedule "+plans[i].ID.String())
		}
	}
	return err
}

// date notes when the draft's history now begins.
func (p *pruning) date(ctx context.Context, draft *Revision) error {
	if draft == nil {
		return p.errDeleted()
	}
	earliest, err := draft.atSeq(ctx, p.loader, p.floor.first(draftHead))
	if p.floor.Time = (time.Time{}); err == nil && earliest.Seq > 1 {
		p.floor.Time = earliest.Time
	}
	return err
}
