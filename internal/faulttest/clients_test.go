//go:build linux

package faulttest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"treecms/internal/faulttest/rig"
)

const (
	editors, publishers = 36, 3
	// tries is how many times a client sends a request, each time to the next server.
	tries      = 6
	retryPause = 50 * time.Millisecond
)

// The codes that a fault may cause. Those that are true mean that a write was not applied.
var faultCodes = map[string]bool{"UNAVAILABLE": true, "OVERLOADED": true, rig.NotSent: true, "OUTCOME_UNKNOWN": false, rig.NoAnswer: false}

// startClients sets every kind of client to work, until stopClients.
func (r *run) startClients() {
	loop := func(pause time.Duration, step func()) {
		r.clients.Go(func() {
			for !r.stopping.Load() {
				step()
				time.Sleep(pause)
			}
		})
	}
	for i := range editors {
		loop(0, func() { r.edit(i%2 == 0) })
	}
	for range publishers {
		loop(20*time.Millisecond, r.release)
	}
	for server := range servers {
		// These keep each server's leases and response cache in use.
		loop(20*time.Millisecond, func() { r.do(Op{Kind: ReadPublished, Pair: rand.N(pairs)}, server, false) })
	}
	for _, kind := range []Kind{ReadDraft, ReadDraft, ReadLatest} {
		loop(30*time.Millisecond, func() { r.do(Op{Kind: kind, Pair: rand.N(pairs)}, rand.N(servers), false) })
	}
	loop(200*time.Millisecond, r.useToken)
}

func (r *run) stopClients() {
	r.stopping.Store(true)
	r.clients.Wait()
}

func (r *run) newWrite(kind Kind) Op {
	return Op{Kind: kind, Pair: rand.N(pairs), ID: fmt.Sprint("w", r.ids.Add(1))}
}

// edit makes one edit. Some are read back at once from another server; some with a key are sent to a second server
// too, at the same time or afterwards.
func (r *run) edit(keyed bool) {
	op, server, dice := r.newWrite(Edit), rand.N(servers), rand.N(20)
	twin := op
	var twinErr error
	var racing sync.WaitGroup
	repeat := func() { twinErr = r.note(attempt(r.server(server+1), &twin, true)) }
	op.Call = r.now()
	if keyed && dice == 0 {
		racing.Go(repeat)
	}
	op = r.try(op, server, keyed)
	racing.Wait()
	if keyed && dice == 1 {
		repeat()
	}
	if keyed && dice <= 1 {
		if op.Outcome != Done {
			op.Outcome = Unknown
		} else if twinErr == nil && (twin.Revision != op.Revision || twin.Saw != op.Saw) {
			r.violate(Doubled, "%v was repeated with its key, and answered with %v", op, twin)
		}
	}
	r.record(op)
	if dice == 2 || dice == 3 {
		r.do(Op{Kind: []Kind{ReadDraft, ReadLatest}[dice-2], Pair: op.Pair}, server+1, false)
	}
}

// release publishes or unpublishes a pair, and at once reads it from every server.
func (r *run) release() {
	op := r.newWrite([]Kind{Publish, Publish, Unpublish}[rand.N(3)])
	r.do(op, rand.N(servers), true)
	onEachServer(func(server int) { r.do(Op{Kind: ReadPublished, Pair: op.Pair}, server, false) })
}

func onEachServer(do func(server int)) {
	var all sync.WaitGroup
	for server := range servers {
		all.Go(func() { do(server) })
	}
	all.Wait()
}

// useToken makes a token and revokes it. After each step every server must know, for a cached answer too.
func (r *run) useToken() {
	var token struct{ ID, Secret string }
	change := func(mutation string, variables vars, answer any) error {
		return r.note(r.server(rand.N(servers)).Ask(rig.AdminToken, mutation, variables, answer))
	}
	expect := func(valid bool) {
		onEachServer(func(server int) {
			err := r.server(server).Ask(token.Secret, queries[ReadPublished], pairVars(0), nil)
			if rig.Code(err) != "UNAUTHENTICATED" && r.note(err) != nil {
				return
			} else if (err == nil) != valid {
				r.violate(Stale, "at %v, %s answered the token %s with %v; valid: %v", r.now(), r.server(server).URL, token.ID, err, valid)
			}
		})
	}
	if change(`mutation { createToken(name: "reader", role: READ) { id secret userErrors { code message } } }`, nil, &token) != nil {
		return
	}
	expect(true)
	if change(`mutation($id: ID!) { revokeToken(id: $id) { userErrors { code message } } }`, vars{"id": token.ID}, nil) == nil {
		expect(false)
		r.count("revocation")
	}
}

// do makes an operation, and records it.
func (r *run) do(op Op, server int, keyed bool) Op {
	op.Call = r.now()
	op = r.try(op, server, keyed)
	r.record(op)
	return op
}

// try sends an operation to one server after another, as a careful client would: a write without a key is not
// repeated once it may have applied.
func (r *run) try(op Op, server int, keyed bool) Op {
	op.Outcome = Refused
	for i := range tries {
		err := r.note(attempt(r.server(server+i), &op, keyed))
		if outcome := outcomeOf(err); outcome != Refused {
			op.Outcome = outcome
		}
		if op.Outcome == Done || op.Outcome == Unknown && op.ID != "" && !keyed {
			break
		}
		time.Sleep(retryPause)
	}
	op.Return = r.now()
	return op
}

func outcomeOf(err error) Outcome {
	if failure, ok := errors.AsType[*rig.Failure](err); ok && !failure.Nested && faultCodes[failure.Code] {
		return Refused
	} else if err != nil {
		return Unknown
	}
	return Done
}
