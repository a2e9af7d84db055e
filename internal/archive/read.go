package archive

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash"
	"io"
	"strconv"
	"strings"

	"treecms/internal/fault"
	"treecms/store"
)

// Damaged returns the error for an archive that cannot be what was written.
func Damaged(format string, args ...any) error {
	return fault.New(fault.Invalid, "the archive is damaged: "+format, args...)
}

type reader struct {
	Summary
	in  *bufio.Reader
	sum hash.Hash
}

// Read goes through an archive and verifies its checksum. Unless visit is nil, it is given each object to keep.
func Read(ctx context.Context, in io.Reader, visit func(store.Object) error) (*Summary, error) {
	r := reader{in: bufio.NewReaderSize(in, bufferSize), sum: sha256.New()}
	if err := r.start(); err != nil {
		return nil, err
	}
	for ; ctx.Err() == nil; r.Objects++ {
		kind, data, err := r.frame()
		object := store.Object{Data: data}
		switch {
		case err != nil:
			return nil, err
		case kind == endFrame:
			return &r.Summary, r.end()
		case kind == headerFrame:
			return nil, Damaged("it has a second header")
		case kind == nodeFrame:
			err = r.fill(object.Key.UUID[:])
		}
		if err == nil && visit != nil {
			object.Key.Hash = store.Sum(data)
			err = visit(object)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

func (r *reader) fill(buffer []byte) error {
	n, err := io.ReadFull(r.in, buffer)
	r.sum.Write(buffer[:n])
	if r.Bytes += int64(n); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fault.New(fault.Invalid, "the archive is cut short: it ends after %d bytes, without its checksum", r.Bytes)
	}
	return err
}

func (r *reader) start() error {
	line, err := r.in.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return err
	}
	r.sum.Write(line)
	r.Bytes = int64(len(line))
	number, isArchive := strings.CutPrefix(strings.TrimSuffix(string(line), "\n"), magic)
	switch format, err := strconv.Atoi(number); {
	case !isArchive:
		return fault.New(fault.Invalid, "this is not a TreeCMS archive")
	case strings.HasSuffix(number, "\r"):
		return Damaged("it was copied as text, which changed its line endings")
	case err != nil:
		return Damaged("its first line names no format")
	case format != store.Format:
		return fault.New(fault.Invalid, "the archive has format %d, and this program reads format %d", format, store.Format)
	}
	kind, text, err := r.frame()
	if err == nil && (kind != headerFrame || json.Unmarshal(text, &r.Header) != nil) {
		return Damaged("its header cannot be read")
	}
	return err
}

func (r *reader) frame() (kind byte, data []byte, err error) {
	var prefix [5]byte
	at := r.Bytes
	if err := r.fill(prefix[:1]); err != nil || prefix[0] == endFrame {
		return endFrame, nil, err
	}
	if err := r.fill(prefix[1:]); err != nil {
		return 0, nil, err
	}
	kind, size := prefix[0], binary.BigEndian.Uint32(prefix[1:])
	if kind != headerFrame && kind != blockFrame && kind != nodeFrame || size == 0 || size > maxFrame {
		return 0, nil, Damaged("there is no frame at byte %d", at)
	}
	data = make([]byte, size)
	return kind, data, r.fill(data)
}

func (r *reader) end() error {
	want, got := r.sum.Sum(nil), make([]byte, sha256.Size)
	if err := r.fill(got); err != nil {
		return err
	} else if !bytes.Equal(got, want) {
		return Damaged("its checksum does not match")
	}
	switch _, err := r.in.ReadByte(); {
	case err == nil:
		return Damaged("something follows its checksum")
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}
