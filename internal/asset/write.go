package asset

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"treecms/internal/codec"
	"treecms/internal/fault"
	"treecms/store"
)

// inFlight is how many chunks one upload or download has on their way to or from the store.
const inFlight = 8

// chunkHeader comes before the file's bytes in each chunk.
var chunkHeader = string(codec.Begin(codec.Chunk, 1).Int(partData))

// Blocks is one forest's block table.
type Blocks struct {
	Store  store.Store
	Forest uuid.UUID
}

// Write stores a file while it reads it. As with store.Store.Put, the asset is durable only after a later Swap.
func (b Blocks) Write(ctx context.Context, file io.Reader) (*Info, error) {
	info, first, err := b.writeChunks(ctx, file)
	if err != nil {
		return nil, err
	}
	// An image's dimensions can stand anywhere in it, so the file is read back as far as they need.
	stored := b.Open(ctx, info)
	defer stored.Close()
	stored.current = first
	info.Type = sniff(first)
	if info.Width, info.Height = measure(info.Type, stored); stored.Err() != nil {
		return nil, stored.Err()
	}
	manifest := info.encode()
	info.ID = store.Sum(manifest)
	return info, b.put(ctx, info.ID, manifest)
}

// writeChunks returns the size and the chunks of a file, and the bytes of the first.
func (b Blocks) writeChunks(ctx context.Context, file io.Reader) (_ *Info, first []byte, err error) {
	group, writing := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	var hashes strings.Builder
	info := &Info{}
	for more := true; more && writing.Err() == nil; {
		var chunk []byte
		if chunk, err = readChunk(file); err != nil {
			break
		}
		data := chunk[len(chunkHeader):]
		if info.Size == 0 {
			first = data
		}
		info.Size += int64(len(data))
		if err = CheckSize(info.Size); err != nil || len(data) == 0 {
			break
		}
		hash := store.Sum(chunk)
		hashes.Write(hash[:])
		group.Go(func() error { return b.put(writing, hash, chunk) })
		more = len(data) == chunkSize
	}
	if err = errors.Join(err, group.Wait(), ctx.Err()); err == nil && info.Size == 0 {
		err = fault.New(fault.BadRequest, "the file is empty")
	}
	info.chunks = hashes.String()
	return info, first, err
}

// readChunk is short only at the end of the file. io.ReadFull would report that as it reports a broken upload.
func readChunk(file io.Reader) ([]byte, error) {
	chunk := make([]byte, len(chunkHeader)+chunkSize)
	filled := copy(chunk, chunkHeader)
	for filled < len(chunk) {
		n, err := file.Read(chunk[filled:])
		if filled += n; errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fault.Wrap(err, fault.BadRequest, "the file could not be read to its end, so no asset was made")
		}
	}
	return chunk[:filled], nil
}

func (b Blocks) put(ctx context.Context, hash store.Hash, data []byte) error {
	return b.Store.Put(ctx, b.Forest, []store.Object{{Key: store.Key{Hash: hash}, Data: data}})
}
