package forest_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/memory"
	"treecms/store/storetest"
)

const lease = 25 * time.Millisecond

// An object that holds slowMark takes slowPut to write.
const slowMark, slowPut = "slow to write", 100 * time.Millisecond

// shared is a store that several servers can use, and whose calls a test can intercept.
type shared struct {
	store.Store
	swap       atomic.Pointer[func(apply func() error) error]
	dropLatest atomic.Bool
	down       atomic.Bool
}

func (*shared) Lease() time.Duration { return lease }

func (s *shared) Head(ctx context.Context, forest uuid.UUID, name string) (store.Hash, error) {
	if time.Sleep(time.Millisecond); s.down.Load() {
		time.Sleep(2 * time.Second)
		return store.Hash{}, fault.New(fault.Unavailable, "no quorum")
	}
	return s.Store.Head(ctx, forest, name)
}

func (s *shared) Swap(ctx context.Context, forest uuid.UUID, name string, from, to store.Hash) error {
	if time.Sleep(time.Millisecond); s.down.Load() {
		time.Sleep(2 * time.Second)
		return store.ErrUnknown
	}
	apply := func() error { return s.Store.Swap(ctx, forest, name, from, to) }
	if strings.HasSuffix(name, "/turn") {
		return apply()
	}
	if intercept := s.swap.Swap(nil); intercept != nil {
		return (*intercept)(apply)
	}
	return apply()
}

func (s *shared) Put(ctx context.Context, forest uuid.UUID, objects []store.Object) error {
	for _, object := range objects {
		if time.Sleep(100 * time.Microsecond); bytes.Contains(object.Data, []byte(slowMark)) {
			time.Sleep(slowPut)
		}
	}
	return s.Store.Put(ctx, forest, objects)
}

func (s *shared) SetLatest(ctx context.Context, forest uuid.UUID, rows []store.Latest) error {
	if s.dropLatest.Load() {
		return fault.New(fault.Unavailable, "dropped")
	}
	return s.Store.SetLatest(ctx, forest, rows)
}

func twoServers(t *testing.T, test func(t *testing.T, backend *shared, counter *storetest.Counter, a, b site)) {
	synctest.Test(t, func(t *testing.T) {
		counter := storetest.Count(memory.New())
		backend := &shared{Store: counter}
		test(t, backend, counter, newSite(t, backend), join(t, backend, 0))
	})
}

func TestAnUnknownOutcomeAppliesExactlyOnce(t *testing.T) {
	for _, applied := range []bool{true, false} {
		for _, overtaken := range []bool{true, false} {
			twoServers(t, func(t *testing.T, backend *shared, _ *storetest.Counter, a, b site) {
				backend.swap.Store(new(func(apply func() error) error {
					if applied {
						must(0, apply())
					}
					if overtaken {
						b.edit(add("/", "theirs"))
					}
					return store.ErrUnknown
				}))
				result := a.edit(add("/", "mine")) // a second try would find the name taken
				same(t, "the node", b.node(draft, "/mine").UUID, result.Nodes[0])
				same(t, "the other server's node is there", a.node(draft, "/theirs") != nil, overtaken)
			})
		}
	}
}

func TestWritersHearOfAnOutageWithinThreeSecondsWhileASwapIsInDoubt(t *testing.T) {
	twoServers(t, func(t *testing.T, backend *shared, _ *storetest.Counter, a, _ site) {
		var group sync.WaitGroup
		write := func(session *forest.Session, want fault.Code) {
			start := time.Now()
			_, err := session.Edit(t.Context(), forest.EditRequest{Forest: "f", Edits: []tree.Edit{add("/", string(want))}})
			if !fault.Is(err, want) || time.Since(start) > 3*time.Second {
				t.Errorf("%v after %v, want %s", err, time.Since(start), want)
			}
		}
		queued := a.session()
		backend.swap.Store(new(func(func() error) error {
			backend.down.Store(true)
			group.Go(func() { write(queued, fault.Unavailable) })
			time.Sleep(2 * time.Second)
			return store.ErrUnknown
		}))
		write(a.session(), fault.OutcomeUnknown)
		group.Wait()
	})
}

func TestAKeyAppliesOnceOnAnyServerForADay(t *testing.T) {
	twoServers(t, func(t *testing.T, _ *shared, _ *storetest.Counter, a, b site) {
		keyed := func(f site, key string) *forest.Result {
			return must(f.try(forest.EditRequest{Key: key, Edits: []tree.Edit{add("/", key)}}))
		}
		keyed(a, "opens a generation")
		time.Sleep(20 * time.Hour)
		first := keyed(a, "k")
		for hour := range 24 {
			time.Sleep(time.Hour)
			keyed(a, fmt.Sprint(hour))
		}
		again := keyed(b, "k")
		same(t, "revision", again.Revision.ID, first.Revision.ID)
		same(t, "nodes", again.Nodes, first.Nodes)
		if _, err := b.try(forest.EditRequest{Key: "k", Edits: []tree.Edit{add("/", "else")}}); !fault.Is(err, fault.BadRequest) {
			t.Errorf("the key with another request gave %v", err)
		}
	})
}

