package cassandra

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/google/uuid"

	"treecms/store"
)

const (
	scanPage = 2000
	// scanAttempts is how often in a row a page may fail. Each failure narrows the range of tokens asked for,
	// since a long run of deleted rows can make Cassandra time out before it has filled a page.
	scanAttempts = 8
)

// A scanned table's columns are read into a row, after the token and the forest.
type scanned struct {
	name, key, columns string
	table              store.Table
	into               func(row *store.Row, hash *[]byte, written *int64) []any
}

var scannedTables = []scanned{
	{"head", "forest, name", "name", store.HeadRow, func(r *store.Row, _ *[]byte, _ *int64) []any {
		return []any{&r.Name}
	}},
	{"node", "forest, node, version", "node, version, WRITETIME(data)", store.ObjectRow, func(r *store.Row, hash *[]byte, written *int64) []any {
		return []any{(*[16]byte)(&r.Key.UUID), hash, written}
	}},
	{"block", "forest, hash", "hash, WRITETIME(data)", store.ObjectRow, func(_ *store.Row, hash *[]byte, written *int64) []any {
		return []any{hash, written}
	}},
	{"node_id", "forest, node", "node", store.LatestRow, func(r *store.Row, _ *[]byte, _ *int64) []any {
		return []any{(*[16]byte)(&r.Key.UUID)}
	}},
}

// Scan implements store.Store. Partitions are hashed, so it reads the keys of the whole keyspace, one page at a time.
func (s *Store) Scan(ctx context.Context, forests []uuid.UUID, visit func(store.Row) error) error {
	byColumn := map[uuid.UUID]uuid.UUID{}
	for _, forest := range forests {
		byColumn[uuid.UUID(s.forestColumn(forest))] = forest
	}
	for _, t := range scannedTables {
		err := s.scanTable(ctx, t, func(row store.Row) error {
			forest, wanted := byColumn[row.Forest]
			if row.Forest = forest; !wanted {
				return nil
			}
			return visit(row)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) scanTable(ctx context.Context, t scanned, visit func(store.Row) error) error {
	after, span := int64(math.MinInt64), uint64(math.MaxUint64)
	for failures := 0; after < math.MaxInt64; {
		upTo := int64(uint64(after) + min(span, math.MaxInt64-uint64(after))) // the sum wraps on purpose
		rows, reached, err := s.scanRange(ctx, t, after, upTo)
		if err != nil {
			if failures++; failures == scanAttempts || rejected(err) || !pause(ctx, time.Duration(failures)*retryPause) {
				if ctx.Err() != nil {
					return ctx.Err()
				}
				return unavailable(err)
			}
			span = max(span/8, 1<<40)
			continue
		}
		for _, row := range rows {
			if err := visit(row); err != nil {
				return err
			}
		}
		after, failures = reached, 0
	}
	return nil
}

// scanRange returns the first rows of a range of tokens, and the token up to which they are all.
func (s *Store) scanRange(ctx context.Context, t scanned, after, upTo int64) (rows []store.Row, reached int64, err error) {
	cql := fmt.Sprintf("SELECT token(%[1]s), forest, %s FROM %s WHERE token(%[1]s) > ? AND token(%[1]s) <= ? LIMIT %[4]d", t.key, t.columns, t.name, scanPage)
	answer := s.session.Query(cql, after, upTo).WithContext(ctx).Iter()
	var token, written int64
	var hash []byte
	row, complete := store.Row{Table: t.table}, 0
	for columns := append([]any{&token, (*[16]byte)(&row.Forest)}, t.into(&row, &hash, &written)...); answer.Scan(columns...); {
		if copy(row.Key.Hash[:], hash); t.table == store.ObjectRow {
			row.Written = time.UnixMicro(written)
		}
		if token != reached {
			reached, complete = token, len(rows)
		}
		rows = append(rows, row)
	}
	if err := answer.Close(); err != nil || len(rows) < scanPage {
		return rows, upTo, err
	}
	// Rows may share a token, so the next page starts again with the last one.
	return rows[:complete], reached - 1, nil
}

// Delete implements store.Store. An object's tombstone is dated, so that any later write wins.
func (s *Store) Delete(ctx context.Context, forest uuid.UUID, rows []store.Row, before time.Time) error {
	column := s.forestColumn(forest)
	remove := call{lane: s.writes, rows: len(rows), query: func(ctx context.Context, i int) error {
		switch row := &rows[i]; row.Table {
		case store.LatestRow:
			return s.repeatable(ctx, statement{cql: "DELETE FROM node_id WHERE forest = ? AND node = ?", key: [][]byte{column, row.Key.UUID[:]}})
		case store.ObjectRow:
			st := objectStatement(column, &row.Key,
				"DELETE FROM node USING TIMESTAMP ? WHERE forest = ? AND node = ? AND version = ?",
				"DELETE FROM block USING TIMESTAMP ? WHERE forest = ? AND hash = ?")
			st.before = []any{before.UnixMicro() - 1}
			return s.repeatable(ctx, st)
		default:
			return nil
		}
	}}
	return remove.run(ctx)
}

// Reclaim leaves the work to Cassandra's compactions.
func (s *Store) Reclaim(context.Context, uuid.UUID) error { return nil }
