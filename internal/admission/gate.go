package admission

import (
	"context"
	"slices"
	"sync"
	"time"

	"treecms/internal/fault"
)

const (
	// Places is the length of a gate's queue.
	Places = 2048
	// MaxWait is how long a request stays in a queue before it is refused.
	MaxWait = 15 * time.Second
)

// Gate shares something scarce among clients. A client gets more only while as much is left for the others as it has
// already: so one client alone has about half, two have a third each, and a newcomer finds room. The places in the
// queue are shared by the same rule, and waiting clients take turns.
type Gate struct {
	what string

	mu      sync.Mutex
	free    int
	queued  int
	refused uint64
	clients map[string]*client // those that hold or wait
	turns   []*client          // those that wait, the next first
}

type client struct {
	name    string
	held    int
	waiting []*waiter
}

type waiter struct {
	amount   int
	admitted chan struct{}
}

// NewGate returns a gate for a total amount. what names the work in refusals.
func NewGate(what string, total int) *Gate {
	return &Gate{what: what, free: total, clients: map[string]*client{}}
}

func (g *Gate) fits(c *client, amount int) bool { return g.free-amount >= c.held }

// Enter waits until a client may have an amount, which it must give back with Leave.
func (g *Gate) Enter(ctx context.Context, name string, amount int) error {
	c, w, err := g.join(name, amount)
	if w == nil {
		return err
	}
	timer := time.NewTimer(MaxWait)
	defer timer.Stop()
	select {
	case <-w.admitted:
		return nil
	case <-ctx.Done():
	case <-timer.C:
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	i := slices.Index(c.waiting, w)
	if i < 0 { // it was admitted meanwhile
		return nil
	}
	g.queued--
	if c.waiting = slices.Delete(c.waiting, i, i+1); len(c.waiting) == 0 {
		g.turns = slices.DeleteFunc(g.turns, func(other *client) bool { return other == c })
	}
	g.admit() // a smaller amount may have waited behind this one
	g.forget(c)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return g.refuse()
}

// join admits, refuses, or returns a place in the queue.
func (g *Gate) join(name string, amount int) (*client, *waiter, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.clients[name]
	if c == nil {
		c = &client{name: name}
		g.clients[name] = c
	}
	switch {
	case len(c.waiting) == 0 && g.fits(c, amount):
		g.free, c.held = g.free-amount, c.held+amount
		return c, nil, nil
	case Places-g.queued <= len(c.waiting):
		g.forget(c)
		return c, nil, g.refuse()
	case len(c.waiting) == 0:
		g.turns = append(g.turns, c)
	}
	w := &waiter{amount, make(chan struct{})}
	c.waiting = append(c.waiting, w)
	g.queued++
	return c, w, nil
}

func (g *Gate) refuse() error {
	g.refused++
	return fault.New(fault.Overloaded, "too many %s are waiting: try again shortly", g.what)
}

// Leave gives back what Enter gave.
func (g *Gate) Leave(name string, amount int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.clients[name]
	g.free, c.held = g.free+amount, c.held-amount
	g.admit()
	g.forget(c)
}

// admit lets in whoever fits. A client that is served goes to the back.
func (g *Gate) admit() {
	for i := 0; i < len(g.turns) && g.free > 0; {
		c := g.turns[i]
		w := c.waiting[0]
		if !g.fits(c, w.amount) {
			i++
			continue
		}
		g.free, c.held, c.waiting = g.free-w.amount, c.held+w.amount, c.waiting[1:]
		g.queued--
		close(w.admitted)
		if g.turns = slices.Delete(g.turns, i, i+1); len(c.waiting) > 0 {
			g.turns = append(g.turns, c)
		}
	}
}

func (g *Gate) forget(c *client) {
	if c.held == 0 && len(c.waiting) == 0 {
		delete(g.clients, c.name)
	}
}

// Load is how busy a gate is.
type Load struct {
	Free, Queued int
	Refused      uint64 // ever
}

// Load returns how busy the gate is now.
func (g *Gate) Load() Load {
	g.mu.Lock()
	defer g.mu.Unlock()
	return Load{g.free, g.queued, g.refused}
}
