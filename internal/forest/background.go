package forest

import (
	"context"
	"time"

	"treecms/internal/webhook"
)

// retryPause is how long background work waits after the store has failed it.
const retryPause = time.Second

// StartBackground makes this server run schedules, deliver webhooks and erase deleted forests, until Close. Any number
// of servers may do so on one store. Call it at most once.
func (s *Service) StartBackground(allowPrivateWebhooks bool) {
	sender := webhook.NewSender(allowPrivateWebhooks)
	s.sender.Store(sender)
	s.catalog.follow(s.lifetime, catalogPace)
	context.AfterFunc(s.lifetime, sender.Close)
	s.spawn(func(ctx context.Context) { s.repeat(ctx, "schedules", s.catalog, s.runDueSchedule) })
	s.spawn(func(ctx context.Context) { s.repeat(ctx, "webhooks", s.catalog, couriers{}.match(s)) })
	s.spawn(func(ctx context.Context) { s.repeat(ctx, "erasing deleted forests", s.catalog, s.eraseDue) })
}

// untilNews, as a step's pause, means that there is nothing to do until the head moves.
const untilNews = time.Duration(1<<63 - 1)

// repeat runs a step whenever a followed head moves or the pause that the step asked for is over.
func (s *Service) repeat(ctx context.Context, work string, h *head, step func(context.Context, *Revision) (time.Duration, error)) {
	for failing := false; ctx.Err() == nil; {
		known := h.feed.news.Load()
		pause, err := step(ctx, known.Revision)
		if err != nil {
			if pause = retryPause; !failing && ctx.Err() == nil {
				s.log.Warn("background work failed, and is tried again every second", "work", work, "error", err)
			}
		}
		failing = err != nil
		var over <-chan time.Time
		if pause != untilNews {
			over = time.After(pause)
		}
		select {
		case <-known.outdated:
		case <-over:
		case <-ctx.Done():
		}
	}
}
