package transfer

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"treecms/internal/auth"
	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
)

// preloadGroup is how many existing siblings are read from the store together.
const preloadGroup = 256

// planner turns pages into edits, by comparing them with the draft as it was before the import.
type planner struct {
	Options
	bulk     *forest.Bulk
	draft    *tree.Snapshot
	inferred string // SDL

	liveSchema *contenttype.Schema // the published one; nil for a new forest

	// From the root's settings:
	schema     *contenttype.Schema
	typed      bool   // pages without a type get an inferred one
	exported   bool   // the source is an export
	withTypes  bool   // publishing takes the settings along
	assetsFrom string // how the source's addresses of assets start, if that is not the forest's way
	binned     []uuid.UUID

	result     Result
	parents    []parent                // the ancestors of the next page, by depth
	matched    map[uuid.UUID]match     // the existing nodes that pages led to
	renumbered map[uuid.UUID]uuid.UUID // pages whose nodes have other UUIDs
	added      map[uuid.UUID]bool      // the UUIDs that pages brought along
	moving     map[uuid.UUID]bool      // nodes that have given up their names, to follow their pages
	removed    map[string]uuid.UUID    // by folded path; read when first needed

	conflicts faultList
	untraced  faultList // pages that differ from their files, and have no imported version
	release   release
}

type parent struct {
	id        uuid.UUID  // nil if it was removed in the CMS, and stays so
	was       *tree.Node // nil if it is new
	last      uuid.UUID  // the latest child that a page led to
	preloaded string     // the key of the last child that was read ahead
}

type match struct {
	file   string
	agrees bool // after the import, the node says what the file says
	placed bool // and has the name and the parent that the file has
}

// run makes the edits for a source. They may be committed only if it succeeds.
func (p *planner) run(ctx context.Context, bulk *forest.Bulk, source Source) error {
	p.bulk, p.draft = bulk, bulk.Base.Snapshot
	p.matched, p.renumbered, p.added = map[uuid.UUID]match{}, map[uuid.UUID]uuid.UUID{}, map[uuid.UUID]bool{}
	p.moving, source = map[uuid.UUID]bool{}, withPlaces(source)
	for page, err := range source(ctx) {
		if err = cmp.Or(err, ctx.Err()); err == nil && p.schema == nil {
			settings := cmp.Or(page.Settings, &Settings{})
			if err = p.configure(ctx, settings); err == nil && settings.Movable {
				err = p.vacate(ctx, source)
			}
		}
		if err != nil {
			return err
		}
		if err = p.plan(ctx, &page); err == nil {
			err = p.hold(ctx, page)
		}
		if err != nil {
			return page.blame(err)
		}
	}
	return p.verdict(ctx)
}

// hold lists a page that an import does not publish.
func (p *planner) hold(ctx context.Context, page Page) error {
	if p.Publish && page.Depth == 0 && page.Hold != "" {
		return fault.New(fault.Invalid, "it is the root, and %s, so nothing can be published; import without --publish", page.Hold)
	}
	reason, err := p.release.enter(ctx, page, p.parents[page.Depth].id)
	if reason != "" {
		p.result.Held++
		p.note(page, "not published: "+reason, false)
	}
	return err
}

// configure gives the forest the locales and the types that the pages depend on.
func (p *planner) configure(ctx context.Context, source *Settings) error {
	base := p.bulk.Base
	settings, err := source.extend(base.Schema, p.inferred)
	if err != nil {
		return err
	} else if p.schema, err = contenttype.Compile(settings); err != nil {
		return err
	}
	page := p.schema.NodeType(pageType)
	p.exported, p.withTypes = source.Forest != "", p.inferred != "" || source.Types != "" || len(source.Locales) > 1
	p.typed = p.inferred != "" || !p.exported && page != nil && page.Field(otherFields) != nil
	if p.exported && source.Forest != base.Name {
		p.assetsFrom = assetsOf(source.Forest)
	}
	p.binned = source.Binned
	if err := p.screenTypes(source); err != nil {
		return err
	} else if p.schema.Same(base.Schema) {
		return nil
	} else if len(p.schema.Locales) > len(base.Schema.Locales) && base.Role() < auth.Admin {
		return fault.New(fault.Forbidden, "the site has locales that the forest lacks, and adding them needs the %s role", auth.Admin)
	}
	if _, err = p.bulk.Apply(ctx, tree.Configure{Set: settings.Attrs}); err == nil {
		_, err = p.bulk.Snapshot(ctx)
	}
	return err
}

func (p *planner) apply(ctx context.Context, edit tree.Edit) error {
	_, err := p.bulk.Apply(ctx, edit)
	return err
}

