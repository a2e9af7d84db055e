package forest

import (
	"context"

	"github.com/maypok86/otter/v2"

	"treecms/internal/contenttype"
	"treecms/internal/tree"
	"treecms/store"
)

// schemaCache holds compiled settings by their hash, so that revisions with equal settings share one schema.
type schemaCache = *otter.Cache[store.Hash, *contenttype.Schema]

func newSchemaCache() schemaCache {
	return otter.Must(&otter.Options[store.Hash, *contenttype.Schema]{MaximumSize: 1024})
}

func (s *Service) compile(settings tree.Fields) (*contenttype.Schema, error) {
	key := store.Sum(settings.AppendJSON(nil, nil))
	if schema, ok := s.schemas.GetIfPresent(key); ok {
		return schema, nil
	}
	schema, err := contenttype.Compile(settings)
	if err != nil {
		return nil, err
	}
	schema, _ = s.schemas.SetIfAbsent(key, schema)
	return schema, nil
}

func (s *Service) schemaOf(ctx context.Context, snapshot *tree.Snapshot) (*contenttype.Schema, error) {
	settings, err := snapshot.Root().Content(ctx)
	if err != nil {
		return nil, err
	}
	return s.compile(settings.Fields)
}

// schemaAt is schemaOf for a revision's snapshot, which it works out once.
func (s *Service) schemaAt(ctx context.Context, r *Revision, snapshot *tree.Snapshot) (*contenttype.Schema, error) {
	if schema := r.schema.Load(); schema != nil {
		return schema, nil
	}
	schema, err := s.schemaOf(ctx, snapshot)
	r.schema.Store(schema)
	return schema, err
}
