package cassandra

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gocql/gocql"
	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/store"
)

type table struct{ name, columns string }

var (
	metaTable  = table{"meta", "name text PRIMARY KEY, format int, lease_ns bigint, id uuid"}
	dataTables = []table{
		{"node", "forest uuid, node uuid, version blob, data blob, PRIMARY KEY ((forest, node, version))"},
		{"node_id", "forest uuid, node uuid, version blob, seq bigint, PRIMARY KEY ((forest, node))"},
		{"block", "forest uuid, hash blob, data blob, PRIMARY KEY ((forest, hash))"},
		{"head", "forest uuid, name text, revision blob, PRIMARY KEY ((forest, name))"},
	}
)

const setUpAttempts = 5

// meta is the meta table's one row, which the first server to start writes.
type meta struct {
	format int
	lease  time.Duration
	// id is random, and the data tables' IDs derive from it. Servers that create a table at once thus
	// create the same one, while a keyspace that is dropped and made again inherits no Paxos state.
	id uuid.UUID
}

// setUp is a session with no keyspace, which may not exist yet.
type setUp struct {
	*config
	session *gocql.Session
	nodes   map[string]int // by data centre
}

// provision creates what is missing of the store, and returns its meta row. Each step may be repeated,
// or taken by several servers at once. On a complete store it only reads.
func provision(ctx context.Context, c *config) (meta, error) {
	hosts := newRouter("")
	cluster := c.cluster(hosts)
	cluster.NumConns = 1
	session, err := connect(ctx, cluster)
	if err != nil {
		return meta{}, err
	}
	defer session.Close()

	s := setUp{c, session, hosts.nodesByCentre()}
	if c.datacenter != "" && s.nodes[c.datacenter] == 0 {
		return meta{}, fault.New(fault.Invalid, "Cassandra has no data centre %q, only %q",
			c.datacenter, slices.Sorted(maps.Keys(s.nodes)))
	}
	for attempt := 1; ; attempt++ {
		row, err := s.complete(ctx)
		if err == nil || fault.Is(err, fault.Invalid) {
			return row, err
		}
		if rejected(err) || attempt == setUpAttempts || !pause(ctx, time.Duration(attempt)*200*time.Millisecond) {
			return meta{}, fault.Wrap(err, fault.Unavailable, "cannot set up the keyspace %s", c.keyspace)
		}
	}
}

func (s setUp) complete(ctx context.Context) (meta, error) {
	present, err := s.list(ctx, "SELECT table_name FROM system_schema.tables WHERE keyspace_name = ?")
	if err != nil {
		return meta{}, err
	}
	if !slices.Contains(present, metaTable.name) {
		for _, t := range dataTables {
			if slices.Contains(present, t.name) {
				return meta{}, fault.New(fault.Invalid,
					"the keyspace %s is not a TreeCMS store, and has a table %s: name another keyspace", s.keyspace, t.name)
			}
		}
		if err := s.createKeyspace(ctx); err != nil {
			return meta{}, err
		}
		if err := s.createTable(ctx, metaTable, uuid.Nil); err != nil {
			return meta{}, err
		}
	}
	row, err := s.settleMeta(ctx)
	if err != nil {
		return meta{}, err
	}
	if row.format > store.Format {
		return meta{}, fault.New(fault.Invalid, "the keyspace %s has format %d, and this program reads up to %d: use a newer TreeCMS",
			s.keyspace, row.format, store.Format)
	}
	for _, t := range dataTables {
		if !slices.Contains(present, t.name) {
			if err := s.createTable(ctx, t, row.id); err != nil {
				return meta{}, err
			}
		}
	}
	return row, nil
}

// list returns the one text column of a query about the keyspace.
func (s setUp) list(ctx context.Context, cql string) ([]string, error) {
	rows := s.session.Query(cql, s.keyspace).WithContext(ctx).Iter()
	var names []string
	for name := ""; rows.Scan(&name); {
		names = append(names, name)
	}
	return names, rows.Close()
}

func (s setUp) createKeyspace(ctx context.Context) error {
	// An operator may have made it, for a user who has no right to.
	found, err := s.list(ctx, "SELECT keyspace_name FROM system_schema.keyspaces WHERE keyspace_name = ?")
	if err != nil || len(found) > 0 {
		return err
	}
	strategy, err := replication(s.nodes, s.replication)
	if err != nil {
		return err
	}
	slog.InfoContext(ctx, "creating the keyspace", "keyspace", s.keyspace, "replication", strategy)
	return s.define(ctx, fmt.Sprintf("CREATE KEYSPACE IF NOT EXISTS %q WITH replication = %s", s.keyspace, strategy))
}

// replication returns the CQL for the wanted copies in each data centre; by default three, or one
// on every node of a smaller centre.
func replication(nodes map[string]int, wanted int) (string, error) {
	entries := []string{"'class': 'NetworkTopologyStrategy'"}
	for _, centre := range slices.Sorted(maps.Keys(nodes)) {
		if wanted > nodes[centre] {
			return "", fault.New(fault.Invalid, "replication=%d needs as many nodes in each data centre, and %s has %d",
				wanted, centre, nodes[centre])
		}
		entries = append(entries, fmt.Sprintf("'%s': %d", strings.ReplaceAll(centre, "'", "''"), cmp.Or(wanted, min(3, nodes[centre]))))
	}
	return "{" + strings.Join(entries, ", ") + "}", nil
}

func (s setUp) createTable(ctx context.Context, t table, storeID uuid.UUID) error {
	id := uuid.NewSHA1(storeID, []byte(s.keyspace+"."+t.name))
	// Left to a percentile, a coordinator with few samples waits seconds for a hung replica before it asks another.
	return s.define(ctx, fmt.Sprintf("CREATE TABLE IF NOT EXISTS %q.%s (%s) WITH ID = %s AND speculative_retry = '50ms'",
		s.keyspace, t.name, t.columns, id))
}

// define changes the schema and waits for the ring to agree. A node that is down never does, and
// catches up when it returns, so that is no failure.
func (s setUp) define(ctx context.Context, cql string) error {
	if err := s.session.Query(cql).WithContext(ctx).Exec(); err != nil {
		return err
	}
	if err := s.session.AwaitSchemaAgreement(ctx); err != nil {
		slog.WarnContext(ctx, "not every Cassandra node has the new schema yet", "error", err)
	}
	return ctx.Err()
}

// settleMeta returns the meta row, after proposing one if there is none.
func (s setUp) settleMeta(ctx context.Context) (meta, error) {
	var row meta
	read := s.session.Query(fmt.Sprintf("SELECT format, lease_ns, id FROM %q.meta WHERE name = 'store'", s.keyspace)).WithContext(ctx)
	scan := func() error { return read.Scan(&row.format, (*int64)(&row.lease), (*[16]byte)(&row.id)) }
	err := scan()
	if !errors.Is(err, gocql.ErrNotFound) {
		return row, err
	}
	id := uuid.New()
	propose := s.session.Query(
		fmt.Sprintf("INSERT INTO %q.meta (name, format, lease_ns, id) VALUES ('store', ?, ?, ?) IF NOT EXISTS", s.keyspace),
		store.Format, int64(cmp.Or(s.lease, defaultLease)), id[:])
	if _, err := propose.WithContext(ctx).MapScanCAS(map[string]any{}); err != nil {
		return row, err
	}
	err = scan()
	return row, err
}
