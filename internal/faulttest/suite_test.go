//go:build linux

package faulttest

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"treecms/internal/faulttest/rig"
)

// fullWrites is the least number of acknowledged writes in the full suite's main history.
const fullWrites = 10_000

// mutant is the product with one safeguard switched off, and the rule that the suite must then find broken.
type mutant struct {
	name     string
	mutation rig.Mutation
	breaks   Rule
	fates    rig.Chooser
}

var mutants = []mutant{
	{"NoLeaseWait", rig.Mutation{Package: "internal/forest", Old: "if !h.outlastLease(ctx) {", New: "if false {"}, Stale, nil},
	{"NoSettling", rig.Mutation{Package: "internal/forest", Old: "err = h.settle(ctx, from, to)", New: "_ = h.settle"}, Doubled, spoilSome},
}

func TestEachMutationStillFitsTheSource(t *testing.T) {
	for _, m := range mutants {
		if _, _, err := m.mutation.Apply("../.."); err != nil {
			t.Error(err)
		}
	}
}

type suite struct {
	full  bool
	ring  rig.Ring
	relay *rig.Relay
}

// scaled picks the figure for the short or the full suite.
func (s *suite) scaled(short, full int) int {
	if s.full {
		return full
	}
	return short
}

// TestFaults leaves its ring running: scripts/faults stops it, however the test ends.
func TestFaults(t *testing.T) {
	mode := os.Getenv("TREECMS_FAULTS")
	if mode == "" {
		t.Skip("scripts/faults runs this")
	}
	root, err := rig.Root()
	must(t, err)
	first, err := strconv.Atoi(os.Getenv("CASSANDRA_SEED"))
	must(t, err)
	s := &suite{full: mode == "full", ring: rig.Ring{Root: root, Data: os.Getenv("CASSANDRA_DATA"), First: first, Heap: os.Getenv("CASSANDRA_HEAP"), Relayed: true}}
	s.relay, err = rig.NewRelay(s.ring, 4)
	must(t, err)
	defer s.relay.Close()

	var starting errgroup.Group
	starting.Go(func() error { return s.ring.Up(0, 1, 2) })
	folder := t.TempDir()
	build := func(name string, mutation *rig.Mutation) rig.Program {
		program, err := rig.Build(root, filepath.Join(folder, name), mutation)
		if err != nil {
			t.Error(err)
		}
		return program
	}
	product, broken := build("treecms", nil), map[string]rig.Program{}
	for _, m := range mutants {
		broken[m.name] = build(m.name, &m.mutation)
	}
	if must(t, starting.Wait()); t.Failed() {
		return
	}

	for _, m := range mutants {
		t.Run("TheSuiteCatches"+m.name, func(t *testing.T) { s.newRun(t, broken[m.name], longLease).catch(m) })
	}
	t.Run("WithoutAQuorumAllIsUnavailable", func(t *testing.T) { s.newRun(t, product, defaultLease).loseQuorum() })
	t.Run("TheGuaranteesHold", func(t *testing.T) { s.newRun(t, product, longLease).suffer() })
	if s.full {
		t.Run("AFourthNodeJoins", func(t *testing.T) { s.newRun(t, product, defaultLease).grow() })
	}
}

func (r *run) catch(m mutant) {
	r.relay.Decide(m.fates)
	r.startClients()
	r.awaitWrites(300)
	r.awaitEverything()
	found := r.finish()
	if len(found[m.breaks]) == 0 {
		r.t.Errorf("the suite found no %s", m.breaks)
	}
	for rule, breaches := range found {
		r.t.Logf("caught: %s, %d times; the first: %s", rule, len(breaches), breaches[0])
	}
}

// spoilSome hides the outcome of about one compare-and-set in six. Silence is rare, as each stalls a head for seconds.
func spoilSome(bool) rig.Fate {
	switch dice := rand.N(1000); {
	case dice < 100:
		return rig.TimedOut
	case dice < 160:
		return rig.Late
	case dice < 168:
		return rig.Cut
	case dice < 170:
		return rig.Silence
	}
	return rig.Pass
}

