package cache

import (
	"encoding/binary"
	"math/bits"
	"sync/atomic"

	"github.com/google/uuid"

	"treecms/store"
)

// slots is a table with one place for each key, where a newcomer simply replaces what was there. Keys are hashes
// already, so a lookup is one memory read and takes no lock.
type slots[T any] []atomic.Pointer[T]

func newSlots[T any](atLeast uint64) slots[T] {
	return make(slots[T], 1<<bits.Len64(max(atLeast, 64)-1))
}

func (s slots[T]) at(hash *store.Hash, salt uint64) *atomic.Pointer[T] {
	return &s[(binary.LittleEndian.Uint64(hash[:])+salt)&uint64(len(s)-1)]
}

// Glance fills values with what the shortcuts hold for some hashes. It is for warming the processor's cache only:
// a value may be absent, or that of another hash or forest.
func (c *Cache) Glance(hashes []store.Hash, values []Value) {
	entries := make([]*entry, 0, 32)
	for i := range hashes {
		entries = append(entries, c.front.at(&hashes[i], 0).Load())
	}
	for i, e := range entries {
		if e != nil {
			values[i] = e.value
		}
	}
}

// note is something that was worked out about a node under a root.
type note struct {
	root  store.Hash
	node  uuid.UUID
	value any
}

func (c *Cache) noteSlot(root *store.Hash, node uuid.UUID) *atomic.Pointer[note] {
	mixed := (binary.LittleEndian.Uint64(node[:]) ^ bits.RotateLeft64(binary.LittleEndian.Uint64(node[8:]), 29)) * 0x9e3779b97f4a7c15
	return c.notes.at(root, mixed>>32)
}

// Remember keeps, for a while, a small value that follows from a root's hash and a node's UUID alone.
func (c *Cache) Remember(root store.Hash, node uuid.UUID, value any) {
	c.noteSlot(&root, node).Store(&note{root, node, value})
}

// Recall returns what Remember was given, or nil.
func (c *Cache) Recall(root store.Hash, node uuid.UUID) any {
	if n := c.noteSlot(&root, node).Load(); n != nil && n.root == root && n.node == node {
		return n.value
	}
	return nil
}
