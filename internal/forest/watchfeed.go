package forest

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// How often a head is read for what other servers wrote. This server's own commits are noticed at once.
const (
	watchPace   = 100 * time.Millisecond // a branch with subscribers
	catalogPace = time.Second
	webhookPace = 5 * time.Second // a published branch with webhooks
)

// feed tells a head's followers how far it has moved. It keeps nothing for any one of them: each reads
// history at its own speed.
type feed struct {
	news atomic.Pointer[news]

	mu    sync.Mutex
	paces map[time.Duration]int // the followers, counted by the pace that they asked for
	wake  chan struct{}         // nil unless the poller runs
}

// news is a revision that a read on any server is sure to see.
type news struct {
	*Revision
	outdated chan struct{} // closed once there is later news
}

// follow keeps the head's feed up to date until ctx ends.
func (h *head) follow(ctx context.Context, pace time.Duration) {
	f := &h.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.paces == nil {
		f.paces = map[time.Duration]int{}
		f.news.Store(&news{&Revision{}, make(chan struct{})})
	}
	if f.paces[pace]++; f.wake == nil {
		wake := make(chan struct{}, 1)
		f.wake = wake
		h.service.spawn(func(ctx context.Context) { h.announce(ctx, wake) })
	} else if f.paces[pace] == 1 {
		signal(f.wake)
	}
	context.AfterFunc(ctx, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.paces[pace]--; f.paces[pace] == 0 {
			delete(f.paces, pace)
			signal(f.wake)
		}
	})
}

// nudge makes the poller, if there is one, read the head now.
func (f *feed) nudge() {
	f.mu.Lock()
	defer f.mu.Unlock()
	signal(f.wake)
}

func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// pace returns the quickest that a follower wants. If there is no follower, the poller must end.
func (f *feed) pace() (time.Duration, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.paces) == 0 {
		f.wake = nil
		return 0, false
	}
	return slices.Min(slices.Collect(maps.Keys(f.paces))), true
}

// announce is the poller.
func (h *head) announce(ctx context.Context, wake <-chan struct{}) {
	for failing := false; ctx.Err() == nil; {
		pace, followed := h.feed.pace()
		if !followed {
			return
		}
		revision, err := h.fresh(ctx)
		if last := h.feed.news.Load(); err == nil && revision.Seq > last.Seq && h.outlastLease(ctx) {
			h.feed.news.Store(&news{revision, make(chan struct{})})
			close(last.outdated)
		} else if err != nil && !failing && ctx.Err() == nil {
			h.service.log.Warn("events wait until the store answers", "forest", h.forest, "head", h.name, "error", err)
		}
		failing = err != nil
		select {
		case <-wake:
		case <-time.After(pace):
		case <-ctx.Done():
		}
	}
}

// outlastLease waits until no server trusts a read of the head from before the call, and reports whether the
// context is still alive. The extra hundredth allows for clocks that run at different rates.
func (h *head) outlastLease(ctx context.Context) bool {
	return h.lease == 0 || sleep(ctx, h.lease+h.lease/100)
}
