package forest

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"treecms/store"
)

// Servers that race for a head waste the loser's work, and the last winner, whose cache is warm, tends to win again.
// So once they collide they take turns, by tickets kept in a second head. Turns are only a courtesy: what keeps
// commits safe is the compare-and-set on the head itself, so a turn can be skipped, lost or ignored at any time.

const (
	// turnPatience is the least time that a turn's holder may give no sign before those who wait take it for dead.
	// On a slow ring they allow several times what their own turns take.
	turnPatience = time.Second
	// turnGlance is how often a server without a ticket looks whether others are taking turns.
	turnGlance = 20 * time.Millisecond
	// A turn's first batch pays for the hand-over, and for reading what the others wrote. To spread that cost, a busy
	// server goes on for turnStretch times as long as that batch took, and for at most longestTurn.
	turnStretch = 5
	longestTurn = turnPatience / 2
	// It waits for the next commits of the clients that it has just answered, for one part in turnLinger of that time.
	turnLinger = 20
)

// turn is this server's place in the line for a head. Only the head's worker uses it.
type turn struct {
	line   tickets // as last seen
	looked time.Time
	ticket uint64
	held   bool          // whether it has a ticket
	length time.Duration // of its own last turn
	began  time.Time
	ends   time.Time // set once the turn's first batch has landed
}

// fresh reports whether the server has a ticket that it has not used yet, so that others may have moved the head.
func (t *turn) fresh() bool { return t.held && t.ends.IsZero() }

// pause returns how long to wait before the next look at the line, when the present turn has lasted so long.
// Others' turns take about as long as our own, so it looks seldom while our turn is far off.
func (t *turn) pause(lasted time.Duration) time.Duration {
	const least = 500 * time.Microsecond
	if t.length == 0 {
		return max(lasted/8, least)
	}
	left := time.Duration(t.ticket-t.line.serving)*t.length - lasted
	return max(min(left/2, t.length/8), t.length/50, least)
}

func (h *head) lookAtLine(ctx context.Context) error {
	line, err := h.readLine(ctx)
	if err == nil {
		h.turn.line, h.turn.looked = line, time.Now()
	}
	return err
}

// changeLine reports whether the line was as last seen, and is now as given. If it was not, it looks again.
func (h *head) changeLine(ctx context.Context, serving, next uint64) (bool, error) {
	to := tickets{serving: serving, next: next}
	err := h.swapLine(ctx, h.turn.line, to)
	if errors.Is(err, store.ErrRefused) {
		sleep(ctx, rand.N(time.Millisecond))
		return false, h.lookAtLine(ctx)
	} else if err == nil {
		h.turn.line = to
	}
	return err == nil, err
}

// queueUp takes a ticket and waits for it, if the server has just lost a race or sees others in line.
func (h *head) queueUp(ctx context.Context, lostRace bool) error {
	t := &h.turn
	if h.service.lease == 0 || !lostRace && (t.held || time.Since(t.looked) < turnGlance) {
		return nil
	}
	if err := h.lookAtLine(ctx); err != nil || !lostRace && t.line.serving == t.line.next {
		return err
	}
	if t.held && t.line.serving > t.ticket { // it was too slow and has been skipped, so it goes to the back
		t.held, t.length = false, time.Since(t.began)
	}
	for !t.held {
		var err error
		t.ticket = t.line.next
		if t.held, err = h.changeLine(ctx, t.line.serving, t.line.next+1); errors.Is(err, store.ErrUnknown) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return h.awaitTurn(ctx)
}

// awaitTurn waits until the server's ticket is served, if it has one. After an error it has none.
func (h *head) awaitTurn(ctx context.Context) (err error) {
	t := &h.turn
	for last, since := t.line, time.Now(); t.held && t.line.serving < t.ticket && err == nil; {
		if time.Since(since) > max(turnPatience, 4*t.length) {
			_, err = h.changeLine(ctx, t.line.serving+1, t.line.next)
		} else {
			sleep(ctx, t.pause(time.Since(since)))
			err = h.lookAtLine(ctx)
		}
		if t.line.serving != last.serving || t.line.beats > last.beats {
			since = time.Now()
		}
		last = t.line
	}
	t.held, t.began, t.ends = t.held && err == nil, time.Now(), time.Time{}
	if errors.Is(err, store.ErrUnknown) {
		return nil
	}
	return err
}

// keepTurn reports whether the server should land another batch in the same turn. answered closes when the last
// batch is acknowledged.
func (h *head) keepTurn(ctx context.Context, answered <-chan struct{}) bool {
	t := &h.turn
	if t.fresh() {
		t.ends = t.began.Add(min(turnStretch*time.Since(t.began), longestTurn))
	}
	if !t.held || time.Now().After(t.ends) {
		return false
	}
	if h.lease == 0 && h.queue.empty() { // the clients of a leased head are answered too late to wait for
		select {
		case <-answered:
			for until := time.Now().Add(t.ends.Sub(t.began) / turnLinger); sleep(ctx, time.Millisecond); {
				if !h.queue.empty() || time.Now().After(until) {
					break
				}
			}
		case <-time.After(time.Until(t.ends)):
		}
	}
	return !h.queue.empty()
}

// passTurn ends the server's turn, if it has one. While others wait it can take a new ticket in the same step.
func (h *head) passTurn(ctx context.Context, again bool) {
	t := &h.turn
	if t.ends = (time.Time{}); t.held && again {
		t.length = time.Since(t.began)
	}
	for t.held {
		if t.held = false; t.line.serving != t.ticket {
			break // it was skipped
		}
		to := tickets{serving: t.ticket + 1, next: t.line.next}
		if again && to.next > to.serving {
			to.next++
		}
		last := t.line.next
		passed, err := h.changeLine(ctx, to.serving, to.next)
		if passed {
			t.ticket, t.held = last, to.next > last
			break
		}
		t.held = err == nil
	}
	if !t.held && t.line.serving != t.line.next {
		t.looked = time.Time{} // others are in line, so the next batch must look first
	}
}
