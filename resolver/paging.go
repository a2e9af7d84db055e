package resolver

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"

	"github.com/google/uuid"

	"treecms/graph/model"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store"
)

const defaultPage = 100

func pageSize(argument string, size *int) (int, error) {
	switch {
	case size == nil:
		return defaultPage, nil
	case *size < 0:
		return 0, fault.New(fault.BadRequest, "%s cannot be negative", argument)
	case *size > forest.MaxPage:
		return 0, fault.New(fault.LimitExceeded, "%s is %d; the limit is %d items in a page", argument, *size, forest.MaxPage)
	default:
		return *size, nil
	}
}

// cut takes a page from items that were read with a limit of size+1, and reports whether there are more.
func cut[T any](items []T, size int) ([]T, bool) {
	return items[:min(size, len(items))], len(items) > size
}

// cursors writes and reads the cursors of one list. A cursor holds an item's key, so it stays meaningful when
// the item is gone, and a mark of the list, so that one from another list is refused. It grants nothing.
type cursors struct {
	field string
	owner uuid.UUID
	seq   uint64 // of the published revision that the list is read from, or 0 in another view
}

// catchUp returns the view to read a page from, and marks new cursors with it. That is f, unless one of the given
// cursors came from a server that had seen a later publish: a client that pages never goes backwards.
func (c *cursors) catchUp(ctx context.Context, f *model.Forest, given ...*string) (*model.Forest, error) {
	if f.View.At != (forest.At{}) {
		return f, nil
	}
	for _, cursor := range given {
		seq, _, err := c.parse(cursor)
		if err != nil {
			return nil, err
		}
		view, err := f.View.AtLeast(ctx, seq)
		if err != nil {
			return nil, err
		} else if view != f.View {
			f = model.NewForest(ctx, view)
		}
	}
	c.seq = f.View.Seq()
	return f, nil
}

// catchUpNode is catchUp for a list below a node. It returns nil if the node is no longer published.
func (c *cursors) catchUpNode(ctx context.Context, n *model.Node, given ...*string) (*model.Node, error) {
	f, err := c.catchUp(ctx, n.Forest, given...)
	if err != nil {
		return nil, err
	} else if f == n.Forest {
		return n, nil
	}
	return forestFields{}.Node(ctx, f, n.UUID())
}

func (c cursors) mark() string {
	return string(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(append(c.owner[:], c.field...))))
}

func (c cursors) write(key string) string {
	return base64.RawURLEncoding.EncodeToString(append(binary.AppendUvarint([]byte(c.mark()), c.seq), key...))
}

// read returns "" if there is no cursor.
func (c cursors) read(cursor *string) (string, error) {
	_, key, err := c.parse(cursor)
	return key, err
}

func (c cursors) parse(cursor *string) (seq uint64, key string, err error) {
	if cursor == nil {
		return 0, "", nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(*cursor)
	rest, marked := bytes.CutPrefix(raw, []byte(c.mark()))
	seq, width := binary.Uvarint(rest)
	if err != nil || !marked || width <= 0 || width == len(rest) {
		return 0, "", errCursor()
	}
	return seq, string(rest[width:]), nil
}

// readTrail returns no trail if there is no cursor.
func (c cursors) readTrail(cursor *string) (tree.Trail, error) {
	key, err := c.read(cursor)
	if err != nil {
		return nil, err
	}
	return tree.ParseTrail(key)
}

func (c cursors) writeHash(hash store.Hash) string { return c.write(string(hash[:])) }

// readHash returns the zero hash if there is no cursor.
func (c cursors) readHash(cursor *string) (hash store.Hash, err error) {
	key, err := c.read(cursor)
	if copy(hash[:], key); key != "" && len(key) != len(hash) {
		return hash, errCursor()
	}
	return hash, err
}

func errCursor() error {
	return fault.New(fault.BadRequest, "the cursor is not one that this list gave out")
}
