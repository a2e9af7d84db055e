package resolver

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"strings"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/forest"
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
}

func (c cursors) mark() string {
	return string(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(append(c.owner[:], c.field...))))
}

func (c cursors) write(key string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(c.mark() + key))
}

// read returns "" if there is no cursor.
func (c cursors) read(cursor *string) (string, error) {
	if cursor == nil {
		return "", nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(*cursor)
	key, marked := strings.CutPrefix(string(raw), c.mark())
	if err != nil || !marked || key == "" {
		return "", errCursor()
	}
	return key, nil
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
