package embedded

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"

	"treecms/store"
)

const (
	scanPage   = 4096 // rows read before the database is let go and they are visited
	deleteStep = 128  // rows for which Delete holds up writers
)

var tables = [...]byte{headTable, nodeTable, blockTable, latestTable}

// bounds returns the range of a forest's keys in a table. No key is as long as the upper bound.
func bounds(table byte, forest uuid.UUID) (lower, upper []byte) {
	return appendKey(nil, table, forest, nil), appendKey(nil, table, forest, bytes.Repeat([]byte{0xff}, maxKeySize))
}

// Scan implements store.Store. It reads only the forests named.
func (s *Store) Scan(ctx context.Context, forests []uuid.UUID, visit func(store.Row) error) error {
	for _, forest := range forests {
		for _, table := range tables {
			for from, to := bounds(table, forest); from != nil; {
				var rows []store.Row
				err := s.use(ctx, func() (err error) {
					rows, from, err = s.page(from, to)
					return err
				})
				for i := 0; i < len(rows) && err == nil; i++ {
					err = visit(rows[i])
				}
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// page returns the first rows of a range, and the key to go on from, if any.
func (s *Store) page(from, to []byte) (rows []store.Row, next []byte, err error) {
	cursor, err := s.db.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
	if err != nil {
		return nil, nil, err
	}
	for cursor.First(); cursor.Valid() && err == nil; cursor.Next() {
		if len(rows) == scanPage {
			next = bytes.Clone(cursor.Key())
			break
		}
		var row store.Row
		row, err = parseRow(cursor)
		rows = append(rows, row)
	}
	return rows, next, errors.Join(err, cursor.Close())
}

func parseRow(cursor *pebble.Iterator) (row store.Row, err error) {
	key := cursor.Key()
	rest := key[1+copy(row.Forest[:], key[1:]):]
	switch key[0] {
	case headTable:
		row.Table, row.Name = store.HeadRow, string(rest)
		return row, nil
	case latestTable:
		row.Table = store.LatestRow
		copy(row.Key.UUID[:], rest)
		return row, nil
	case nodeTable:
		rest = rest[copy(row.Key.UUID[:], rest):]
	}
	copy(row.Key.Hash[:], rest)
	value, err := cursor.ValueAndErr()
	if err == nil {
		_, row.Written, err = splitObject(value)
	}
	return row, err
}

// Delete implements store.Store.
func (s *Store) Delete(ctx context.Context, forest uuid.UUID, rows []store.Row, before time.Time) error {
	for step := range slices.Chunk(rows, deleteStep) {
		s.deleting.Lock()
		err := s.write(ctx, len(step), func(batch *pebble.Batch, buf []byte, i int) error {
			return s.deleteRow(batch, buf, forest, step[i], before)
		})
		s.deleting.Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) deleteRow(batch *pebble.Batch, buf []byte, forest uuid.UUID, row store.Row, before time.Time) error {
	switch row.Table {
	case store.LatestRow:
		return batch.Delete(appendKey(buf, latestTable, forest, row.Key.UUID[:]), nil)
	case store.ObjectRow:
		key := appendObjectKey(buf, forest, row.Key)
		data, written, err := s.readObject(key)
		if data == nil || written.UnixMicro() >= before.UnixMicro() {
			return err
		}
		return batch.Delete(key, nil)
	default:
		return nil
	}
}

// Reclaim compacts the forest's keys, which a store with few writes might otherwise never do.
func (s *Store) Reclaim(ctx context.Context, forest uuid.UUID) error {
	return s.use(ctx, func() error {
		err := s.db.Flush()
		for i := 0; i < len(tables) && err == nil; i++ {
			lower, upper := bounds(tables[i], forest)
			err = s.db.Compact(ctx, lower, upper, false)
		}
		return err
	})
}