func TestWaitingCommitsShareAHeadMoveAndFailAlone(t *testing.T) {
	twoServers(t, func(t *testing.T, _ *shared, counter *storetest.Counter, a, _ site) {
		var group sync.WaitGroup
		var failed atomic.Int32
		before := a.view(draft).Seq()
		counter.Reset()
		for i := range 64 {
			group.Go(func() {
				if _, err := a.try(forest.EditRequest{Edits: []tree.Edit{add("/", fmt.Sprint(i%60))}}); fault.Is(err, fault.NameTaken) {
					failed.Add(1)
				}
			})
		}
		group.Wait()
		same(t, "failures", failed.Load(), 4)
		same(t, "revisions", a.view(draft).Seq()-before, 60)
		if swaps := counter.Counts().Swaps; swaps > 2 {
			t.Errorf("%d moves of the head", swaps)
		}
	})
}

func TestServersThatWriteAtOnceTakeTurnsAndOutliveOneThatStops(t *testing.T) {
	twoServers(t, func(t *testing.T, backend *shared, counter *storetest.Counter, a, b site) {
		servers := []site{a, b, join(t, backend, 0)}
		var group sync.WaitGroup
		var done [3]atomic.Int32
		start := time.Now()
		counter.Reset()
		for client := range 12 {
			group.Go(func() {
				for i := 0; time.Since(start) < 3*time.Second; i++ {
					edit := tree.Update{Node: path("/"), Set: text(fmt.Sprint(client), fmt.Sprint(i))}
					if _, err := servers[client%3].try(forest.EditRequest{Edits: []tree.Edit{edit}}); err != nil {
						return
					}
					done[client%3].Add(1)
				}
			})
		}
		time.Sleep(time.Second)
		counts, shares := counter.Counts(), []int32{done[0].Load(), done[1].Load(), done[2].Load()}
		if 4*slices.Min(shares) < 3*slices.Max(shares) {
			t.Errorf("the servers made %v commits", shares)
		}
		if commits := int(shares[0] + shares[1] + shares[2]); counts.NodesWritten > 2*commits*12/10 {
			t.Errorf("%d commits of two nodes each wrote %d", commits, counts.NodesWritten)
		}
		servers[2].service.Close()
		group.Wait()
		if more := done[0].Load() - shares[0]; more < shares[0] {
			t.Errorf("after a server stopped, another made only %d commits", more)
		}
	})
}

func TestASlowCommitLandsBesideAServerThatKeepsWriting(t *testing.T) {
	twoServers(t, func(t *testing.T, _ *shared, _ *storetest.Counter, a, b site) {
		var writer sync.WaitGroup
		var landed atomic.Bool
		writer.Go(func() {
			for i := 0; !landed.Load(); i++ {
				b.edit(tree.Update{Node: path("/"), Set: text("n", fmt.Sprint(i))})
				time.Sleep(100 * time.Millisecond)
			}
		})
		defer writer.Wait()
		defer landed.Store(true)
		edits := make([]tree.Edit, 3*time.Second/slowPut)
		for i := range edits {
			edits[i] = add("/", fmt.Sprint(i), text("speed", slowMark)...)
		}
		if _, err := a.try(forest.EditRequest{Edits: edits}); err != nil {
			t.Error(err)
		}
	})
}

func TestNoServerIsStaleOnceAPublishIsAcknowledgedAndPollsDoNotGrowWithTraffic(t *testing.T) {
	twoServers(t, func(t *testing.T, _ *shared, counter *storetest.Counter, a, b site) {
		for i := range 5 {
			a.edit(add("/", fmt.Sprint(i)))
			b.view(published) // takes a lease just before the publish
			must(a.publish(forest.PublishRequest{}))
			if b.node(published, fmt.Sprint("/", i)) == nil {
				t.Fatal("the other server is stale")
			}
		}
		counter.Reset()
		for end := time.Now().Add(time.Second); time.Now().Before(end); time.Sleep(200 * time.Microsecond) {
			b.view(published)
		}
		if reads := counter.Counts().HeadReads; reads > 120 {
			t.Errorf("%d reads of two heads in a second", reads)
		}
		time.Sleep(lease)
		counter.Reset()
		time.Sleep(time.Minute)
		same(t, "store calls while idle", counter.Counts(), storetest.Counts{})
	})
}

func TestAReaderRollsTheNodeIDTableForwardAfterACrash(t *testing.T) {
	twoServers(t, func(t *testing.T, backend *shared, _ *storetest.Counter, a, b site) {
		backend.dropLatest.Store(true)
		id := a.edit(add("/", "page")).Nodes[0]
		a.edit(tree.Update{Node: path("/page"), Set: text("title", "last")})
		last := a.node(draft, "/page").ID
		a.edit(tree.Remove{Node: path("/page")})
		backend.dropLatest.Store(false)
		same(t, "the removed node's latest version", must(b.view(draft).Latest(t.Context(), id)).ID, last)
	})
}
