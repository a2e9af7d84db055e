package resolver

import (
	"context"

	"treecms/graph/model"
	"treecms/internal/fault"
	"treecms/internal/forest"
)

func (forestFields) Webhooks(ctx context.Context, f *model.Forest) ([]model.Webhook, error) {
	stored, err := f.View.Webhooks(ctx)
	if err != nil {
		return nil, err
	}
	webhooks := make([]model.Webhook, len(stored))
	for i, webhook := range stored {
		webhooks[i] = *webhookOf(webhook)
	}
	return webhooks, nil
}

func (mutation) CreateWebhook(ctx context.Context, forestName, url string) (*model.WebhookPayload, error) {
	webhook, secret, err := sessionOf(ctx).CreateWebhook(ctx, forestName, url)
	if err != nil {
		return webhookRefused(err)
	}
	return &model.WebhookPayload{Webhook: webhookOf(webhook), Secret: &secret}, nil
}

func (mutation) DeleteWebhook(ctx context.Context, forestName, id string) (*model.WebhookPayload, error) {
	parsed, err := uuidOf("webhook", &id)
	if err != nil {
		return webhookRefused(fault.At(err, "id"))
	}
	if err := sessionOf(ctx).DeleteWebhook(ctx, forestName, parsed); err != nil {
		return webhookRefused(err)
	}
	return &model.WebhookPayload{}, nil
}

func webhookRefused(err error) (*model.WebhookPayload, error) {
	problems, err := userErrors(err)
	return &model.WebhookPayload{UserErrors: problems}, err
}

func webhookOf(w *forest.Webhook) *model.Webhook {
	return &model.Webhook{
		ID: w.ID.String(), URL: w.URL, Created: w.Created, Pending: w.Pending, LastDelivered: timeOrNull(w.LastDelivered),
		Failures: w.Failures, LastError: model.OrNull(w.LastError), NextAttempt: timeOrNull(w.NextAttempt),
	}
}
