package transfer

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"treecms/internal/tree"
)

// noteMissing lists the imported pages that the source no longer has, and withholds those that it has taken down.
func (p *planner) noteMissing(ctx context.Context) error {
	root := p.parents[0].was
	if root == nil || root.Size() == len(p.matched) {
		return nil
	}
	binned := make(map[uuid.UUID]bool, len(p.binned))
	for _, id := range p.binned {
		binned[id] = true
	}
	withheld := func(n *tree.Node) bool { return p.Publish && p.release.withheld[n.UUID] }
	return root.Walk(ctx, func(n *tree.Node, _ *tree.Content) error {
		if _, matched := p.matched[n.UUID]; matched {
			return nil
		} else if _, imported, err := lastImported(ctx, n); err != nil || !imported && !binned[n.UUID] {
			return err
		}
		reason := "the source no longer has it; the page stays on the draft branch"
		if binned[n.UUID] {
			p.release.withheld[n.UUID], reason = true, "it is in the source's bin; the page stays on the draft branch"
		}
		live, err := p.release.published.Find(ctx, n.UUID)
		if live != nil && (withheld(n) || slices.ContainsFunc(n.Ancestors(), withheld)) {
			reason += ", and is taken off the published one"
		} else if live != nil {
			reason += ", and stays published"
		}
		p.note(Page{File: fmt.Sprint(n.Ref())}, reason, false)
		return err
	})
}
