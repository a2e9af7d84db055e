package contenttype

import (
	"context"
	"slices"

	"treecms/internal/ordmap"
	"treecms/internal/tree"
)

// Held returns the draft's nodes that have the HeldField, but for those that somebody has published with it.
func Held(ctx context.Context, draft, published *tree.Snapshot) ([]*tree.Node, error) {
	marked, err := heldEntries(ctx, draft)
	if err != nil || len(marked) == 0 {
		return nil, err
	}
	released, err := heldEntries(ctx, published)
	if err != nil {
		return nil, err
	}
	isReleased := make(map[string]bool, len(released))
	for _, e := range released {
		isReleased[e.Key] = true
	}
	return locate(ctx, draft, slices.DeleteFunc(marked, func(e ordmap.Entry) bool { return isReleased[e.Key] }))
}

func heldEntries(ctx context.Context, s *tree.Snapshot) ([]ordmap.Entry, error) {
	m, err := openIndex(ctx, s)
	if err != nil {
		return nil, err
	}
	return m.List(ctx, ordmap.Prefix(heldPrefix))
}
