package storetest_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/store"
	"treecms/store/storetest"
)

var (
	forest = uuid.MustParse("00000000-0000-4000-8000-000000000001")
	node   = uuid.MustParse("00000000-0000-4000-8000-000000000002")
	none   store.Hash
)

func hash(n int) store.Hash { return store.Sum([]byte(strconv.Itoa(n))) }

// objects returns seeded objects of at most maxSize bytes, blocks and nodes in turn.
func objects(n, maxSize int) []store.Object {
	source := rand.NewChaCha8([32]byte{})
	all := make([]store.Object, n)
	for i := range all {
		data := make([]byte, maxSize-rand.New(source).IntN(maxSize)*min(i, 1))
		_, _ = source.Read(data)
		all[i] = store.Object{Key: store.Key{Hash: hash(i)}, Data: data}
		if i%2 == 1 {
			all[i].Key.UUID = node
		}
	}
	return all
}

// checked is a store whose calls must succeed.
type checked struct {
	*testing.T
	store  store.Store
	forest uuid.UUID
}

func each(t *testing.T, test func(c checked)) {
	storetest.Each(t, func(t *testing.T, open func() store.Store) { test(checked{t, open(), forest}) })
}

func (c checked) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c checked) get(keys ...store.Key) [][]byte {
	c.Helper()
	found, err := c.store.Get(c.Context(), c.forest, keys)
	c.must(err)
	if len(found) != len(keys) {
		c.Fatalf("got %d results for %d keys", len(found), len(keys))
	}
	return found
}

func (c checked) put(all ...store.Object) {
	c.Helper()
	c.must(c.store.Put(c.Context(), c.forest, all))
}

func (c checked) setLatest(rows ...store.Latest) {
	c.Helper()
	c.must(c.store.SetLatest(c.Context(), c.forest, rows))
}

func (c checked) wantObjects(want ...store.Object) {
	c.Helper()
	keys := make([]store.Key, len(want))
	for i := range want {
		keys[i] = want[i].Key
	}
	for i, got := range c.get(keys...) {
		if !bytes.Equal(got, want[i].Data) || (got == nil) != (want[i].Data == nil) {
			c.Fatalf("object %d differs: got %d bytes, want %d", i, len(got), len(want[i].Data))
		}
	}
}

func (c checked) wantSwap(name string, from, to store.Hash, want error) {
	c.Helper()
	if err := c.store.Swap(c.Context(), c.forest, name, from, to); !errors.Is(err, want) {
		c.Fatalf("Swap(%q, %v, %v) = %v, want %v", name, from, to, err, want)
	}
}

func (c checked) wantHead(name string, want store.Hash) {
	c.Helper()
	if got, err := c.store.Head(c.Context(), c.forest, name); got != want || err != nil {
		c.Fatalf("Head(%q) = %v, %v, want %v", name, got, err, want)
	}
}

func (c checked) wantLatest(id uuid.UUID, want store.Latest) {
	c.Helper()
	if got, err := c.store.Latest(c.Context(), c.forest, id); got != want || err != nil {
		c.Fatalf("Latest = %v, %v, want %v", got, err, want)
	}
}

func version(seq int) store.Latest {
	return store.Latest{UUID: node, Version: hash(seq), Seq: uint64(seq)}
}

func TestObjectsComeBackInTheOrderAsked(t *testing.T) {
	each(t, func(c checked) {
		all := objects(1500, 3000)
		c.put(all...)
		c.put(all[:10]...)
		slices.Reverse(all)
		c.wantObjects(slices.Insert(all, 700, store.Object{Key: store.Key{Hash: hash(-1)}}, all[3])...)
	})
}

func TestEmptyCallsSucceed(t *testing.T) {
	each(t, func(c checked) {
		c.put()
		c.setLatest()
		c.wantObjects()
	})
}

func TestEveryPartOfAKeyCounts(t *testing.T) {
	each(t, func(c checked) {
		all := []store.Object{
			{Key: store.Key{Hash: hash(1)}, Data: []byte("block")},
			{Key: store.Key{UUID: node, Hash: hash(1)}, Data: []byte("node")},
			{Key: store.Key{UUID: node, Hash: hash(2)}, Data: []byte{0}},
			{Key: store.Key{UUID: forest, Hash: hash(1)}, Data: []byte("other node")},
		}
		c.put(all...)
		c.wantObjects(all...)
	})
}

func TestTheLargestObjectsFit(t *testing.T) {
	each(t, func(c checked) {
		all := objects(3, 8<<20)
		c.put(all...)
		c.wantObjects(all...)
	})
}

func TestCallersOwnTheirBytes(t *testing.T) {
	each(t, func(c checked) {
		written := objects(1, 100)[0]
		c.put(written)
		clear(written.Data)
		clear(c.get(written.Key)[0])
		c.wantObjects(objects(1, 100)...)
	})
}

func TestForestsAndStoresShareNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, open func() store.Store) {
		c, all := checked{t, open(), uuid.Nil}, objects(2, 10)
		c.put(all...)
		c.wantSwap("draft", none, hash(1), nil)
		c.setLatest(version(1))
		for _, other := range []checked{{t, c.store, forest}, {t, open(), uuid.Nil}} {
			other.wantObjects(store.Object{Key: all[0].Key}, store.Object{Key: all[1].Key})
			other.wantHead("draft", none)
			other.wantLatest(node, store.Latest{})
		}
	})
}

