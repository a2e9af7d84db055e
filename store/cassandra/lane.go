package cassandra

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"treecms/internal/fault"
)

const (
	// glance is how often a slow call's watchdog wakes, and so notices whether this process is running at all.
	glance = 250 * time.Millisecond
	// callWidth is the most queries that one call has queued or in flight.
	callWidth = 64
	// slotBytes is how much of a write one slot of a lane stands for, and slotTime the further patience
	// that each slot after the first earns.
	slotBytes = 128 << 10
	slotTime  = 50 * time.Millisecond
)

var errStalled = errors.New("no answer in time")

// A lane bounds the queries of one kind in flight, over all calls. Queries wait their turn one by
// one, so a small call never waits for the whole of a large one.
type lane struct {
	size     int64
	slots    *semaphore.Weighted
	patience time.Duration // how long a call may go without an answer

	mu       sync.Mutex // also guards the progress of the lane's calls
	answered time.Time  // when a query last succeeded
}

func newLane(size int64, patience time.Duration) *lane {
	return &lane{size: size, slots: semaphore.NewWeighted(size), patience: patience}
}

// A call is a set of queries that succeed or fail together.
type call struct {
	lane  *lane
	rows  int
	bytes func(row int) int // nil if all are small
	query func(ctx context.Context, row int) error

	next     int
	inFlight int
	started  time.Time
	due      time.Time // when the call fails, unless something is answered first
}

// run makes the call's queries concurrently, and returns when none is left running. It fails at the
// first error, or when patience has passed without progress. Waiting in a lane that moves is progress.
func (c *call) run(caller context.Context) error {
	if err := caller.Err(); err != nil || c.rows == 0 {
		return err
	}
	ctx, fail := context.WithCancelCause(caller)
	defer fail(nil)

	c.lane.mu.Lock()
	c.started = time.Now()
	c.extend(0)
	var watchdog *time.Timer
	alarm := c.started.Add(glance)
	watchdog = time.AfterFunc(glance, func() {
		c.lane.mu.Lock()
		defer c.lane.mu.Unlock()
		if late := time.Since(alarm); late > glance/2 {
			c.due = c.due.Add(late) // it was this process that stalled, and the answer may be waiting to be read
		}
		if c.inFlight == 0 {
			c.extend(0)
		}
		if left := time.Until(c.due); left > 0 && ctx.Err() == nil {
			left = min(left, glance)
			alarm = time.Now().Add(left)
			watchdog.Reset(left)
		} else {
			fail(errStalled)
		}
	})
	c.lane.mu.Unlock()
	defer watchdog.Stop()

	var first error
	var once sync.Once
	work := func() {
		if err := c.work(ctx); err != nil {
			once.Do(func() {
				fail(err)
				first = context.Cause(ctx)
			})
		}
	}
	var workers sync.WaitGroup
	for range min(c.rows, callWidth) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()

	switch {
	case first == nil:
		return nil
	case caller.Err() != nil:
		return caller.Err()
	default:
		return unavailable(first)
	}
}

func unavailable(cause error) error {
	return fault.Wrap(cause, fault.Unavailable, "the store is unavailable")
}

// extend counts the call's patience from its start or the lane's last answer, whichever is later.
// The lane must be locked.
func (c *call) extend(extra time.Duration) {
	for _, since := range [...]time.Time{c.started, c.lane.answered} {
		if due := since.Add(c.lane.patience + extra); due.After(c.due) {
			c.due = due
		}
	}
}

// work makes one query after another until the call has none left.
func (c *call) work(ctx context.Context) error {
	l := c.lane
	for {
		l.mu.Lock()
		row := c.next
		c.next++
		l.mu.Unlock()
		if row >= c.rows {
			return nil
		}

		slots := int64(1)
		if c.bytes != nil {
			slots = min(1+int64(c.bytes(row)/slotBytes), l.size)
		}
		if err := l.slots.Acquire(ctx, slots); err != nil {
			return err
		}
		l.mu.Lock()
		c.inFlight++
		c.extend(time.Duration(slots-1) * slotTime)
		l.mu.Unlock()

		err := c.query(ctx, row)

		l.mu.Lock()
		c.inFlight--
		if err == nil {
			l.answered = time.Now()
			c.extend(0)
		}
		l.mu.Unlock()
		l.slots.Release(slots)
		if err != nil {
			return err
		}
	}
}
