package contenttype

import (
	"cmp"
	"context"
	"slices"

	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
)

const (
	// MaxLosses is how many lost values an Impact lists.
	MaxLosses = 100
	// A migration finishes a transaction whenever this much is waiting.
	migrateEdits = 200_000
	migrateBytes = 64 << 20
)

// Impact is what a change of schema does to existing content.
type Impact struct {
	Rewritten int    // nodes whose stored values change
	Lost      int    // values that are dropped
	Losses    []Loss // the first of those
}

// Loss is a value that a new schema has no place for.
type Loss struct {
	Node                  tree.Ref
	Field, Locale, Reason string
}

func (u *Upkeep) lineage() Lineage {
	if u.Via != nil {
		return u.Via
	}
	return Lineage{u.From, u.To}
}

// eachAffected calls visit with each node of current that had, in before, a type that the change of schema touches, and
// perhaps with others.
func (u *Upkeep) eachAffected(ctx context.Context, before, current *tree.Snapshot, visit func(*tree.Node, *tree.Content) error) error {
	steps := u.lineage().steps()
	if slices.ContainsFunc(steps, translation.touchesAny) {
		return current.Root().Walk(ctx, visit)
	}
	m, err := openIndex(ctx, before)
	if err != nil {
		return err
	}
	var touched []*Type
	nodes := 0
	for _, t := range u.From.Types {
		if t.IsNode() && slices.ContainsFunc(steps, func(x translation) bool { return !x.unchanged(x.from.Type(t.Name)) }) {
			count, err := m.Count(ctx, t.everyNode())
			if err != nil {
				return err
			}
			touched, nodes = append(touched, t), nodes+count
		}
	}
	if most, err := isShare(ctx, current, nodes, 2); err != nil {
		return err
	} else if most {
		return current.Root().Walk(ctx, visit)
	}
	for i := 0; i < len(touched) && err == nil; i++ {
		err = m.Scan(ctx, touched[i].everyNode(), func(entries []ordmap.Entry) (bool, error) {
			// A snapshot of its own for each group, so that located parents do not pile up.
			nodes, err := findAll(ctx, tree.Open(current.Loader, current.Roots), entries)
			if err != nil {
				return false, err
			}
			return true, tree.Visit(ctx, slices.DeleteFunc(nodes, func(n *tree.Node) bool { return n == nil }), visit)
		})
	}
	return err
}

// migrate brings the nodes that the transaction did not write under the new schema, and checks them.
func (u *Upkeep) migrate(ctx context.Context, before, current *tree.Snapshot, stamp tree.Stamp) (*tree.Snapshot, error) {
	begin := func() *tree.Txn {
		txn := current.Edit(stamp)
		txn.Rules, txn.KeepStamps = u.To.ID, true
		return txn
	}
	source, txn, reindexed := current, begin(), u.reindexed()
	finish := func() (err error) {
		if current, err = txn.Finish(ctx, func(e tree.Effect) error { u.reindex(e); return nil }); err == nil {
			current, err = u.index(ctx, current)
		}
		return err
	}
	err := u.eachAffected(ctx, before, source, func(n *tree.Node, _ *tree.Content) error {
		if u.seen[n.UUID] {
			return nil
		}
		if err := u.migrateNode(ctx, txn, n, reindexed); err != nil || len(u.edits) < migrateEdits && txn.Size() < migrateBytes {
			return err
		}
		if err := finish(); err != nil {
			return err
		}
		if txn = begin(); u.Spill {
			return current.Loader.Flush(ctx)
		}
		return nil
	})
	if err != nil {
		return nil, err
	} else if u.Impact.Lost > 0 && !u.AllowLoss {
		first := u.Impact.Losses[0]
		return nil, fault.New(fault.DataLoss, "the change of content types or locales would drop %d values, such as %s of %q: %s",
			u.Impact.Lost, first.Field, first.Node, first.Reason)
	}
	if err := finish(); err != nil {
		return nil, err
	}
	return current, u.checkAffected(ctx, before, current)
}

// indexChange is the indexes that a type loses and gains.
type indexChange struct{ lost, gained []*index }

// reindexed returns the types that change in nothing but their indexes, by name.
func (u *Upkeep) reindexed() map[string]indexChange {
	types, steps := map[string]indexChange{}, u.lineage().steps()
	for _, t := range u.From.Types {
		if !slices.ContainsFunc(steps, func(x translation) bool { return x.touchesAny() || !x.keepsValues(x.from.Type(t.Name)) }) {
			types[t.Name] = indexChange{u.From.indexesNotIn(u.To, t.Name), u.To.indexesNotIn(u.From, t.Name)}
		}
	}
	return types
}

