// Package archive is the file format that holds a whole forest: a first line, a header, objects and a checksum.
//
// It is written and read as a stream, in constant memory. Equal input gives equal bytes. Nothing that was read may
// be trusted until Read has returned without an error.
package archive

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"time"

	"github.com/google/uuid"

	"treecms/store"
)

// MediaType is an archive's type in HTTP.
const MediaType = "application/x-treecms-archive"

// The first line is the magic and the store's format, which the objects are in.
const magic = "TreeCMS archive "

// The first byte of a frame.
const (
	headerFrame = 'H'
	blockFrame  = 'B'
	nodeFrame   = 'N'
	endFrame    = 'E'
)

const (
	maxFrame   = 16 << 20
	bufferSize = 256 << 10
)

// Header says what the objects make up.
type Header struct {
	Forest  string            `json:"forest"`
	Public  bool              `json:"public"`
	Heads   map[string]string `json:"heads"` // revision IDs
	Editors []Editor          `json:"editors,omitempty"`
	Pruned  *Pruned           `json:"pruned,omitempty"`
	Omitted Omitted           `json:"omitted"`
}

// Editor is an open editor.
type Editor struct {
	ID      uuid.UUID `json:"id"`
	Name    string    `json:"name"`
	Author  string    `json:"author"`
	Created time.Time `json:"created"`
}

// Pruned says where the history begins.
type Pruned struct {
	At     time.Time         `json:"at"`
	Before time.Time         `json:"before,omitzero"` // the time of the draft's earliest revision
	First  map[string]uint64 `json:"first"`           // the number of each head's earliest revision
}

// Omitted counts what the forest had that is not in an archive, because it holds secrets or would act by itself.
type Omitted struct {
	Schedules int `json:"schedules"`
	Webhooks  int `json:"webhooks"`
	Tokens    int `json:"tokens"`
}

// Summary describes a whole archive.
type Summary struct {
	Header
	Objects int   `json:"objects"`
	Bytes   int64 `json:"bytes"`
}

// Recognize reports whether a file starts as an archive does.
func Recognize(file io.Reader) bool {
	start := make([]byte, len(magic))
	_, err := io.ReadFull(file, start)
	return err == nil && string(start) == magic
}

// Writer writes an archive, which is incomplete until Close.
type Writer struct {
	summary Summary
	out     *bufio.Writer
	sum     hash.Hash
}

// NewWriter starts an archive.
func NewWriter(out io.Writer, header Header) (*Writer, error) {
	w := &Writer{summary: Summary{Header: header}, out: bufio.NewWriterSize(out, bufferSize), sum: sha256.New()}
	text, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	return w, w.write(fmt.Appendf(nil, "%s%d\n", magic, store.Format), frame(headerFrame, text), text)
}

func frame(kind byte, data []byte) []byte {
	return binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(data)))
}

func (w *Writer) write(parts ...[]byte) error {
	for _, part := range parts {
		w.sum.Write(part)
		w.summary.Bytes += int64(len(part))
		if _, err := w.out.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// Add writes an object.
func (w *Writer) Add(o store.Object) error {
	w.summary.Objects++
	if o.Key.UUID == uuid.Nil {
		return w.write(frame(blockFrame, o.Data), o.Data)
	}
	return w.write(frame(nodeFrame, o.Data), o.Data, o.Key.UUID[:])
}

// Close ends the archive with its checksum.
func (w *Writer) Close() (*Summary, error) {
	err := w.write([]byte{endFrame})
	if err == nil {
		err = w.write(w.sum.Sum(nil))
	}
	if err == nil {
		err = w.out.Flush()
	}
	return &w.summary, err
}
