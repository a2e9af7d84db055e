package forest

import (
	"context"
	"slices"

	"github.com/maypok86/otter/v2"

	"treecms/internal/contenttype"
	"treecms/internal/tree"
)

// schemaCache holds compiled settings by their ID, so that revisions with equal settings share one schema.
type schemaCache = *otter.Cache[uint64, *contenttype.Schema]

func newSchemaCache() schemaCache {
	return otter.Must(&otter.Options[uint64, *contenttype.Schema]{
		MaximumWeight: 32 << 20,
		Weigher:       func(_ uint64, s *contenttype.Schema) uint32 { return uint32(1024 + 16*len(s.SDL)) },
	})
}

// maxLineage is how many changes of the settings content can follow.
const maxLineage = 1000

// lineage returns the schemas that a snapshot has had since the one with an ID, or nil if it never had that one.
func (s *Service) lineage(ctx context.Context, snapshot *tree.Snapshot, since uint64) (contenttype.Lineage, error) {
	var history []tree.Fields
	for settings, err := range snapshot.SettingsHistory(ctx) {
		if err != nil || len(history) == maxLineage {
			return nil, err
		} else if history = append(history, settings); contenttype.Identify(settings) != since {
			continue
		}
		var lineage contenttype.Lineage
		for _, settings := range slices.Backward(history) {
			schema, err := s.compile(settings)
			if err != nil {
				return nil, err
			}
			lineage = append(lineage, schema)
		}
		return slices.CompactFunc(lineage, (*contenttype.Schema).Same), nil
	}
	return nil, nil
}

func (s *Service) compile(settings tree.Fields) (*contenttype.Schema, error) {
	key := contenttype.Identify(settings)
	if schema, ok := s.schemas.GetIfPresent(key); ok && schema.From(settings) {
		return schema, nil
	}
	schema, err := contenttype.Compile(settings)
	if err != nil {
		return nil, err
	}
	s.schemas.Set(key, schema)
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
