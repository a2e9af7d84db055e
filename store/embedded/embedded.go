// Package embedded is the default store: a Pebble database in a folder that one process holds.
//
// Everything goes through one write-ahead log, in order. Only Swap syncs it, which makes all earlier
// writes durable too. Heads are mirrored in memory, and the mirror changes only after that sync.
package embedded

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"treecms/internal/fault"
	"treecms/store"
)

// The first byte of a key names its table; the forest and the rest of the primary key follow.
const (
	blockTable  = 'b'
	headTable   = 'h'
	latestTable = 'l'
	nodeTable   = 'n'
)

const (
	maxKeySize    = 1 + 2*len(uuid.UUID{}) + len(store.Hash{})
	batchBytes    = 512 << 10 // Pebble reuses buffers of this size, and a Swap waits behind no more
	keysPerReader = 32        // fewer are not worth a goroutine
	maxReaders    = 8
)

var errClosed = fault.New(fault.Unavailable, "the store is closed")

// Store implements store.Store on Pebble.
type Store struct {
	db   *pebble.DB
	lock *pebble.Lock

	inUse  sync.RWMutex // held shared around every use of db, which panics once closed
	closed atomic.Bool

	deleting sync.RWMutex // keeps a Put from coming between Delete's look at an object and its removal

	heads    sync.Map // headID to store.Hash, synced values only
	swapping sync.Map // headID to a channel that closes when the Swap under way ends
}

// Open opens the store in dir, and creates it if dir is missing or empty.
func Open(dir string) (*Store, error) {
	dir, lock, err := claim(dir)
	if err != nil {
		return nil, err
	}
	return start(dir, options(lock))
}

// start opens the database, and takes over the lock in settings.
func start(dir string, settings *pebble.Options) (*Store, error) {
	db, err := pebble.Open(dir, settings)
	if err != nil {
		return nil, errors.Join(failure(err), settings.Lock.Close())
	}
	s := &Store{db: db, lock: settings.Lock}
	if err := s.loadHeads(); err != nil {
		return nil, errors.Join(failure(err), s.Close())
	}
	return s, nil
}

// use runs do while the database is certain to stay open, and gives its error a code.
func (s *Store) use(ctx context.Context, do func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.inUse.RLock()
	defer s.inUse.RUnlock()
	if s.closed.Load() {
		return errClosed
	}
	return failure(do())
}

func failure(err error) error {
	switch {
	case err == nil, errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	case pebble.IsCorruptionError(err), errors.Is(err, errMalformed):
		return fault.Wrap(err, fault.Corrupt, "the store's files are damaged")
	default:
		return fault.Wrap(err, fault.Unavailable, "the store's files cannot be used")
	}
}

func appendKey(buf []byte, table byte, forest uuid.UUID, rest []byte) []byte {
	return append(append(append(buf, table), forest[:]...), rest...)
}

func appendObjectKey(buf []byte, forest uuid.UUID, key store.Key) []byte {
	if key.UUID == uuid.Nil {
		return appendKey(buf, blockTable, forest, key.Hash[:])
	}
	return append(appendKey(buf, nodeTable, forest, key.UUID[:]), key.Hash[:]...)
}

// read returns a copy of a key's value, or nil.
func (s *Store) read(key []byte) ([]byte, error) {
	value, closer, err := s.db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	value = bytes.Clone(value)
	return value, closer.Close()
}

// Get implements store.Store.
func (s *Store) Get(ctx context.Context, forest uuid.UUID, keys []store.Key) ([][]byte, error) {
	found := make([][]byte, len(keys))
	readers := min(1+len(keys)/keysPerReader, maxReaders)
	readShare := func(reader int) error {
		from, to := reader*len(keys)/readers, (reader+1)*len(keys)/readers
		return s.readObjects(ctx, forest, keys[from:to], found[from:to])
	}
	err := s.use(ctx, func() error {
		var others errgroup.Group
		for reader := 1; reader < readers; reader++ {
			others.Go(func() error { return readShare(reader) })
		}
		return errors.Join(readShare(0), others.Wait())
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

// write commits n rows without a sync, in batches of bounded size. add may use buf for its key.
func (s *Store) write(ctx context.Context, n int, add func(batch *pebble.Batch, buf []byte, i int) error) error {
	return s.use(ctx, func() error {
		batch := s.db.NewBatch()
		defer batch.Close()
		buf := make([]byte, 0, maxKeySize)
		for i := range n {
			if err := add(batch, buf, i); err != nil {
				return err
			}
			if batch.Len() < batchBytes && i < n-1 {
				continue
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := batch.Commit(pebble.NoSync); err != nil {
				return err
			}
			batch.Reset()
		}
		return nil
	})
}

// Put implements store.Store.
func (s *Store) Put(ctx context.Context, forest uuid.UUID, objects []store.Object) error {
	s.deleting.RLock()
	defer s.deleting.RUnlock()
	now := time.Now()
	return s.write(ctx, len(objects), func(batch *pebble.Batch, buf []byte, i int) error {
		return setObject(batch, appendObjectKey(buf, forest, objects[i].Key), objects[i].Data, now)
	})
}

// Lease is zero: no other process can open the folder.
func (s *Store) Lease() time.Duration { return 0 }

// Close waits for the calls under way and releases the folder. Later calls fail.
func (s *Store) Close() error {
	s.inUse.Lock()
	defer s.inUse.Unlock()
	if s.closed.Swap(true) {
		return nil
	}
	return failure(errors.Join(s.db.Close(), s.lock.Close()))
}
