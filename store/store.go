// Package store is the contract between TreeCMS and its storage: immutable objects named by their
// hash, a few heads that move by compare-and-set, and a derived table of each node's latest version.
//
// Every call names one forest, and forests share nothing. A store does not interpret or verify the
// bytes that it holds. All methods are safe for concurrent use, and fail with fault.Unavailable
// when the storage cannot be reached.
package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"github.com/google/uuid"
)

// Format numbers the layout of tables and records. A store that carries a higher number is refused.
const Format = 1

// Hash names an object by its bytes. The zero Hash names nothing.
type Hash [20]byte

// Sum returns the first 20 bytes of data's SHA-256.
func Sum(data []byte) Hash {
	sum := sha256.Sum256(data)
	return Hash(sum[:len(Hash{})])
}

// ParseHash reads what Hash.String writes.
func ParseHash(text string) (Hash, bool) {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != len(Hash{}) {
		return Hash{}, false
	}
	return Hash(raw), true
}

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// IsZero reports whether h names nothing.
func (h Hash) IsZero() bool { return h == Hash{} }

// Key addresses an object: a row of the node table or, with the nil UUID, of the block table.
type Key struct {
	UUID uuid.UUID
	Hash Hash
}

// Object is a key and its bytes, which are never empty and at most 8 MiB.
type Object struct {
	Key  Key
	Data []byte
}

// Latest is a row of the node_id table.
type Latest struct {
	UUID    uuid.UUID
	Version Hash
	Seq     uint64 // the sequence number of the revision that wrote it, from 1
}

// Table says what a Row is.
type Table int

// The kinds of row.
const (
	ObjectRow Table = iota // of the node or the block table
	LatestRow
	HeadRow
)

// Row is what Scan finds.
type Row struct {
	Forest  uuid.UUID
	Table   Table
	Key     Key       // an object's; a LatestRow has only the UUID
	Name    string    // a head's
	Written time.Time // when an object was last Put, by the writer's clock
}

// The outcomes of a Swap that did not plainly apply.
var (
	// ErrRefused means that the head had another value. This call changed nothing and never will.
	ErrRefused = errors.New("the head has moved")
	// ErrUnknown means that the swap may have applied, or may apply later.
	ErrUnknown = errors.New("the outcome of the compare-and-set is unknown")
)

// Store is what a back end provides.
type Store interface {
	// Get reads objects concurrently. The result is in the order of keys, with nil for an absent
	// object, and belongs to the caller. On an error there is no result.
	Get(ctx context.Context, forest uuid.UUID, keys []Key) ([][]byte, error)

	// Put writes objects concurrently. After an error any of them may be present, and writing one
	// again is harmless. They are durable once a Swap that starts after Put returns has applied.
	Put(ctx context.Context, forest uuid.UUID, objects []Object) error

	// Head returns a head's value, or zero if it has none. It sees every Swap that applied before the
	// call, and nothing that a crash could take back.
	Head(ctx context.Context, forest uuid.UUID, name string) (Hash, error)

	// Swap durably moves a head from one value to another; zero stands for no head on either side.
	// It returns nil, ErrRefused, an error that wraps ErrUnknown, or another error if it certainly did
	// not apply.
	Swap(ctx context.Context, forest uuid.UUID, name string, from, to Hash) error

	// Latest returns a node's row, or the zero Latest if it has none.
	Latest(ctx context.Context, forest, node uuid.UUID) (Latest, error)

	// SetLatest writes rows concurrently. For each UUID the highest Seq wins, in whatever order the
	// writes arrive. A crash may lose recent calls, but never one without all that started after it returned.
	SetLatest(ctx context.Context, forest uuid.UUID, rows []Latest) error

	// Scan calls visit, from one goroutine at a time, with every row of some forests, in no order. It may miss
	// or repeat rows that change meanwhile, and visit may use the store. It may have to read the rows of all
	// forests, so no request may wait for it.
	Scan(ctx context.Context, forests []uuid.UUID, visit func(Row) error) error

	// Delete removes objects unless they were last Put at or after a time, even by a Put under way. It removes
	// rows of the node_id table for good: nobody may set them again. Heads are left for Swap to remove.
	Delete(ctx context.Context, forest uuid.UUID, rows []Row, before time.Time) error

	// Reclaim makes deletions durable, and frees their space if the store does not see to that soon by itself.
	Reclaim(ctx context.Context, forest uuid.UUID) error

	// Lease is how long a server may trust a leased head that it has read, as recorded when the store
	// was created. It is zero for a store that only one process can open.
	Lease() time.Duration

	// Close releases the store.
	Close() error
}
