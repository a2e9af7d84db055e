package telemetry

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// epoch lets a duration be taken from the monotonic clock alone, which is cheaper than time.Now.
var epoch = time.Now()

func uptime() time.Duration { return time.Since(epoch) }

type requestMeter struct {
	next      http.Handler
	totals    *prometheus.CounterVec
	durations *prometheus.HistogramVec
	known     atomic.Pointer[[]*requestSeries] // copied on write; so few that a search beats a map
}

type requestSeries struct {
	route    string
	status   int
	total    prometheus.Counter
	duration prometheus.Observer
}

// Requests counts and times the requests to a handler, which must pass them to an http.ServeMux uncopied.
func (m *Metrics) Requests(next http.Handler) http.Handler {
	meter := &requestMeter{
		next:      next,
		totals:    m.counters("http_requests_total", "Requests answered.", "route", "status"),
		durations: m.durations("http_request_duration_seconds", "Time to answer a request, streams apart.", "route"),
	}
	meter.known.Store(new([]*requestSeries))
	return meter
}

func (m *requestMeter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := uptime()
	out := statusWriters.Get().(*statusWriter)
	out.ResponseWriter, out.status = w, http.StatusOK
	m.next.ServeHTTP(out, r)

	series := m.series(routeOf(r.Pattern), out.status)
	series.total.Inc()
	if !out.streamed() {
		series.duration.Observe((uptime() - start).Seconds())
	}
	if !out.unwrapped.Load() { // or else a controller may still refer to it
		out.ResponseWriter = nil
		statusWriters.Put(out)
	}
}

func (m *requestMeter) series(route string, status int) *requestSeries {
	known := m.known.Load()
	for _, series := range *known {
		if series.status == status && series.route == route {
			return series
		}
	}
	series := &requestSeries{route, status, m.totals.WithLabelValues(route, strconv.Itoa(status)), m.durations.WithLabelValues(route)}
	m.known.CompareAndSwap(known, new(append(slices.Clip(*known), series)))
	return series
}

// routeOf returns the first segment of the pattern that matched. The rest is not safe to show: for a redirect,
// a ServeMux can give the request's own path in place of a pattern.
func routeOf(pattern string) string {
	start := strings.IndexByte(pattern, '/')
	if start < 0 {
		return "other"
	}
	path := pattern[start:]
	if end := strings.IndexByte(path[1:], '/'); end >= 0 && path != "/graphql/{forest}" {
		return path[:end+1]
	}
	return strings.TrimSuffix(path, "{$}")
}

var statusWriters = sync.Pool{New: func() any { return new(statusWriter) }}

type statusWriter struct {
	http.ResponseWriter
	status    int
	unwrapped atomic.Bool
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets an http.ResponseController reach the connection.
func (w *statusWriter) Unwrap() http.ResponseWriter {
	w.unwrapped.Store(true)
	return w.ResponseWriter
}

func (w *statusWriter) streamed() bool {
	return w.unwrapped.Load() &&
		(w.status == http.StatusSwitchingProtocols || strings.HasPrefix(w.Header().Get("Content-Type"), "text/event-stream"))
}
