package forest

import (
	"context"
	"errors"
	"time"

	"treecms/store"
)

// settleTime is how long a compare-and-set with an unknown outcome is looked into.
const settleTime = 5 * time.Second

// swap moves the head, and settles an unknown outcome. It returns store.ErrRefused if the move never applied.
func (h *head) swap(ctx context.Context, from, to *Revision) error {
	sent := time.Now()
	err := h.service.store.Swap(ctx, h.forest, h.name, from.ID, to.ID)
	if errors.Is(err, store.ErrUnknown) {
		err = h.settle(ctx, from, to)
	}
	if err == nil {
		h.observe(to, sent)
	}
	return err
}

// settle repeats a compare-and-set until it has an answer. Once one is refused, the head has left `from` for
// good, so the first can no longer apply, and history shows whether it did.
func (h *head) settle(ctx context.Context, from, to *Revision) error {
	ctx, cancel := context.WithTimeout(ctx, settleTime)
	defer cancel()
	for pause := time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := h.service.store.Swap(ctx, h.forest, h.name, from.ID, to.ID)
		if errors.Is(err, store.ErrRefused) {
			var now *Revision
			if now, err = h.fresh(ctx); err == nil && now.ID != from.ID {
				var applied bool
				if applied, err = now.descendsFrom(ctx, h.loader, to); err == nil && !applied {
					return store.ErrRefused
				}
			} else if err == nil {
				err = store.ErrUnknown
			}
		}
		if err == nil {
			return nil
		} else if !sleep(ctx, pause) {
			return errUnknown(err)
		}
	}
}

// acknowledge answers a batch's jobs when all that they promise holds on every server.
func (h *head) acknowledge(ctx context.Context, jobs []*job, from, to *Revision) {
	if !h.outlastLease(ctx) {
		for _, j := range jobs {
			j.outcome, j.err = outcome{}, errUnknown(ctx.Err())
		}
	}
	advanced := false
	if h.name == draftHead {
		var err error
		if advanced, err = h.catchUp(ctx, from.Seq, to); err != nil {
			h.service.log.Warn("the node_id table lags until the next read or write", "forest", h.forest, "error", err)
		}
	}
	for _, j := range jobs {
		close(j.done)
	}
	if advanced {
		h.markLatest(ctx, to)
	}
}
