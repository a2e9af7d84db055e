package model

import (
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/tree"
)

// Tree is a tree in one view.
type Tree struct{ Root Node }

// ID differs from the root's, for client caches that do not look at the type.
func (t *Tree) ID() string { return t.Root.ID() + "/tree" }

func (t *Tree) Name() string { return t.Root.Name() }

// NodeVersion is a stored version of a node. Its content is read when a field first needs it.
type NodeVersion struct {
	Forest *Forest
	Stored *tree.Node
}

func (v *NodeVersion) UUID() uuid.UUID { return v.Stored.UUID }

func (v *NodeVersion) Version() string { return v.Stored.Version.String() }

func (v *NodeVersion) NodeID() tree.ID { return v.Stored.ID }

func fromContent[T any](v *NodeVersion, read func(*tree.Content) T) (value T, err error) {
	content, err := v.Stored.Content(v.Forest.request)
	if err != nil {
		return value, err
	}
	return read(content), nil
}

func (v *NodeVersion) Number() (int, error) {
	return fromContent(v, func(c *tree.Content) int { return c.Number })
}

func (v *NodeVersion) Type() (*string, error) {
	return fromContent(v, func(c *tree.Content) *string { return OrNull(c.Type) })
}

func (v *NodeVersion) Author() (*string, error) {
	return fromContent(v, func(c *tree.Content) *string { return OrNull(v.Forest.View.Author(c)) })
}

func (v *NodeVersion) Time() (time.Time, error) {
	return fromContent(v, func(c *tree.Content) time.Time { return c.Time })
}

func (v *NodeVersion) Attributes() (json.RawMessage, error) {
	return fromContent(v, func(c *tree.Content) json.RawMessage { return c.AppendJSON(nil, v.Forest.View.Chain) })
}

func (v *NodeVersion) StoredAttributes(locale *string) (json.RawMessage, error) {
	view := v.Forest.View
	if locale == nil {
		locale = &view.Locale
	}
	stored, err := view.Schema.Locales.Stored(*locale)
	if err != nil {
		return nil, fault.New(fault.BadRequest, "%s", fault.From(err).Message)
	}
	return fromContent(v, func(c *tree.Content) json.RawMessage {
		own := slices.DeleteFunc(slices.Clone(c.Attrs), func(attr tree.Attr) bool { return attr.Locale != stored })
		return tree.Fields{Attrs: own}.AppendJSON(nil, []string{stored})
	})
}

// Node is a version in its place in a view.
type Node struct{ NodeVersion }

// Place returns a node of this view, or nil for nil.
func (f *Forest) Place(node *tree.Node) *Node {
	if node == nil {
		return nil
	}
	return &Node{NodeVersion{f, node}}
}

func (n *Node) ID() string { return n.Forest.ID + "/" + n.Stored.UUID.String() }

func (n *Node) Name() string { return n.Stored.Name }

func (n *Node) Path() string { return n.Stored.Path() }

func (n *Node) Position() string { return hex.EncodeToString([]byte(n.Stored.Key())) }

func (n *Node) Parent() *Node { return n.Forest.Place(n.Stored.Parent()) }

func (n *Node) Tree() *Tree { return &Tree{*n.Forest.Place(n.Stored.Tree())} }

func (n *Node) Attribute(name string) (json.RawMessage, error) {
	return fromContent(&n.NodeVersion, func(c *tree.Content) json.RawMessage { return jsonOrNull(c.Get(name, n.Forest.View.Chain)) })
}

// jsonOrNull returns stored JSON, or nil for "", which stands for no value.
func jsonOrNull(text string) json.RawMessage {
	if text == "" {
		return nil
	}
	return json.RawMessage(text)
}
