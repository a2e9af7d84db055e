package gqlserver

import "context"

type executionKey struct{}

// Feed returns the channel that a subscription's resolver must return, given the resolver's context. An error
// from next ends the subscription with that error.
//
// next is called only once the last event has been sent, so an event never waits in a queue while its content or
// the subscriber's rights go stale.
func Feed[T any](ctx context.Context, next func(context.Context) (T, error)) <-chan T {
	events := make(chan T, 1)
	ctx.Value(executionKey{}).(*execution).await = func(ctx context.Context) error {
		event, err := next(ctx)
		if err == nil {
			events <- event
		}
		return err
	}
	return events
}