// suffer takes the servers through each fault alone, and then through several at once.
func (r *run) suffer() {
	spell := r.scaled(100, 700) // writes
	endure := func() {
		r.awaitWrites(spell)
		r.awaitEverything()
	}
	r.startClients()
	r.flawless("no fault", endure)
	r.flawless("a server is paused", func() {
		must(r.t, r.server(0).Pause(2500*time.Millisecond))
		endure()
	})
	r.flawless("a node is paused", func() {
		r.whilePaused(1, time.Duration(r.scaled(3, 25))*time.Second, endure) // the ring notices only the longer pause
	})
	if r.full {
		r.phase("the paused node goes on", func() { r.awaitAllUp(3) })
	}
	r.flawless("a node is killed", func() {
		must(r.t, r.ring.Do("stop", 2))
		endure()
	})

	restart := make(chan error, 1)
	go func() { restart <- r.ring.Up(2) }()
	r.phase("replies to compare-and-sets are lost, while the node restarts", func() {
		for fate := rig.Pass + 1; fate < rig.Fates; fate++ {
			r.impose(fate)
		}
		r.relay.Decide(spoilSome)
		endure()
	})
	r.phase("servers are killed in mid-commit", func() {
		for _, victims := range [][]int{{0}, {0, 1, 2}} {
			r.killInMidCommit(victims...)
			r.awaitWrites(spell / 2)
		}
		must(r.t, <-restart)
	})
	for round := 0; r.full && (round == 0 || r.writes.Load() < fullWrites); round++ {
		r.phase("all at once", func() {
			r.awaitAllUp(3)
			r.whilePaused(round%3, 3*time.Second, func() { r.awaitWrites(spell / 2) })
			r.killInMidCommit(rand.N(servers))
			must(r.t, r.ring.Do("stop", round%3))
			r.awaitWrites(spell)
			r.killInMidCommit(rand.N(servers))
			must(r.t, r.ring.Up(round%3))
			endure()
		})
	}
	met := &r.relay.Met
	r.t.Logf("compare-and-sets so far: %d passed, %d replies dropped, %d turned into timeouts, %d cut off, %d run late",
		met[rig.Pass].Load(), met[rig.Silence].Load(), met[rig.TimedOut].Load(), met[rig.Cut].Load(), met[rig.Late].Load())
	if r.verify(); r.full && r.unheard == 0 {
		r.t.Error("no server was killed between a commit and its answer")
	}
}

// impose gives one commit's compare-and-set a fate, and lets all others pass. It also proves that the relay is in the path.
func (r *run) impose(fate rig.Fate) {
	var used atomic.Bool
	before := r.relay.Met[fate].Load()
	r.relay.Decide(func(commit bool) rig.Fate {
		if !commit || used.Swap(true) {
			return rig.Pass
		}
		return fate
	})
	r.await("a compare-and-set to meet its fate", func() bool { return used.Load() && r.relay.Met[fate].Load() > before })
}

func (r *run) whilePaused(node int, least time.Duration, step func()) {
	must(r.t, r.ring.Do("pause", node))
	defer func() { must(r.t, r.ring.Do("resume", node)) }()
	over := time.After(least)
	step()
	<-over
}

// killInMidCommit kills servers while commits have run their compare-and-sets and have no replies, so that neither
// node_id nor the clients have heard of them. A lone victim may only be waiting for its turn. Then it starts them again.
func (r *run) killInMidCommit(victims ...int) {
	before := r.relay.Met[rig.Silence].Load()
	r.relay.Decide(func(commit bool) rig.Fate {
		if commit {
			return rig.Silence
		}
		return rig.Pass
	})
	r.await("a reply to be dropped", func() bool { return r.relay.Met[rig.Silence].Load() > before })
	time.Sleep(200 * time.Millisecond) // for the other servers and heads to get as far
	for _, i := range victims {
		r.server(i).Kill()
	}
	r.relay.Decide(spoilSome)
	for _, i := range victims {
		r.start(i, "")
	}
}
