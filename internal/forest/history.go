package forest

import (
	"context"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/loader"
)

// Revision returns the view's revision. Without preview rights it has only an ID and a time.
func (v *View) Revision() *Revision { return v.redact(v.revision) }

func (v *View) redact(r *Revision) *Revision {
	if v.previews() {
		return r
	}
	return &Revision{ID: r.ID, Stamp: tree.Stamp{Time: r.Time}}
}

// Author returns who wrote a content, or "" without preview rights.
func (v *View) Author(content *tree.Content) string {
	if !v.previews() {
		return ""
	}
	return content.Author
}

// Parents returns the parents of a revision that the view gave out. Without preview rights there are none.
func (v *View) Parents(ctx context.Context, r *Revision) ([]*Revision, error) {
	var ids []store.Hash
	for _, id := range []store.Hash{r.parent(), r.merged} {
		if !id.IsZero() {
			ids = append(ids, id)
		}
	}
	return loader.Map(ctx, ids, func(ctx context.Context, id store.Hash) (*Revision, error) {
		return loadRevision(ctx, v.Snapshot.Loader, id)
	})
}

// History lists up to limit revisions of the view's head, the latest first: from the view's own, or from just
// before the one named. It needs preview rights.
func (v *View) History(ctx context.Context, after store.Hash, limit int) ([]*Revision, error) {
	if err := v.needPreview(); err != nil {
		return nil, err
	}
	next := v.revision.ID
	if !after.IsZero() {
		last, err := v.revision.ancestor(ctx, v.Snapshot.Loader, after)
		if err != nil {
			return nil, err
		}
		next = last.parent()
	}
	var list []*Revision
	for len(list) < limit && !next.IsZero() {
		revision, err := loadRevision(ctx, v.Snapshot.Loader, next)
		if err != nil {
			return nil, err
		}
		list, next = append(list, revision), revision.parent()
	}
	return list, nil
}

// Version returns a row of the node table, or nil. Without preview rights, only versions in the view exist.
func (v *View) Version(ctx context.Context, id tree.ID) (*tree.Node, error) {
	if !v.previews() {
		if n, err := v.Snapshot.Find(ctx, id.UUID); n == nil || n.Version != id.Version {
			return nil, err
		}
	}
	return v.Snapshot.Version(ctx, id)
}

// Latest returns the version that a node last had on the draft branch, even if it has been removed, or nil.
// It needs preview rights.
func (v *View) Latest(ctx context.Context, node uuid.UUID) (*tree.Node, error) {
	if err := v.needPreview(); err != nil || node == tree.RootUUID {
		return nil, err
	}
	draft, err := v.branch(ctx, Draft)
	if err != nil {
		return nil, err
	}
	row, err := v.session.service.head(v.ID, draftHead).latestOf(loader.Blocking(ctx), draft, node)
	if err != nil || row.Version.IsZero() {
		return nil, err
	}
	return v.Snapshot.Version(ctx, tree.ID{UUID: node, Version: row.Version})
}

// NodeHistory lists up to limit versions of a node, one for each edit of its own content, the latest first:
// from n itself, or from just before the version named. It needs preview rights.
func (v *View) NodeHistory(ctx context.Context, n *tree.Node, after store.Hash, limit int) ([]*tree.Node, error) {
	err := v.needPreview()
	if err == nil && !after.IsZero() {
		if n, err = v.Snapshot.Version(ctx, tree.ID{UUID: n.UUID, Version: after}); n != nil {
			n, err = n.Previous(ctx)
		} else if err == nil {
			err = fault.New(fault.BadRequest, "the cursor is not one that this list gave out")
		}
	}
	var list []*tree.Node
	for err == nil && n != nil && len(list) < limit {
		if list = append(list, n); len(list) < limit {
			n, err = n.Previous(ctx)
		}
	}
	return list, err
}
