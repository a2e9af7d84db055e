package tree

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"treecms/internal/fault"
)

// mergePlace merges a node's parent and name separately, so that a move and a rename both survive.
// Order never conflicts: if both sides reordered a node, it goes where I put it.
func (m *merger) mergePlace(ctx context.Context, d *draft, s sides) error {
	var base place
	if s.base != nil {
		base = s.base.place()
	}
	mine, theirs := s.mine.place(), s.theirs.place()
	if mine == base {
		return nil
	}
	parent, ok := threeWay(base.parent, mine.parent, theirs.parent)
	if !ok {
		c := s.describe(s.conflict(MoveMove), func(n *Node) string { return quotedRef(n.parent) })
		c.Field = "parent"
		r, ok := m.settle(c, "")
		if m.undecided[d] = !ok; ok && r.Take == 0 {
			return r.invalid("must take a side")
		}
		parent = pick(r, mine.parent, theirs.parent, theirs.parent)
	}
	name, ok := threeWay(base.name, mine.name, theirs.name)
	if !ok {
		c := s.describe(s.conflict(MoveMove), func(n *Node) string { return Quote(n.Name) })
		c.Field = "name"
		r, ok := m.settle(c, "")
		value, err := r.name()
		if err != nil {
			return err
		}
		name, m.undecided[d] = pick(r, mine.name, theirs.name, value), m.undecided[d] || !ok
	}
	position := theirs.position
	if parent == mine.parent && (parent != theirs.parent || mine.parent != base.parent || mine.position != base.position) {
		position = mine.position
	}
	target, err := m.get(ctx, parent)
	if err == nil && !m.undecided[d] {
		d.attach(target, name, position)
	}
	return err
}

// name returns the resolution's value as a node's name, or "" if it has no value.
func (r Resolution) name() (string, error) {
	if r.Value == "" {
		return "", nil
	}
	name, ok := Unquote(r.Value)
	if !ok {
		return "", r.invalid("needs a name, as a string")
	}
	return name, fault.At(CheckName(name), "resolutions")
}

// mend carries out the settled removals, then looks for what keeps the result from being a tree.
func (m *merger) mend(ctx context.Context) error {
	// What is kept comes last, so that keeping a node outweighs dropping its ancestor.
	for _, n := range m.drops {
		other := m.base
		if n.snapshot == other {
			other = m.options.Mine
		}
		if err := m.follow(ctx, other, m.drafts[n.UUID]); err != nil {
			return err
		}
	}
	for _, n := range m.keeps {
		if err := m.keep(ctx, n); err != nil {
			return err
		}
	}
	// A resolution can solve other problems or raise new ones, so look again after each round that used any.
	reported := len(m.conflicts)
	for left := -1; left != len(m.unused); {
		left, m.conflicts = len(m.unused), m.conflicts[:reported]
		problems, err := m.problems(ctx)
		for i := 0; i < len(problems) && err == nil; i++ {
			err = m.mendProblem(ctx, problems[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// keep brings back a node that the other side removed, with the ancestors and descendants that went with it.
func (m *merger) keep(ctx context.Context, n *Node) error {
	if err := m.follow(ctx, n.snapshot, m.drafts[n.UUID]); err != nil {
		return err
	}
	dropped := map[uuid.UUID]bool{}
	for _, n := range m.drops {
		dropped[n.UUID] = true
	}
	return n.Walk(ctx, func(below *Node, _ *Content) error {
		if dropped[below.UUID] = dropped[below.UUID] || dropped[below.parent.UUID]; dropped[below.UUID] {
			return nil
		}
		d, err := m.get(ctx, below.UUID)
		if err != nil || d.parent != nil || m.undecided[d] {
			return err
		}
		return m.bring(ctx, d, below)
	})
}

// follow makes a node's existence and place those of one side, with what that takes: its missing ancestors come
// back, or else its children follow too.
func (m *merger) follow(ctx context.Context, side *Snapshot, d *draft) error {
	n, err := side.Find(ctx, d.id)
	if err != nil {
		return err
	}
	if n == nil {
		d.drop()
		children, err := m.children(ctx, d)
		for i := 0; i < len(children) && err == nil; i++ {
			err = m.follow(ctx, side, children[i])
		}
		return err
	}
	for err = m.bring(ctx, d, n); err == nil && d.parent != m.root && d.parent.parent == nil; err = m.bring(ctx, d, n) {
		d, n = d.parent, n.parent
	}
	return err
}

func (m *merger) mendProblem(ctx context.Context, p problem) error {
	if p.kind == NameTaken {
		p.nodes = slices.DeleteFunc(p.nodes, func(d *draft) bool { return m.undecided[d] })
	}
	if p.kind == NameTaken && len(p.nodes) < 2 || slices.ContainsFunc(p.nodes, func(d *draft) bool { return m.undecided[d] }) {
		return nil
	}
	if p.kind == ParentDeleted {
		p.nodes = p.nodes[:1]
	}
	subject, s, detail, err := m.subject(ctx, p)
	if err != nil {
		return err
	}
	r, ok := m.settle(s.describe(s.conflict(p.kind), quotedRef), detail)
	switch {
	case !ok:
		return nil
	case r.Take == 0 && p.kind != NameTaken:
		return r.invalid("must take a side")
	case r.Take == 0:
		name, err := r.name()
		if err == nil && subject.parent != nil {
			subject.attach(subject.parent, name, subject.position)
		}
		return err
	}
	for i := 0; i < len(p.nodes) && err == nil; i++ {
		err = m.follow(ctx, m.side(r.Take), p.nodes[i])
	}
	return err
}

// subject returns the node that a problem is reported for, which is one that I placed if there is any.
// detail names all the subtrees involved, since a resolution may drop them.
func (m *merger) subject(ctx context.Context, p problem) (subject *draft, s sides, detail string, err error) {
	for _, d := range p.nodes {
		all := [3]*Node{}
		for i, side := range []*Snapshot{m.options.Base, m.options.Mine, m.base} {
			if all[i], err = side.Find(ctx, d.id); err != nil {
				return nil, sides{}, "", err
			} else if all[i] != nil {
				detail += all[i].ID.String()
			}
		}
		if subject == nil || subject.was != nil && !subject.relocated() {
			subject, s = d, sides{all[0], all[1], all[2]}
		}
	}
	return subject, s, detail, nil
}
