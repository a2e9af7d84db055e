package httpapi

import (
	"treecms/internal/admission"
	"treecms/internal/telemetry"
)

// report adds the figures of the caches, the commit queues and the gates to a server's metrics.
func (a *api) report(m *telemetry.Metrics) {
	const hits, misses, held = "Reads answered from a cache.", "Reads that a cache could not answer.", "Memory that a cache holds."
	stats := a.service.Stats
	m.Counter("cache_hits_total", hits, func() uint64 { return stats().CacheHits }, "cache", "object")
	m.Counter("cache_misses_total", misses, func() uint64 { return stats().CacheMisses }, "cache", "object")
	m.Gauge("cache_bytes", held, func() float64 { return float64(stats().CacheBytes) }, "cache", "object")
	if c := a.responses; c != nil {
		m.Counter("cache_hits_total", hits, c.hits.Load, "cache", "response")
		m.Counter("cache_misses_total", misses, c.misses.Load, "cache", "response")
		m.Gauge("cache_bytes", held, func() float64 { return float64(c.answers.WeightedSize()) }, "cache", "response")
	}

	m.Counter("commits_total", "Revisions committed, on any head.", func() uint64 { return stats().Commits })
	m.Counter("commit_batches_total", "Moves of a head, each for one commit or more.", func() uint64 { return stats().Batches })
	m.Counter("commit_retries_total", "Batches built again because another server moved the head first.", func() uint64 { return stats().Retries })
	m.Gauge("commits_waiting", "Commits that wait for a batch.", func() float64 { return float64(stats().Waiting) })

	gates := map[string]*admission.Gate{"bodies": a.gates.Bodies, "readers": a.gates.Readers, "writers": a.gates.Writers, "loaders": a.gates.Loaders}
	for name, gate := range gates {
		m.Gauge("admission_free", "Room left at a gate: bytes for bodies, slots otherwise.", func() float64 { return float64(gate.Load().Free) }, "gate", name)
		m.Gauge("admission_queued", "Requests that wait at a gate.", func() float64 { return float64(gate.Load().Queued) }, "gate", name)
		m.Counter("admission_refused_total", "Requests that a gate refused.", func() uint64 { return gate.Load().Refused }, "gate", name)
	}
}
