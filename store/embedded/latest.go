package embedded

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"

	"treecms/store"
)

// A row of the latest table is a big-endian sequence number and a version, so the newest row is the
// greatest in byte order. Pebble picks it when it reads or compacts, and a write needs no read.
const (
	seqSize    = 8
	latestSize = seqSize + len(store.Hash{})
)

var keepGreatest = &pebble.Merger{
	Name: "treecms.greatest",
	Merge: func(_, value []byte) (pebble.ValueMerger, error) {
		return &greatest{bytes.Clone(value)}, nil
	},
}

type greatest struct{ value []byte }

func (g *greatest) MergeNewer(value []byte) error {
	if bytes.Compare(value, g.value) > 0 {
		g.value = append(g.value[:0], value...)
	}
	return nil
}

func (g *greatest) MergeOlder(value []byte) error { return g.MergeNewer(value) }

func (g *greatest) Finish(bool) ([]byte, io.Closer, error) { return g.value, nil, nil }

// Latest implements store.Store.
func (s *Store) Latest(ctx context.Context, forest, node uuid.UUID) (row store.Latest, err error) {
	err = s.use(ctx, func() error {
		value, err := s.read(appendKey(nil, latestTable, forest, node[:]))
		if value == nil || err != nil {
			return err
		}
		if len(value) != latestSize {
			return errMalformed
		}
		row = store.Latest{UUID: node, Version: store.Hash(value[seqSize:]), Seq: binary.BigEndian.Uint64(value)}
		return nil
	})
	return row, err
}

// SetLatest implements store.Store.
func (s *Store) SetLatest(ctx context.Context, forest uuid.UUID, rows []store.Latest) error {
	var value [latestSize]byte
	return s.write(ctx, len(rows), func(batch *pebble.Batch, buf []byte, i int) error {
		binary.BigEndian.PutUint64(value[:], rows[i].Seq)
		copy(value[seqSize:], rows[i].Version[:])
		return batch.Merge(appendKey(buf, latestTable, forest, rows[i].UUID[:]), value[:], nil)
	})
}
