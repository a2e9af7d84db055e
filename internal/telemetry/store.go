package telemetry

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"

	"treecms/store"
)

var headKinds = [...]string{"catalog", "published", "draft", "editor", "turn", "other"}

// headKind returns an index into headKinds. The rest of a head's name identifies something, and is dropped.
func headKind(name string) int {
	if strings.HasSuffix(name, "/turn") {
		name = "turn"
	}
	for i, kind := range headKinds {
		if strings.HasPrefix(name, kind) {
			return i
		}
	}
	return len(headKinds) - 1
}

type meteredStore struct {
	store.Store
	local bool // heads are in this process, and reading one takes less time than timing it would

	get, put, head, swap, latest, setLatest callSeries
	read, written                           objectRows
	latestRead, latestWritten               prometheus.Counter
	heads                                   [len(headKinds)]headSeries
}

type callSeries struct {
	ok       prometheus.Counter
	outcomes *prometheus.CounterVec
	duration prometheus.Observer
}

type objectRows struct{ nodes, blocks prometheus.Counter }

type headSeries struct {
	read, swapped prometheus.Counter
	confirmed     atomic.Int64 // since epoch: when the last read that succeeded was sent
}

// Store returns s with its calls counted and timed.
func (m *Metrics) Store(s store.Store) store.Store {
	calls := m.counters("store_calls_total", "Calls to the store. A call may have many rows.", "call", "outcome")
	durations := m.durations("store_call_duration_seconds", "Time that a call to the store took.", "call")
	rows := m.counters("store_rows_total", "Rows asked of the store. On Cassandra each is one query, retries apart.", "call", "kind").WithLabelValues
	call := func(name string) callSeries {
		outcomes := calls.MustCurryWith(prometheus.Labels{"call": name})
		outcomes.WithLabelValues("error")
		return callSeries{outcomes.WithLabelValues("ok"), outcomes, durations.WithLabelValues(name)}
	}
	metered := &meteredStore{
		Store: s, local: s.Lease() == 0,
		get: call("get"), put: call("put"), head: call("head"), swap: call("swap"), latest: call("latest"), setLatest: call("set_latest"),
		read:       objectRows{rows("get", "node"), rows("get", "block")},
		written:    objectRows{rows("put", "node"), rows("put", "block")},
		latestRead: rows("latest", "node_id"), latestWritten: rows("set_latest", "node_id"),
	}
	metered.swap.outcomes.WithLabelValues("refused")
	metered.swap.outcomes.WithLabelValues("unknown")
	for i, kind := range headKinds {
		h := &metered.heads[i]
		h.read, h.swapped = rows("head", kind), rows("swap", kind)
		m.Gauge("head_age_seconds", "Time since a head of this kind was last read from a shared store.", func() float64 {
			if metered.local {
				return 0
			}
			return (uptime() - time.Duration(h.confirmed.Load())).Seconds()
		}, "kind", kind)
	}
	return metered
}

func (c *callSeries) count(err error) {
	if err == nil {
		c.ok.Inc()
	} else {
		c.outcomes.WithLabelValues(failure(err)).Inc()
	}
}

func failure(err error) string {
	switch {
	case errors.Is(err, store.ErrRefused):
		return "refused"
	case errors.Is(err, store.ErrUnknown):
		return "unknown"
	case errors.Is(err, context.Canceled):
		return "cancelled"
	default:
		return "error"
	}
}

func (c *callSeries) done(start time.Duration, err *error) {
	c.count(*err)
	c.duration.Observe((uptime() - start).Seconds())
}

func (r objectRows) count(key store.Key) {
	if key.UUID == uuid.Nil {
		r.blocks.Inc()
	} else {
		r.nodes.Inc()
	}
}

func (s *meteredStore) Get(ctx context.Context, forest uuid.UUID, keys []store.Key) (_ [][]byte, err error) {
	defer s.get.done(uptime(), &err)
	for _, key := range keys {
		s.read.count(key)
	}
	return s.Store.Get(ctx, forest, keys)
}

func (s *meteredStore) Put(ctx context.Context, forest uuid.UUID, objects []store.Object) (err error) {
	defer s.put.done(uptime(), &err)
	for _, object := range objects {
		s.written.count(object.Key)
	}
	return s.Store.Put(ctx, forest, objects)
}

func (s *meteredStore) Head(ctx context.Context, forest uuid.UUID, name string) (hash store.Hash, err error) {
	h := &s.heads[headKind(name)]
	h.read.Inc()
	if s.local {
		hash, err = s.Store.Head(ctx, forest, name)
		s.head.count(err)
		return hash, err
	}
	sent := uptime()
	defer s.head.done(sent, &err)
	if hash, err = s.Store.Head(ctx, forest, name); err == nil {
		h.confirmed.Store(int64(sent))
	}
	return hash, err
}

func (s *meteredStore) Swap(ctx context.Context, forest uuid.UUID, name string, from, to store.Hash) (err error) {
	defer s.swap.done(uptime(), &err)
	s.heads[headKind(name)].swapped.Inc()
	return s.Store.Swap(ctx, forest, name, from, to)
}

func (s *meteredStore) Latest(ctx context.Context, forest, node uuid.UUID) (_ store.Latest, err error) {
	defer s.latest.done(uptime(), &err)
	s.latestRead.Inc()
	return s.Store.Latest(ctx, forest, node)
}

func (s *meteredStore) SetLatest(ctx context.Context, forest uuid.UUID, rows []store.Latest) (err error) {
	defer s.setLatest.done(uptime(), &err)
	s.latestWritten.Add(float64(len(rows)))
	return s.Store.SetLatest(ctx, forest, rows)
}
