package asset

import (
	"context"
	"errors"
	"io"

	"treecms/internal/fault"
	"treecms/store"
	"treecms/store/loader"
)

// Reader reads an asset, and checks each chunk against its hash before it hands out any of it. The longer it is
// read in order, the more chunks it fetches ahead. It is not safe for concurrent use.
type Reader struct {
	*Info
	fetch  func(n int) <-chan fetched
	cancel context.CancelFunc

	offset  int64
	index   int              // of the current chunk
	current []byte           // nil before the first read
	ahead   []<-chan fetched // the chunks after the current one
	window  int
	err     error
}

type fetched struct {
	data []byte
	err  error
}

// Open returns a reader of an asset. It touches the store only when it is read.
func (b Blocks) Open(ctx context.Context, info *Info) *Reader {
	ctx, cancel := context.WithCancel(ctx)
	return &Reader{Info: info, cancel: cancel, fetch: func(n int) <-chan fetched {
		result := make(chan fetched, 1)
		go func() {
			data, err := b.chunk(ctx, info, n)
			result <- fetched{data, err}
		}()
		return result
	}}
}

// Verify reads all of an asset from the store, and fails with fault.Corrupt if any is missing or damaged.
func (b Blocks) Verify(ctx context.Context, info *Info) error {
	r := b.Open(ctx, info)
	defer r.Close()
	_, err := io.Copy(io.Discard, r)
	return err
}

func (b Blocks) chunk(ctx context.Context, info *Info, n int) ([]byte, error) {
	key := info.chunk(n)
	rows, err := b.Store.Get(ctx, b.Forest, []store.Key{key})
	switch {
	case err != nil:
		return nil, err
	case rows[0] == nil:
		return nil, fault.Wrap(loader.ErrMissing, fault.Corrupt, "asset %s is damaged: chunk %s is missing from the store", info.ID, key.Hash)
	case store.Sum(rows[0]) != key.Hash:
		return nil, fault.New(fault.Corrupt, "asset %s is damaged: the bytes of chunk %s do not match its hash", info.ID, key.Hash)
	}
	return rows[0][len(chunkHeader):], nil
}

// Read implements io.Reader.
func (r *Reader) Read(into []byte) (int, error) {
	if r.offset >= r.Size {
		return 0, io.EOF
	}
	if n := int(r.offset / chunkSize); r.err == nil && (r.current == nil || n != r.index) {
		r.load(n)
	}
	if r.err != nil {
		return 0, r.err
	}
	n := copy(into, r.current[r.offset%chunkSize:])
	r.offset += int64(n)
	return n, nil
}

func (r *Reader) load(n int) {
	if r.current != nil && n == r.index+1 {
		r.window = min(4*max(r.window, 1), inFlight)
	} else {
		r.ahead, r.window = nil, 1
	}
	for next := n + len(r.ahead); next < min(n+r.window, r.count()); next++ {
		r.ahead = append(r.ahead, r.fetch(next))
	}
	result := <-r.ahead[0]
	r.index, r.current, r.err, r.ahead = n, result.data, result.err, r.ahead[1:]
}

// Seek implements io.Seeker.
func (r *Reader) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += r.offset
	case io.SeekEnd:
		offset += r.Size
	}
	if offset < 0 {
		return 0, errors.New("asset: seek before the start")
	}
	r.offset = offset
	return offset, nil
}

// Err returns what made a Read fail, other than the end of the asset.
func (r *Reader) Err() error { return r.err }

// Close abandons the chunks that are being fetched.
func (r *Reader) Close() { r.cancel() }
