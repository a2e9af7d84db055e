// Package admission bounds the work that a server has under way, and shares it fairly among clients.
//
// Excess work waits in bounded queues for a bounded time, and is then refused with fault.Overloaded. A request
// passes the gates in one order (bodies, readers or writers, loaders), so none waits for another that waits for it.
package admission

import (
	"context"
	"net/netip"
	"runtime"
	"sync"

	"treecms/internal/fault"
	"treecms/store/loader"
)

// Limits on one server, and on one request.
const (
	// Writers is large because a writer mostly waits, and the more wait together, the fewer times a head moves.
	Writers = 1024
	// BodyBytes is the room for request bodies larger than SmallBody.
	BodyBytes = 96 << 20
	SmallBody = 64 << 10
	// Loaders is how many requests at once may load more than SmallLoad from the store.
	Loaders   = 4
	SmallLoad = 16 << 20
	// MaxLoad is the most that one request may load from the store.
	MaxLoad = 256 << 20
)

// Control is a server's gates.
type Control struct{ Bodies, Readers, Writers, Loaders *Gate }

// New returns gates that let so many queries run at once; if that is zero, 16 for each processor and at least 32.
func New(readers int) *Control {
	if readers == 0 {
		readers = max(32, 16*runtime.GOMAXPROCS(0))
	}
	return &Control{
		Bodies:  NewGate("large request bodies", BodyBytes),
		Readers: NewGate("requests", readers),
		Writers: NewGate("mutations", Writers),
		Loaders: NewGate("requests for much content", Loaders),
	}
}

// Host returns the client at a remote address. An IPv6 network of 64 bits is one client, since one machine has it all.
func Host(remote string) string {
	at, err := netip.ParseAddrPort(remote)
	if err != nil {
		return remote
	}
	address := at.Addr().Unmap()
	if address.Is4() {
		return address.String()
	}
	return netip.PrefixFrom(address, 64).Masked().String()
}

// Ticket is what one operation holds. It starts with nothing, and can be used again after Leave.
// Its methods are for one goroutine; the reads that it counts may come from any.
type Ticket struct {
	control *Control
	client  string
	slot    *Gate

	mu       sync.Mutex
	counting bool
	loaded   int
	large    bool
	refusal  error
}

type ticketKey struct{}

// Ticket returns a client's ticket, and a context that carries it and reports to it what is loaded.
func (c *Control) Ticket(ctx context.Context, client string) (context.Context, *Ticket) {
	t := &Ticket{control: c, client: client}
	return loader.WithMeter(context.WithValue(ctx, ticketKey{}, t), t.load), t
}

// TicketOf returns the ticket in a context that came from Control.Ticket.
func TicketOf(ctx context.Context) *Ticket { return ctx.Value(ticketKey{}).(*Ticket) }

// Read waits for a slot among the readers, unless the ticket has one.
func (t *Ticket) Read(ctx context.Context) error { return t.move(ctx, t.control.Readers) }

// Write gives up a reader's slot, and waits for a writer's.
func (t *Ticket) Write(ctx context.Context) error { return t.move(ctx, t.control.Writers) }

func (t *Ticket) move(ctx context.Context, to *Gate) error {
	if t.slot == to {
		return nil
	}
	t.Leave()
	if err := to.Enter(ctx, t.client, 1); err != nil {
		return err
	}
	t.slot = to
	t.Count(true)
	return nil
}

// Count says whether what is loaded from now on counts towards MaxLoad. It does once the ticket has a slot.
func (t *Ticket) Count(on bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counting = on
}

// Leave gives back all that the ticket holds.
func (t *Ticket) Leave() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.large {
		t.control.Loaders.Leave(t.client, 1)
	}
	if t.slot != nil {
		t.slot.Leave(t.client, 1)
	}
	t.slot, t.counting, t.loaded, t.large, t.refusal = nil, false, 0, false, nil
}

// load is a loader.Meter. It keeps the lock while it waits, which holds up the request's other reads too.
func (t *Ticket) load(ctx context.Context, bytes int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.counting {
		return nil
	}
	switch t.loaded += bytes; {
	case t.refusal != nil:
	case t.loaded > MaxLoad:
		t.refusal = fault.New(fault.LimitExceeded, "the request loads more than the limit of %d MiB of content: ask for less, in pages", MaxLoad>>20)
	case t.loaded > SmallLoad && !t.large:
		t.refusal = t.control.Loaders.Enter(ctx, t.client, 1)
		t.large = t.refusal == nil
	}
	return t.refusal
}
