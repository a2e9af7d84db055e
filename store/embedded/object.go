package embedded

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"

	"treecms/store"
)

// An object's row holds its bytes, and then when it was written, in Unix microseconds.
const timeSize = 8

func setObject(batch *pebble.Batch, key, data []byte, now time.Time) error {
	row := batch.SetDeferred(len(key), len(data)+timeSize)
	copy(row.Key, key)
	binary.BigEndian.PutUint64(row.Value[copy(row.Value, data):], uint64(now.UnixMicro()))
	return row.Finish()
}

func splitObject(value []byte) (data []byte, written time.Time, err error) {
	end := len(value) - timeSize
	if end <= 0 {
		return nil, written, errMalformed
	}
	return value[:end], time.UnixMicro(int64(binary.BigEndian.Uint64(value[end:]))), nil
}

// readObject returns a copy of an object's bytes, or nil.
func (s *Store) readObject(key []byte) (data []byte, written time.Time, err error) {
	value, err := s.read(key)
	if value == nil || err != nil {
		return nil, written, err
	}
	return splitObject(value)
}

// readObjects shares one iterator, which holds on to its files and blocks. Asking Pebble's cache for a block once for
// each neighbour in it would fill that with blocks that look popular, and make each eviction a long search.
func (s *Store) readObjects(ctx context.Context, forest uuid.UUID, keys []store.Key, found [][]byte) (err error) {
	buf := make([]byte, 0, maxKeySize)
	if len(keys) == 1 {
		found[0], _, err = s.readObject(appendObjectKey(buf, forest, keys[0]))
		return err
	}
	rows, err := s.db.NewIter(nil)
	if err != nil {
		return err
	}
	for i := 0; i < len(keys) && err == nil; i++ {
		if !rows.SeekPrefixGE(appendObjectKey(buf, forest, keys[i])) {
			err = cmp.Or(rows.Error(), ctx.Err())
			continue
		}
		var value []byte
		if value, err = rows.ValueAndErr(); err == nil {
			found[i], _, err = splitObject(bytes.Clone(value))
		}
		err = cmp.Or(err, ctx.Err())
	}
	return errors.Join(err, rows.Close())
}
