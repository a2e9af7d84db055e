package forest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"time"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/loader"
)

const (
	maxQueued = 4096 // commits waiting for one head
	maxBatch  = 256  // commits that share one move of the head
	// raceTime is how long a batch keeps trying while other servers move the head first.
	raceTime = 20 * time.Second
	// settleTime is how long a compare-and-set with an unknown outcome is looked into.
	settleTime = 5 * time.Second
)

// job is one commit in a head's queue.
type job struct {
	author, message string
	key             idempotency
	// build changes the commit's state. It runs again after a lost race, so it must keep nothing between runs.
	build func(ctx context.Context, c *commit) error

	abandoned func() error
	done      chan struct{}
	outcome
	err error
}

// outcome is what became of a job.
type outcome struct {
	written *Revision // nil if there was nothing to write
	head    *Revision // the head's revision just after the job
	nodes   []uuid.UUID
}

// commit is a revision in the making.
type commit struct {
	*Revision
	parent *Revision
	loader *loader.Loader // a fork that holds the batch's new objects
	batch  *batch
	nodes  []uuid.UUID // what the job answers with, for a repeat too
}

func (c *commit) snapshot() *tree.Snapshot { return tree.Open(c.loader, c.tree) }

// batch is one attempt to move a head.
type batch struct {
	draft *Revision // for the published head: the draft, read once the attempt's parent was known
}

type queue struct {
	sync.Mutex
	waiting []*job
	working bool
}

// commit queues a job, and returns once it is durable and every server is sure to see it.
func (h *head) commit(ctx context.Context, j *job) (outcome, error) {
	j.abandoned, j.done = ctx.Err, make(chan struct{})
	h.queue.Lock()
	if len(h.queue.waiting) >= maxQueued {
		h.queue.Unlock()
		return outcome{}, fault.New(fault.Overloaded, "%d commits are waiting already: try again shortly", maxQueued)
	}
	h.queue.waiting = append(h.queue.waiting, j)
	idle := !h.queue.working
	h.queue.working = true
	h.queue.Unlock()
	if idle {
		h.service.spawn(h.work)
	}
	select {
	case <-j.done:
		return j.outcome, j.err
	case <-ctx.Done():
		return outcome{}, errUnknown(ctx.Err())
	}
}

func errUnknown(cause error) error {
	return fault.Wrap(cause, fault.OutcomeUnknown, "the write may or may not have been applied: repeat it with the same idempotency key")
}

// take adds waiting jobs to a batch. If that leaves it empty, the worker must end.
func (q *queue) take(jobs []*job, most int) []*job {
	q.Lock()
	defer q.Unlock()
	n := min(len(q.waiting), most-len(jobs))
	jobs = append(jobs, q.waiting[:n]...)
	clear(q.waiting[:n])
	q.waiting, q.working = q.waiting[n:], len(jobs) > 0
	return jobs
}

func (h *head) work(ctx context.Context) {
	for {
		jobs := h.queue.take(nil, maxBatch)
		if len(jobs) == 0 {
			return
		}
		jobs, from, to, err := h.land(ctx, jobs)
		if err == nil {
			// The next batch need not wait for this one's acknowledgement.
			h.service.spawn(func(ctx context.Context) { h.acknowledge(ctx, jobs, from, to) })
			continue
		}
		if fault.Is(err, fault.Unavailable) {
			jobs = h.queue.take(jobs, len(jobs)+maxQueued) // they would only wait for the same answer
		}
		for _, j := range jobs {
			j.outcome, j.err = outcome{}, err
			close(j.done)
		}
	}
}

// land builds jobs on the head and moves it, starting again whenever another server was first. It returns the
// jobs, with any that joined meanwhile, and the move that it made.
func (h *head) land(ctx context.Context, jobs []*job) (_ []*job, from, to *Revision, err error) {
	deadline := time.Now().Add(raceTime)
	if seen := h.seen.Load(); seen != nil && h.service.lease > 0 {
		from = seen.revision // probably still the head, and the compare-and-set will tell
	} else if from, err = h.fresh(ctx); err != nil {
		return jobs, nil, nil, err
	}
	for attempt := 1; ; attempt++ {
		if to, err = h.build(ctx, jobs, from); err != nil {
			return jobs, nil, nil, err
		}
		if to != from {
			if err = h.swap(ctx, from, to); !errors.Is(err, store.ErrRefused) {
				return jobs, from, to, err
			}
			sleep(ctx, rand.N(2*time.Millisecond)/time.Duration(attempt)) // jitter; whoever has lost most often waits least
		}
		now, err := h.fresh(ctx)
		// With nothing to write, the jobs' answers stand only if they were worked out on the true head.
		if err != nil || to == from && now.ID == from.ID {
			return jobs, from, to, err
		}
		if time.Now().After(deadline) {
			return jobs, nil, nil, fault.New(fault.Overloaded, "other servers keep writing first: try again shortly")
		}
		from, jobs = now, h.queue.take(jobs, maxBatch)
	}
}

// build gives each job that changes something a revision, stores the new objects, and returns the last revision.
func (h *head) build(ctx context.Context, jobs []*job, head *Revision) (*Revision, error) {
	staged, attempt, from := h.loader.Fork(), &batch{}, head
	for _, j := range jobs {
		j.outcome = outcome{head: head}
		if j.err = j.abandoned(); j.err != nil {
			continue
		}
		c := &commit{Revision: head.follow(h.name, j.author), parent: head, loader: staged, batch: attempt}
		if j.written, j.err = j.run(ctx, c); fault.Is(j.err, fault.Unavailable) {
			return nil, j.err
		}
		if j.err == nil {
			j.nodes = c.nodes
		}
		if j.written == c.Revision {
			head, j.head = c.Revision, c.Revision
		}
	}
	if head == from {
		return head, nil
	}
	return head, staged.Flush(ctx)
}

// run returns the job's revision: the commit's, an earlier one with the same idempotency key, or nil.
func (j *job) run(ctx context.Context, c *commit) (_ *Revision, err error) {
	defer func() {
		if problem := recover(); problem != nil { // a bug in one job must not take the others with it
			err = fmt.Errorf("panic: %v\n%s", problem, debug.Stack())
		}
	}()
	if earlier, err := j.key.replay(ctx, c); earlier != nil || err != nil {
		return earlier, err
	}
	if err := j.build(ctx, c); err != nil {
		return nil, err
	}
	if err := j.key.record(ctx, c); err != nil || c.state == c.parent.state {
		return nil, err
	}
	c.Message, c.nonce = j.message, rand.Uint64()
	c.stage(c.loader)
	return c.Revision, nil
}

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
