package tree

import (
	"cmp"
	"context"
	"slices"

	"treecms/internal/fault"
	"treecms/store/loader"
)

// Merge is my changes since a base, to be brought into the snapshot that a transaction edits, which is theirs.
// It costs what my changes cost, however much they have changed.
type Merge struct {
	Base, Mine  *Snapshot
	Resolutions []Resolution
	// Strict makes it a conflict when both sides give a field the same new value. Two clients that each add one
	// to a counter have not made the same change.
	Strict bool
	// KeepMyContent keeps the author and history of content that only I changed. Mine must be in the store.
	KeepMyContent bool
	// Prepare, if set, is called once the settings are merged, before any node is. It returns
	// a function that translates a side's fields to those settings.
	Prepare func() (translate func(side *Snapshot, f Fields) Fields, err error)
}

// Merge merges three-way, by UUID and by field. If it returns conflicts, the transaction must be dropped.
// Resolutions that fit no conflict are returned as unused.
func (t *Txn) Merge(ctx context.Context, options Merge) (conflicts []Conflict, unused []Resolution, err error) {
	m := merger{Txn: t, options: options, unused: map[string]Resolution{}, undecided: map[*draft]bool{}}
	for _, r := range options.Resolutions {
		if (r.Take == 0) == (r.Value == "") {
			return nil, nil, r.invalid("must have either a side to take or a value")
		}
		if earlier, twice := m.unused[r.Conflict]; twice && earlier != r {
			return nil, nil, r.invalid("is given twice, with different answers")
		}
		m.unused[r.Conflict] = r
	}
	if err := m.run(ctx); err != nil {
		return nil, nil, err
	}
	unused = slices.DeleteFunc(slices.Clone(options.Resolutions), func(r Resolution) bool { return m.unused[r.Conflict] != r })
	return m.conflicts, unused, nil
}

type merger struct {
	*Txn
	options   Merge
	translate func(*Snapshot, Fields) Fields
	unused    map[string]Resolution
	conflicts []Conflict
	undecided map[*draft]bool // its place or existence is in conflict, so it can be part of no other problem
	drops     []*Node         // settled edits against deletes, as the side that edited has them
	keeps     []*Node
}

// settle returns a conflict's resolution, which it uses up, or reports the conflict.
func (m *merger) settle(c Conflict, detail string) (Resolution, bool) {
	c = c.sealed(detail)
	r, ok := m.unused[c.Key]
	if delete(m.unused, c.Key); !ok {
		m.conflicts = append(m.conflicts, c)
	}
	return r, ok
}

func (m *merger) run(ctx context.Context) error {
	if err := m.mergeFields(ctx, m.root, sides{m.options.Base.Root(), m.options.Mine.Root(), m.base.Root()}); err != nil || len(m.conflicts) > 0 {
		return err // what a node's fields mean depends on the settings, so those are agreed first
	}
	if m.options.Prepare != nil {
		var err error
		if m.translate, err = m.options.Prepare(); err != nil {
			return err
		}
	}
	var group []Change
	for change, err := range Diff(ctx, m.options.Base, m.options.Mine, Visible, nil) {
		if err != nil {
			return err
		}
		if group = append(group, change); len(group) == walkGroup {
			if err := m.mergeGroup(ctx, group); err != nil {
				return err
			}
			group = group[:0]
		}
	}
	if err := m.mergeGroup(ctx, group); err != nil {
		return err
	}
	return m.mend(ctx)
}

func (m *merger) mergeGroup(ctx context.Context, group []Change) error {
	all, err := loader.Map(ctx, group, func(ctx context.Context, c Change) (sides, error) {
		theirs, err := m.base.Find(ctx, c.UUID())
		if err == nil {
			err = Preload(ctx, []*Node{c.Before, c.After, theirs})
		}
		return sides{c.Before, c.After, theirs}, err
	})
	for i := 0; i < len(all) && err == nil; i++ {
		err = m.mergeNode(ctx, all[i])
	}
	return err
}

func (m *merger) mergeNode(ctx context.Context, s sides) error {
	if s.mine == nil && s.theirs == nil {
		return nil
	}
	if s.theirs != nil {
		m.open(s.theirs) // spares get a lookup
	}
	d, err := m.get(ctx, cmp.Or(s.mine, s.theirs).UUID)
	switch {
	case err != nil:
		return err
	case s.base != nil && (s.mine == nil || s.theirs == nil):
		return m.mergeRemoval(ctx, d, s)
	case s.theirs == nil:
		return m.bring(ctx, d, s.mine)
	}
	if err := m.mergeFields(ctx, d, s); err != nil {
		return err
	}
	return m.mergePlace(ctx, d, s)
}

