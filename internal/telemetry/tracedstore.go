package telemetry

import (
	"context"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"

	"treecms/store"
)

type tracedStore struct{ store.Store }

// traceCall starts a call's span, and returns what ends it.
func traceCall(ctx context.Context, name string, rows int) func(*error) {
	_, span := Start(ctx, name)
	return func(err *error) {
		span.SetAttributes(attribute.Int("treecms.rows", rows))
		if *err != nil {
			span.SetStatus(codes.Error, failure(*err))
		}
		span.End()
	}
}

func (s tracedStore) Get(ctx context.Context, forest uuid.UUID, keys []store.Key) (_ [][]byte, err error) {
	defer traceCall(ctx, "store.get", len(keys))(&err)
	return s.Store.Get(ctx, forest, keys)
}

func (s tracedStore) Put(ctx context.Context, forest uuid.UUID, objects []store.Object) (err error) {
	defer traceCall(ctx, "store.put", len(objects))(&err)
	return s.Store.Put(ctx, forest, objects)
}

func (s tracedStore) Head(ctx context.Context, forest uuid.UUID, name string) (_ store.Hash, err error) {
	defer traceCall(ctx, "store.head", 1)(&err)
	return s.Store.Head(ctx, forest, name)
}

func (s tracedStore) Swap(ctx context.Context, forest uuid.UUID, name string, from, to store.Hash) (err error) {
	defer traceCall(ctx, "store.swap", 1)(&err)
	return s.Store.Swap(ctx, forest, name, from, to)
}

func (s tracedStore) Latest(ctx context.Context, forest, node uuid.UUID) (_ store.Latest, err error) {
	defer traceCall(ctx, "store.latest", 1)(&err)
	return s.Store.Latest(ctx, forest, node)
}

func (s tracedStore) SetLatest(ctx context.Context, forest uuid.UUID, rows []store.Latest) (err error) {
	defer traceCall(ctx, "store.set_latest", len(rows))(&err)
	return s.Store.SetLatest(ctx, forest, rows)
}
