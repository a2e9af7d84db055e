package transfer

import (
	"context"
	"slices"

	"treecms/internal/tree"
)

// update brings a node in line with its page, as far as the policy on edits made in the CMS allows.
func (p *planner) update(ctx context.Context, page Page, node *tree.Node) error {
	content, err := node.Content(ctx)
	if err != nil {
		return err
	}
	placed, err := p.follow(ctx, page, node)
	if err != nil {
		return err
	}
	same := content.Equal(page.Fields)
	p.matched[node.UUID] = match{page.File, same, placed}
	if same || page.Bare && (len(page.Attrs) == 0 || content.Exact(BodyAttribute, "") != "") { // a folder takes no page's content away
		p.result.Unchanged++
		return nil
	}
	imported, found, err := lastImported(ctx, node)
	switch {
	case err != nil:
		return err
	case slices.Equal(imported.Attrs, content.Attrs):
	case p.Edited == Overwrite:
		p.note(page, "edits made in the CMS were overwritten, and stay in the page's history", false)
	default:
		if p.Edited != Keep && !slices.Equal(imported.Attrs, page.Attrs) {
			list := &p.conflicts
			if !found {
				list = &p.untraced
			}
			list.add("%q and %q", page.File, node.Ref())
		}
		p.keep(page, "edited in the CMS")
		return nil
	}
	p.matched[node.UUID] = match{page.File, true, placed}
	p.result.Updated++
	ref := tree.Ref{UUID: node.UUID}
	if err := p.apply(ctx, tree.Update{Node: ref, Set: page.Attrs, Type: &page.Type, Replace: true}); err != nil {
		return err
	} else if !p.inPlace(node, page.Depth) || !reranked(imported, page.Fields) {
		return nil
	}
	anchor, err := p.anchor(ctx, &p.parents[page.Depth-1], node.UUID)
	if anchor == (tree.Anchor{}) {
		return err
	}
	return p.apply(ctx, tree.Move{Node: ref, Anchor: anchor})
}

// lastImported returns the fields that an import last gave a node, if one did.
func lastImported(ctx context.Context, node *tree.Node) (tree.Fields, bool, error) {
	for node != nil {
		content, err := node.Content(ctx)
		if err != nil {
			return tree.Fields{}, false, err
		} else if byImport(content.Author) {
			return content.Fields, true, nil
		}
		if node, err = node.Previous(ctx); err != nil {
			return tree.Fields{}, false, err
		}
	}
	return tree.Fields{}, false, nil
}
