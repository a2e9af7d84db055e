package gqlserver

import (
	"context"
	"encoding/json"
	"reflect"
	"sync/atomic"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
)

// budget bounds one response. Lists multiply a small query, so its size cannot be known beforehand.
// The fields of an object are paid for when the object is resolved, before any of them runs: once the
// budget is spent, no work is left but what was paid for.
type budget struct {
	fields atomic.Int64
	bytes  atomic.Int64
}

func (b *budget) reset() {
	b.fields.Store(0)
	b.bytes.Store(0)
}

// resolve is a graphql.FieldMiddleware.
func (b *budget) resolve(ctx context.Context, next graphql.Resolver) (any, error) {
	if err := b.check(); err != nil {
		return nil, err
	}
	selections := graphql.GetFieldContext(ctx).Field.Selections
	if len(selections) > 0 && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	result, err := next(ctx)
	if err != nil {
		return nil, err
	}
	if len(selections) == 0 {
		b.bytes.Add(int64(leafBytes(result)))
	} else {
		objects := 1
		if value := reflect.ValueOf(result); value.Kind() == reflect.Slice {
			objects = value.Len()
		}
		fields, bytes := width(selections)
		b.fields.Add(int64(objects) * int64(fields))
		b.bytes.Add(int64(objects) * int64(bytes))
	}
	return result, b.check()
}

func (b *budget) check() error {
	switch {
	case b.fields.Load() > MaxResponseFields:
		return Exceeded("the response", MaxResponseFields, "fields")
	case b.bytes.Load() > MaxResponseBytes:
		return Exceeded("the response", MaxResponseBytes, "bytes")
	default:
		return nil
	}
}

func leafBytes(result any) int {
	switch result := result.(type) {
	case string:
		return len(result)
	case json.RawMessage:
		return len(result)
	case *string:
		if result != nil {
			return len(*result)
		}
	}
	return 0
}

// width returns at most how many fields one object has under these selections, and the bytes of their keys.
func width(selections ast.SelectionSet) (fields, bytes int) {
	for _, selection := range selections {
		var moreFields, moreBytes int
		switch selection := selection.(type) {
		case *ast.Field:
			moreFields, moreBytes = 1, len(selection.Alias)
		case *ast.InlineFragment:
			moreFields, moreBytes = width(selection.SelectionSet)
		case *ast.FragmentSpread:
			moreFields, moreBytes = width(selection.Definition.SelectionSet)
		}
		fields += moreFields
		bytes += moreBytes
	}
	return fields, bytes
}
