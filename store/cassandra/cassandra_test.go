package cassandra

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gocql/gocql"
	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/store"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// nodeFrom returns the IP and the address of the node that a variable names, or skips the test.
func nodeFrom(t *testing.T, variable string) (ip, address string) {
	host := os.Getenv(variable)
	if host == "" {
		t.Skip(variable + " is not set")
	}
	var c config
	must(t, c.setHosts(host))
	return c.hosts[0], net.JoinHostPort(c.hosts[0], strconv.Itoa(c.port))
}

func plainNode(t *testing.T) (ip, address string) { return nodeFrom(t, "TREECMS_TEST_CASSANDRA") }

// patient keeps a node that stalls on a busy machine from failing a test.
const patient = "?timeout=1m"

func hastyURL(address string) string {
	return fmt.Sprintf("cassandra://%s/treecms_test_%d", address, store.Format)
}

func commonURL(address string) string { return hastyURL(address) + patient }

func open(t *testing.T, url string) *Store {
	t.Helper()
	s, err := Open(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func wantRefusal(t *testing.T, url string, code fault.Code, words string) {
	t.Helper()
	_, err := Open(t.Context(), url)
	if !fault.Is(err, code) || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "secret") {
		t.Errorf("Open = %v, want %s with %q and no password", err, code, words)
	}
}

// ownKeyspace returns the URL and name of a keyspace that does not exist, and drops it after the test.
func ownKeyspace(t *testing.T) (url, keyspace string, admin *gocql.Session) {
	_, address := plainNode(t)
	keyspace = "treecms_test_" + strings.ToLower(rand.Text())
	url = "cassandra://" + address + "/" + keyspace + patient
	c, err := parseURL(url)
	must(t, err)
	admin, err = connect(t.Context(), c.cluster(newRouter("")))
	must(t, err)
	t.Cleanup(func() {
		defer admin.Close()
		must(t, admin.Query("DROP KEYSPACE IF EXISTS "+keyspace).Exec())
	})
	return url, keyspace, admin
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func TestServersThatStartAtOnceShareOneStore(t *testing.T) {
	url, keyspace, admin := ownKeyspace(t)
	var servers [5]*Store
	var errs [len(servers)]error
	var starts sync.WaitGroup
	for i := range servers {
		starts.Go(func() { servers[i], errs[i] = Open(t.Context(), fmt.Sprintf("%s&lease=%dms", url, 30+i)) })
	}
	starts.Wait()
	must(t, errors.Join(errs[:]...))
	var head store.Hash
	for i, s := range servers {
		defer s.Close()
		if s.Lease() != servers[0].Lease() || s.Lease() < 30*time.Millisecond {
			t.Errorf("server %d has the lease %v, and the first %v", i, s.Lease(), servers[0].Lease())
		}
		next := store.Hash{byte(i + 1)}
		must(t, s.Swap(t.Context(), uuid.Nil, "draft", head, next))
		head = next
	}

	t.Run("a later start completes the tables", func(t *testing.T) {
		must(t, admin.Query("DROP TABLE "+keyspace+".block").Exec())
		_, err := open(t, url).Get(t.Context(), uuid.Nil, []store.Key{{Hash: head}})
		must(t, err)
	})
	t.Run("a newer format is refused", func(t *testing.T) {
		must(t, admin.Query("UPDATE "+keyspace+".meta SET format = ? WHERE name = 'store' IF EXISTS", store.Format+1).Exec())
		wantRefusal(t, url, fault.Invalid, "use a newer TreeCMS")
	})
	t.Run("tables that are not a store's are refused", func(t *testing.T) {
		must(t, admin.Query("DROP TABLE "+keyspace+".meta").Exec())
		wantRefusal(t, url, fault.Invalid, "not a TreeCMS store")
	})
}

func TestOptionsThatTheRingCannotMeetAreRefused(t *testing.T) {
	url, _, _ := ownKeyspace(t)
	wantRefusal(t, url+"&replication=99", fault.Invalid, "replication=99 needs")
	wantRefusal(t, url+"&datacenter=moon", fault.Invalid, `no data centre "moon"`)
}

func TestOurRoutingKeysAreTheDrivers(t *testing.T) {
	_, address := plainNode(t)
	s := open(t, commonURL(address))
	id, hash := uuid.New(), store.Sum(nil)
	const cql = "SELECT data FROM node WHERE forest = ? AND node = ? AND version = ?"
	want, err := s.session.Query(cql, id[:], uuid.Max[:], hash[:]).GetRoutingKey()
	must(t, err)
	got, err := s.bind(t.Context(), objectStatement(id[:], &store.Key{UUID: uuid.Max, Hash: hash}, cql, "")).GetRoutingKey()
	if err != nil || len(want) == 0 || !bytes.Equal(got, want) {
		t.Errorf("got %x, %v, want %x", got, err, want)
	}
}

func TestALostReplyIsAnUnknownOutcomeAndTheStoreRecovers(t *testing.T) {
	ip, address := plainNode(t)
	network := newProxy(t, ip, address)
	s, witness := open(t, hastyURL(network.address)), open(t, commonURL(address))
	if s.router.hasChoice() {
		t.Skip("the proxy stands before one node only")
	}
	ctx, forest := t.Context(), uuid.New()
	swap := func(ctx context.Context, from, to byte) error {
		return s.Swap(ctx, forest, "draft", store.Hash{from}, store.Hash{to})
	}
	sees := func(s *Store, want byte) func() bool {
		return func() bool {
			head, _ := s.Head(ctx, forest, "draft")
			return head == store.Hash{want}
		}
	}
	for range 2 { // prepares the statement on both connections
		eventually(t, "a swap applies", func() bool { return swap(ctx, 0, 0) == nil })
	}

	network.mute.Store(true)
	if err := swap(ctx, 0, 1); !errors.Is(err, store.ErrUnknown) || !fault.Is(err, fault.Unavailable) {
		t.Fatalf("with no reply, Swap = %v", err)
	}
	eventually(t, "the unanswered swap applies", sees(witness, 1))

	impatient, cancel := context.WithCancel(ctx)
	outcome := make(chan error, 1)
	go func() { outcome <- swap(impatient, 1, 2) }()
	eventually(t, "the abandoned swap applies", sees(witness, 2))
	cancel()
	if err := <-outcome; !errors.Is(err, store.ErrUnknown) {
		t.Fatalf("cancelled in flight, Swap = %v", err)
	}
	if _, err := s.Head(ctx, forest, "draft"); !fault.Is(err, fault.Unavailable) {
		t.Fatalf("with no reply, Head = %v", err)
	}

	network.setDown(true)
	eventually(t, "a swap that cannot be sent fails for certain", func() bool {
		err := swap(ctx, 2, 3)
		return fault.Is(err, fault.Unavailable) && !errors.Is(err, store.ErrUnknown)
	})
	network.mute.Store(false)
	network.setDown(false)
	eventually(t, "the store recovers", sees(s, 2))
	eventually(t, "it moves the head again", func() bool { return swap(ctx, 2, 3) == nil || sees(witness, 3)() })
}

func TestOnlyAFailureBeforeTheProposalIsCertain(t *testing.T) {
	for err, want := range map[error]bool{
		gocql.ErrNoConnections: true,
		&gocql.RequestErrUnavailable{Consistency: gocql.Consistency(gocql.Serial)}: true,
		&gocql.RequestErrUnavailable{Consistency: gocql.Quorum}:                    false,
		&gocql.RequestErrWriteTimeout{WriteType: "CAS"}:                            false,
		gocql.ErrConnectionClosed:                                                  false,
		gocql.ErrTimeoutNoResponse:                                                 false,
	} {
		if got := neverProposed(err); got != want {
			t.Errorf("neverProposed(%#v) = %t", err, got)
		}
	}
}

func TestSecureNodeAdmitsOnlyTheRightPasswordOverVerifiedTLS(t *testing.T) {
	_, address := nodeFrom(t, "TREECMS_TEST_CASSANDRA_SECURE")
	trusted := "&tls=" + os.Getenv("TREECMS_TEST_CASSANDRA_CA")
	var admin *Store
	eventually(t, "a new node has its first user", func() bool {
		var err error
		if admin, err = Open(t.Context(), commonURL("cassandra:cassandra@"+address)+trusted); err != nil {
			t.Log(err)
		}
		return err == nil
	})
	defer admin.Close()

	// A server needs no right but to read and write a store that exists.
	must(t, admin.session.Query("CREATE ROLE IF NOT EXISTS web WITH LOGIN = true AND PASSWORD = 'secret@/:%'").Exec())
	for _, right := range []string{"SELECT", "MODIFY"} {
		must(t, admin.session.Query(fmt.Sprintf("GRANT %s ON KEYSPACE treecms_test_%d TO web", right, store.Format)).Exec())
	}
	const web = "web:secret%40%2F%3A%25@"
	must(t, open(t, commonURL(web+address)+trusted).Swap(t.Context(), uuid.New(), "draft", store.Hash{}, store.Hash{1}))

	wantRefusal(t, "cassandra://"+web+address+"/other"+patient+trusted, fault.Unavailable, "no CREATE permission")
	wantRefusal(t, commonURL("web:secret@"+address)+trusted, fault.Unavailable, "password are incorrect")
	wantRefusal(t, commonURL(address)+trusted, fault.Unavailable, "authentication required")
	wantRefusal(t, hastyURL(web+address), fault.Unavailable, "cannot connect")
	wantRefusal(t, commonURL(web+address)+"&tls=true", fault.Unavailable, "unknown authority")
	impostor := newProxy(t, "127.0.0.254", address)
	wantRefusal(t, commonURL(web+impostor.address)+trusted, fault.Unavailable, "not 127.0.0.254")
}
