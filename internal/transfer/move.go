package transfer

import (
	"cmp"
	"context"
	"iter"
	"path"

	"github.com/google/uuid"

	"treecms/internal/tree"
)

// placeAttribute holds the parent and the name that a page had in its source. By it the next import tells a move
// at the source from one in the CMS.
const placeAttribute = "_place"

// fromSource reports whether a UUID is name-based, as only those are that a source derives from its own IDs.
func fromSource(id uuid.UUID) bool { return id.Version() == 5 }

// placeUnder names a parent by its UUID if it has one from the source, and otherwise by its path.
func placeUnder(parent uuid.UUID, parentPath, name string) string {
	if fromSource(parent) {
		parentPath = parent.String()
	}
	return tree.Quote(path.Join(parentPath, name))
}

// withPlaces adds the placeAttribute to the pages of a source that knows them by IDs.
func withPlaces(source Source) Source {
	return func(ctx context.Context) iter.Seq2[Page, error] {
		return func(yield func(Page, error) bool) {
			type ancestor struct {
				id   uuid.UUID
				path string
			}
			var above []ancestor
			movable := false
			for page, err := range source(ctx) {
				if page.Depth == 0 {
					movable, above = page.Settings != nil && page.Settings.Movable, []ancestor{{path: "/"}}
				} else if movable && page.Depth > 0 && page.Depth <= len(above) {
					up := above[page.Depth-1]
					above = append(above[:page.Depth], ancestor{page.UUID, path.Join(up.path, page.Name)})
					if page.UUID != uuid.Nil {
						page.Fields = page.With(tree.Attr{Name: placeAttribute, Value: placeUnder(up.id, up.path, page.Name)})
					}
				}
				if !yield(page, err) {
					return
				}
			}
		}
	}
}

// vacate finds the nodes that follow their pages to other places. It frees their names first, since a page that
// comes earlier in the source may want one.
func (p *planner) vacate(ctx context.Context, source Source) error {
	root, err := p.draft.Root().Child(ctx, p.Tree)
	if root == nil {
		return err
	}
	for page, err := range source(ctx) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		node, err := p.draft.Find(ctx, page.UUID)
		if err == nil && node != nil && page.Depth > 0 && fromSource(node.UUID) && node.Tree().UUID == root.UUID && node.Parent() != nil {
			err = p.vacateIfMoved(ctx, page, node)
		}
		if err != nil {
			return page.blame(err)
		}
	}
	return nil
}

func (p *planner) vacateIfMoved(ctx context.Context, page Page, node *tree.Node) error {
	wanted, now := page.Exact(placeAttribute, ""), placeUnder(node.Parent().UUID, node.Parent().Path(), node.Name)
	if wanted == now {
		return nil
	}
	imported, _, err := lastImported(ctx, node)
	switch was := imported.Exact(placeAttribute, ""); {
	case err != nil:
		return err
	case was == now || p.Edited == Overwrite:
		p.moving[node.UUID] = true
		return p.apply(ctx, tree.Move{Node: tree.Ref{UUID: node.UUID}, Name: new(node.UUID.String())})
	case was != wanted && p.Edited != Keep:
		p.conflicts.add("%q and %q", page.File, node.Ref())
	}
	return nil
}

// follow gives a node the name and the parent that its page has, if vacate chose it. It reports whether the node
// has those then.
func (p *planner) follow(ctx context.Context, page Page, node *tree.Node) (bool, error) {
	placed := page.Depth > 0 && node.Name == page.Name && p.inPlace(node, page.Depth)
	if !p.moving[node.UUID] {
		if !placed && page.UUID == node.UUID && page.Depth > 0 {
			p.note(page, "its name or parent differs in the CMS, and stays so", false)
		}
		return placed, nil
	}
	up, move := &p.parents[page.Depth-1], tree.Move{Node: tree.Ref{UUID: node.UUID}, Name: &page.Name}
	if up.id != uuid.Nil && !p.inPlace(node, page.Depth) {
		var err error
		if move.Anchor, err = p.anchor(ctx, up, node.UUID); err != nil {
			return false, err
		}
		move.Parent = &tree.Ref{UUID: up.id}
	}
	if !placed {
		p.note(page, "it was renamed or moved as in the source", false)
	}
	return up.id != uuid.Nil, p.apply(ctx, move)
}
