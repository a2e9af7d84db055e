package tree

import (
	"cmp"

	"treecms/internal/codec"
	"treecms/internal/fault"
	"treecms/store"
)

// ConflictKind says what two sides disagree about.
type ConflictKind string

// The kinds of conflict.
const (
	FieldConflict ConflictKind = "FIELD"
	EditDelete    ConflictKind = "EDIT_DELETE"
	MoveMove      ConflictKind = "MOVE_MOVE"
	ParentDeleted ConflictKind = "PARENT_DELETED"
	NameTaken     ConflictKind = "NAME_TAKEN"
	Cycle         ConflictKind = "CYCLE"
	Settings      ConflictKind = "CONTENT_TYPES"
)

// Conflict is a pair of changes that cannot both stand.
type Conflict struct {
	Key                string // changes whenever anything below does
	Kind               ConflictKind
	Node               Ref // the UUID, and the path on my side if it has one there, or else on theirs
	Field, Locale      string
	Base, Mine, Theirs string // JSON, or "" for nothing
}

// Side is one of the two sides of a merge.
type Side int

// The sides. The zero Side is neither.
const (
	Mine Side = iota + 1
	Theirs
)

// Resolution settles a conflict by taking a side or by giving a new value.
type Resolution struct {
	Conflict string // its Key
	Take     Side
	Value    string // JSON, or "" for none
}

func (r Resolution) invalid(why string) error {
	return fault.At(fault.New(fault.Invalid, "the resolution of conflict %.60q %s", r.Conflict, why), "resolutions")
}

// sides is one node in the three snapshots of a merge, nil where it does not exist.
type sides struct{ base, mine, theirs *Node }

func (s sides) conflict(kind ConflictKind) Conflict {
	n := cmp.Or(s.mine, s.theirs, s.base)
	c := Conflict{Kind: kind}
	if n.UUID != RootUUID {
		c.Node = n.Ref()
		c.Node.UUID = n.UUID
	}
	return c
}

// describe fills in the three values.
func (s sides) describe(c Conflict, value func(*Node) string) Conflict {
	for target, n := range map[*string]*Node{&c.Base: s.base, &c.Mine: s.mine, &c.Theirs: s.theirs} {
		if n != nil {
			*target = value(n)
		}
	}
	return c
}

func quotedRef(n *Node) string { return Quote(n.Ref().String()) }

// sealed returns the conflict with its key. detail is whatever else a resolution would depend on.
func (c Conflict) sealed(detail string) Conflict {
	all := codec.Writer{}.Text(string(c.Kind)).UUID(c.Node.UUID).Text(c.Field).Text(c.Locale).Text(c.Base).Text(c.Mine).Text(c.Theirs).Text(detail)
	c.Key = store.Sum(all).String()[:24]
	return c
}

// threeWay returns the value that keeps each side's change, if they do not clash.
func threeWay[T comparable](base, mine, theirs T) (T, bool) {
	if mine == base {
		return theirs, true
	}
	return mine, theirs == base || theirs == mine
}
