package resolver

import (
	"context"
	"slices"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"treecms/graph/model"
	"treecms/internal/paging"
	"treecms/internal/tree"
)

// listOf counts and loads the nodes of a list, and wraps each as the field's type.
func listOf[T any](ctx context.Context, f *model.Forest, nodes []*tree.Node, wrap func(model.NodeVersion) T) ([]T, error) {
	if err := load(ctx, f, nodes); err != nil {
		return nil, err
	}
	list := make([]T, len(nodes))
	for i, node := range nodes {
		list[i] = wrap(model.NodeVersion{Forest: f, Stored: node})
	}
	return list, nil
}

func asNode(v model.NodeVersion) model.Node { return model.Node{NodeVersion: v} }

// load counts nodes and, if the running field's selections will need their records, reads those together.
func load(ctx context.Context, f *model.Forest, nodes []*tree.Node) error {
	if err := f.View.Session().Spend(len(nodes)); err != nil || !needsRecords(graphql.GetFieldContext(ctx).Field.Selections) {
		return err
	}
	return tree.Preload(ctx, nodes)
}

// needsRecords is false if the selections ask only for what a node's parent knows of it.
func needsRecords(selections ast.SelectionSet) bool {
	return slices.ContainsFunc(selections, func(selection ast.Selection) bool {
		switch selection := selection.(type) {
		case *ast.InlineFragment:
			return needsRecords(selection.SelectionSet)
		case *ast.FragmentSpread:
			return needsRecords(selection.Definition.SelectionSet)
		case *ast.Field:
			switch selection.Name {
			case "nodes", "edges", "node", "root", "before", "after":
				return needsRecords(selection.SelectionSet)
			case "__typename", "id", "uuid", "version", "nodeID", "name", "path", "position", "tree", "parent", "ancestors", "cursor", "pageInfo", "totalCount",
				"kinds", "removed", "token", "hasMore":
				return false
			}
		}
		return true
	})
}

func nodeConnection(ctx context.Context, f *model.Forest, page paging.Page, count func(context.Context) (int, error)) (*model.NodeConnection, error) {
	nodes, err := listOf(ctx, f, page.Nodes, asNode)
	cursor := func(n model.Node) string { return page.Cursor(n.Stored) }
	return &model.NodeConnection{Page: retyped(page, nodes, cursor), Count: count}, err
}

// noNodes is the list below a node that is gone.
func noNodes() *model.NodeConnection {
	return &model.NodeConnection{Count: func(context.Context) (int, error) { return 0, nil }}
}

func versionConnection(ctx context.Context, f *model.Forest, page paging.Page) (*model.NodeVersionConnection, error) {
	versions, err := listOf(ctx, f, page.Nodes, func(v model.NodeVersion) model.NodeVersion { return v })
	cursor := func(v model.NodeVersion) string { return page.Cursor(v.Stored) }
	return &model.NodeVersionConnection{Page: retyped(page, versions, cursor)}, err
}

func retyped[T any](page paging.Page, items []T, cursor func(T) string) model.Page[T] {
	return model.Page[T]{Nodes: items, Cursor: cursor, HasPrevious: page.HasPrevious, HasNext: page.HasNext}
}
