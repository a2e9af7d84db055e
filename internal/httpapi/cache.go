package httpapi

import (
	"bytes"
	"context"
	"hash/maphash"
	"net/http"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"treecms/internal/forest"
	"treecms/internal/gqlserver"
)

// responseCache keeps whole answers. Nothing is ever invalidated: an answer is used only by a request that sees the
// revisions it was made from, and is replaced by a request that does not. The nil cache is off.
type responseCache struct {
	answers      *otter.Cache[uint64, *cachedAnswer]
	seed         maphash.Seed
	largest      int
	hits, misses atomic.Uint64
}

// question is all that tells one request from another, but for the payload.
type question struct {
	path, query, token              string
	get, strict, events, onlyEvents bool
}

type cachedAnswer struct {
	question
	payload []byte
	reads   forest.Reads
	response

	used   atomic.Bool
	wanted atomic.Pointer[forest.Reads] // by the last request for which it was out of date
}

// worthReplacing is false while content changes faster than the question is asked, when copies would only cost time.
func (a *cachedAnswer) worthReplacing(reads forest.Reads) bool {
	if a.used.Load() {
		return true
	}
	last := a.wanted.Swap(&reads)
	return last != nil && last.Equal(reads)
}

func newResponseCache(size uint64) *responseCache {
	if size == 0 {
		return nil
	}
	return &responseCache{seed: maphash.MakeSeed(), largest: int(min(size/16, 8<<20)), answers: otter.Must(&otter.Options[uint64, *cachedAnswer]{
		MaximumWeight: size,
		// A third of the body is for its compressed form, which is made when it is first asked for.
		Weigher: func(_ uint64, a *cachedAnswer) uint32 {
			return uint32(512 + len(a.path) + len(a.query) + len(a.payload) + len(a.Body)*4/3)
		},
	})}
}

func questionOf(r *http.Request, request gqlserver.Request, session *forest.Session) question {
	q := question{path: r.URL.Path, query: r.URL.RawQuery, get: request.Get, strict: request.Strict, events: request.Events, onlyEvents: request.OnlyEvents}
	if token := session.Token(); token != nil {
		q.token = token.ID
	}
	return q
}

func (c *responseCache) key(q question, payload []byte) uint64 {
	return maphash.Comparable(c.seed, q) ^ maphash.Bytes(c.seed, payload)*3
}

func (c *responseCache) get(ctx context.Context, q question, payload []byte, session *forest.Session) *response {
	if c == nil {
		return nil
	}
	a, ok := c.answers.GetIfPresent(c.key(q, payload))
	if ok && a.question == q && bytes.Equal(a.payload, payload) && session.Sees(ctx, a.reads) {
		if c.hits.Add(1); !a.used.Load() {
			a.used.Store(true)
		}
		return &a.response
	}
	c.misses.Add(1)
	return nil
}

// put keeps a copy of a reply, if it may be used again.
func (c *responseCache) put(q question, payload []byte, session *forest.Session, reply gqlserver.Reply) {
	c.keep(q, payload, session, &response{Reply: reply})
}

// keep is put for any response.
func (c *responseCache) keep(q question, payload []byte, session *forest.Session, p *response) {
	if c == nil || !p.Reusable || len(p.Body)+len(payload) > c.largest {
		return
	}
	key, reads := c.key(q, payload), session.Reads()
	if old, ok := c.answers.GetIfPresent(key); ok && !old.worthReplacing(reads) {
		return
	}
	a := &cachedAnswer{question: q, payload: bytes.Clone(payload), reads: reads}
	a.Reply, a.Body, a.headers = p.Reply, bytes.Clone(p.Body), p.headers
	c.answers.Set(key, a)
}
