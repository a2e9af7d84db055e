package cassandra

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/google/uuid"

	"treecms/store"
)

// Partition names one partition of one table.
type Partition struct {
	Table string
	Key   string // as nodetool getendpoints takes it
	Token int64
}

// ObjectPartition returns the partition of a node version or a block.
func (s *Store) ObjectPartition(forest uuid.UUID, key store.Key) Partition {
	if key.UUID == uuid.Nil {
		return s.partition("block", forest, key.Hash.String(), key.Hash[:])
	}
	return s.partition("node", forest, key.UUID.String()+":"+key.Hash.String(), key.UUID[:], key.Hash[:])
}

// LatestPartition returns the partition that holds a node's latest version.
func (s *Store) LatestPartition(forest, node uuid.UUID) Partition {
	return s.partition("node_id", forest, node.String(), node[:])
}

func (s *Store) partition(table string, forest uuid.UUID, text string, columns ...[]byte) Partition {
	first := s.forestColumn(forest)
	return Partition{table, uuid.UUID(first).String() + ":" + text, tokenOf(routingKey(append([][]byte{first}, columns...)))}
}

// tokenOf is Murmur3Partitioner: the first half of the 128-bit MurmurHash3 for x64, except that Cassandra extends
// the sign of each byte after the last whole block. The driver keeps its own copy private.
func tokenOf(key []byte) int64 {
	const c1, c2 = 0x87c37b91114253d5, 0x4cf5ad432745937f
	low := func(k uint64) uint64 { return bits.RotateLeft64(k*c1, 31) * c2 }
	high := func(k uint64) uint64 { return bits.RotateLeft64(k*c2, 33) * c1 }

	var a, b uint64
	rest := key
	for ; len(rest) >= 16; rest = rest[16:] {
		a = (bits.RotateLeft64(a^low(binary.LittleEndian.Uint64(rest)), 27)+b)*5 + 0x52dce729
		b = (bits.RotateLeft64(b^high(binary.LittleEndian.Uint64(rest[8:])), 31)+a)*5 + 0x38495ab5
	}
	var tail [2]uint64
	for i, c := range rest {
		tail[i/8] ^= uint64(int8(c)) << (i % 8 * 8)
	}
	a, b = a^low(tail[0])^uint64(len(key)), b^high(tail[1])^uint64(len(key))
	a += b
	if token := int64(avalanche(a) + avalanche(a+b)); token != math.MinInt64 {
		return token
	}
	return math.MaxInt64 // the least token belongs to no key
}

func avalanche(k uint64) uint64 {
	k = (k ^ k>>33) * 0xff51afd7ed558ccd
	k = (k ^ k>>33) * 0xc4ceb9fe1a85ec53
	return k ^ k>>33
}
