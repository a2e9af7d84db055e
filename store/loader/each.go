package loader

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"treecms/store"
	"treecms/store/cache"
)

// ErrPending is what a read inside Each returns when it has asked for an object that is not in memory.
// Return it unwrapped. Code that has other, independent reads to make should make them first.
var ErrPending = errors.New("loader: waiting for the batch")

// Pending reports whether err is ErrPending.
func Pending(err error) bool { return err == ErrPending } //nolint:errorlint // never wrapped, and on the hot path

// Each calls read for every i below n until each call has returned nil, and stops at the first other
// error. read may run several times for one i, in the calling goroutine, so it must be repeatable.
// An Each inside another joins the outer batch, and may itself return ErrPending.
func Each(ctx context.Context, n int, read func(ctx context.Context, i int) error) error {
	b, nested := batchOf(ctx), true
	if b == nil {
		b, nested = &batch{Context: ctx}, false
		ctx = b
	}
	var pending []int
	for i := range n {
		if err := read(ctx, i); Pending(err) {
			pending = append(pending, i)
		} else if err != nil {
			return err
		}
	}
	if nested && len(pending) > 0 {
		return ErrPending
	}
	for len(pending) > 0 {
		if err := b.dispatch(); err != nil {
			return err
		}
		again := pending[:0]
		for _, i := range pending {
			if err := read(ctx, i); Pending(err) {
				again = append(again, i)
			} else if err != nil {
				return err
			}
		}
		pending = again
	}
	return nil
}

// Map is Each over a slice, collecting the results in order.
func Map[In, Out any](ctx context.Context, in []In, read func(context.Context, In) (Out, error)) ([]Out, error) {
	out := make([]Out, len(in))
	err := Each(ctx, len(in), func(ctx context.Context, i int) (err error) {
		out[i], err = read(ctx, in[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	return out, nil
}

// Blocking returns a context in which reads wait for the store even though ctx comes from Each.
func Blocking(ctx context.Context) context.Context {
	if b := batchOf(ctx); b != nil {
		return b.Context
	}
	return ctx
}

type batchKey struct{}

// batch is the context of one outermost Each. It keeps what it fetched, so that reads make progress
// however small the cache is.
type batch struct {
	context.Context
	forests map[uuid.UUID]*wanted
}

type wanted struct {
	cache *cache.Cache
	wants map[store.Hash]cache.Want
	held  map[store.Hash]cache.Value // nil for an object that the store lacks
}

func (b *batch) Value(key any) any {
	if key == (batchKey{}) {
		return b
	}
	return b.Context.Value(key)
}

func batchOf(ctx context.Context) *batch {
	b, _ := ctx.Value(batchKey{}).(*batch)
	return b
}

func (b *batch) take(l *Loader, want cache.Want) (cache.Value, error) {
	w := b.forests[l.forest]
	if w == nil {
		w = &wanted{cache: l.cache, wants: map[store.Hash]cache.Want{}, held: map[store.Hash]cache.Value{}}
		if b.forests == nil {
			b.forests = map[uuid.UUID]*wanted{}
		}
		b.forests[l.forest] = w
	}
	if value, ok := w.held[want.Key.Hash]; ok {
		return value, nil
	}
	w.wants[want.Key.Hash] = want
	return nil, ErrPending
}

func (b *batch) dispatch() error {
	if err := b.Err(); err != nil {
		return err
	}
	for forest, w := range b.forests {
		if len(w.wants) == 0 {
			continue
		}
		values, err := fetch(b.Context, w.cache, forest, w.wants)
		if err != nil {
			return err
		}
		for hash := range w.wants {
			w.held[hash] = values[hash]
		}
		clear(w.wants)
	}
	return nil
}
