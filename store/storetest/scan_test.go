package storetest_test

import (
	"errors"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"treecms/store"
	"treecms/store/storetest"
)

func eachScanned(t *testing.T, test func(c checked)) {
	storetest.EachScanned(t, func(t *testing.T, open func() store.Store) { test(checked{t, open(), forest}) })
}

// instant returns a time that is after all earlier writes and before all later ones.
func instant() time.Time {
	time.Sleep(time.Millisecond)
	defer time.Sleep(time.Millisecond)
	return time.Now()
}

func TestScanFindsEachRowOfItsForestsOnce(t *testing.T) {
	eachScanned(t, func(c checked) {
		ctx, all, start := c.Context(), objects(4200, 8), instant()
		for i := range all {
			all[i].Key.UUID = uuid.Nil // more than a page in one table
		}
		all[0].Key.UUID = uuid.Max
		c.must(c.store.Put(ctx, forest, all))
		c.must(c.store.Put(ctx, node, all[:3]))
		c.must(c.store.Swap(ctx, forest, "kept", none, hash(1)))
		c.must(c.store.Swap(ctx, forest, "gone", none, hash(1)))
		c.must(c.store.Swap(ctx, forest, "gone", hash(1), none))
		c.must(c.store.SetLatest(ctx, forest, []store.Latest{{UUID: uuid.Max, Version: hash(1), Seq: 1}}))
		want := map[store.Row]int{
			{Forest: forest, Table: store.HeadRow, Name: "kept"}:                     1,
			{Forest: forest, Table: store.LatestRow, Key: store.Key{UUID: uuid.Max}}: 1,
		}
		for _, object := range all {
			want[store.Row{Forest: forest, Key: object.Key}] = 1
		}
		got, end := map[store.Row]int{}, instant()
		for _, row := range storetest.Rows(c, c.store, forest) {
			if row.Table == store.ObjectRow && (row.Written.Before(start) || row.Written.After(end)) {
				c.Fatalf("written at %v, not between %v and %v", row.Written, start, end)
			}
			row.Written = time.Time{}
			got[row]++
		}
		if !maps.Equal(got, want) {
			c.Errorf("the scan found %d distinct rows, which are not the %d written", len(got), len(want))
		}
		enough := errors.New("enough")
		if err := c.store.Scan(ctx, []uuid.UUID{node}, func(store.Row) error { return enough }); !errors.Is(err, enough) {
			c.Errorf("visit's error came back as %v", err)
		}
	})
}

func TestDeleteSparesWhatIsWrittenAgain(t *testing.T) {
	eachScanned(t, func(c checked) {
		ctx, all := c.Context(), objects(300, 400)
		c.must(c.store.Put(ctx, forest, all))
		c.must(c.store.Put(ctx, node, all[:5]))
		c.must(c.store.SetLatest(ctx, forest, []store.Latest{{UUID: node, Version: hash(1), Seq: 1}}))
		rows, cutoff := storetest.Rows(c, c.store, forest), instant()
		c.must(c.store.Put(ctx, forest, all[:10]))
		var writer sync.WaitGroup
		writer.Go(func() {
			for i := 10; i < 100; i++ {
				if err := c.store.Put(ctx, forest, all[i:i+1]); err != nil {
					c.Error(err)
				}
			}
		})
		c.must(c.store.Delete(ctx, forest, rows, cutoff))
		writer.Wait()
		c.must(c.store.Put(ctx, forest, all[100:110]))
		c.must(c.store.Reclaim(ctx, forest))

		s := storetest.Restart(c, c.store)
		for i, object := range all {
			found, err := s.Get(ctx, forest, []store.Key{object.Key})
			if c.must(err); (found[0] != nil) != (i < 110) {
				c.Fatalf("object %d has %d bytes", i, len(found[0]))
			}
		}
		if left, others := len(storetest.Rows(c, s, forest)), len(storetest.Rows(c, s, node)); left != 110 || others != 5 {
			c.Errorf("%d rows are left, and %d of another forest", left, others)
		}
	})
}
