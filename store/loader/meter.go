package loader

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/semaphore"

	"treecms/store"
	"treecms/store/cache"
)

const (
	firstPart = 64       // objects fetched before any size is known
	partBytes = 32 << 20 // what a later part should stay under
)

// Meter is told how many bytes have been fetched, and is called with 0 before each fetch. Its error ends the read.
type Meter func(ctx context.Context, bytes int) error

type meterKey struct{}

type metering struct {
	meter    Meter
	waited   atomic.Int64
	once     sync.Once
	inFlight *semaphore.Weighted // or a goroutine for each node would pass the meter before any had been counted
}

// WithMeter returns a context whose cache misses are reported to a meter. Hits take no more memory, and are free.
func WithMeter(ctx context.Context, meter Meter) context.Context {
	return context.WithValue(ctx, meterKey{}, &metering{meter: meter})
}

// Waited returns how long the fetches of a context from WithMeter have taken, added up.
func Waited(ctx context.Context) time.Duration {
	if m, ok := ctx.Value(meterKey{}).(*metering); ok {
		return time.Duration(m.waited.Load())
	}
	return 0
}

// fetch is Cache.Fetch, in parts if there is a meter. Sizes are unknown until objects arrive, but a map's order is
// random, so each part is a fair sample from which to size the next.
func fetch(ctx context.Context, c *cache.Cache, forest uuid.UUID, wants map[store.Hash]cache.Want) (map[store.Hash]cache.Value, error) {
	m, _ := ctx.Value(meterKey{}).(*metering)
	if m == nil {
		return c.Fetch(ctx, forest, wants)
	} else if len(wants) <= firstPart {
		values, _, err := m.fetch(ctx, c, forest, wants)
		return values, err
	}
	all, part := make(map[store.Hash]cache.Value, len(wants)), map[store.Hash]cache.Want{}
	size, left := firstPart, len(wants)
	for hash, want := range wants {
		if part[hash], left = want, left-1; len(part) < size && left > 0 {
			continue
		}
		values, bytes, err := m.fetch(ctx, c, forest, part)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, values)
		clear(part)
		size = min(4*size, 1+partBytes/(1+bytes/size))
	}
	return all, nil
}

func (m *metering) fetch(
	ctx context.Context, c *cache.Cache, forest uuid.UUID, wants map[store.Hash]cache.Want,
) (values map[store.Hash]cache.Value, bytes int, err error) {
	defer func(began time.Time) { m.waited.Add(int64(time.Since(began))) }(time.Now())
	m.once.Do(func() { m.inFlight = semaphore.NewWeighted(2 * firstPart) })
	width := int64(min(len(wants), firstPart))
	if err := m.inFlight.Acquire(ctx, width); err != nil {
		return nil, 0, err
	}
	defer m.inFlight.Release(width)
	if err := m.meter(ctx, 0); err != nil {
		return nil, 0, err
	}
	if values, err = c.Fetch(ctx, forest, wants); err != nil {
		return nil, 0, err
	}
	for _, value := range values {
		bytes += value.Weight()
	}
	return values, bytes, m.meter(ctx, bytes)
}
