// Package loader is the dataloader: the handle through which one request or one commit reads and
// writes a forest's objects.
//
// A cache hit returns at once. Misses are batched without timers: Each runs many reads until each has
// finished or hit a miss, fetches all the misses together, and runs the unfinished reads again. So code
// is written as if it read one object at a time, and waits once for each level of what it walks.
package loader

import (
	"context"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/store"
	"treecms/store/cache"
)

// ErrMissing is in the chain of Missing's errors.
var ErrMissing = cache.ErrMissing

// Missing returns the error for an absent object. It is a sign of damage unless the hash came from a user.
func Missing(hash store.Hash) error {
	return fault.Wrap(ErrMissing, fault.Corrupt, "object %s is missing from the store", hash)
}

// Loader reads one forest's objects. It is safe for concurrent use as long as nothing is staged.
type Loader struct {
	cache  *cache.Cache
	forest uuid.UUID

	lenient bool

	parent  *Loader
	staged  map[store.Hash]cache.Value
	objects []store.Object
	values  []cache.Value
}

// New returns a loader for a forest.
func New(c *cache.Cache, forest uuid.UUID) *Loader { return &Loader{cache: c, forest: forest} }

// Load returns one object. Inside Each, it returns ErrPending instead of waiting for the store.
func Load[T cache.Value](ctx context.Context, l *Loader, key store.Key, decode cache.Decoder) (T, error) {
	value, ok := l.peek(key.Hash)
	if !ok {
		var err error
		if value, err = l.miss(ctx, cache.Want{Key: key, Decode: decode}); err != nil {
			return *new(T), err
		}
	}
	typed, ok := value.(T)
	if !ok {
		return typed, l.missing(key.Hash)
	}
	return typed, nil
}

func (l *Loader) peek(hash store.Hash) (cache.Value, bool) {
	for stage := l; stage.staged != nil; stage = stage.parent {
		if value, ok := stage.staged[hash]; ok {
			return value, true
		}
	}
	return l.cache.Peek(l.forest, hash)
}

func (l *Loader) miss(ctx context.Context, want cache.Want) (cache.Value, error) {
	if b := batchOf(ctx); b != nil {
		return b.take(l, want)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	values, err := fetch(ctx, l.cache, l.forest, map[store.Hash]cache.Want{want.Key.Hash: want})
	return values[want.Key.Hash], err
}

// Fork returns a loader that can stage objects. It sees what l has staged, and l sees nothing of it.
func (l *Loader) Fork() *Loader {
	return &Loader{cache: l.cache, forest: l.forest, parent: l, staged: map[store.Hash]cache.Value{}}
}

// Stage adds an object that only this fork can read until Flush. owner is the node's UUID, or nil for a block.
func (l *Loader) Stage(owner uuid.UUID, data []byte, value cache.Value) store.Hash {
	hash := store.Sum(data)
	if _, ok := l.staged[hash]; !ok {
		l.staged[hash] = value
		l.objects = append(l.objects, store.Object{Key: store.Key{UUID: owner, Hash: hash}, Data: data})
		l.values = append(l.values, value)
	}
	return hash
}

// Flush writes what is staged to the store.
func (l *Loader) Flush(ctx context.Context) error {
	if len(l.objects) == 0 {
		return nil
	}
	if err := l.cache.Write(ctx, l.forest, l.objects, l.values); err != nil {
		return err
	}
	clear(l.staged)
	l.objects, l.values = nil, nil
	return nil
}

// Forest returns the forest that the loader reads.
func (l *Loader) Forest() uuid.UUID { return l.forest }
