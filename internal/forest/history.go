package forest

import (
	"context"
	"slices"

	"github.com/google/uuid"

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
	f, err := v.floor(ctx)
	if err != nil {
		return nil, err
	}
	parents, err := loader.Map(ctx, []store.Hash{r.parent(), r.merged}, func(ctx context.Context, id store.Hash) (*Revision, error) {
		return f.load(ctx, v.Snapshot.Loader, id)
	})
	return slices.DeleteFunc(parents, func(parent *Revision) bool { return parent == nil }), err
}

// History lists up to limit revisions of the view's head, the latest first: from the view's own, or from just
// before the one named. It needs preview rights.
func (v *View) History(ctx context.Context, after store.Hash, limit int) ([]*Revision, error) {
	if err := v.needPreview(); err != nil {
		return nil, err
	}
	f, err := v.floor(ctx)
	if err != nil {
		return nil, err
	}
	l := v.Snapshot.Loader
	next, err := f.load(ctx, l, v.revision.ID)
	if err == nil && !after.IsZero() {
		if next, err = v.session.service.ancestor(ctx, l, v.revision, after); err == nil {
			next, err = f.parent(ctx, l, next)
		}
	}
	if next == nil || err != nil {
		return nil, err
	}
	// Each is sought by the skip links, which takes a few rounds of the store where following parents takes one for each.
	list := make([]*Revision, min(uint64(limit), next.Seq))
	err = loader.Each(ctx, len(list), func(ctx context.Context, i int) (err error) {
		list[i], err = f.atSeq(ctx, l, next, next.Seq-uint64(i))
		return err
	})
	if gone := slices.Index(list, nil); gone >= 0 {
		list = list[:gone]
	}
	return list, err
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
	if gone, err := v.removedBelowFloor(ctx, draft, row); gone || err != nil {
		return nil, err
	}
	return v.Snapshot.Version(ctx, tree.ID{UUID: node, Version: row.Version})
}

// removedBelowFloor reports whether a node's last version is in no revision that is kept.
func (v *View) removedBelowFloor(ctx context.Context, draft *Revision, row store.Latest) (bool, error) {
	f, err := v.floor(ctx)
	if err != nil || row.Seq >= f.first(draftHead) {
		return false, err
	}
	earliest, err := draft.atSeq(ctx, v.Snapshot.Loader, f.first(draftHead))
	if err != nil {
		return false, err
	}
	n, err := tree.Open(v.Snapshot.Loader, earliest.tree).Find(ctx, row.UUID)
	return n == nil, err
}

// previous is tree.Node.Previous for the history that is kept.
func (v *View) previous(ctx context.Context, n *tree.Node) (*tree.Node, error) {
	f, err := v.floor(ctx)
	if err != nil {
		return nil, err
	}
	if content, err := n.Content(ctx); err != nil || f.forgets(content.Time) {
		return nil, err
	}
	return n.Previous(ctx)
}

// NodeHistory lists up to limit versions of a node, one for each edit of its own content, the latest first:
// from n itself, or from just before the version named. It needs preview rights.
func (v *View) NodeHistory(ctx context.Context, n *tree.Node, after store.Hash, limit int) ([]*tree.Node, error) {
	err := v.needPreview()
	if err == nil && !after.IsZero() {
		if n, err = v.Snapshot.Version(ctx, tree.ID{UUID: n.UUID, Version: after}); n != nil {
			n, err = v.previous(ctx, n)
		} else if err == nil {
			err = tree.BadCursor()
		}
	}
	var list []*tree.Node
	for err == nil && n != nil && len(list) < limit {
		if list = append(list, n); len(list) < limit {
			n, err = v.previous(ctx, n)
		}
	}
	return list, err
}
