package forest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/trace"

	"treecms/internal/fault"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/loader"
)

const (
	maxQueued = 4096 // commits waiting for one head
	maxBatch  = 256  // commits that share one move of the head
	// probeAfter, and the time that a store takes to give up, is how soon a writer hears of an outage.
	probeAfter = 700 * time.Millisecond
	// raceTime is how long a batch keeps trying while other servers move the head first.
	raceTime = 20 * time.Second
	// leastTries lets a batch that takes longer than that lose once, and then have a turn.
	leastTries = 3
)

// job is one commit in a head's queue.
type job struct {
	author, message string
	key             idempotency
	names           []tree.Ref // nodes that it will probably read
	// build changes the commit's state. It runs again after a lost race, so it must keep nothing between runs.
	build func(ctx context.Context, c *commit) error

	abandoned func() error
	span      trace.Span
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
	j.abandoned, j.done, j.span = ctx.Err, make(chan struct{}), traceCommit(ctx)
	defer j.span.End()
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
	return h.await(ctx, j)
}

// await waits for a job. If that takes long it asks whether the store answers at all, since the worker may be
// settling a compare-and-set for longer than a caller should wait to hear of an outage.
func (h *head) await(ctx context.Context, j *job) (outcome, error) {
	var late <-chan time.Time
	var probed <-chan struct{}
	var probe *poll
	if h.service.lease > 0 {
		late = time.After(probeAfter)
	}
	for {
		select {
		case <-j.done:
			return j.outcome, j.err
		case <-ctx.Done():
			return outcome{}, errUnknown(ctx.Err())
		case <-late:
			probe = h.poll()
			probed = probe.done
		case <-probed:
			if !fault.Is(probe.err, fault.Unavailable) {
				late, probed = time.After(probeAfter), nil
			} else if h.queue.withdraw(j) {
				return outcome{}, probe.err
			} else {
				return outcome{}, errUnknown(probe.err)
			}
		}
	}
}

