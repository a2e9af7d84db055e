package forest

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"

	"treecms/internal/webhook"
)

const (
	firstBackoff = time.Second
	maxBackoff   = 10 * time.Minute
	// claimTime is how long other servers leave an attempt to the one that claimed it.
	claimTime = 2 * webhook.Timeout
)

// progress is a webhook's durable cursor in the published history.
type progress struct {
	Seq       uint64 // every revision up to this one has been dealt with
	Delivered time.Time
	Failures  int
	Error     string
	Retry     time.Time // after a failure
	Claimed   time.Time // until when an attempt is under way
}

const progresses = table[progress]("progress")

const webhookPrefix = "webhook/"

func (e *webhookEntry) head() string { return webhookPrefix + e.ID.String() }

func (s *Service) progressHead(e *webhookEntry) *head { return s.head(e.Forest, e.head()) }

func (e *webhookEntry) progress(ctx context.Context, r records) (*progress, error) {
	p, err := progresses.get(ctx, r, "")
	if p == nil {
		p = &progress{Seq: e.Start}
	}
	return p, err
}

// couriers has the function that stops each webhook's courier on this server.
type couriers map[uuid.UUID]context.CancelFunc

// match returns the step that starts and stops couriers as the catalogue changes.
func (running couriers) match(s *Service) func(context.Context, *Revision) (time.Duration, error) {
	return func(ctx context.Context, catalog *Revision) (time.Duration, error) {
		entries, err := webhooks.list(ctx, records{s.catalog.loader, catalog.records}, "")
		if err != nil {
			return 0, err
		}
		listed := map[uuid.UUID]bool{}
		for _, entry := range entries {
			if listed[entry.ID] = true; running[entry.ID] == nil {
				running[entry.ID] = s.startCourier(ctx, entry)
			}
		}
		for id, stop := range running {
			if !listed[id] {
				stop()
				delete(running, id)
			}
		}
		return untilNews, nil
	}
}

// courier delivers to one webhook. Every server has one, and they take turns by claiming each attempt.
type courier struct {
	*webhookEntry
	service *Service
	cursor  *head
	reached uint64 // the cursor when it was last read
}

func (s *Service) startCourier(ctx context.Context, entry *webhookEntry) context.CancelFunc {
	ctx, stop := context.WithCancel(ctx)
	c := &courier{webhookEntry: entry, service: s, cursor: s.progressHead(entry), reached: entry.Start}
	published := s.head(entry.Forest, publishedHead)
	published.follow(ctx, webhookPace)
	s.spawn(func(context.Context) {
		defer s.heads.Delete(c.cursor.headID)
		s.repeat(ctx, "webhook "+entry.ID.String(), published, c.step)
	})
	return stop
}

var errOvertaken = errors.New("another server has changed the webhook's progress")

// step makes one attempt at the first revision past the cursor, if it is time for one.
func (c *courier) step(ctx context.Context, published *Revision) (time.Duration, error) {
	if published.Seq <= c.reached {
		return untilNews, nil
	}
	revision, err := c.cursor.fresh(ctx)
	if err != nil {
		return 0, err
	}
	p, err := c.progress(ctx, records{c.cursor.loader, revision.records})
	if err != nil {
		return 0, err
	}
	switch c.reached = p.Seq; {
	case published.Seq <= p.Seq:
		return untilNews, nil
	case time.Now().Before(p.Retry):
		return min(time.Until(p.Retry), maxBackoff), nil
	case time.Now().Before(p.Claimed):
		return retryPause, nil
	}
	if err = c.attempt(ctx, revision, *p, published); errors.Is(err, errOvertaken) {
		err = nil
	}
	return 0, err
}

func (c *courier) attempt(ctx context.Context, from *Revision, p progress, published *Revision) error {
	next, err := published.atSeq(ctx, c.cursor.loader, p.Seq+1)
	if err != nil {
		return err
	}
	message, err := c.message(ctx, next)
	if err != nil {
		return err
	} else if message == nil {
		p.Seq++
		_, err = c.save(ctx, from, p)
		return err
	}
	if c.service.lease > 0 { // otherwise there is no other server
		p.Claimed = time.Now().Add(claimTime)
		if from, err = c.save(ctx, from, p); err != nil {
			return err
		}
	}
	catalog, err := c.service.readCatalog(ctx)
	if err != nil {
		return err
	}
	if entry, err := webhooks.cached(ctx, catalog, keyIn(c.Forest, c.ID)); err != nil {
		return err
	} else if entry == nil {
		<-ctx.Done() // it has been deleted, and match is about to notice
		return ctx.Err()
	}
	err = c.service.sender.Load().Send(ctx, c.URL, c.Key, *message)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	_, err = c.save(ctx, from, p.after(err))
	return err
}

// after returns the progress once an attempt has ended.
func (p progress) after(failure error) progress {
	now := storedNow()
	if failure == nil {
		return progress{Seq: p.Seq + 1, Delivered: now}
	}
	backoff := min(firstBackoff<<min(p.Failures, 20), maxBackoff)
	backoff -= rand.N(backoff / 4) // so that webhooks that failed together do not return together
	return progress{Seq: p.Seq, Delivered: p.Delivered, Failures: p.Failures + 1, Error: failure.Error(), Retry: now.Add(backoff)}
}

// save stores the progress, provided that the cursor's head has not moved.
func (c *courier) save(ctx context.Context, from *Revision, p progress) (*Revision, error) {
	o, err := c.cursor.commit(ctx, &job{build: func(ctx context.Context, next *commit) error {
		if next.parent.ID != from.ID {
			return errOvertaken
		}
		return progresses.set(ctx, next, "", &p)
	}})
	return o.head, err
}
