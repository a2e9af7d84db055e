package transfer

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"treecms/internal/contenttype"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
)

// anchor returns where the next child of a parent belongs: after the one before it in the source. A first child
// goes before what earlier imports made, and after what people did. The zero anchor is the end.
func (p *planner) anchor(ctx context.Context, up *parent, child uuid.UUID) (tree.Anchor, error) {
	switch {
	case up.was == nil:
		return tree.Anchor{}, nil
	case up.last != uuid.Nil:
		return tree.Anchor{After: &tree.Ref{UUID: up.last}}, nil
	}
	first, err := up.was.Children(ctx, ordmap.Range{Limit: 1})
	for len(first) > 0 && first[0].UUID != child && p.moving[first[0].UUID] { // it may have left
		first, err = up.was.Children(ctx, ordmap.Range{From: ordmap.After(first[0].Key()), Limit: 1})
	}
	if len(first) == 0 || first[0].UUID == child {
		return tree.Anchor{}, err
	}
	if _, imported, err := lastImported(ctx, first[0]); !imported {
		return tree.Anchor{}, err
	}
	return tree.Anchor{Before: &tree.Ref{UUID: first[0].UUID}}, nil
}

// reranked reports whether a page's file asks for another place among its siblings than it did. A number before a
// file's name shows in its aliases.
func reranked(before, after tree.Fields) bool {
	return slices.ContainsFunc(slices.Concat(before.Attrs, after.Attrs), func(attr tree.Attr) bool {
		return (attr.Name == contenttype.AliasesField || slices.Contains(rankKeys, plainKey(attr.Name))) &&
			before.Exact(attr.Name, attr.Locale) != after.Exact(attr.Name, attr.Locale)
	})
}
