//go:build linux

package faulttest

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"treecms/internal/faulttest/rig"
)

const (
	failWithin    = 3 * time.Second
	recoverWithin = 5 * time.Second
)

// loseQuorum takes two nodes of three away, in two ways. The servers are never restarted.
func (r *run) loseQuorum() {
	outage := func(how, leave string, comeBack func() error) {
		r.await("the servers to work", r.allWorks) // which also fills their response caches
		must(r.t, r.ring.Do(leave, 1, 2))
		time.Sleep(20 * defaultLease) // for leases to end, and for the last replies to arrive
		var slowest time.Duration
		for range r.scaled(1, 3) {
			slowest = max(slowest, r.allIsUnavailable())
		}
		must(r.t, comeBack())
		back := time.Now()
		r.await("the servers to recover", r.allWorks)
		recovery := time.Since(back)
		r.t.Logf("two nodes %s: the slowest refusal took %.2f s; all worked %.2f s after a quorum was back", how, slowest.Seconds(), recovery.Seconds())
		if r.full && (slowest > failWithin || recovery > recoverWithin) {
			r.t.Errorf("the limits are %v and %v", failWithin, recoverWithin)
		}
	}
	outage("paused", "pause", func() error { return r.ring.Do("resume", 1, 2) })
	if r.full {
		outage("killed", "stop", func() error { return r.ring.Up(1) })
		must(r.t, r.ring.Up(2))
		r.awaitAllUp(3)
	}
	r.verify()
}

// probe sends /readyz and every kind of operation to every server at once, and returns the slowest's time.
func (r *run) probe(judge func(what, code string)) time.Duration {
	began := time.Now()
	var all sync.WaitGroup
	for i := range servers {
		server := r.server(i)
		all.Go(func() {
			status, _, err := server.Get("/readyz")
			code, known := map[int]string{http.StatusOK: "", http.StatusServiceUnavailable: "UNAVAILABLE"}[status]
			if !known {
				code = fmt.Sprint(status, err)
			}
			judge("/readyz", code)
		})
		for kind := range queries {
			all.Go(func() {
				op := Op{Kind: kind}
				if kind == Edit || op.releases() {
					op = r.newWrite(kind)
				}
				op.Call = r.now()
				err := r.note(attempt(server, &op, op.ID != ""))
				op.Return, op.Outcome = r.now(), outcomeOf(err)
				r.record(op)
				judge(string(kind), rig.Code(err))
			})
		}
	}
	all.Wait()
	return time.Since(began)
}

func (r *run) allIsUnavailable() time.Duration {
	return r.probe(func(what, code string) {
		if code != "UNAVAILABLE" {
			r.t.Errorf("without a quorum, %s gave %q", what, code)
		}
	})
}

func (r *run) allWorks() bool {
	failures := make(chan string, servers*(len(queries)+1))
	r.probe(func(_, code string) {
		if code != "" {
			failures <- code
		}
	})
	return len(failures) == 0
}
