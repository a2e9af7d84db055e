package loader_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"

	"treecms/store"
	"treecms/store/cache"
	"treecms/store/loader"
	"treecms/store/memory"
	"treecms/store/storetest"
)

// weighty claims a size that it does not have.
type weighty int

func (w weighty) Weight() int { return int(w) }

var errFull = errors.New("full")

// page returns 10,000 objects of a size, a way to read one, and a context that allows 256 MiB.
func page(t *testing.T, size int) (context.Context, *storetest.Counter, []store.Key, func(context.Context, store.Key) (weighty, error)) {
	data, keys := storetest.Count(memory.New()), make([]store.Key, 10_000)
	for i := range keys {
		raw := []byte(strconv.Itoa(i))
		keys[i].Hash = store.Sum(raw)
		if err := data.Put(t.Context(), uuid.Nil, []store.Object{{Key: keys[i], Data: raw}}); err != nil {
			t.Fatal(err)
		}
	}
	c := cache.New(data, 64<<20)
	t.Cleanup(c.Close)
	l := loader.New(c, uuid.Nil)
	var loaded atomic.Int64
	ctx := loader.WithMeter(t.Context(), func(_ context.Context, bytes int) error {
		if loaded.Add(int64(bytes)) > 256<<20 {
			return errFull
		}
		return nil
	})
	return ctx, data, keys, func(ctx context.Context, key store.Key) (weighty, error) {
		return loader.Load[weighty](ctx, l, key, func(string) (cache.Value, error) { return weighty(size), nil })
	}
}

func TestAMeterStopsAPageOfLargeObjectsEarly(t *testing.T) {
	ctx, data, keys, read := page(t, 4<<20)
	if _, err := loader.Map(ctx, keys, read); !errors.Is(err, errFull) || data.Counts().BlocksRead > 80 {
		t.Errorf("%v, after reading %d objects", err, data.Counts().BlocksRead)
	}
}

func TestAMeterStopsReadsThatAreMadeOneToAGoroutine(t *testing.T) {
	ctx, data, keys, read := page(t, 4<<20)
	var group sync.WaitGroup
	for _, key := range keys[:2000] {
		group.Go(func() { _, _ = read(ctx, key) })
	}
	if group.Wait(); data.Counts().BlocksRead > 200 {
		t.Errorf("%d objects were read", data.Counts().BlocksRead)
	}
}

func TestAMeteredPageOfSmallObjectsTakesFewRounds(t *testing.T) {
	ctx, data, keys, read := page(t, 2<<10)
	values, err := loader.Map(ctx, keys, read)
	if counts := data.Counts(); err != nil || len(values) != len(keys) || counts.BlocksRead != len(keys) || counts.Gets > 5 {
		t.Errorf("%d values, %v, %+v", len(values), err, counts)
	}
}