func (u *Upkeep) migrateNode(ctx context.Context, txn *tree.Txn, n *tree.Node, reindexed map[string]indexChange) error {
	state, err := n.State(ctx)
	if err != nil {
		return err
	}
	if change, ok := reindexed[state.Content.Type]; ok {
		if _, done := u.seen[n.UUID]; !done {
			u.replace(n.UUID, sorted(u.From.appendStems(nil, change.lost, state)), sorted(u.To.appendStems(nil, change.gained, state)))
		}
		return nil
	}
	lose := func(field, locale, why string) bool {
		if u.Impact.Lost++; len(u.Impact.Losses) < MaxLosses {
			ref := n.Ref()
			ref.UUID = n.UUID
			u.Impact.Losses = append(u.Impact.Losses, Loss{ref, field, locale, why})
		}
		return true
	}
	fields := state.Content.Fields
	for _, x := range u.lineage().steps() {
		if x.lose = lose; x.to.Same(u.To) {
			x.fits = func(f *Field, item string) bool {
				ok, failed := u.fits(ctx, n.Snapshot(), f, item)
				err = cmp.Or(err, failed)
				return ok
			}
		}
		fields = x.node(fields)
	}
	if err != nil {
		return err
	} else if fields.Equal(state.Content.Fields) {
		u.reindex(tree.Effect{UUID: n.UUID, Before: state, After: state})
		return nil
	}
	u.Impact.Rewritten++
	_, err = txn.Apply(ctx, tree.Update{Node: tree.Ref{UUID: n.UUID}, Type: &fields.Type, Set: fields.Attrs, Replace: true})
	return err
}

// fits reports whether an asset exists, or whether a reference leads nowhere or to a node that the field will take.
func (u *Upkeep) fits(ctx context.Context, s *tree.Snapshot, f *Field, item string) (bool, error) {
	if f.Kind == Asset {
		item, err := f.conformItem(item)
		if err == nil {
			err = f.checkLink(ctx, s, item)
		}
		if fault.Is(err, fault.Invalid) {
			return false, nil
		}
		return true, err
	}
	target, err := s.Find(ctx, referenceOf(item))
	if target == nil {
		return true, err
	}
	content, err := target.Content(ctx)
	if err != nil {
		return true, err
	}
	name := content.Type
	if !u.seen[target.UUID] {
		for _, x := range u.lineage().steps() {
			name = x.typeName(name)
		}
	}
	return f.Target.Member(name) != nil, nil
}

// checkAffected tests the rules that only hold once every node is under the new schema.
func (u *Upkeep) checkAffected(ctx context.Context, before, after *tree.Snapshot) error {
	if !slices.ContainsFunc(u.To.Types, func(t *Type) bool {
		return t.restricted || u.Published && t.hasRequired() || slices.ContainsFunc(t.indexes, func(x *index) bool { return x.unique })
	}) {
		return nil
	}
	rules := Upkeep{To: u.To, Published: u.Published}
	return u.eachAffected(ctx, before, after, func(n *tree.Node, _ *tree.Content) error {
		state, err := n.State(ctx)
		if err != nil {
			return err
		}
		if err := rules.checkContent(ctx, after, tree.Effect{UUID: n.UUID, After: state}); err != nil {
			return about(ctx, after, n.UUID, err)
		}
		return u.To.checkChildren(ctx, n)
	})
}

func (t *Type) hasRequired() bool {
	return slices.ContainsFunc(t.Fields, func(f *Field) bool { return f.Required })
}

// CheckComplete tests that a whole draft, under this schema, can replace a published snapshot. It reads only
// what differs, unless a type has changed under its nodes.
func (s *Schema) CheckComplete(ctx context.Context, published *tree.Snapshot, old *Schema, draft *tree.Snapshot) error {
	if !slices.ContainsFunc(s.Types, (*Type).hasRequired) {
		return nil
	}
	check := func(n *tree.Node, content *tree.Content) error {
		return about(ctx, draft, n.UUID, s.complete(content.Fields))
	}
	x := translation{from: old, to: s}
	if !s.Same(old) && (x.touchesAny() || slices.ContainsFunc(old.Types, func(t *Type) bool { return t.IsNode() && !x.unchanged(t) })) {
		return draft.Root().Walk(ctx, check)
	}
	var group []*tree.Node
	for change, err := range tree.Diff(ctx, published, draft, tree.Added|tree.Updated, nil) {
		if group = append(group, change.After); err == nil && len(group) == 512 {
			group, err = group[:0], tree.Visit(ctx, group, check)
		}
		if err != nil {
			return err
		}
	}
	return tree.Visit(ctx, group, check)
}

// Verify checks that a snapshot's index has exactly the entries that its nodes call for.
func (s *Schema) Verify(ctx context.Context, snapshot *tree.Snapshot) error {
	m, err := openIndex(ctx, snapshot)
	if err != nil {
		return err
	}
	wanted := 0
	err = snapshot.Root().Walk(ctx, func(n *tree.Node, _ *tree.Content) error {
		state, err := n.State(ctx)
		for _, stem := range s.stems(state) {
			var found bool
			if _, found, err = m.Get(ctx, stem+string(n.UUID[:])); !found {
				return cmp.Or(err, errStaleIndex(n.UUID))
			}
			wanted++
		}
		return err
	})
	if err == nil && wanted != m.Len() {
		return fault.New(fault.Corrupt, "the index has %d entries, but the content calls for %d", m.Len(), wanted)
	}
	return err
}
