// Package paging reads lists in pages, for both GraphQL schemas.
//
// A cursor holds an item's key, so it stays meaningful when the item is gone, and a mark of its list, so that one
// from another list is refused. It grants nothing. Every read here may run inside loader.Each.
package paging

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"

	"github.com/google/uuid"

	"treecms/internal/tree"
	"treecms/store"
)

// Cursors writes and reads the cursors of one list.
type Cursors struct {
	Field string
	Owner uuid.UUID
	Seq   uint64 // of the published revision that the list is read from, or 0 in another view
}

func (c Cursors) mark() []byte {
	return binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(append(c.Owner[:], c.Field...)))
}

// Write returns the cursor of the item with a key.
func (c Cursors) Write(key string) string {
	return base64.RawURLEncoding.EncodeToString(append(binary.AppendUvarint(c.mark(), c.Seq), key...))
}

// Read returns a cursor's key, or "" if there is no cursor.
func (c Cursors) Read(cursor *string) (string, error) {
	_, key, err := c.parse(cursor)
	return key, err
}

// Seen returns the latest Seq among cursors. The next page is to be read from a view that is at least as new, so
// that a client which pages across servers never goes backwards.
func (c Cursors) Seen(given ...*string) (latest uint64, err error) {
	for _, cursor := range given {
		seq, _, err := c.parse(cursor)
		if err != nil {
			return 0, err
		}
		latest = max(latest, seq)
	}
	return latest, nil
}

func (c Cursors) parse(cursor *string) (seq uint64, key string, err error) {
	if cursor == nil {
		return 0, "", nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(*cursor)
	rest, marked := bytes.CutPrefix(raw, c.mark())
	seq, width := binary.Uvarint(rest)
	if err != nil || !marked || width <= 0 || width == len(rest) {
		return 0, "", tree.BadCursor()
	}
	return seq, string(rest[width:]), nil
}

// ReadTrail returns no trail if there is no cursor.
func (c Cursors) ReadTrail(cursor *string) (tree.Trail, error) {
	key, err := c.Read(cursor)
	if err != nil {
		return nil, err
	}
	return tree.ParseTrail(key)
}

// WriteHash is Write for a list whose keys are hashes.
func (c Cursors) WriteHash(hash store.Hash) string { return c.Write(string(hash[:])) }

// ReadHash returns the zero hash if there is no cursor.
func (c Cursors) ReadHash(cursor *string) (hash store.Hash, err error) {
	err = c.readInto(hash[:], cursor)
	return hash, err
}

// readInto reads a key of a fixed length.
func (c Cursors) readInto(into []byte, cursor *string) error {
	key, err := c.Read(cursor)
	if copy(into, key); key != "" && len(key) != len(into) {
		return tree.BadCursor()
	}
	return err
}
