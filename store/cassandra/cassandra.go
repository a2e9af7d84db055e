// Package cassandra is the store on Apache Cassandra, which any number of servers may share.
//
// Every query but Scan's names one partition, and all run at QUORUM. Heads are written only by lightweight
// transactions at SERIAL, which are never retried here; all else is idempotent, and is retried on
// another replica. A call that makes no progress for the URL's timeout fails with fault.Unavailable.
package cassandra

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/gocql/gocql"
	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/store"
)

// Store implements store.Store on Cassandra.
type Store struct {
	session   *gocql.Session
	router    *router
	namespace string
	lease     time.Duration

	// Each kind of query has its own lane, so that an import holds up neither readers nor heads.
	reads, writes, heads, swaps *lane
}

// Open connects to cassandra://[user:password@]host[:port][,host…]/keyspace[?option=value&…], and
// creates the keyspace and its tables if they are missing. No error shows the password.
func Open(ctx context.Context, url string) (*Store, error) {
	c, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	row, err := provision(ctx, &c)
	if err != nil {
		return nil, err
	}
	if c.lease != 0 && c.lease != row.lease {
		slog.WarnContext(ctx, "the store keeps the lease that it was created with", "lease", row.lease, "asked", c.lease)
	}

	hosts := newRouter(c.datacenter)
	cluster := c.cluster(hosts)
	cluster.Keyspace = c.keyspace // without it the driver knows only each row's first replica
	session, err := connect(ctx, cluster)
	if err != nil {
		return nil, err
	}
	return &Store{
		session: session, router: hosts, namespace: c.namespace, lease: row.lease,
		reads: newLane(2*callWidth, c.timeout), writes: newLane(callWidth, c.timeout),
		heads: newLane(callWidth, c.timeout), swaps: newLane(callWidth, c.timeout),
	}, nil
}

// forestColumn returns a forest's value in the tables: its UUID, or in a namespace one derived from it.
func (s *Store) forestColumn(forest uuid.UUID) []byte {
	if s.namespace != "" {
		forest = uuid.NewSHA1(forest, []byte(s.namespace))
	}
	return forest[:]
}

// objectStatement picks the statement for the table that holds key.
func objectStatement(forest []byte, key *store.Key, onNode, onBlock string) statement {
	if key.UUID == uuid.Nil {
		return statement{cql: onBlock, key: [][]byte{forest, key.Hash[:]}}
	}
	return statement{cql: onNode, key: [][]byte{forest, key.UUID[:], key.Hash[:]}}
}

// Get implements store.Store.
func (s *Store) Get(ctx context.Context, forest uuid.UUID, keys []store.Key) ([][]byte, error) {
	column, found := s.forestColumn(forest), make([][]byte, len(keys))
	get := call{lane: s.reads, rows: len(keys), query: func(ctx context.Context, i int) error {
		return s.repeatable(ctx, objectStatement(column, &keys[i],
			"SELECT data FROM node WHERE forest = ? AND node = ? AND version = ?",
			"SELECT data FROM block WHERE forest = ? AND hash = ?"), &found[i])
	}}
	if err := get.run(ctx); err != nil {
		return nil, err
	}
	return found, nil
}

// Put implements store.Store.
func (s *Store) Put(ctx context.Context, forest uuid.UUID, objects []store.Object) error {
	column := s.forestColumn(forest)
	put := call{
		lane: s.writes, rows: len(objects),
		bytes: func(i int) int { return len(objects[i].Data) },
		query: func(ctx context.Context, i int) error {
			st := objectStatement(column, &objects[i].Key,
				"UPDATE node SET data = ? WHERE forest = ? AND node = ? AND version = ?",
				"UPDATE block SET data = ? WHERE forest = ? AND hash = ?")
			st.before = []any{objects[i].Data}
			return s.repeatable(ctx, st)
		},
	}
	return put.run(ctx)
}

