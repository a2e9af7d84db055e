// Package storetest holds the conformance suite that every back end passes, and gives other packages'
// tests empty stores and a count of their calls.
//
// Cassandra takes part when TREECMS_TEST_CASSANDRA names a host. All tests share one keyspace there,
// each store in a random namespace, which costs nothing to make.
package storetest

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"

	"treecms/store"
	"treecms/store/cassandra"
	"treecms/store/embedded"
	"treecms/store/memory"
)

// Location is an empty store, as the --store flag names it.
type Location struct {
	Name  string // memory, embedded or cassandra
	Store string
}

// Durable reports whether the store outlives its process.
func (l Location) Durable() bool { return l.Name != "memory" }

// CassandraHost returns the host[:port] to test against, or "".
func CassandraHost() string { return os.Getenv("TREECMS_TEST_CASSANDRA") }

func backends() []string {
	if CassandraHost() == "" {
		return []string{"memory", "embedded"}
	}
	return []string{"memory", "embedded", "cassandra"}
}

func newLocation(t testing.TB, backend string) Location {
	switch backend {
	case "embedded":
		return Location{backend, t.TempDir()}
	case "cassandra":
		// Tests share the processors with the node, which may then stall for longer than the default timeout.
		return Location{backend, fmt.Sprintf("cassandra://%s/treecms_test_%d?timeout=1m&namespace=%s", CassandraHost(), store.Format, rand.Text())}
	default:
		return Location{backend, "memory:"}
	}
}

// Locations returns a new empty store of each back end.
func Locations(t testing.TB) []Location {
	var all []Location
	for _, backend := range backends() {
		all = append(all, newLocation(t, backend))
	}
	return all
}

// Each runs test once for each back end. Every call of open gives another empty store, which is closed
// when the test ends.
func Each(t *testing.T, test func(t *testing.T, open func() store.Store)) {
	t.Helper()
	for _, backend := range backends() {
		t.Run(backend, func(t *testing.T) {
			test(t, func() store.Store { return Open(t, newLocation(t, backend)) })
		})
	}
}

// EachScanned is Each for tests that Scan. On Cassandra a scan reads the whole keyspace, so these share another.
func EachScanned(t *testing.T, test func(t *testing.T, open func() store.Store)) {
	t.Helper()
	for _, backend := range backends() {
		t.Run(backend, func(t *testing.T) {
			test(t, func() store.Store { return Open(t, newLocation(t, backend).Scanned()) })
		})
	}
}

// Scanned returns the location in the keyspace of tests that Scan.
func (l Location) Scanned() Location {
	return Location{l.Name, strings.Replace(l.Store, "/treecms_test_", "/treecms_test_scan_", 1)}
}

// located is a store that remembers where it is, for Restart.
type located struct {
	store.Store
	at Location
}

// Open opens a location until the test ends. A Cassandra location may be open many times at once.
func Open(t testing.TB, at Location) store.Store {
	t.Helper()
	var s store.Store
	var err error
	switch at.Name {
	case "embedded":
		s, err = embedded.Open(at.Store)
	case "cassandra":
		s, err = cassandra.Open(context.WithoutCancel(t.Context()), at.Store)
	default:
		s = memory.New()
	}
	if err != nil {
		t.Fatalf("opening the %s store: %v", at.Name, err)
	}
	t.Cleanup(func() { closeStore(t, s) })
	return located{s, at}
}

// Restart closes a store that came from Each or Open, and opens its data again.
func Restart(t testing.TB, s store.Store) store.Store {
	t.Helper()
	old, ok := s.(located)
	if !ok {
		t.Fatalf("cannot restart a %T: it must come straight from Each or Open", s)
	}
	closeStore(t, old)
	if inMemory, ok := old.Store.(*memory.Store); ok {
		return located{inMemory.Reopen(), old.at}
	}
	return Open(t, old.at)
}

func closeStore(t testing.TB, s store.Store) {
	if err := s.Close(); err != nil {
		t.Errorf("closing the store: %v", err)
	}
}
