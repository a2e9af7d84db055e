package transfer

import (
	"context"
	"slices"

	"treecms/internal/contenttype"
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
		return p.markHeld(ctx, page, node, content)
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
		if p.keep(page, "edited in the CMS"); heldMark(imported) != "" { // then somebody has removed the mark on purpose
			return nil
		}
		return p.markHeld(ctx, page, node, content)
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

func heldMark(f tree.Fields) string { return f.Exact(contenttype.HeldField, "") }

// markHeld gives a node whose content stays the mark of its page, if that is held back.
func (p *planner) markHeld(ctx context.Context, page Page, node *tree.Node, content *tree.Content) error {
	mark := heldMark(page.Fields)
	if mark == "" || heldMark(content.Fields) != "" {
		return nil
	}
	return p.apply(ctx, tree.Update{Node: tree.Ref{UUID: node.UUID}, Set: []tree.Attr{{Name: contenttype.HeldField, Value: mark}}})
}

// lastImported returns the fields that an import last gave a node, if one did. Marking somebody's edit as held does not count.
func lastImported(ctx context.Context, node *tree.Node) (tree.Fields, bool, error) {
	var marked *tree.Content // the version after the one at hand, if an import may only have marked it
	for node != nil {
		content, err := node.Content(ctx)
		switch {
		case err != nil:
			return tree.Fields{}, false, err
		case marked != nil && (byImport(content.Author) || !content.Equal(marked.With(tree.Attr{Name: contenttype.HeldField}))):
			return marked.Fields, true, nil
		case byImport(content.Author) && heldMark(content.Fields) == "":
			return content.Fields, true, nil
		}
		if marked = nil; byImport(content.Author) {
			marked = content
		}
		if node, err = node.Previous(ctx); err != nil {
			return tree.Fields{}, false, err
		}
	}
	if marked != nil && marked.Number == 1 { // with a higher number, what came before has been pruned
		return marked.Fields, true, nil
	}
	return tree.Fields{}, false, nil
}
