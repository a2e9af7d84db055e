//go:build linux

package faulttest

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"treecms/internal/faulttest/rig"
)

const (
	servers = 3
	// On a busy machine the default lease is over before a client can ask again, which would hide a stale read.
	defaultLease, longLease = 25 * time.Millisecond, 250 * time.Millisecond
	// patient is for the work before and after the faults, which must not fail because the machine is slow.
	patient = "&timeout=1m"
	// stuck is how long anything may make no progress before the suite gives up on it.
	stuck = 2 * time.Minute
)

// run is a new store, its servers, and the history of their clients.
type run struct {
	*suite
	t                *testing.T
	program          rig.Program
	store            string
	log              *os.File
	processes        [servers]atomic.Pointer[rig.Server]
	draft, published string // the revisions of the set-up
	began            time.Time
	unheard          int // writes that applied, and whose clients never learnt so

	clients     sync.WaitGroup
	stopping    atomic.Bool
	wrongCode   sync.Once
	ids, writes atomic.Int64 // writes counts those that were acknowledged

	mu         sync.Mutex
	history    History
	violations Violations
	tally      tally
}

// tally is what clients met in one phase.
type tally struct {
	done, failed map[string]int // operations by kind; requests by code
	firstFailure error
	slowest      time.Duration
}

func newTally() tally { return tally{done: map[string]int{}, failed: map[string]int{}} }

func (s *suite) newRun(t *testing.T, program rig.Program, lease time.Duration) *run {
	r := &run{suite: s, t: t, program: program, store: s.ring.Store(rand.Text()) + "&lease=" + lease.String(), violations: Violations{}, tally: newTally()}
	var err error
	r.log, err = os.Create(filepath.Join(s.ring.Data, filepath.Base(t.Name())+".log"))
	must(t, err)
	t.Cleanup(func() {
		s.relay.Decide(nil)
		r.killAll()
		r.stopClients()
		r.log.Close()
	})
	must(t, s.ring.Up(0, 1, 2))
	r.start(0, patient)
	r.draft, r.published = createSite(t, r.server(0))
	r.restartAll("")
	r.began = time.Now()
	return r
}

func (r *run) server(i int) *rig.Server { return r.processes[i%servers].Load() }
func (r *run) now() time.Duration       { return time.Since(r.began) }

// start starts a server, with more options for its store. One that meets a fault as it starts ends, and is started again.
func (r *run) start(i int, options string) {
	r.await("a server to start", func() bool {
		server, err := r.program.Serve(r.store+options, r.log)
		if err == nil {
			r.processes[i].Store(server)
		}
		return err == nil
	})
}

func (r *run) restartAll(options string) {
	r.killAll()
	for i := range servers {
		r.start(i, options)
	}
}

func (r *run) killAll() {
	for i := range servers {
		if server := r.server(i); server != nil {
			server.Kill()
		}
	}
}

func (r *run) record(op Op) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.history.Ops = append(r.history.Ops, op)
	r.tally.slowest = max(r.tally.slowest, op.Return-op.Call)
	if op.Outcome == Done {
		if r.tally.done[string(op.Kind)]++; op.ID != "" {
			r.writes.Add(1)
		}
	}
}

func (r *run) count(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally.done[what]++
}

func (r *run) violate(rule Rule, format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.violations.Add(rule, format, args...)
}

// note counts a request that failed. No fault excuses a code such as INTERNAL or CORRUPT.
func (r *run) note(err error) error {
	if err == nil {
		return nil
	}
	if _, excused := faultCodes[rig.Code(err)]; !excused {
		r.wrongCode.Do(func() { r.t.Errorf("at %v a request failed with %v", r.now(), err) })
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tally.failed[rig.Code(err)]++; r.tally.firstFailure == nil {
		r.tally.firstFailure = err
	}
	return err
}

// await waits for a condition, which must come true.
func (r *run) await(what string, met func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(stuck); !met(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("waited %v for %s; see %s", stuck, what, r.log.Name())
		}
	}
}

// awaitWrites waits until more writes have been acknowledged.
func (r *run) awaitWrites(more int) {
	r.t.Helper()
	for target := r.writes.Load() + int64(more); r.writes.Load() < target; {
		before := r.writes.Load()
		r.await("a write to be acknowledged", func() bool { return r.writes.Load() > before })
	}
}

// awaitEverything waits until each kind of operation has succeeded in this phase.
func (r *run) awaitEverything() {
	r.t.Helper()
	r.await("every kind of operation to succeed", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return len(r.tally.done) == len(queries)+1 // and a revocation
	})
}

// phase runs a step, and reports what clients met meanwhile.
func (r *run) phase(name string, step func()) tally {
	r.t.Helper()
	take := func() (taken tally) {
		r.mu.Lock()
		defer r.mu.Unlock()
		taken, r.tally = r.tally, newTally()
		return taken
	}
	take()
	began := time.Now()
	step()
	met := take()
	r.t.Logf("%s: %.0f s, slowest operation %.1f s\n  done: %v\n  failed requests: %v", name, time.Since(began).Seconds(), met.slowest.Seconds(), met.done, met.failed)
	return met
}

// flawless is a phase in which no request should fail. Whether one runs out of time depends on the machine, so only
// the full suite insists.
func (r *run) flawless(name string, step func()) {
	r.t.Helper()
	if met := r.phase(name, step); met.firstFailure != nil && r.full {
		r.t.Errorf("%s: requests failed, the first with %v", name, met.firstFailure)
	}
}

// finish stops the clients, reads the store back through a new server, and returns all that is wrong.
func (r *run) finish() Violations {
	r.relay.Decide(nil)
	r.stopClients()
	// Once both heads have moved again, no write with an unknown outcome can still apply.
	r.restartAll(patient)
	for _, kind := range []Kind{Edit, Publish} {
		if op := r.do(r.newWrite(kind), 0, true); op.Outcome != Done {
			r.t.Fatalf("after the faults: %v", op)
		}
	}
	readBack(r.t, r.server(1), &r.history, r.draft, r.published)
	found := r.history.Check()
	for rule, breaches := range r.violations {
		found[rule] = append(found[rule], breaches...)
	}
	r.summarize()
	return found
}

func (r *run) summarize() {
	applied := map[string]bool{}
	for _, commit := range r.history.Commits {
		applied[commit.Message] = true
	}
	counts := map[string]int{}
	for _, op := range r.history.Ops {
		label := string(op.Kind) + " " + string(op.Outcome)
		if op.Outcome == Unknown && applied[op.ID] {
			label += " but applied"
			r.unheard++
		}
		counts[label]++
	}
	r.t.Logf("%d acknowledged writes; %d draft and %d published revisions\n  %v", r.writes.Load(), len(r.history.Commits), len(r.history.Releases)-1, counts)
}

// verify fails the test for every violation, and keeps the history that shows it.
func (r *run) verify() {
	found := r.finish()
	for _, rule := range slices.Sorted(maps.Keys(found)) {
		r.t.Errorf("%s, %d times; the first: %s", rule, len(found[rule]), found[rule][0])
	}
	if len(found) > 0 {
		data, err := json.Marshal(r.history)
		must(r.t, err)
		must(r.t, os.WriteFile(r.log.Name()+".json", data, 0o600))
		r.t.Logf("the history is in %s.json", r.log.Name())
	}
	verdict, err := r.program.Run("check", "--store", r.store+patient)
	must(r.t, err)
	r.t.Log(verdict)
}