// withdraw takes a job out of the queue, unless the worker has it already.
func (q *queue) withdraw(j *job) bool {
	q.Lock()
	defer q.Unlock()
	i := slices.Index(q.waiting, j)
	if i >= 0 {
		q.waiting = slices.Delete(q.waiting, i, i+1)
	}
	return i >= 0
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

func (q *queue) empty() bool {
	q.Lock()
	defer q.Unlock()
	return len(q.waiting) == 0
}

func (h *head) work(ctx context.Context) {
	var last *Revision // the head as the previous batch left it
	for {
		if h.turn.fresh() {
			last = nil
			if err := h.awaitTurn(ctx); err != nil {
				h.fail(nil, err)
			} else if h.queue.empty() {
				h.passTurn(ctx, false)
			}
		}
		jobs := h.queue.take(nil, maxBatch)
		if len(jobs) == 0 {
			return
		}
		jobs, from, to, err := h.land(traced(ctx, jobs), jobs, last)
		if last = to; err != nil {
			last = nil
			h.fail(jobs, err)
			h.turn.held = false // the store is in trouble, and the others will skip the turn
			continue
		}
		// The next batch need not wait for this one's acknowledgement.
		h.service.spawn(func(ctx context.Context) { h.acknowledge(traced(ctx, jobs), jobs, from, to) })
		if !h.keepTurn(ctx, jobs[len(jobs)-1].done) {
			h.passTurn(ctx, true)
		}
	}
}

// fail ends jobs with an error. If the store is out of reach, the waiting ones would only wait for the same answer.
func (h *head) fail(jobs []*job, err error) {
	if fault.Is(err, fault.Unavailable) {
		h.queue.Lock()
		jobs, h.queue.waiting = append(jobs, h.queue.waiting...), nil
		h.queue.Unlock()
	}
	for _, j := range jobs {
		j.outcome, j.err = outcome{}, err
		close(j.done)
	}
}

// land builds jobs on the head and moves it, starting again whenever another server was first. It returns the
// jobs, with any that joined meanwhile, and the move that it made. guess, if not nil, is probably still the head.
func (h *head) land(ctx context.Context, jobs []*job, guess *Revision) (_ []*job, from, to *Revision, err error) {
	deadline := time.Now().Add(raceTime)
	for lost, tries := false, 0; tries < leastTries || time.Now().Before(deadline); guess, tries = nil, tries+1 {
		if err := h.queueUp(ctx, lost); err != nil {
			return jobs, nil, nil, err
		}
		// Jobs join before the head is read, so that it shows every write that was acknowledged before they came.
		if jobs, from = h.queue.take(jobs, maxBatch), guess; from == nil || h.turn.fresh() {
			if from, err = h.fresh(ctx); err != nil {
				return jobs, nil, nil, err
			}
		}
		began, known := time.Now(), h.service.decoded.Load()
		if to, err = h.build(ctx, jobs, from); err != nil {
			return jobs, nil, nil, err
		} else if h.overtaken(ctx, began, known) {
			continue
		}
		if to != from {
			err = h.swap(ctx, from, to)
			h.service.tally.moved(from, to, err)
			if lost = errors.Is(err, store.ErrRefused); !lost {
				return jobs, from, to, err
			}
		} else if guess == nil {
			// With nothing to write there is no compare-and-set to test a guess, so only a read will do.
			return jobs, from, to, nil
		}
	}
	return jobs, nil, nil, fault.New(fault.Overloaded, "other servers keep writing first: try again shortly")
}

// build gives each job that changes something a revision, stores the new objects, and returns the last revision.
func (h *head) build(ctx context.Context, jobs []*job, head *Revision) (*Revision, error) {
	defer h.showLife(ctx)()
	staged, attempt, from := h.loader.Fork(), &batch{}, head
	if err := h.warm(ctx, jobs, head, attempt); err != nil {
		return nil, err
	}
	for _, j := range jobs {
		j.outcome = outcome{head: head}
		if j.err = j.abandoned(); j.err != nil {
			continue
		}
		c := &commit{Revision: head.follow(h.name, j.author), parent: head, loader: staged, batch: attempt}
		if j.written, j.err = j.run(ctx, h.service, c); fault.Is(j.err, fault.Unavailable) {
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

// warm reads the nodes that a batch's jobs name all together, since the jobs themselves run one after another.
func (h *head) warm(ctx context.Context, jobs []*job, head *Revision, attempt *batch) (err error) {
	snapshots := []*tree.Snapshot{tree.Open(h.loader, head.tree)}
	if h.name == publishedHead {
		if attempt.draft, err = h.service.head(h.forest, draftHead).current(ctx); err != nil {
			return err
		}
		snapshots = append(snapshots, tree.Open(h.loader, attempt.draft.tree))
	}
	if h.service.lease == 0 {
		return nil // a store in this process answers at once
	}
	var refs []tree.Ref
	for _, j := range jobs {
		refs = append(refs, j.names...)
	}
	err = loader.Each(ctx, len(refs)*len(snapshots), func(ctx context.Context, i int) error {
		n, err := snapshots[i%len(snapshots)].Resolve(ctx, refs[i/len(snapshots)])
		if n != nil {
			_, err = n.Content(ctx)
		}
		return err
	})
	if fault.Is(err, fault.Unavailable) {
		return err
	}
	return nil // any other problem is one job's, which will meet it
}

// run returns the job's revision: the commit's, an earlier one with the same idempotency key, or nil.
func (j *job) run(ctx context.Context, s *Service, c *commit) (_ *Revision, err error) {
	defer func() {
		if problem := recover(); problem != nil { // a bug in one job must not take the others with it
			err = fmt.Errorf("panic: %v\n%s", problem, debug.Stack())
		}
	}()
	if earlier, err := j.key.replay(ctx, s, c); earlier != nil || err != nil {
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
