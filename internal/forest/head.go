package forest

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/store/loader"
)

// The names of heads. The catalogue's is in the forest with the nil UUID.
const (
	draftHead     = "draft"
	publishedHead = "published"
	catalogHead   = "catalog"
	editorPrefix  = "editor/"
)

func describeHead(name string) string {
	if strings.HasPrefix(name, editorPrefix) {
		return "this editor"
	}
	return "the " + name + " branch"
}

type headID struct {
	forest uuid.UUID
	name   string
}

// head is this server's dealings with one head: what it last saw, the read under way, and the waiting commits.
type head struct {
	headID
	service *Service
	loader  *loader.Loader
	lease   time.Duration // how long a read is trusted; writers wait as long

	seen    atomic.Pointer[sighting]
	polling atomic.Pointer[poll]
	queue   queue
	turn    turn
	latest  latestTable
	feed    feed
}

// sighting says that the head was at a revision at some moment after a time.
type sighting struct {
	revision *Revision
	since    time.Time
}

type poll struct {
	done chan struct{}
	err  error
}

func (s *Service) head(forest uuid.UUID, name string) *head {
	id := headID{forest, name}
	found, ok := s.heads.Load(id)
	if !ok {
		h := &head{headID: id, service: s, loader: s.loader(forest)}
		if name == publishedHead || name == catalogHead {
			h.lease = s.lease
		}
		found, _ = s.heads.LoadOrStore(id, h)
	}
	return found.(*head)
}

// current returns a revision that includes every write acknowledged before the call.
func (h *head) current(ctx context.Context) (*Revision, error) { return h.read(ctx, h.lease) }

// fresh is current without the lease: it also includes writes that are not acknowledged yet.
func (h *head) fresh(ctx context.Context) (*Revision, error) { return h.read(ctx, 0) }

// read returns what a store read shows that was sent after the call, or at most trust before it.
func (h *head) read(ctx context.Context, trust time.Duration) (*Revision, error) {
	if h.service.lease == 0 {
		return h.fetch(ctx) // the store is in this process
	}
	arrived := time.Now()
	for {
		if seen := h.seen.Load(); seen != nil {
			if age := arrived.Sub(seen.since); age < trust {
				if age > trust*7/10 {
					h.poll() // renew the lease before it runs out, so that steady traffic never waits
				}
				return seen.revision, nil
			}
		}
		p := h.poll()
		select {
		case <-p.done:
			if p.err != nil {
				return nil, p.err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// poll returns the read under way, and starts one if there is none.
func (h *head) poll() *poll {
	for {
		if p := h.polling.Load(); p != nil {
			return p
		}
		if p := (&poll{done: make(chan struct{})}); h.polling.CompareAndSwap(nil, p) {
			h.service.spawn(func(ctx context.Context) {
				_, p.err = h.fetch(ctx)
				h.polling.Store(nil)
				close(p.done)
			})
			return p
		}
	}
}

func (h *head) fetch(ctx context.Context) (*Revision, error) {
	var sent time.Time
	if h.service.lease > 0 {
		sent = time.Now()
	}
	existed := h.seen.Load()
	id, err := h.service.store.Head(ctx, h.forest, h.name)
	if err != nil {
		return nil, err
	} else if id.IsZero() && existed != nil && existed.revision.Seq > 0 {
		return nil, fault.New(fault.NotFound, "%s has been deleted", describeHead(h.name))
	}
	if seen := h.seen.Load(); seen != nil && seen.revision.ID == id {
		return h.observe(seen.revision, sent), nil
	}
	revision, err := loadRevision(loader.Blocking(ctx), h.loader, id)
	if err != nil {
		return nil, err
	}
	return h.observe(revision, sent), nil
}

// observe notes a sighting, and returns the newest revision seen so far: a server never goes backwards.
func (h *head) observe(revision *Revision, since time.Time) *Revision {
	for {
		old, next := h.seen.Load(), sighting{revision, since}
		if old != nil {
			if old.revision.Seq >= revision.Seq {
				next.revision = old.revision
			}
			if old.since.After(since) {
				next.since = old.since
			}
			if next == *old {
				return old.revision
			}
		}
		if h.seen.CompareAndSwap(old, new(next)) {
			if old != nil && old.revision != next.revision {
				h.feed.nudge()
			}
			return next.revision
		}
	}
}
