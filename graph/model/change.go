package model

import (
	"encoding/json"
	"time"

	"github.com/google/uuid"

	"treecms/internal/tree"
)

// Change is a node that differs between two views.
type Change struct {
	From, To *Forest
	Stored   tree.Change
}

func (c *Change) UUID() uuid.UUID { return c.Stored.UUID() }

func (c *Change) Before() *Node { return c.From.Place(c.Stored.Before) }

func (c *Change) After() *Node { return c.To.Place(c.Stored.After) }

var changeKinds = map[ChangeKind]tree.Kinds{
	ChangeKindAdded: tree.Added, ChangeKindUpdated: tree.Updated, ChangeKindMoved: tree.Moved,
	ChangeKindRenamed: tree.Renamed, ChangeKindReordered: tree.Reordered, ChangeKindRemoved: tree.Removed,
}

func (c *Change) Kinds() []ChangeKind {
	var kinds []ChangeKind
	for _, kind := range AllChangeKind {
		if c.Stored.Kinds&changeKinds[kind] != 0 {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func (c *Change) Fields() ([]FieldChange, error) {
	before, after, err := c.Stored.Contents(c.To.request)
	if err != nil {
		return nil, err
	}
	var fields []FieldChange
	for _, field := range before.Changes(after.Fields) {
		fields = append(fields, FieldChange{field.Name, OrNull(field.Locale), jsonOrNull(field.Before), jsonOrNull(field.After)})
	}
	return fields, nil
}

// FieldChange is an attribute that differs between two views.
type FieldChange struct {
	Name          string
	Locale        *string
	Before, After json.RawMessage
}

// Deletion is a subtree that was removed.
type Deletion struct {
	NodeID     tree.ID
	UUID       uuid.UUID
	Tree, Path string
	Size       int
	Author     string
	Time       time.Time
	Key        string // for its cursor
}

// SyncPage is one step of a client's copy of a view.
type SyncPage struct {
	Nodes   []Node
	Removed []uuid.UUID
	Token   string
	HasMore bool
}