// mergeRemoval handles a node that one side removed. A change of order alone does not hold it back.
func (m *merger) mergeRemoval(ctx context.Context, d *draft, s sides) error {
	kept := cmp.Or(s.mine, s.theirs)
	kinds, err := Pair{s.base, kept}.Kinds(ctx)
	if err != nil {
		return err
	}
	before, after, err := m.fields(ctx, s.base, kept)
	if err != nil {
		return err
	}
	if kinds&(Moved|Renamed) == 0 && before.Equal(after) {
		d.drop()
		return nil
	}
	c := s.describe(s.conflict(EditDelete), func(n *Node) string {
		fields := after
		if n == s.base {
			fields = before
		}
		return string(fields.AppendJSON(nil, nil))
	})
	r, ok := m.settle(c, kept.Ref().String()+kept.Version.String())
	switch {
	case !ok:
		m.undecided[d] = true
	case r.Take == 0:
		return r.invalid("must take a side")
	case m.side(r.Take) == kept.snapshot:
		m.keeps = append(m.keeps, kept)
	default:
		m.drops = append(m.drops, kept)
	}
	return nil
}

func (m *merger) side(s Side) *Snapshot {
	if s == Mine {
		return m.options.Mine
	}
	return m.base
}

// fields returns two nodes' fields under the merged settings.
func (m *merger) fields(ctx context.Context, a, b *Node) (_, _ Fields, err error) {
	first, second, err := Pair{a, b}.Contents(ctx)
	if err != nil {
		return Fields{}, Fields{}, err
	}
	translated := func(n *Node, f Fields) Fields {
		if n == nil || m.translate == nil {
			return f
		}
		return m.translate(n.snapshot, f)
	}
	return translated(a, first.Fields), translated(b, second.Fields), nil
}

// bring puts a node where one side has it, with that side's fields if it has none.
func (m *merger) bring(ctx context.Context, d *draft, n *Node) error {
	if err := m.placeLike(ctx, d, n); err != nil || d.was != nil || d.edited() {
		return err
	}
	fields, _, err := m.fields(ctx, n, nil)
	if err != nil {
		return err
	}
	return m.adopt(ctx, d, fields, sides{mine: n})
}

// adopt gives a node its merged fields.
func (m *merger) adopt(ctx context.Context, d *draft, fields Fields, s sides) error {
	if err := m.setFields(d, fields); err != nil {
		problem := *fault.From(err)
		problem.Message, problem.Path = "after the merge, "+d.ref()+": "+problem.Message, nil
		return &problem
	}
	if !m.options.KeepMyContent {
		return nil
	}
	base, theirs, err := Pair{s.base, s.theirs}.Contents(ctx)
	if err != nil || base.encoded != theirs.encoded {
		return err
	}
	mine, err := s.mine.Content(ctx)
	if err == nil && mine.Equal(*d.fields) {
		d.fields, d.content = nil, mine
	}
	return err
}

func (m *merger) mergeFields(ctx context.Context, d *draft, s sides) error {
	base, mine, err := m.fields(ctx, s.base, s.mine)
	changes := base.Changes(mine)
	if err != nil || len(changes) == 0 {
		return err
	}
	theirs, _, err := m.fields(ctx, s.theirs, nil)
	if err != nil {
		return err
	}
	merged, set, clean := theirs, make([]Attr, 0, len(changes)), true
	for _, change := range changes {
		c := Conflict{Field: change.Name, Locale: change.Locale, Base: change.Before, Mine: change.After}
		if c.Theirs = theirs.Exact(c.Field, c.Locale); c.Field == TypeField {
			c.Theirs = quoteType(theirs.Type)
		}
		value, ok := m.mergeField(s, c)
		if clean = clean && ok; c.Field == TypeField {
			if merged.Type, ok = Unquote(value); !ok && value != "" && value != "null" {
				return fault.At(fault.New(fault.Invalid, "a type is named by a string"), "resolutions")
			}
		} else {
			set = append(set, Attr{c.Field, c.Locale, value})
		}
	}
	if merged = merged.With(set...); !clean || merged.Equal(theirs) {
		return nil
	}
	return m.adopt(ctx, d, merged, s)
}

func (m *merger) mergeField(s sides, c Conflict) (string, bool) {
	if value, ok := mergeValue(c.Base, c.Mine, c.Theirs); ok && (!m.options.Strict || c.Mine != c.Theirs) {
		return value, true
	}
	if c.Kind, c.Node = FieldConflict, s.conflict("").Node; s.mine.UUID == RootUUID {
		c.Kind = Settings
	}
	r, ok := m.settle(c, "")
	return pick(r, c.Mine, c.Theirs, r.Value), ok
}

func pick[T any](r Resolution, mine, theirs, value T) T {
	switch r.Take {
	case Mine:
		return mine
	case Theirs:
		return theirs
	default:
		return value
	}
}
