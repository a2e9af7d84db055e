package storetest

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"

	"treecms/store"
)

// Counts is what a Counter has seen, failed calls included.
type Counts struct {
	Gets       int // calls of Get
	NodesRead  int // keys asked of the node table
	BlocksRead int // keys asked of the block table
	Rounds     int // the longest chain of Gets in which each began after the one before had ended

	Puts          int // calls of Put
	NodesWritten  int
	BlocksWritten int
	BytesWritten  int // of objects' data

	HeadReads     int
	Swaps         int
	LatestReads   int
	LatestWritten int // rows
}

// Counter is a store that counts the calls that it passes on.
type Counter struct {
	store.Store
	// Latency delays each Get. Without it, Gets that are started together may not overlap, and count
	// as several rounds. Set it before use.
	Latency time.Duration

	mu     sync.Mutex
	counts Counts
}

// Count wraps s.
func Count(s store.Store) *Counter { return &Counter{Store: s} }

// Counts returns the counts since the last Reset.
func (c *Counter) Counts() (counts Counts) {
	c.update(func(n *Counts) { counts = *n })
	return counts
}

// Reset returns the counts, and starts again from zero.
func (c *Counter) Reset() (counts Counts) {
	c.update(func(n *Counts) { counts, *n = *n, Counts{} })
	return counts
}

func (c *Counter) update(change func(*Counts)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.counts)
}

func countKey(key store.Key, nodes, blocks *int) {
	if key.UUID == uuid.Nil {
		*blocks++
	} else {
		*nodes++
	}
}

// Get implements store.Store.
func (c *Counter) Get(ctx context.Context, forest uuid.UUID, keys []store.Key) ([][]byte, error) {
	var round int
	c.update(func(n *Counts) {
		n.Gets++
		round = n.Rounds + 1
		for _, key := range keys {
			countKey(key, &n.NodesRead, &n.BlocksRead)
		}
	})
	defer c.update(func(n *Counts) { n.Rounds = max(n.Rounds, round) })
	time.Sleep(c.Latency)
	return c.Store.Get(ctx, forest, keys)
}

// Put implements store.Store.
func (c *Counter) Put(ctx context.Context, forest uuid.UUID, objects []store.Object) error {
	c.update(func(n *Counts) {
		n.Puts++
		for _, object := range objects {
			countKey(object.Key, &n.NodesWritten, &n.BlocksWritten)
			n.BytesWritten += len(object.Data)
		}
	})
	return c.Store.Put(ctx, forest, objects)
}

// Head implements store.Store.
func (c *Counter) Head(ctx context.Context, forest uuid.UUID, name string) (store.Hash, error) {
	c.update(func(n *Counts) { n.HeadReads++ })
	return c.Store.Head(ctx, forest, name)
}

// Swap implements store.Store.
func (c *Counter) Swap(ctx context.Context, forest uuid.UUID, name string, from, to store.Hash) error {
	c.update(func(n *Counts) { n.Swaps++ })
	return c.Store.Swap(ctx, forest, name, from, to)
}

// Latest implements store.Store.
func (c *Counter) Latest(ctx context.Context, forest, node uuid.UUID) (store.Latest, error) {
	c.update(func(n *Counts) { n.LatestReads++ })
	return c.Store.Latest(ctx, forest, node)
}

// SetLatest implements store.Store.
func (c *Counter) SetLatest(ctx context.Context, forest uuid.UUID, rows []store.Latest) error {
	c.update(func(n *Counts) { n.LatestWritten += len(rows) })
	return c.Store.SetLatest(ctx, forest, rows)
}
