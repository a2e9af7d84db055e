package forest

import (
	"context"
	"errors"
	"sync/atomic"

	"go.opentelemetry.io/otel/trace"

	"treecms/store"
)

// Stats is what a service has done since it started, over all forests.
type Stats struct {
	CacheHits, CacheMisses, CacheBytes uint64

	Commits uint64 // revisions
	Batches uint64 // moves of a head
	Retries uint64 // batches built again after a lost race
	Waiting int    // commits in queues now
}

// tally is the part of Stats that commit queues keep.
type tally struct{ commits, batches, retries atomic.Uint64 }

// moved counts an attempt to move a head.
func (t *tally) moved(from, to *Revision, err error) {
	if errors.Is(err, store.ErrRefused) {
		t.retries.Add(1)
	} else if err == nil {
		t.batches.Add(1)
		t.commits.Add(to.Seq - from.Seq)
	}
}

// Stats returns the service's figures.
func (s *Service) Stats() Stats {
	stats := Stats{CacheHits: s.cache.Hits(), Commits: s.tally.commits.Load(), Batches: s.tally.batches.Load(), Retries: s.tally.retries.Load()}
	stats.CacheMisses, stats.CacheBytes = s.cache.Stats()
	for _, found := range s.heads.Range {
		q := &found.(*head).queue
		q.Lock()
		stats.Waiting += len(q.waiting)
		q.Unlock()
	}
	return stats
}

// traceCommit starts a commit's span, if its request is traced.
func traceCommit(ctx context.Context) trace.Span {
	span := trace.SpanFromContext(ctx)
	if span.IsRecording() {
		_, span = span.TracerProvider().Tracer("treecms").Start(ctx, "commit")
	}
	return span
}

// traced puts the store calls of a batch under the first of its commits that is traced.
func traced(ctx context.Context, jobs []*job) context.Context {
	for _, j := range jobs {
		if j.span.IsRecording() {
			return trace.ContextWithSpan(ctx, j.span)
		}
	}
	return ctx
}
