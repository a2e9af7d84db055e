package transfer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
)

// preloadGroup is how many existing siblings are read from the store together.
const preloadGroup = 256

// planner turns pages into edits, by comparing them with the draft as it was before the import.
type planner struct {
	Options
	draft *tree.Snapshot // nil if there is no forest yet

	result  Result
	parents []parent             // the ancestors of the next page, by depth
	matched map[uuid.UUID]match  // the existing nodes that pages led to
	removed map[string]uuid.UUID // by folded path; read when first needed

	conflicts faultList
	release   release
}

type parent struct {
	id        uuid.UUID  // nil if it was removed in the CMS, and stays so
	was       *tree.Node // nil if it is new
	preloaded string     // the key of the last child that was read ahead
}

type match struct {
	file   string
	agrees bool // after the import, the node says what the file says
}

func newPlanner(options Options, draft, published *tree.Snapshot) *planner {
	return &planner{
		Options: options, draft: draft, matched: map[uuid.UUID]match{},
		release: release{published: published, withheld: map[uuid.UUID]bool{}},
	}
}

// run hands the edits for a source to apply. They may be committed only if it succeeds.
func (p *planner) run(ctx context.Context, source Source, apply func(tree.Edit) error) error {
	for page, err := range source(ctx) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		edit, err := p.plan(ctx, page)
		if edit != nil && err == nil {
			err = apply(edit)
		}
		if p.Publish && err == nil {
			var held string
			if held, err = p.release.enter(ctx, page, p.parents[page.Depth].id); held != "" {
				p.result.Held++
				p.note(page, "not published: "+held, false)
			}
		}
		if err != nil {
			return page.blame(err)
		}
	}
	return p.verdict(ctx)
}

// plan returns the edit that a page needs, or nil.
func (p *planner) plan(ctx context.Context, page Page) (tree.Edit, error) {
	if page.Depth < 0 || page.Depth > len(p.parents) || page.Depth == 0 && len(p.parents) > 0 {
		return nil, fault.New(fault.BadRequest, "%q is out of order: the root comes first, and each page before its descendants", page.File)
	}
	if err := page.check(); err != nil {
		return nil, err
	}
	p.parents = p.parents[:page.Depth]
	node, err := p.find(ctx, page)
	if err != nil {
		return nil, err
	} else if node == nil {
		return p.add(ctx, page)
	}
	if other, twice := p.matched[node.UUID]; twice {
		return nil, fault.New(fault.NameTaken, "it leads to %q, and so does %q, whose page was moved there; rename or remove one of the files", node.Ref(), other.file)
	}
	p.parents = append(p.parents, parent{id: node.UUID, was: node})
	return p.update(ctx, page, node)
}

// find returns a page's node, even if it was renamed or moved in the CMS.
func (p *planner) find(ctx context.Context, page Page) (*tree.Node, error) {
	if p.draft == nil {
		return nil, nil
	} else if page.Depth == 0 {
		return p.draft.Root().Child(ctx, p.Tree)
	}
	up := &p.parents[page.Depth-1]
	if up.was == nil {
		return nil, nil
	}
	node, err := up.was.Child(ctx, page.Name)
	switch {
	case err != nil:
		return nil, err
	case node == nil:
		return up.was.Redirect(ctx, page.Name)
	case node.Key() <= up.preloaded:
		return node, nil
	}
	siblings, err := up.was.Children(ctx, ordmap.Range{From: node.Key(), Limit: preloadGroup})
	if err != nil {
		return nil, err
	}
	up.preloaded = siblings[len(siblings)-1].Key()
	return node, tree.Preload(ctx, siblings)
}

func (p *planner) add(ctx context.Context, page Page) (tree.Edit, error) {
	id, fields := uuid.Must(uuid.NewV7()), tree.Fields{Attrs: page.Attributes}
	var edit tree.Edit = tree.AddTree{Name: p.Tree, UUID: id, Fields: fields}
	if page.Depth > 0 {
		up := p.parents[page.Depth-1]
		former, err := p.removedChild(ctx, up.was, page.Name)
		switch {
		case err != nil:
			return nil, err
		case up.id == uuid.Nil || former != uuid.Nil && p.Edited != Overwrite:
			p.parents = append(p.parents, parent{})
			p.keep(page, "removed in the CMS")
			return nil, nil
		case former != uuid.Nil:
			id = former
		}
		edit = tree.Add{Parent: tree.Ref{UUID: up.id}, Name: page.Name, UUID: id, Fields: fields}
	}
	p.parents = append(p.parents, parent{id: id})
	p.result.Added++
	return edit, nil
}