// readHash reads one row whose first column is a hash, which is zero if there is no row.
func (s *Store) readHash(ctx context.Context, l *lane, st statement, rest ...any) (store.Hash, error) {
	var raw []byte
	read := call{lane: l, rows: 1, query: func(ctx context.Context, _ int) error {
		return s.repeatable(ctx, st, append([]any{&raw}, rest...)...)
	}}
	if err := read.run(ctx); err != nil || len(raw) == 0 {
		return store.Hash{}, err
	}
	if len(raw) != len(store.Hash{}) {
		return store.Hash{}, fault.New(fault.Corrupt, "the store holds a hash of %d bytes", len(raw))
	}
	return store.Hash(raw), nil
}

// Head implements store.Store. A quorum read sees every acknowledged Swap, and unlike a serial read
// does not contend with the next.
func (s *Store) Head(ctx context.Context, forest uuid.UUID, name string) (store.Hash, error) {
	return s.readHash(ctx, s.heads, statement{
		cql: "SELECT revision FROM head WHERE forest = ? AND name = ?",
		key: [][]byte{s.forestColumn(forest), []byte(name)},
	})
}

// Swap implements store.Store.
func (s *Store) Swap(ctx context.Context, forest uuid.UUID, name string, from, to store.Hash) error {
	st := statement{
		cql:    "UPDATE head SET revision = ? WHERE forest = ? AND name = ? IF revision = ?",
		before: []any{nullIfZero(to)},
		key:    [][]byte{s.forestColumn(forest), []byte(name)},
		after:  []any{nullIfZero(from)},
	}
	var applied, inDoubt bool
	swap := call{lane: s.swaps, rows: 1, query: func(ctx context.Context, _ int) error {
		// The answer's columns depend on the outcome, so they cannot be taken from the prepared statement.
		rows, answer := s.bind(ctx, st).NoSkipMetadata().Iter(), map[string]any{}
		rows.MapScan(answer)
		err := rows.Close()
		var known bool
		if applied, known = answer["[applied]"].(bool); err == nil && !known {
			err = errors.New("the compare-and-set returned no outcome")
		}
		if err != nil {
			inDoubt = !neverProposed(err)
			s.blame(ctx, rows)
		}
		return err
	}}
	switch err := swap.run(ctx); {
	case inDoubt:
		return unavailable(errors.Join(store.ErrUnknown, err))
	case err == nil && !applied:
		return store.ErrRefused
	default:
		return err
	}
}

// nullIfZero binds no head as null: as a condition that matches a missing row, and as a value removes it.
func nullIfZero(hash store.Hash) []byte {
	if hash.IsZero() {
		return nil
	}
	return hash[:]
}

// Latest implements store.Store.
func (s *Store) Latest(ctx context.Context, forest, node uuid.UUID) (store.Latest, error) {
	var seq int64
	version, err := s.readHash(ctx, s.reads, statement{
		cql: "SELECT version, seq FROM node_id WHERE forest = ? AND node = ?",
		key: [][]byte{s.forestColumn(forest), node[:]},
	}, &seq)
	if err != nil || seq == 0 {
		return store.Latest{}, err
	}
	return store.Latest{UUID: node, Version: version, Seq: uint64(seq)}, nil
}

// SetLatest implements store.Store. The sequence number is the write's timestamp, so the highest wins.
func (s *Store) SetLatest(ctx context.Context, forest uuid.UUID, rows []store.Latest) error {
	column := s.forestColumn(forest)
	set := call{lane: s.writes, rows: len(rows), query: func(ctx context.Context, i int) error {
		row := &rows[i]
		return s.repeatable(ctx, statement{
			cql:    "UPDATE node_id USING TIMESTAMP ? SET version = ?, seq = ? WHERE forest = ? AND node = ?",
			before: []any{int64(row.Seq), row.Version[:], int64(row.Seq)},
			key:    [][]byte{column, row.UUID[:]},
		})
	}}
	return set.run(ctx)
}

// Lease implements store.Store.
func (s *Store) Lease() time.Duration { return s.lease }

// Close implements store.Store.
func (s *Store) Close() error {
	s.session.Close()
	return nil
}