func TestHeadsFollowAModel(t *testing.T) {
	each(t, func(c checked) {
		random := rand.New(rand.NewPCG(1, 2))
		names := []string{"draft", "Draft", "editor/é 木'", ""}
		values := []store.Hash{none, hash(1), hash(2)}
		model := map[string]store.Hash{}
		for range 200 {
			name, from, to := names[random.IntN(len(names))], values[random.IntN(3)], values[random.IntN(3)]
			want := store.ErrRefused
			if model[name] == from {
				model[name], want = to, nil
			}
			c.wantSwap(name, from, to, want)
			c.wantHead(name, model[name])
		}
	})
}

func TestOneOfRacingSwapsWins(t *testing.T) {
	each(t, func(c checked) {
		from := none
		for round := range 5 {
			var outcomes [6]error
			var racers sync.WaitGroup
			for i := range outcomes {
				racers.Go(func() { outcomes[i] = c.store.Swap(c.Context(), forest, "draft", from, hash(10*round+i)) })
			}
			racers.Wait()
			// One more swap settles any whose outcome is unknown.
			c.wantSwap("draft", from, from, store.ErrRefused)
			head, err := c.store.Head(c.Context(), forest, "draft")
			c.must(err)
			winners := 0
			for i, err := range outcomes {
				won := head == hash(10*round+i)
				if won {
					winners++
				}
				if truthful := won && err == nil || !won && errors.Is(err, store.ErrRefused); !truthful && !errors.Is(err, store.ErrUnknown) {
					c.Fatalf("racer %d won: %t, but was told: %v", i, won, err)
				}
			}
			if winners != 1 {
				c.Fatalf("the head is %v, which no racer wrote", head)
			}
			from = head
		}
	})
}

func TestSwapsOfDifferentHeadsAllApply(t *testing.T) {
	each(t, func(c checked) {
		var failed atomic.Int32
		var writers sync.WaitGroup
		for i := range 100 {
			writers.Go(func() {
				if err := c.store.Swap(c.Context(), forest, strconv.Itoa(i), none, hash(i)); err != nil && failed.Add(1) == 1 {
					c.Error(err)
				}
			})
		}
		writers.Wait()
		for i := range 100 {
			c.wantHead(strconv.Itoa(i), hash(i))
		}
	})
}

func TestTheHighestSequenceNumberWins(t *testing.T) {
	each(t, func(c checked) {
		highest := 0
		for _, seq := range []int{2, 1, 255, 256, 3, 256, 1 << 30, 257} {
			c.setLatest(version(seq))
			highest = max(highest, seq)
			c.wantLatest(node, version(highest))
		}
		c.setLatest(version(highest+1), version(highest+3), version(highest+2))
		c.wantLatest(node, version(highest+3))
	})
}

func TestEverythingSurvivesARestart(t *testing.T) {
	each(t, func(c checked) {
		all := objects(100, 5000)
		c.put(all...)
		c.setLatest(version(7))
		c.wantSwap("draft", none, hash(1), nil)
		c.wantSwap("gone", none, hash(1), nil)
		c.wantSwap("gone", hash(1), none, nil)

		c.store = storetest.Restart(c.T, c.store)
		c.wantObjects(all...)
		c.wantHead("draft", hash(1))
		c.wantHead("gone", none)
		c.wantSwap("draft", none, hash(2), store.ErrRefused)
		c.setLatest(version(6))
		c.wantLatest(node, version(7))
	})
}

// everyCall makes one call of each kind, and returns their errors.
func everyCall(ctx context.Context, s store.Store) map[string]error {
	errs := map[string]error{
		"Put":       s.Put(ctx, forest, objects(1, 10)),
		"Swap":      s.Swap(ctx, forest, "draft", none, hash(1)),
		"SetLatest": s.SetLatest(ctx, forest, []store.Latest{version(1)}),
	}
	_, errs["Get"] = s.Get(ctx, forest, []store.Key{{Hash: hash(1)}})
	_, errs["Head"] = s.Head(ctx, forest, "draft")
	_, errs["Latest"] = s.Latest(ctx, forest, node)
	return errs
}

func TestACancelledCallChangesNothing(t *testing.T) {
	each(t, func(c checked) {
		ctx, cancel := context.WithCancel(c.Context())
		cancel()
		for name, err := range everyCall(ctx, c.store) {
			if !errors.Is(err, context.Canceled) || errors.Is(err, store.ErrUnknown) {
				c.Errorf("%s = %v, want only the cancellation", name, err)
			}
		}
		c.wantHead("draft", none)
	})
}

func TestAClosedStoreIsUnavailable(t *testing.T) {
	each(t, func(c checked) {
		c.must(c.store.Close())
		for name, err := range everyCall(c.Context(), c.store) {
			if !fault.Is(err, fault.Unavailable) || errors.Is(err, store.ErrUnknown) {
				c.Errorf("%s = %v, want only UNAVAILABLE", name, err)
			}
		}
	})
}