// removedChild returns the UUID of the node that was last removed from a place, if any.
func (p *planner) removedChild(ctx context.Context, under *tree.Node, name string) (uuid.UUID, error) {
	if under == nil {
		return uuid.Nil, nil
	}
	key := func(treeName, path string) string { return tree.Fold(treeName + path) }
	if p.removed == nil {
		removals, err := p.draft.Removals(ctx, "", 0)
		if err != nil {
			return uuid.Nil, err
		}
		p.removed = make(map[string]uuid.UUID, len(removals))
		for _, removal := range slices.Backward(removals) {
			p.removed[key(removal.Tree, removal.Path)] = removal.UUID
		}
	}
	return p.removed[key(under.Tree().Name, strings.TrimSuffix(under.Path(), "/")+"/"+name)], nil
}

func (p *planner) update(ctx context.Context, page Page, node *tree.Node) (tree.Edit, error) {
	content, err := node.Content(ctx)
	if err != nil {
		return nil, err
	}
	same := slices.Equal(content.Attrs, page.Attributes)
	p.matched[node.UUID] = match{page.File, same}
	if same || len(page.Attributes) == 0 {
		p.result.Unchanged++
		return nil, nil
	}
	imported, err := lastImported(ctx, node)
	switch {
	case err != nil:
		return nil, err
	case slices.Equal(imported, content.Attrs):
	case p.Edited == Overwrite:
		p.note(page, "edits made in the CMS were overwritten, and stay in the page's history", false)
	default:
		if p.Edited != Keep && !slices.Equal(imported, page.Attributes) {
			p.conflicts.add("%q and %q", page.File, node.Ref())
		}
		p.keep(page, "edited in the CMS")
		return nil, nil
	}
	p.matched[node.UUID] = match{page.File, true}
	p.result.Updated++
	return tree.Update{Node: tree.Ref{UUID: node.UUID}, Set: page.Attributes, Replace: true}, nil
}

// lastImported returns the attributes that an import last gave a node, or none.
func lastImported(ctx context.Context, node *tree.Node) ([]tree.Attr, error) {
	for node != nil {
		content, err := node.Content(ctx)
		if err != nil {
			return nil, err
		} else if byImport(content.Author) {
			return content.Attrs, nil
		}
		if node, err = node.Previous(ctx); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (p *planner) keep(page Page, reason string) {
	p.result.Kept++
	p.note(page, reason+"; --edited=overwrite takes the file", true)
}

func (p *planner) note(page Page, reason string, skipped bool) {
	p.result.Notes = append(p.result.Notes, Note{File: page.File, Reason: reason, Skipped: skipped})
}

// verdict says why the planned import must not land, if so.
func (p *planner) verdict(ctx context.Context) error {
	switch {
	case len(p.parents) == 0:
		return fault.New(fault.Invalid, "there are no pages to import")
	case p.conflicts.count > 0:
		return p.conflicts.err(fault.DataLoss, "these were changed both in the file and in the CMS; choose --edited=keep or --edited=overwrite")
	case p.Publish:
		return p.release.screen(ctx, p.draft, p.matched)
	}
	return nil
}

// faultList counts faults, and keeps the first few for a message.
type faultList struct {
	count int
	first []string
}

func (l *faultList) add(format string, args ...any) {
	if l.count++; l.count <= maxReported {
		l.first = append(l.first, fmt.Sprintf(format, args...))
	}
}

func (l *faultList) err(code fault.Code, heading string) error {
	list := strings.Join(l.first, "\n  ")
	if more := l.count - len(l.first); more > 0 {
		list += fmt.Sprintf("\n  and %d more", more)
	}
	return fault.New(code, "nothing was imported: %s:\n  %s", heading, list)
}
