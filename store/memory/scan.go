package memory

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"treecms/store"
)

// Scan implements store.Store.
func (s *Store) Scan(ctx context.Context, forests []uuid.UUID, visit func(store.Row) error) error {
	var rows []store.Row
	add := func(row store.Row) {
		if slices.Contains(forests, row.Forest) {
			rows = append(rows, row)
		}
	}
	err := s.with(ctx, s.mu.RLocker(), func() {
		for id := range s.heads {
			add(store.Row{Forest: id.forest, Table: store.HeadRow, Name: id.key})
		}
		for id, o := range s.objects {
			add(store.Row{Forest: id.forest, Key: id.key, Written: time.UnixMicro(o.written)})
		}
		for id := range s.latest {
			add(store.Row{Forest: id.forest, Table: store.LatestRow, Key: store.Key{UUID: id.key}})
		}
	})
	for i := 0; i < len(rows) && err == nil; i++ {
		err = visit(rows[i])
	}
	return err
}

// Delete implements store.Store.
func (s *Store) Delete(ctx context.Context, forest uuid.UUID, rows []store.Row, before time.Time) error {
	return s.with(ctx, &s.mu, func() {
		for _, row := range rows {
			id := inForest[store.Key]{forest, row.Key}
			if row.Table == store.LatestRow {
				delete(s.latest, inForest[uuid.UUID]{forest, row.Key.UUID})
			} else if row.Table == store.ObjectRow && s.objects[id].written < before.UnixMicro() {
				delete(s.objects, id)
			}
		}
	})
}

// Reclaim leaves the work to the garbage collector.
func (s *Store) Reclaim(context.Context, uuid.UUID) error { return nil }
