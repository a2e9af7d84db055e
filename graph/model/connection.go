package model

import "context"

// Page is one page of a list. Cursors are made only if they are asked for.
type Page[T any] struct {
	Nodes       []T
	Cursor      func(T) string
	HasPrevious bool
	HasNext     bool
}

func (p *Page[T]) PageInfo() *PageInfo {
	info := &PageInfo{HasNextPage: p.HasNext, HasPreviousPage: p.HasPrevious}
	if len(p.Nodes) > 0 {
		info.StartCursor, info.EndCursor = new(p.Cursor(p.Nodes[0])), new(p.Cursor(p.Nodes[len(p.Nodes)-1]))
	}
	return info
}

// PageInfo says where a page lies in its list.
type PageInfo struct {
	HasNextPage, HasPreviousPage bool
	StartCursor, EndCursor       *string
}

// NodeVersionConnection is a page of node versions.
type NodeVersionConnection struct{ Page[NodeVersion] }

// RevisionConnection is a page of revisions.
type RevisionConnection struct{ Page[Revision] }

// ChangeConnection is a page of changes.
type ChangeConnection struct{ Page[Change] }

// DeletionConnection is a page of removed subtrees.
type DeletionConnection struct{ Page[Deletion] }

// NodeConnection is a page of nodes.
type NodeConnection struct {
	Page[Node]
	Count func(context.Context) (int, error)
}

func (c *NodeConnection) TotalCount(ctx context.Context) (int, error) { return c.Count(ctx) }

func (c *NodeConnection) Edges() []NodeEdge {
	edges := make([]NodeEdge, len(c.Nodes))
	for i, node := range c.Nodes {
		edges[i] = NodeEdge{c.Cursor(node), node}
	}
	return edges
}

// NodeEdge is a node and its cursor.
type NodeEdge struct {
	Cursor string
	Node   Node
}
