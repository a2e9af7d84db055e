package admission

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"treecms/internal/fault"
)

// crowd is requests of one client that each keep a slot until they are told to leave.
type crowd struct {
	running, served, refused atomic.Int64
	leave                    chan struct{}
}

func arrive(ctx context.Context, g *Gate, name string, requests int) *crowd {
	c := &crowd{leave: make(chan struct{})}
	for range requests {
		go func() {
			if err := g.Enter(ctx, name, 1); fault.Is(err, fault.Overloaded) {
				c.refused.Add(1)
			} else if err == nil {
				c.running.Add(1)
				<-c.leave
				c.running.Add(-1)
				c.served.Add(1)
				g.Leave(name, 1)
			}
		}()
	}
	synctest.Wait()
	return c
}

func wantIdle(t *testing.T, g *Gate, total int) {
	t.Helper()
	synctest.Wait()
	if load := g.Load(); load.Free != total || load.Queued != 0 || len(g.clients) != 0 || len(g.turns) != 0 {
		t.Errorf("the gate is not idle: %+v, %d clients, %d turns", load, len(g.clients), len(g.turns))
	}
}

func TestAFloodIsRefusedWhileOthersGetInAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate("requests", 32)
		flood := arrive(t.Context(), g, "flood", 3000)
		if running, refused := flood.running.Load(), flood.refused.Load(); running != 16 || refused != 3000-16-Places/2 {
			t.Errorf("%d run and %d were refused", running, refused)
		}
		proxy := arrive(t.Context(), g, "proxy", 256)
		visitor := arrive(t.Context(), g, "visitor", 1)
		if proxy.running.Load() != 8 || visitor.running.Load() != 1 {
			t.Errorf("beside the flood, the proxy runs %d and the visitor %d", proxy.running.Load(), visitor.running.Load())
		}
		close(proxy.leave)
		if synctest.Wait(); proxy.served.Load() != 256 {
			t.Errorf("%d of the proxy's requests were served", proxy.served.Load())
		}
		close(visitor.leave)
		close(flood.leave)
		wantIdle(t, g, 32)
	})
}

func TestANewcomerIsServedBeforeALongerQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate("requests", 1)
		flood, visitor := arrive(t.Context(), g, "flood", 100), arrive(t.Context(), g, "visitor", 1)
		flood.leave <- struct{}{}
		flood.leave <- struct{}{}
		if synctest.Wait(); visitor.running.Load() != 1 {
			t.Error("the visitor still waits after the flood had two turns")
		}
		close(visitor.leave)
		close(flood.leave)
		wantIdle(t, g, 1)
	})
}

func TestWaitingEndsWithTheCallerOrAtTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate("requests", 1)
		ctx, cancel := context.WithCancel(t.Context())
		patient, gone := arrive(t.Context(), g, "patient", 4), arrive(ctx, g, "gone", 5)
		cancel()
		if synctest.Wait(); g.Load().Queued != 3 || gone.refused.Load() != 0 {
			t.Errorf("after some callers left: %+v", g.Load())
		}
		time.Sleep(MaxWait)
		if synctest.Wait(); patient.refused.Load() != 3 || g.Load().Refused != 3 {
			t.Errorf("after the longest wait: %+v", g.Load())
		}
		close(patient.leave)
		wantIdle(t, g, 1)
	})
}

func TestAGateNeverGivesMoreThanItHas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const total = 100
		g, random := NewGate("bodies", total), rand.New(rand.NewPCG(1, 2))
		upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
		var held, served atomic.Int64
		for range 1000 {
			name, amount := fmt.Sprint(random.IntN(5)), 1+random.IntN(40)
			start, patience, work := upTo(time.Second), upTo(time.Second), upTo(50*time.Millisecond)
			time.AfterFunc(start, func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				if g.Enter(ctx, name, amount) != nil {
					return
				}
				if now := held.Add(int64(amount)); now > total {
					t.Errorf("%d are held", now)
				}
				time.Sleep(work)
				served.Add(1)
				held.Add(int64(-amount))
				g.Leave(name, amount)
			})
		}
		time.Sleep(time.Minute)
		if n := served.Load(); n < 100 || n == 1000 {
			t.Errorf("%d were served: want many, and some that gave up", n)
		}
		wantIdle(t, g, total)
	})
}

func TestLargeLoadsTakeTurnsAndEndAtTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(0)
		var through atomic.Int64
		finish := make(chan struct{})
		for range 5 {
			go func() {
				ctx, ticket := c.Ticket(t.Context(), "crawler")
				defer ticket.Leave()
				if ticket.Read(ctx) == nil && ticket.load(ctx, MaxLoad) == nil {
					through.Add(1)
				}
				<-finish
				if err := ticket.load(ctx, 1); !fault.Is(err, fault.LimitExceeded) {
					t.Errorf("past the limit: %v", err)
				}
			}()
		}
		if synctest.Wait(); through.Load() != Loaders/2 {
			t.Errorf("%d large loads run at once", through.Load())
		}
		close(finish)
		if wantIdle(t, c.Loaders, Loaders); through.Load() != 5 {
			t.Errorf("%d large loads ran in the end", through.Load())
		}
	})
}

func TestAClientIsAnAddressWithoutItsPortOrInterface(t *testing.T) {
	for remote, want := range map[string]string{
		"192.0.2.1:4000": "192.0.2.1", "[::ffff:192.0.2.1]:1": "192.0.2.1", "[2001:db8:0:1:aa::7]:4000": "2001:db8:0:1::/64",
	} {
		if got := Host(remote); got != want {
			t.Errorf("Host(%s) = %s, want %s", remote, got, want)
		}
	}
}
