package forest_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"treecms/internal/tree"
)

// model is a plain mutable tree: what a snapshot must equal.
type model map[uuid.UUID]item

type item struct {
	Parent   uuid.UUID // nil for the root
	Name     string
	Attrs    map[string]string
	Children []uuid.UUID
}

func (m model) clone() model {
	out := model{}
	for id, it := range m {
		out[id] = item{it.Parent, it.Name, maps.Clone(it.Attrs), slices.Clone(it.Children)}
	}
	return out
}

// read turns a snapshot into a model, and checks that every way to reach a node agrees.
func read(t testing.TB, s *tree.Snapshot) model {
	t.Helper()
	m := model{}
	err := s.Root().Walk(t.Context(), func(n *tree.Node, content *tree.Content) error {
		if _, twice := m[n.UUID]; twice {
			t.Fatalf("%s is in the tree twice", n.UUID)
		}
		for _, found := range []*tree.Node{must(s.Find(t.Context(), n.UUID)), must(s.Resolve(t.Context(), n.Ref()))} {
			if found == nil || found.ID != n.ID || found.Path() != n.Path() {
				t.Fatalf("%s cannot be found again", n.Ref())
			}
		}
		it := item{Name: n.Name, Attrs: map[string]string{}}
		for _, attr := range content.Attrs {
			it.Attrs[attr.Name] = attr.Value
		}
		if parent := n.Parent(); parent != nil {
			it.Parent = parent.UUID
			m.splice(parent.UUID, len(m[parent.UUID].Children), n.UUID)
		}
		m[n.UUID] = it
		return nil
	})
	return must(m, err)
}

func (m model) ids() []uuid.UUID {
	var ids []uuid.UUID
	for id, it := range m {
		if it.Parent == uuid.Nil {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b uuid.UUID) int { return bytes.Compare(a[:], b[:]) })
	for i := 0; i < len(ids); i++ {
		ids = append(ids, m[ids[i]].Children...)
	}
	return ids
}

func (m model) splice(parent uuid.UUID, index int, child uuid.UUID) {
	it := m[parent]
	it.Children = slices.Insert(it.Children, index, child)
	m[parent] = it
}

func (m model) unlink(id uuid.UUID) {
	parent := m[m[id].Parent]
	parent.Children = slices.DeleteFunc(parent.Children, func(c uuid.UUID) bool { return c == id })
	m[m[id].Parent] = parent
}

func (m model) erase(id uuid.UUID) {
	for _, child := range m[id].Children {
		m.erase(child)
	}
	delete(m, id)
}

func (m model) under(id, top uuid.UUID) bool {
	return id == top || id != uuid.Nil && m.under(m[id].Parent, top)
}

func (m model) taken(parent uuid.UUID, name string, except uuid.UUID) bool {
	return slices.ContainsFunc(m[parent].Children, func(c uuid.UUID) bool { return c != except && strings.EqualFold(m[c].Name, name) })
}

func (m model) path(id uuid.UUID) string {
	if m[id].Parent == uuid.Nil {
		return ""
	}
	return m.path(m[id].Parent) + "/" + m[id].Name
}

// author makes random edits, and applies each to its model.
type author struct {
	*rand.Rand
	model model
	names int // how many names it chooses from
}

func (a author) any() uuid.UUID {
	ids := a.model.ids()
	return ids[a.IntN(len(ids))]
}

func (a author) ref(id uuid.UUID) tree.Ref {
	if a.IntN(2) == 0 {
		return tree.Ref{UUID: id}
	}
	return path(strings.ToUpper(a.model.path(id)))
}

// place chooses a place among a parent's children, not counting one that is moving, and returns its index.
func (a author) place(parent, moving uuid.UUID) (tree.Anchor, int) {
	siblings := slices.DeleteFunc(slices.Clone(a.model[parent].Children), func(c uuid.UUID) bool { return c == moving })
	if len(siblings) == 0 {
		return tree.Anchor{}, 0
	}
	i := a.IntN(len(siblings))
	switch ref := a.ref(siblings[i]); a.IntN(3) {
	case 0:
		return tree.Anchor{Before: &ref}, i
	case 1:
		return tree.Anchor{After: &ref}, i + 1
	default:
		return tree.Anchor{After: new(a.ref(siblings[len(siblings)-1]))}, len(siblings)
	}
}

// edit returns a random edit, and whether it is valid. An invalid one leaves the model as it was.
func (a author) edit() (tree.Edit, bool) {
	m, id, parent := a.model, a.any(), a.any()
	name := fmt.Sprint([]string{"n", "N"}[a.IntN(2)], a.IntN(a.names))
	switch kind := a.IntN(12); {
	case kind < 4 || m[id].Parent == uuid.Nil && kind > 6:
		anchor, index := a.place(parent, uuid.Nil)
		edit := tree.Add{Parent: a.ref(parent), Name: name, Anchor: anchor, Fields: tree.Fields{Attrs: text("a", name)}}
		for i := range edit.UUID {
			edit.UUID[i] = byte(a.Uint32())
		}
		if m.taken(parent, name, uuid.Nil) {
			return edit, false
		}
		m[edit.UUID] = item{Parent: parent, Name: name, Attrs: map[string]string{"a": tree.Quote(name)}}
		m.splice(parent, index, edit.UUID)
		return edit, true
	case kind < 7:
		set := text(string(rune('a'+a.IntN(3))), strings.Repeat(name, a.IntN(2)*150+1))
		if m[id].Attrs[set[0].Name] = set[0].Value; a.IntN(5) == 0 {
			set[0].Value = ""
			delete(m[id].Attrs, set[0].Name)
		}
		return tree.Update{Node: a.ref(id), Set: set}, true
	case kind < 11:
		if a.IntN(3) == 0 {
			parent = m[id].Parent
		}
		if a.IntN(3) > 0 {
			name = m[id].Name
		}
		anchor, index := a.place(parent, id)
		edit := tree.Move{Node: a.ref(id), Parent: new(a.ref(parent)), Name: &name, Anchor: anchor}
		if m.under(parent, id) || m.taken(parent, name, id) {
			return edit, false
		}
		m.unlink(id)
		m[id] = item{parent, name, m[id].Attrs, m[id].Children}
		m.splice(parent, index, id)
		return edit, true
	default:
		edit := tree.Remove{Node: a.ref(id)}
		m.unlink(id)
		m.erase(id)
		return edit, true
	}
}

// edits returns n valid edits.
func (a author) edits(n int) []tree.Edit {
	var list []tree.Edit
	for len(list) < n {
		if edit, ok := a.edit(); ok {
			list = append(list, edit)
		}
	}
	return list
}

// grown returns an author for a site, after a first commit of random edits.
func grown(f site, seed uint64, names, edits int) author {
	a := author{rand.New(rand.NewPCG(seed, 7)), read(f.t, f.view(draft).Snapshot), names}
	f.edit(a.edits(edits)...)
	return a
}

// fork returns an author with the same source of randomness and a model of its own.
func (a author) fork() author { return author{a.Rand, a.model.clone(), a.names} }
