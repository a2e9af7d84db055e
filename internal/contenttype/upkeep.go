package contenttype

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"treecms/internal/asset"
	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
	"treecms/store/loader"
)

// Upkeep follows one transaction. It keeps the index right, checks the rules that span several nodes, and carries
// the content along if the schema changes.
type Upkeep struct {
	From, To *Schema // before and after the transaction
	Via      Lineage // if known, the way from one to the other
	// Published demands required fields.
	Published bool
	// Foreign content was written under another schema, and must fit To as it is.
	Foreign bool
	// Authored is set for a person's edits, whose new references must lead somewhere. A merge or a publish may leave
	// one dangling, and it then reads as null.
	Authored bool
	// AllowLoss lets a change of schema drop values.
	AllowLoss bool
	// Spill lets a change of schema write objects to the store as it goes, which bounds its memory.
	Spill bool

	// Impact is what a change of schema did or, if it failed with fault.DataLoss, would do.
	Impact Impact

	edits   []ordmap.Edit
	changed []tree.Effect
	removed []uuid.UUID
	seen    map[uuid.UUID]bool // while the schema changes: nodes indexed under To, and whether their content is under it too
}

// Observe takes the effects of tree.Txn.Finish.
func (u *Upkeep) Observe(e tree.Effect) error {
	u.reindex(e)
	if u.From != u.To {
		if u.seen == nil {
			u.seen = map[uuid.UUID]bool{}
		}
		u.seen[e.UUID] = e.After.Content != e.Before.Content
	}
	switch {
	case len(u.To.Types) == 0 && !u.Foreign:
	case e.After.Content != nil:
		u.changed = append(u.changed, e)
	case !e.Forced:
		u.removed = append(u.removed, e.UUID)
	}
	return nil
}

func (u *Upkeep) reindex(e tree.Effect) {
	old := u.From
	if _, ok := u.seen[e.UUID]; ok {
		old = u.To
	}
	if old == u.To && old.sameStems(e.Before, e.After) {
		return
	}
	u.replace(e.UUID, old.stems(e.Before), u.To.stems(e.After))
}

// replace changes a node's keys from one sorted list of stems to another.
func (u *Upkeep) replace(id uuid.UUID, before, after []string) {
	for i, stems := range [][2][]string{{before, after}, {after, before}} {
		for _, stem := range stems[0] {
			if _, both := slices.BinarySearch(stems[1], stem); !both {
				u.edits = append(u.edits, ordmap.Edit{Key: stem + string(id[:]), Delete: i == 0})
			}
		}
	}
}

// index applies the waiting edits to a snapshot's index.
func (u *Upkeep) index(ctx context.Context, s *tree.Snapshot) (_ *tree.Snapshot, err error) {
	if len(u.edits) == 0 {
		return s, nil
	}
	roots := s.Roots
	roots.Index, err = ordmap.Update(ctx, s.Loader, roots.Index, u.edits)
	u.edits = nil
	return tree.Open(s.Loader, roots), err
}

// Finish returns the snapshot that the transaction made from before, complete and checked.
func (u *Upkeep) Finish(ctx context.Context, before, after *tree.Snapshot, stamp tree.Stamp) (*tree.Snapshot, error) {
	after, err := u.index(ctx, after)
	if err == nil && u.From != u.To {
		after, err = u.migrate(ctx, before, after, stamp)
	}
	if err != nil {
		return nil, err
	}
	if err := loader.Each(ctx, len(u.changed), func(ctx context.Context, i int) error { return u.check(ctx, after, u.changed[i]) }); err != nil {
		return nil, err
	}
	return after, loader.Each(ctx, len(u.removed), func(ctx context.Context, i int) error { return checkUnused(ctx, before, after, u.removed[i]) })
}

// check tests what an effect may have broken.
func (u *Upkeep) check(ctx context.Context, s *tree.Snapshot, e tree.Effect) error {
	if u.From != u.To && !u.seen[e.UUID] {
		// It only moved, and may have been migrated since.
		n, err := s.Find(ctx, e.UUID)
		if err == nil {
			e.After, err = n.State(ctx)
		}
		if err != nil {
			return err
		}
	}
	retyped := e.Before.Content != nil && e.Before.Content.Type != e.After.Content.Type
	err := u.checkContent(ctx, s, e)
	if err == nil && (retyped || e.Before.Parent != e.After.Parent) {
		err = u.To.checkParent(ctx, s, e.After)
	}
	if err == nil && retyped {
		err = u.checkRetyped(ctx, s, e.UUID)
	}
	return about(ctx, s, e.UUID, err)
}

// about puts a node's path in front of the message of a problem with it.
func about(ctx context.Context, s *tree.Snapshot, id uuid.UUID, err error) error {
	if err == nil || !fault.From(err).Code.Mendable() {
		return err
	}
	n, failed := s.Find(ctx, id)
	if n == nil {
		return failed
	}
	problem := *fault.From(err)
	problem.Message = tree.Quote(n.Ref().String()) + ": " + problem.Message
	return &problem
}

func (u *Upkeep) checkContent(ctx context.Context, s *tree.Snapshot, e tree.Effect) error {
	fields := e.After.Content.Fields
	if u.Foreign {
		if stored, err := u.To.Conform(fields); err != nil {
			return err
		} else if !stored.Equal(fields) {
			return invalid("its values are not in the form that these content types store")
		}
	}
	if u.Published {
		if err := u.To.complete(fields); err != nil {
			return err
		}
	}
	t := u.To.NodeType(fields.Type)
	if t == nil {
		return nil
	}
	if err := u.To.checkUnique(ctx, s, t, e); err != nil || !u.Authored || e.Copied {
		return err
	}
	type link struct {
		field *Field
		item  string
	}
	had := map[link]bool{}
	if e.Before.Content != nil && e.Before.Content.Type == fields.Type {
		_ = t.links(e.Before.Content.Fields, func(f *Field, item string) error { // this never fails
			had[link{f, item}] = true
			return nil
		})
	}
	var pending error
	err := t.links(fields, func(f *Field, item string) (err error) {
		if !had[link{f, item}] {
			err = f.checkLink(ctx, s, item)
		}
		if loader.Pending(err) {
			pending, err = err, nil
		}
		return err
	})
	if err != nil {
		return err
	}
	return pending
}

