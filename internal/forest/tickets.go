package forest

import (
	"context"
	"encoding/binary"
	"time"

	"treecms/store"
)

// turnSuffix names the head that holds the line of servers for another.
const turnSuffix = "/turn"

// tickets is the value of a turn head. Nobody is waiting when serving equals next.
type tickets struct {
	serving, next uint64
	beats         uint32 // signs of life from the turn's holder
}

func (t tickets) value() (h store.Hash) {
	binary.BigEndian.PutUint64(h[:], t.serving)
	binary.BigEndian.PutUint64(h[8:], t.next)
	binary.BigEndian.PutUint32(h[16:], t.beats)
	return h
}

func (h *head) readLine(ctx context.Context) (tickets, error) {
	v, err := h.service.store.Head(ctx, h.forest, h.name+turnSuffix)
	return tickets{binary.BigEndian.Uint64(v[:]), binary.BigEndian.Uint64(v[8:]), binary.BigEndian.Uint32(v[16:])}, err
}

func (h *head) swapLine(ctx context.Context, from, to tickets) error {
	return h.service.store.Swap(ctx, h.forest, h.name+turnSuffix, from.value(), to.value())
}

// showLife keeps those who wait from skipping the server's turn while it builds a large batch, until stop is called.
func (h *head) showLife(ctx context.Context) (stop func()) {
	if !h.turn.held {
		return func() {}
	}
	ticket, done := h.turn.ticket, make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(turnPatience / 3):
			}
			if line, err := h.readLine(ctx); err == nil && line.serving == ticket {
				_ = h.swapLine(ctx, line, tickets{line.serving, line.next, line.beats + 1}) // the next one may do
			}
		}
	}()
	return func() { close(done) }
}
