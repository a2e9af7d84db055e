// Package cache holds decoded objects for all requests, in a bounded number of bytes.
//
// Objects are immutable, so nothing is ever invalidated, and nobody may change a cached value.
// Bytes from the store are checked against their hash before they are decoded.
package cache

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/google/uuid"
	"github.com/maypok86/otter/v2"

	"treecms/internal/fault"
	"treecms/store"
)

// entryOverhead is what the cache itself spends on an entry, in bytes.
const entryOverhead = 224

// ErrMissing is in the chain of an error about an object that the store does not hold, or holds as
// something of another kind.
var ErrMissing = errors.New("no such object")

// Value is a decoded object.
type Value interface {
	// Weight is about how many bytes of memory the value holds.
	Weight() int
}

// Decoder turns verified bytes into a value.
type Decoder func(data string) (Value, error)

// Want is an object to fetch, and how to read it.
type Want struct {
	Key    store.Key
	Decode Decoder
}

// id includes the forest so that knowing a hash in one forest opens nothing in another.
type id struct {
	forest uuid.UUID
	hash   store.Hash
}

type entry struct {
	id
	value Value
}

// Cache is a store's shared cache.
type Cache struct {
	store  store.Store
	values *otter.Cache[id, *entry]
	front  slots[entry] // shortcuts to entries of values
	notes  slots[note]

	sampled, misses atomic.Uint64
}

// sampling is the share of hits that go past the shortcuts, one in this many, so that eviction knows what is in use.
const sampling = 32

// New returns a cache of at most size bytes over a store.
func New(s store.Store, size uint64) *Cache {
	c := &Cache{store: s, front: newSlots[entry](size / 2048), notes: newSlots[note](size / 16384)}
	c.values = otter.Must(&otter.Options[id, *entry]{
		MaximumWeight:    max(size, 1),
		Weigher:          func(_ id, e *entry) uint32 { return uint32(e.value.Weight() + entryOverhead) },
		OnAtomicDeletion: func(e otter.DeletionEvent[id, *entry]) { c.front.at(&e.Key.hash, 0).CompareAndSwap(e.Value, nil) },
	})
	return c
}

// Peek returns an object if it is in memory. It never waits.
func (c *Cache) Peek(forest uuid.UUID, hash store.Hash) (Value, bool) {
	slot, sample := c.front.at(&hash, 0), rand.Uint32()%sampling == 0
	near := slot.Load()
	if near != nil && !sample && near.hash == hash && near.forest == forest {
		return near.value, true
	}
	e, ok := c.values.GetIfPresent(id{forest, hash})
	if !ok {
		return nil, false
	}
	if e != near {
		slot.Store(e)
	}
	if sample {
		c.sampled.Add(1)
	}
	return e.value, true
}

// Hits estimates, from a sample, how many objects have been found in memory.
func (c *Cache) Hits() uint64 { return c.sampled.Load() * sampling }

// Fetch returns objects by hash, leaving out those that the store lacks. It reads all the missing
// ones at once, and joins reads that are already under way.
func (c *Cache) Fetch(ctx context.Context, forest uuid.UUID, wants map[store.Hash]Want) (map[store.Hash]Value, error) {
	ids := make([]id, 0, len(wants))
	for hash := range wants {
		ids = append(ids, id{forest, hash})
	}
	// Other requests may be waiting for this read, so it outlives its caller. Stores have deadlines of their own.
	found, err := c.values.BulkGet(context.WithoutCancel(ctx), ids, otter.BulkLoaderFunc[id, *entry](
		func(ctx context.Context, ids []id) (map[id]*entry, error) { return c.read(ctx, forest, ids, wants) }))
	if err != nil {
		return nil, err
	}
	// A read that this one joined may have looked for the hash in another row, or as another kind of object.
	if len(found) < len(ids) {
		again, err := c.read(ctx, forest, slices.DeleteFunc(ids, func(key id) bool { return found[key] != nil }), wants)
		if err != nil {
			return nil, err
		}
		maps.Copy(found, again)
	}
	values := make(map[store.Hash]Value, len(found))
	for key, e := range found {
		values[key.hash] = e.value
	}
	return values, nil
}

func (c *Cache) read(ctx context.Context, forest uuid.UUID, ids []id, wants map[store.Hash]Want) (map[id]*entry, error) {
	c.misses.Add(uint64(len(ids)))
	keys := make([]store.Key, len(ids))
	for i, key := range ids {
		keys[i] = wants[key.hash].Key
	}
	rows, err := c.store.Get(ctx, forest, keys)
	if err != nil {
		return nil, err
	}
	values := make(map[id]*entry, len(ids))
	for i, data := range rows {
		if data == nil {
			continue
		}
		hash := ids[i].hash
		if err := Verify(hash, data); err != nil {
			return nil, err
		}
		if value, err := wants[hash].Decode(string(data)); err == nil {
			values[ids[i]] = &entry{ids[i], value}
		} else if !errors.Is(err, ErrMissing) {
			return nil, err
		}
	}
	return values, nil
}

// Verify fails unless bytes from the store match their hash.
func Verify(hash store.Hash, data []byte) error {
	if store.Sum(data) != hash {
		return fault.New(fault.Corrupt, "stored object %s is damaged: its bytes do not match its hash", hash)
	}
	return nil
}

// Write stores objects and then caches their values, which are in the same order.
func (c *Cache) Write(ctx context.Context, forest uuid.UUID, objects []store.Object, values []Value) error {
	if err := c.store.Put(ctx, forest, objects); err != nil {
		return err
	}
	for i, object := range objects {
		key := id{forest, object.Key.Hash}
		c.values.SetIfAbsent(key, &entry{key, values[i]})
	}
	return nil
}

// Stats returns how many objects have been read from the store, and how many bytes are cached.
func (c *Cache) Stats() (misses, size uint64) { return c.misses.Load(), c.values.WeightedSize() }

// Close stops the cache's background work.
func (c *Cache) Close() { c.values.StopAllGoroutines() }
