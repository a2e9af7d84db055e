package embedded

import (
	"context"
	"errors"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"

	"treecms/store"
)

var errMalformed = errors.New("a row has the wrong length")

type headID struct {
	forest uuid.UUID
	name   string
}

func (s *Store) loadHeads() error {
	rows, err := s.db.NewIter(&pebble.IterOptions{LowerBound: []byte{headTable}, UpperBound: []byte{headTable + 1}})
	if err != nil {
		return err
	}
	const nameAt = 1 + len(uuid.UUID{})
	for rows.First(); rows.Valid(); rows.Next() {
		key, value := rows.Key(), rows.Value()
		if len(key) < nameAt || len(value) != len(store.Hash{}) {
			return errors.Join(errMalformed, rows.Close())
		}
		s.heads.Store(headID{uuid.UUID(key[1:nameAt]), string(key[nameAt:])}, store.Hash(value))
	}
	return rows.Close()
}

func (s *Store) head(id headID) store.Hash {
	value, _ := s.heads.Load(id)
	hash, _ := value.(store.Hash)
	return hash
}

// Head implements store.Store. It takes no lock and touches no file.
func (s *Store) Head(ctx context.Context, forest uuid.UUID, name string) (store.Hash, error) {
	if err := ctx.Err(); err != nil {
		return store.Hash{}, err
	}
	if s.closed.Load() {
		return store.Hash{}, errClosed
	}
	return s.head(headID{forest, name}), nil
}

// Swap implements store.Store. Only swaps of one head take turns; the others share Pebble's syncs.
func (s *Store) Swap(ctx context.Context, forest uuid.UUID, name string, from, to store.Hash) error {
	id := headID{forest, name}
	done := make(chan struct{})
	for {
		other, busy := s.swapping.LoadOrStore(id, done)
		if !busy {
			break
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	defer close(done)
	defer s.swapping.Delete(id)

	refused := false
	err := s.use(ctx, func() error {
		if refused = s.head(id) != from; refused {
			return nil
		}
		if err := s.move(id, to); err != nil {
			return errors.Join(store.ErrUnknown, err)
		}
		return nil
	})
	if refused {
		return store.ErrRefused
	}
	return err
}

func (s *Store) move(id headID, to store.Hash) error {
	key := appendKey(nil, headTable, id.forest, []byte(id.name))
	if to.IsZero() {
		if err := s.db.Delete(key, pebble.Sync); err != nil {
			return err
		}
		s.heads.Delete(id)
		return nil
	}
	if err := s.db.Set(key, to[:], pebble.Sync); err != nil {
		return err
	}
	s.heads.Store(id, to)
	return nil
}
