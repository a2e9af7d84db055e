package storetest_test

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"treecms/store"
	"treecms/store/memory"
	"treecms/store/storetest"
)

func TestCounterTakesOverlappingGetsAsOneRound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		counter := storetest.Count(memory.New())
		counter.Latency = time.Millisecond
		c := checked{t, counter, forest}
		for range 2 {
			var readers sync.WaitGroup
			for range 3 {
				readers.Go(func() { c.get(store.Key{UUID: node}, store.Key{UUID: forest}, store.Key{}) })
			}
			readers.Wait()
		}
		everyCall(t.Context(), counter)
		want := storetest.Counts{
			Gets: 7, NodesRead: 12, BlocksRead: 7, Rounds: 3, Puts: 1, BlocksWritten: 1, BytesWritten: 10,
			HeadReads: 1, Swaps: 1, LatestReads: 1, LatestWritten: 1,
		}
		if got := counter.Reset(); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		if got := counter.Counts(); got != (storetest.Counts{}) {
			t.Errorf("after Reset: %+v", got)
		}
	})
}
