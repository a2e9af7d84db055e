package cassandra

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"treecms/internal/fault"
)

// taking returns a call whose queries each take d of a synctest bubble's time.
func taking(l *lane, rows int, d time.Duration) *call {
	return &call{lane: l, rows: rows, query: func(ctx context.Context, _ int) error {
		pause(ctx, d)
		return ctx.Err()
	}}
}

func TestCallsThatProgressOrQueueOutlastTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLane(2, defaultTimeout)
		var inFlight, done atomic.Int32
		var calls sync.WaitGroup
		for range 5 {
			c := taking(l, 100, time.Second)
			query := c.query
			c.query = func(ctx context.Context, row int) error {
				if n := inFlight.Add(1); n > 2 {
					t.Errorf("%d queries are in flight", n)
				}
				defer inFlight.Add(-1)
				done.Add(1)
				return query(ctx, row)
			}
			calls.Go(func() {
				if err := c.run(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		if done.Load() != 500 {
			t.Errorf("%d queries ran, want 500", done.Load())
		}
	})
}

func TestEveryCallGivesUpTogetherOnASilentRing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, start := newLane(2, defaultTimeout), time.Now()
		var calls sync.WaitGroup
		for range 10 {
			calls.Go(func() {
				if err := taking(l, 100, time.Hour).run(t.Context()); !fault.Is(err, fault.Unavailable) || time.Since(start) != defaultTimeout {
					t.Errorf("after %v: %v", time.Since(start), err)
				}
			})
		}
		calls.Wait()
	})
}

func TestAHungQueryFailsThoughOthersAreAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, start := newLane(2*callWidth, defaultTimeout), time.Now()
		go func() { _ = taking(l, 1e4, time.Second/10).run(t.Context()) }()
		if err := taking(l, 1, time.Hour).run(t.Context()); !fault.Is(err, fault.Unavailable) || time.Since(start) != defaultTimeout {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
	})
}

func TestASmallCallDoesNotWaitForALargeOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, start := newLane(callWidth, defaultTimeout), time.Now()
		go func() { _ = taking(l, 1e6, time.Second).run(t.Context()) }()
		synctest.Wait()
		if err := taking(l, 1, 0).run(t.Context()); err != nil || time.Since(start) > time.Second {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
	})
}

func TestLargeObjectsGoOneByOneWithMoreTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, start := taking(newLane(callWidth, defaultTimeout), 3, 2*defaultTimeout), time.Now()
		c.bytes = func(int) int { return 8 << 20 }
		if err := c.run(t.Context()); err != nil || time.Since(start) != 6*defaultTimeout {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
	})
}