func (f *Field) checkLink(ctx context.Context, s *tree.Snapshot, item string) error {
	if f.Kind == Asset {
		id, _ := AssetOf(item)
		if info, err := asset.Stat(ctx, s.Loader, id); err != nil || info != nil {
			return err
		}
		return invalid("no asset with the ID %s has been uploaded to this forest", id)
	}
	if n, err := f.Follow(ctx, s, item); err != nil || n != nil {
		return err
	}
	return invalid("the forest has no %s with the UUID %s", f.Target.memberNames(), referenceOf(item))
}

// checkUnique compares values as readers see them, in each locale.
func (s *Schema) checkUnique(ctx context.Context, snapshot *tree.Snapshot, t *Type, e tree.Effect) error {
	for _, x := range t.indexes {
		if !x.unique {
			continue
		}
		f := x.fields[0]
		for _, chain := range s.chains(x) {
			for _, item := range f.Items(f.Value(e.After, chain)) {
				others, err := nodesIn(ctx, snapshot, ordmap.Prefix(string(f.appendKey([]byte(x.prefix(chain)), item))))
				for i := 0; i < len(others) && err == nil; i++ {
					if others[i].UUID != e.UUID {
						err = f.checkDiffers(ctx, others[i], item, chain)
					}
				}
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (f *Field) checkDiffers(ctx context.Context, other *tree.Node, item string, chain []string) error {
	state, err := other.State(ctx)
	if err != nil {
		return err
	}
	key := string(f.Kind.key(nil, item))
	if slices.ContainsFunc(f.Items(f.Value(state, chain)), func(theirs string) bool { return string(f.Kind.key(nil, theirs)) == key }) {
		return within(invalid("it is @unique, and %q has the same value", other.Ref()), f.Name)
	}
	return nil
}

func (s *Schema) checkParent(ctx context.Context, snapshot *tree.Snapshot, child tree.State) error {
	if !slices.ContainsFunc(s.Types, func(t *Type) bool { return t.restricted }) {
		return nil
	}
	parent, err := snapshot.Find(ctx, child.Parent)
	if parent == nil {
		return err
	}
	content, err := parent.Content(ctx)
	if err != nil {
		return err
	}
	switch t := s.NodeType(content.Type); {
	case t == nil || !t.restricted || slices.Contains(t.children, s.NodeType(child.Content.Type)):
		return nil
	case len(t.children) == 0:
		return invalid("@children of %s allows no children", t.Name)
	default:
		return invalid("@children of %s allows only %s below it", t.Name, typeNames(t.children))
	}
}

func (s *Schema) checkChildren(ctx context.Context, n *tree.Node) error {
	content, err := n.Content(ctx)
	if err != nil {
		return err
	} else if t := s.NodeType(content.Type); t == nil || !t.restricted {
		return nil
	}
	children, err := n.Children(ctx, ordmap.Range{})
	if err != nil {
		return err
	}
	return loader.Each(ctx, len(children), func(ctx context.Context, i int) error {
		state, err := children[i].State(ctx)
		if err == nil {
			err = s.checkParent(ctx, n.Snapshot(), state)
		}
		return about(ctx, n.Snapshot(), children[i].UUID, err)
	})
}

// checkRetyped tests a node whose type changed against its children and the nodes that refer to it.
func (u *Upkeep) checkRetyped(ctx context.Context, s *tree.Snapshot, id uuid.UUID) error {
	n, err := s.Find(ctx, id)
	if err == nil {
		err = u.To.checkChildren(ctx, n)
	}
	if err != nil || !u.Authored {
		return err
	}
	content, err := n.Content(ctx)
	if err != nil {
		return err
	}
	referrers, err := Referrers(ctx, n, uuid.Nil, 0)
	if err != nil {
		return err
	}
	return loader.Each(ctx, len(referrers), func(ctx context.Context, i int) error {
		theirs, err := referrers[i].Content(ctx)
		if err != nil {
			return err
		}
		var misfit error
		_ = u.To.NodeType(theirs.Type).links(theirs.Fields, func(f *Field, item string) error { // this never fails
			if f.Kind == Reference && referenceOf(item) == id && f.Target.Member(content.Type) == nil {
				misfit = fault.New(fault.Referenced, "it must stay a %s while %q refers to it in %s", f.Target.memberNames(), referrers[i].Ref(), f.Name)
			}
			return nil
		})
		return misfit
	})
}

// checkUnused refuses the removal of a node that others still refer to, and names some of them.
func checkUnused(ctx context.Context, before, after *tree.Snapshot, id uuid.UUID) error {
	const named = 10
	r := ordmap.Prefix(referenceStem(id))
	count, err := countIn(ctx, after, r)
	if err != nil || count == 0 {
		return err
	}
	r.Limit = named
	referrers, err := nodesIn(ctx, after, r)
	if err != nil {
		return err
	}
	names := make([]string, 0, named+1)
	for _, n := range referrers {
		names = append(names, tree.Quote(n.Ref().String()))
	}
	if count > named {
		names = append(names, "and more")
	}
	return about(ctx, before, id, fault.New(fault.Referenced,
		"%d nodes refer to it: %s; change them, or remove it with evenIfReferenced", count, strings.Join(names, ", ")))
}
