package forest

import (
	"context"
	"sync"

	"github.com/google/uuid"

	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/loader"
)

// The node_id table is derived from the draft's history, after the head has moved. The hidden root's row
// marks the revision up to which the table is complete, so anyone can finish what a crashed writer left.

// latestGroup is how many rows are written together.
const latestGroup = 8192

// latestTable is how far this server knows the table to be complete.
type latestTable struct {
	sync.Mutex
	seq uint64
}

// catchUp makes the table complete up to a draft revision, and reports whether it had to write. No one else
// is expected to have written the revisions after own.
func (h *head) catchUp(ctx context.Context, own uint64, to *Revision) (bool, error) {
	h.latest.Lock()
	defer h.latest.Unlock()
	if h.latest.seq < own {
		mark, err := h.service.store.Latest(ctx, h.forest, tree.RootUUID)
		if err != nil {
			return false, err
		}
		h.latest.seq = max(h.latest.seq, mark.Seq)
	}
	if h.latest.seq >= to.Seq {
		return false, nil
	}
	var rows []store.Latest
	newer := map[uuid.UUID]bool{} // spares rows that a later revision replaces
	flush := func() error {
		err := h.service.store.SetLatest(ctx, h.forest, rows)
		rows = nil
		clear(newer)
		return err
	}
	for revision := to; revision.Seq > h.latest.seq; {
		parent, err := loadRevision(ctx, h.loader, revision.parent())
		if err != nil {
			return false, err
		}
		err = tree.NewVersions(ctx, tree.Open(h.loader, parent.tree), tree.Open(h.loader, revision.tree), func(id tree.ID) error {
			if !newer[id.UUID] {
				newer[id.UUID], rows = true, append(rows, store.Latest{UUID: id.UUID, Version: id.Version, Seq: revision.Seq})
			}
			if len(rows) == latestGroup {
				return flush()
			}
			return nil
		})
		if err != nil {
			return false, err
		}
		revision = parent
	}
	if err := flush(); err != nil {
		return false, err
	}
	h.latest.seq = to.Seq
	return true, nil
}

// markLatest tells other servers how far the table is complete. If it fails they only repeat some work.
func (h *head) markLatest(ctx context.Context, to *Revision) {
	if err := h.mark(ctx, to); err != nil {
		h.service.log.Debug("could not mark the node_id table", "forest", h.forest, "error", err)
	}
}

// latestOf returns a node's row, once the table is complete up to a draft revision.
func (h *head) latestOf(ctx context.Context, draft *Revision, node uuid.UUID) (store.Latest, error) {
	if advanced, err := h.catchUp(ctx, draft.Seq, draft); err != nil {
		return store.Latest{}, err
	} else if advanced {
		h.markLatest(ctx, draft)
	}
	return h.service.store.Latest(ctx, h.forest, node)
}

// completeLatest makes the table complete up to a draft revision, and makes sure that it is marked so. No server
// then needs an earlier revision for it.
func (h *head) completeLatest(ctx context.Context, draft *Revision) error {
	if _, err := h.catchUp(ctx, draft.Seq, draft); err != nil {
		return err
	}
	return h.mark(ctx, draft)
}

func (h *head) mark(ctx context.Context, to *Revision) error {
	return h.service.store.SetLatest(ctx, h.forest, []store.Latest{{UUID: tree.RootUUID, Version: to.ID, Seq: to.Seq}})
}

// fillLatest writes the node_id table of a draft whose history begins at a Seq.
func (h *head) fillLatest(ctx context.Context, l *loader.Loader, tip *Revision, first uint64) error {
	earliest, err := tip.atSeq(ctx, l, first)
	if err != nil {
		return err
	}
	var rows []store.Latest
	err = tree.NewVersions(ctx, tree.Open(l, tree.Roots{}), tree.Open(l, earliest.tree), func(id tree.ID) (err error) {
		if rows = append(rows, store.Latest{UUID: id.UUID, Version: id.Version, Seq: first}); len(rows) == latestGroup {
			err, rows = h.service.store.SetLatest(ctx, h.forest, rows), rows[:0]
		}
		return err
	})
	if err == nil {
		err = h.service.store.SetLatest(ctx, h.forest, rows)
	}
	if err != nil {
		return err
	}
	h.latest.Lock()
	h.latest.seq = first
	h.latest.Unlock()
	return h.completeLatest(ctx, tip)
}
