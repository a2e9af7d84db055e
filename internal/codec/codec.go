// Package codec is the binary encoding of stored records: a kind byte, then fields in a fixed order,
// with integers as varints and strings behind their length. Equal records have equal bytes.
package codec

import (
	"encoding/binary"
	"time"
	"unsafe"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/store"
	"treecms/store/loader"
)

// Kind is the first byte of a stored object.
type Kind byte

// The kinds of object.
const (
	Node Kind = iota + 1
	Content
	Page
	Revision
	Chunk
)

// Writer builds a record. Each method returns the longer record.
type Writer []byte

// Begin starts an object, with room for size bytes.
func Begin(kind Kind, size int) Writer { return append(make(Writer, 0, size+1), byte(kind)) }

// Uint appends a number.
func (w Writer) Uint(n uint64) Writer { return binary.AppendUvarint(w, n) }

// Int appends a number that is not negative.
func (w Writer) Int(n int) Writer { return w.Uint(uint64(n)) }

// Text appends a string and its length.
func (w Writer) Text(s string) Writer { return append(w.Int(len(s)), s...) }

// Raw appends bytes whose length the reader knows.
func (w Writer) Raw(s string) Writer { return append(w, s...) }

// UUID appends a UUID.
func (w Writer) UUID(id uuid.UUID) Writer { return append(w, id[:]...) }

// Hash appends a hash, in one byte if it is zero.
func (w Writer) Hash(h store.Hash) Writer {
	if h.IsZero() {
		return append(w, 0)
	}
	return append(append(w, 1), h[:]...)
}

// Time appends an instant, to the microsecond.
func (w Writer) Time(t time.Time) Writer { return w.Uint(uint64(t.UnixMicro())) }

// Done returns the record as a string that shares its memory. Nothing may be written to it afterwards.
func (w Writer) Done() string { return unsafe.String(unsafe.SliceData(w), len(w)) }

// Reader takes a record apart without copying. After the data runs out every field is zero, and Close reports it.
type Reader struct {
	rest  string
	short bool
}

// Read starts on a record that has no kind byte.
func Read(data string) Reader { return Reader{rest: data} }

// Open starts on an object. One of another kind counts as missing, since users can name objects by hash.
func Open(kind Kind, data string) (Reader, error) {
	if data == "" || Kind(data[0]) != kind {
		return Reader{}, loader.Missing(store.Sum([]byte(data)))
	}
	return Read(data[1:]), nil
}

// Uint reads a number.
func (r *Reader) Uint() uint64 {
	var n uint64
	for i := 0; i < len(r.rest) && i < binary.MaxVarintLen64; i++ {
		b := r.rest[i]
		n |= uint64(b&0x7f) << (7 * i)
		if b < 0x80 {
			r.rest = r.rest[i+1:]
			return n
		}
	}
	r.rest, r.short = "", true
	return 0
}

// Int reads a number that is not negative.
func (r *Reader) Int() int { return int(r.Uint() & (1<<62 - 1)) }

// Count reads the length of a list whose items each take at least a byte.
func (r *Reader) Count() int {
	n := r.Int()
	if n > len(r.rest) {
		r.rest, r.short = "", true
		return 0
	}
	return n
}

// Raw reads n bytes.
func (r *Reader) Raw(n int) string {
	if n > len(r.rest) {
		r.rest, r.short = "", true
		return ""
	}
	s := r.rest[:n]
	r.rest = r.rest[n:]
	return s
}

// Text reads a string.
func (r *Reader) Text() string { return r.Raw(r.Int()) }

// UUID reads a UUID.
func (r *Reader) UUID() (id uuid.UUID) {
	copy(id[:], r.Raw(len(id)))
	return id
}

// Hash reads a hash.
func (r *Reader) Hash() (h store.Hash) {
	if r.Uint() != 0 {
		copy(h[:], r.Raw(len(h)))
	}
	return h
}

// Time reads an instant, in UTC.
func (r *Reader) Time() time.Time { return time.UnixMicro(int64(r.Uint())).UTC() }

// Rest returns what has not been read.
func (r *Reader) Rest() string { return r.rest }

// Close fails unless exactly the whole record was read.
func (r *Reader) Close() error {
	if r.short || r.rest != "" {
		return fault.New(fault.Corrupt, "a stored record is malformed")
	}
	return nil
}
