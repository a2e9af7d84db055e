package transfer

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/tree"
)

// release decides what of the imported tree may be published: the source's pages that are not held back,
// and nothing that only the CMS has.
type release struct {
	published *tree.Snapshot
	withheld  map[uuid.UUID]bool // subtrees that the published branch must not have
	open      []subtree          // the ancestors of the next page, by depth
}

type subtree struct {
	id         uuid.UUID
	bare       bool // a folder without content
	held       bool // it or an ancestor
	hidesPages bool
	showsPages bool
}

// enter takes the next page and its node, and returns why it is held back, or "".
func (r *release) enter(ctx context.Context, page Page, id uuid.UUID) (string, error) {
	if err := r.leave(ctx, page.Depth); err != nil {
		return "", err
	}
	reason := page.Hold
	switch {
	case page.Depth > 0 && r.open[page.Depth-1].held:
		reason = cmp.Or(reason, "a page above it is held back")
	case reason != "" && id != uuid.Nil:
		r.withheld[id] = true
	}
	r.open = append(r.open, subtree{id: id, bare: page.Bare, held: reason != ""})
	return reason, nil
}

// leave ends the subtrees at a depth and below. A new folder of nothing but held pages would give away its name.
func (r *release) leave(ctx context.Context, depth int) error {
	for last := len(r.open) - 1; last >= max(depth, 1); last-- {
		done, up := r.open[last], &r.open[last-1]
		r.open = r.open[:last]
		if !done.held && (!done.bare || done.showsPages) {
			up.showsPages = true
			continue
		}
		up.hidesPages = up.hidesPages || done.held || done.hidesPages
		if !done.held && done.hidesPages && done.id != uuid.Nil {
			if live, err := r.published.Find(ctx, done.id); err != nil {
				return err
			} else if live == nil {
				r.withheld[done.id] = true
			}
		}
	}
	return nil
}

// screen goes through what was unpublished in the tree before the import. It withholds nodes that only the CMS
// has, and fails on any other change that publishing the tree would take along.
func (r *release) screen(ctx context.Context, draft *tree.Snapshot, matched map[uuid.UUID]match) error {
	if err := r.leave(ctx, 0); err != nil {
		return err
	}
	inTree := func(n *tree.Node) bool { return n != nil && n.Tree().UUID == r.open[0].id }
	withheld := func(n *tree.Node) bool { return r.withheld[n.UUID] }
	var others faultList
	for change, err := range tree.Diff(ctx, r.published, draft, tree.Visible, nil) {
		if err != nil {
			return err
		}
		page, imported := matched[change.UUID()]
		switch {
		case !inTree(change.Before) && !inTree(change.After):
		case change.Kinds == tree.Updated|tree.Reordered && page.agrees: // by an earlier import, for a new weight
		case change.Kinds&tree.Updated != 0 && page.agrees && page.placed: // for a new slug or parent
		case change.Kinds != tree.Added && change.Kinds != tree.Updated:
			others.add("%q", cmp.Or(change.After, change.Before).Ref())
		case page.agrees || withheld(change.After) || slices.ContainsFunc(change.After.Ancestors(), withheld):
		case change.Kinds == tree.Added && !imported:
			r.withheld[change.UUID()] = true
		default:
			others.add("%q", change.After.Ref())
		}
	}
	if others.count > 0 {
		return others.err(fault.Invalid, "--publish would also publish these changes made in the CMS; publish or undo them first, or import without it")
	}
	return nil
}

func (r *release) except() []uuid.UUID { return slices.Collect(maps.Keys(r.withheld)) }
