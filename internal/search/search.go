// Package search finds nodes for a person who is typing: by words of a name or title, by path, or by UUID.
//
// It has no index. It reads at most MaxScanned nodes, and says so if that was not all of them.
package search

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"treecms/internal/contenttype"
	"treecms/internal/forest"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
)

// MaxScanned is the most nodes that one search reads.
const MaxScanned = 20_000

const batch = 500

// Result is the matches, and whether the search ended before MaxScanned did.
type Result struct {
	Nodes    []*tree.Node
	Complete bool
}

type search struct {
	Result
	view    *forest.View
	types   []string // nil for any
	words   []string // folded
	limit   int
	scanned int
}

// Find returns up to limit matches. Unless types is nil, they have one of those.
func Find(ctx context.Context, view *forest.View, text string, types []string, limit int) (Result, error) {
	s := &search{Result: Result{Complete: true}, view: view, types: types, limit: limit}
	err := s.run(ctx, strings.TrimSpace(text))
	return s.Result, err
}

func (s *search) run(ctx context.Context, text string) error {
	if id, err := uuid.Parse(text); err == nil && id != tree.RootUUID {
		node, err := s.view.Snapshot.Find(ctx, id)
		if node == nil {
			return err
		}
		return s.consider(ctx, node)
	}
	if ref, err := tree.ParseRef(text); err == nil && strings.Contains(text, "/") {
		return s.byPath(ctx, ref)
	} else if strings.HasPrefix(text, "/") {
		return s.byPath(ctx, tree.Ref{Path: text})
	}
	s.words = strings.Fields(tree.Fold(text))
	if s.types == nil || len(s.view.Schema.Types) == 0 {
		return s.walk(ctx, s.view.Snapshot.Root(), 0)
	}
	for _, t := range s.view.Schema.Types {
		if t.IsNode() && slices.Contains(s.types, t.Name) {
			if err := s.byType(ctx, t); err != nil {
				return err
			}
		}
	}
	return nil
}

// byPath finds the node at a path, then the nodes beside it that match the path's last part. With no tree, it tries all.
func (s *search) byPath(ctx context.Context, ref tree.Ref) error {
	roots, err := s.view.Snapshot.Root().Children(ctx, ordmap.Range{Limit: MaxScanned})
	if err != nil {
		return err
	}
	folder, last := ref.Path[:strings.LastIndexByte(ref.Path, '/')], ref.Path[strings.LastIndexByte(ref.Path, '/')+1:]
	s.words = strings.Fields(tree.Fold(last))
	for _, root := range roots {
		if ref.Tree != "" && tree.Fold(ref.Tree) != tree.Fold(root.Name) {
			continue
		}
		exact, err := root.At(ctx, ref.Path)
		if exact != nil {
			err = s.consider(ctx, exact)
		}
		if err != nil {
			return err
		}
		parent, err := root.At(ctx, folder)
		if parent != nil {
			err = s.walk(ctx, parent, 1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *search) walk(ctx context.Context, top *tree.Node, depth int) error {
	for trail := tree.Trail(nil); s.goesOn(); {
		nodes, err := top.Descendants(ctx, depth, trail, batch)
		if err == nil {
			err = s.consider(ctx, nodes...)
		}
		if err != nil || len(nodes) < batch {
			return err
		}
		trail = nodes[batch-1].TrailFrom(top)
	}
	return nil
}

// byType reads only the nodes of a type, however many others there are.
func (s *search) byType(ctx context.Context, t *contenttype.Type) error {
	query := contenttype.Query{Snapshot: s.view.Snapshot, Type: t, Spend: s.view.Session().Spend}
	for after := ""; s.goesOn(); {
		items, err := query.List(ctx, contenttype.Window{After: after, Limit: batch})
		if err != nil {
			return err
		}
		nodes := make([]*tree.Node, len(items))
		for i, item := range items {
			nodes[i], after = item.Node, item.Key
		}
		if err := s.consider(ctx, nodes...); err != nil || len(nodes) < batch {
			return err
		}
	}
	return nil
}

func (s *search) goesOn() bool {
	if len(s.Nodes) < s.limit && s.scanned >= MaxScanned {
		s.Complete = false
	}
	return len(s.Nodes) < s.limit && s.Complete
}

func (s *search) consider(ctx context.Context, nodes ...*tree.Node) error {
	s.scanned += len(nodes)
	if err := s.view.Session().Spend(len(nodes)); err != nil {
		return err
	}
	if err := tree.Preload(ctx, nodes); err != nil {
		return err
	}
	for _, node := range nodes {
		content, err := node.Content(ctx)
		if err != nil || len(s.Nodes) == s.limit {
			return err
		}
		if s.matches(node, content) && !slices.ContainsFunc(s.Nodes, func(found *tree.Node) bool { return found.UUID == node.UUID }) {
			s.Nodes = append(s.Nodes, node)
		}
	}
	return nil
}

func (s *search) matches(node *tree.Node, content *tree.Content) bool {
	if s.types != nil && !slices.Contains(s.types, content.Type) {
		return false
	}
	title, _ := tree.Unquote(content.Get("title", s.view.Chain))
	name, _ := tree.Unquote(content.Get("name", s.view.Chain))
	text := tree.Fold(node.Name + " " + title + " " + name)
	return !slices.ContainsFunc(s.words, func(word string) bool { return !strings.Contains(text, word) })
}
