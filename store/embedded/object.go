package embedded

import (
	"encoding/binary"
	"time"

	"github.com/cockroachdb/pebble/v2"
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
