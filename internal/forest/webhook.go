package forest

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/internal/webhook"
)

// MaxWebhooks bounds the webhooks of one forest.
const MaxWebhooks = 20

// webhookEntry is a webhook in the catalogue. Its progress is behind a head of its own, so that a delivery does not
// write the catalogue.
type webhookEntry struct {
	ID         uuid.UUID
	Forest     uuid.UUID
	ForestName string
	URL        string
	Key        webhook.Key
	Created    time.Time
	Start      uint64 // the published branch's Seq when it was made
}

const webhooks = table[webhookEntry]("webhook/")

// Webhook is a URL that is told of each change of the published branch, and how that is going.
type Webhook struct {
	ID            uuid.UUID
	URL           string
	Created       time.Time
	Pending       int // published revisions that it has yet to get past
	LastDelivered time.Time
	Failures      int    // since the last delivery
	LastError     string // "" unless the last attempt failed
	NextAttempt   time.Time
}

// CreateWebhook adds a webhook for all later publishes, and returns its signing secret, which cannot be had again.
func (s *Session) CreateWebhook(ctx context.Context, forest, url string) (*Webhook, string, error) {
	info, err := s.open(ctx, forest, auth.Admin)
	if err != nil {
		return nil, "", fault.At(err, "forest")
	}
	if err := cmp.Or(s.service.sender.Load(), webhook.NewSender(false)).Check(url); err != nil {
		return nil, "", fault.At(err, "url")
	}
	published, err := s.service.head(info.ID, publishedHead).current(ctx)
	if err != nil {
		return nil, "", err
	}
	entry := &webhookEntry{ID: uuid.New(), Forest: info.ID, ForestName: info.Name, URL: url, Key: webhook.NewKey(), Start: published.Seq}
	err = s.changeForest(ctx, info, func(ctx context.Context, c *commit) error {
		if err := webhooks.haveRoom(ctx, c.stored(), info.ID, MaxWebhooks, "webhooks"); err != nil {
			return err
		}
		entry.Created = c.Time
		return webhooks.set(ctx, c, keyIn(info.ID, entry.ID), entry)
	})
	if err != nil {
		return nil, "", err
	}
	return &Webhook{ID: entry.ID, URL: url, Created: entry.Created}, entry.Key.Secret(), nil
}

// DeleteWebhook removes a webhook. Once it returns, no server starts another delivery to it.
func (s *Session) DeleteWebhook(ctx context.Context, forest string, id uuid.UUID) error {
	info, err := s.open(ctx, forest, auth.Admin)
	if err != nil {
		return fault.At(err, "forest")
	}
	return s.changeCatalog(ctx, func(ctx context.Context, c *commit) error {
		if entry, err := webhooks.get(ctx, c.stored(), keyIn(info.ID, id)); err != nil {
			return err
		} else if entry == nil {
			return fault.At(fault.New(fault.NotFound, "the forest has no webhook %s", id), "id")
		}
		return webhooks.set(ctx, c, keyIn(info.ID, id), nil)
	})
}

// Webhooks lists the forest's webhooks, oldest first. It needs the admin role.
func (v *View) Webhooks(ctx context.Context) ([]*Webhook, error) {
	if v.Role() < auth.Admin {
		return nil, v.session.token.Refusal(auth.Admin)
	}
	entries, err := webhooks.list(ctx, v.session.catalog.Load().records, v.ID.String())
	if err != nil {
		return nil, err
	}
	published, err := v.branch(ctx, Published)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b *webhookEntry) int { return a.Created.Compare(b.Created) })
	list := make([]*Webhook, len(entries))
	for i, entry := range entries {
		h := v.session.service.progressHead(entry)
		revision, err := v.session.revision(ctx, h)
		if err != nil {
			return nil, err
		}
		p, err := entry.progress(ctx, records{h.loader, revision.records})
		if err != nil {
			return nil, err
		}
		list[i] = &Webhook{
			ID: entry.ID, URL: entry.URL, Created: entry.Created, Pending: int(max(published.Seq, p.Seq) - p.Seq),
			LastDelivered: p.Delivered, Failures: p.Failures, LastError: p.Error, NextAttempt: p.Retry,
		}
	}
	return list, v.session.Spend(len(list))
}