// plan makes the edits that a page needs.
func (p *planner) plan(ctx context.Context, page *Page) error {
	if page.Depth < 0 || page.Depth > len(p.parents) || page.Depth == 0 && len(p.parents) > 0 {
		return fault.New(fault.BadRequest, "%q is out of order: the root comes first, and each page before its descendants", page.File)
	}
	if err := page.check(); err != nil {
		return err
	}
	if page.Hold != "" && !p.exported { // an export has the marks of its forest
		page.Fields = page.With(tree.Attr{Name: contenttype.HeldField, Value: tree.Quote(page.Hold)})
	}
	p.parents = p.parents[:page.Depth]
	node, free, err := p.identify(ctx, *page)
	if err != nil {
		return err
	} else if err := p.prepare(ctx, page, node); err != nil {
		return err
	}
	if node == nil {
		err = p.add(ctx, *page, free)
	} else if other, twice := p.matched[node.UUID]; twice {
		return fault.New(fault.NameTaken, "it leads to %q, and so does %q, whose page was moved there; rename or remove one of the files", node.Ref(), other.file)
	} else {
		p.parents = append(p.parents, parent{id: node.UUID, was: node})
		err = p.update(ctx, *page, node)
	}
	if err != nil {
		return err
	}
	id := p.parents[page.Depth].id
	if page.UUID != uuid.Nil && id != uuid.Nil && id != page.UUID && !p.added[page.UUID] {
		p.renumbered[page.UUID] = id
	}
	if page.Depth > 0 && id != uuid.Nil && (node == nil || p.inPlace(node, page.Depth) || p.moving[id] && p.matched[id].placed) {
		p.parents[page.Depth-1].last = id
	}
	return nil
}

// inPlace reports whether a node has the parent that its page has.
func (p *planner) inPlace(node *tree.Node, depth int) bool {
	return depth > 0 && node.Parent() != nil && node.Parent().UUID == p.parents[depth-1].id
}

// identify returns a page's node if it has one, and otherwise whether the page's UUID is free.
func (p *planner) identify(ctx context.Context, page Page) (node *tree.Node, free bool, err error) {
	if page.UUID != uuid.Nil && page.UUID != tree.RootUUID && !p.added[page.UUID] {
		if node, err = p.draft.Find(ctx, page.UUID); err != nil {
			return nil, false, err
		}
		_, twice := p.matched[page.UUID] // a copy of a file is another page
		if free = node == nil; !free && !twice && page.Depth > 0 && node.Tree().UUID == p.parents[0].id {
			return node, false, nil
		}
	}
	// A node with a UUID from a source is the page of another of its items.
	if node, err = p.find(ctx, page); node != nil && p.moving[node.UUID] {
		return nil, free, err
	} else if node == nil || !free || page.Depth == 0 || !fromSource(node.UUID) {
		return node, free, err
	} else if p.inPlace(node, page.Depth) && tree.Fold(node.Name) == tree.Fold(page.Name) {
		return nil, false, fault.New(fault.NameTaken, "%q is the page of another item, or of another site; rename it in the CMS, or import into another tree", node.Ref())
	}
	return nil, true, err
}

// underOtherName finds a page whose file's name starts with a date or a number, and that had its short name in the
// last import and has its file's name now, or the other way round. Its file's path is an alias both times.
func underOtherName(ctx context.Context, parent *tree.Node, page Page) (*tree.Node, error) {
	aliases, _ := tree.Decode(page.Exact(contenttype.AliasesField, "")).([]any)
	for _, alias := range aliases {
		file := path.Base(fmt.Sprint(alias))
		if !unicode.IsDigit(rune(file[0])) || !strings.HasSuffix(file, page.Name) {
			continue
		}
		node, err := contenttype.Redirect(ctx, parent.Tree(), fmt.Sprint(alias))
		if err != nil || node != nil && node.Parent() != nil && node.Parent().UUID == parent.UUID && strings.HasSuffix(file, node.Name) {
			return node, err
		}
	}
	return nil, nil
}

// find returns a page's node, even if it was renamed or moved in the CMS.
func (p *planner) find(ctx context.Context, page Page) (*tree.Node, error) {
	if page.Depth == 0 {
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
		if node, err = up.was.Redirect(ctx, page.Name); node != nil || err != nil {
			return node, err
		}
		return underOtherName(ctx, up.was, page)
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

func (p *planner) add(ctx context.Context, page Page, free bool) error {
	id := page.UUID
	if !free {
		id = uuid.Must(uuid.NewV7())
	}
	var edit tree.Edit = tree.AddTree{Name: p.Tree, UUID: id, Fields: page.Fields}
	if page.Depth > 0 {
		up := &p.parents[page.Depth-1]
		former, err := p.removedChild(ctx, up.was, page.Name)
		switch {
		case err != nil:
			return err
		case up.id == uuid.Nil || former != uuid.Nil && p.Edited != Overwrite:
			p.parents = append(p.parents, parent{})
			p.keep(page, "removed in the CMS")
			return nil
		case former != uuid.Nil && !free:
			id = former
		}
		anchor, err := p.anchor(ctx, up, id)
		if err != nil {
			return err
		}
		edit = tree.Add{Parent: tree.Ref{UUID: up.id}, Name: page.Name, UUID: id, Fields: page.Fields, Anchor: anchor}
	}
	if free {
		p.added[id] = true
	}
	p.parents = append(p.parents, parent{id: id})
	p.result.Added++
	return p.apply(ctx, edit)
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
	case p.untraced.count > 0:
		return p.untraced.err(fault.DataLoss, "these were written in the CMS, and no imported version is left to compare their files with; choose --edited=keep or --edited=overwrite")
	}
	if err := p.noteMissing(ctx); err != nil || !p.Publish {
		return err
	}
	return p.release.screen(ctx, p.draft, p.matched)
}
