package forest

import (
	"context"
	"slices"

	"treecms/internal/tree"
)

// Changes lists up to limit nodes that differ between another view of the forest and this one, from just after a trail.
func (v *View) Changes(ctx context.Context, from *View, after tree.Trail, limit int) (list []tree.Change, more bool, err error) {
	for change, err := range tree.Diff(ctx, from.Snapshot, v.Snapshot, tree.Visible, after) {
		if err != nil || len(list) == limit {
			return list, err == nil, err
		}
		list = append(list, change)
	}
	return list, false, nil
}

// Removals lists the subtrees that were removed and can be restored, the latest first. It needs preview rights.
func (v *View) Removals(ctx context.Context, after string, limit int) ([]tree.Removal, error) {
	if err := v.needPreview(); err != nil {
		return nil, err
	}
	f, err := v.floor(ctx)
	if err != nil {
		return nil, err
	}
	list, err := v.Snapshot.Removals(ctx, after, limit)
	return slices.DeleteFunc(list, func(r tree.Removal) bool { return f.forgets(r.Time) }), err
}
