// Package telemetry reports what a server does: metrics for Prometheus, and OpenTelemetry traces.
//
// Metrics are totals for the whole server. Every label's value comes from a list in the program, never from a
// request or the store, so anyone may read them. Counting a request allocates nothing.
package telemetry

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const prefix = "treecms_"

// seconds are the bounds of every histogram of durations.
var seconds = []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}

// Metrics is one server's metrics, and the handler that shows them.
type Metrics struct {
	http.Handler
	factory promauto.Factory
}

// NewMetrics returns metrics that hold those of the Go runtime and the process.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return &Metrics{
		Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}),
		factory: promauto.With(registry),
	}
}

// Counter adds a total that is kept elsewhere. labels are names and values in turn.
func (m *Metrics) Counter(name, help string, read func() uint64, labels ...string) {
	m.factory.NewCounterFunc(prometheus.CounterOpts(options(name, help, labels)), func() float64 { return float64(read()) })
}

// Gauge adds a level that is kept elsewhere. labels are names and values in turn.
func (m *Metrics) Gauge(name, help string, read func() float64, labels ...string) {
	m.factory.NewGaugeFunc(prometheus.GaugeOpts(options(name, help, labels)), read)
}

func options(name, help string, labels []string) prometheus.Opts {
	opts := prometheus.Opts{Name: prefix + name, Help: help, ConstLabels: prometheus.Labels{}}
	for i := 0; i < len(labels); i += 2 {
		opts.ConstLabels[labels[i]] = labels[i+1]
	}
	return opts
}

func (m *Metrics) counters(name, help string, labels ...string) *prometheus.CounterVec {
	return m.factory.NewCounterVec(prometheus.CounterOpts(options(name, help, nil)), labels)
}

func (m *Metrics) durations(name, help string, labels ...string) *prometheus.HistogramVec {
	return m.factory.NewHistogramVec(prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: seconds}, labels)
}
