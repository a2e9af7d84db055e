// Package memory is a store that lives and dies with its process, for tests and trials.
// It copies bytes on the way in and out, so that callers can rely on no more than other back ends give.
package memory

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/store"
)

type inForest[K comparable] struct {
	forest uuid.UUID
	key    K
}

type object struct {
	data    []byte
	written int64 // Unix microseconds
}

// Store implements store.Store with maps.
type Store struct {
	mu      sync.RWMutex
	closed  bool
	objects map[inForest[store.Key]]object
	heads   map[inForest[string]]store.Hash
	latest  map[inForest[uuid.UUID]]store.Latest
}

// New returns an empty store.
func New() *Store {
	return &Store{
		objects: map[inForest[store.Key]]object{},
		heads:   map[inForest[string]]store.Hash{},
		latest:  map[inForest[uuid.UUID]]store.Latest{},
	}
}

// Reopen returns another handle on a copy of what s holds, as a restart would. s may be closed.
func (s *Store) Reopen() *Store {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return &Store{objects: maps.Clone(s.objects), heads: maps.Clone(s.heads), latest: maps.Clone(s.latest)}
}

// with runs do under lock, unless the caller has gone or the store is closed.
func (s *Store) with(ctx context.Context, lock sync.Locker, do func()) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	lock.Lock()
	defer lock.Unlock()
	if s.closed {
		return fault.New(fault.Unavailable, "the store is closed")
	}
	do()
	return nil
}

// Get implements store.Store.
func (s *Store) Get(ctx context.Context, forest uuid.UUID, keys []store.Key) (found [][]byte, err error) {
	err = s.with(ctx, s.mu.RLocker(), func() {
		found = make([][]byte, len(keys))
		for i, key := range keys {
			found[i] = bytes.Clone(s.objects[inForest[store.Key]{forest, key}].data)
		}
	})
	return found, err
}

// Put implements store.Store.
func (s *Store) Put(ctx context.Context, forest uuid.UUID, objects []store.Object) error {
	return s.with(ctx, &s.mu, func() {
		now := time.Now().UnixMicro()
		for _, o := range objects {
			s.objects[inForest[store.Key]{forest, o.Key}] = object{bytes.Clone(o.Data), now}
		}
	})
}

// Head implements store.Store.
func (s *Store) Head(ctx context.Context, forest uuid.UUID, name string) (head store.Hash, err error) {
	err = s.with(ctx, s.mu.RLocker(), func() { head = s.heads[inForest[string]{forest, name}] })
	return head, err
}

// Swap implements store.Store.
func (s *Store) Swap(ctx context.Context, forest uuid.UUID, name string, from, to store.Hash) error {
	key := inForest[string]{forest, name}
	var refusal error
	err := s.with(ctx, &s.mu, func() {
		switch {
		case s.heads[key] != from:
			refusal = store.ErrRefused
		case to.IsZero():
			delete(s.heads, key)
		default:
			s.heads[key] = to
		}
	})
	return cmp.Or(err, refusal)
}

// Latest implements store.Store.
func (s *Store) Latest(ctx context.Context, forest, node uuid.UUID) (row store.Latest, err error) {
	err = s.with(ctx, s.mu.RLocker(), func() { row = s.latest[inForest[uuid.UUID]{forest, node}] })
	return row, err
}

// SetLatest implements store.Store.
func (s *Store) SetLatest(ctx context.Context, forest uuid.UUID, rows []store.Latest) error {
	return s.with(ctx, &s.mu, func() {
		for _, row := range rows {
			if key := (inForest[uuid.UUID]{forest, row.UUID}); row.Seq > s.latest[key].Seq {
				s.latest[key] = row
			}
		}
	})
}

// Lease is zero: no other process can see this store.
func (s *Store) Lease() time.Duration { return 0 }

// Close makes every later call fail.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	return nil
}
