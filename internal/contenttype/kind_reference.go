package contenttype

import (
	"context"

	"github.com/google/uuid"

	"treecms/internal/tree"
)

// Reference is another node of the forest, of a member of the field's Target, stored as its UUID.
var Reference = &Kind{
	key: func(out []byte, item string) []byte {
		id := referenceOf(item)
		return append(out, id[:]...)
	},
	conform: func(_ *Field, item string) (string, error) {
		id := referenceOf(item)
		if id == uuid.Nil {
			return "", expected("the UUID of a node", item)
		}
		return quoteUUID(id), nil
	},
}

func quoteUUID(id uuid.UUID) string { return `"` + id.String() + `"` }

func referenceOf(item string) uuid.UUID {
	text, _ := tree.Unquote(item)
	id, err := uuid.Parse(text)
	if err != nil {
		return uuid.Nil
	}
	return id
}

// Follow returns the node that a reference leads to, or nil if the snapshot lacks it or it has another type now.
func (f *Field) Follow(ctx context.Context, s *tree.Snapshot, item string) (*tree.Node, error) {
	n, err := s.Find(ctx, referenceOf(item))
	if n == nil {
		return nil, err
	}
	content, err := n.Content(ctx)
	if err != nil || f.Target.Member(content.Type) == nil {
		return nil, err
	}
	return n, nil
}
