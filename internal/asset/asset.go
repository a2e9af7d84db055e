// Package asset keeps files in a forest's block table, as immutable chunks and a manifest that lists them.
//
// An asset's ID is the hash of its manifest, and all that a manifest holds is derived from the file's bytes,
// so equal files have one ID in every forest and store. A manifest is written after its chunks: an asset
// that Stat finds is whole. Manifests go through the shared cache and chunks never do. Rights are not
// checked here.
package asset

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"treecms/internal/codec"
	"treecms/internal/fault"
	"treecms/store"
	"treecms/store/cache"
	"treecms/store/loader"
)

// MaxSize is the limit on one asset, in bytes.
const MaxSize = 512 << 20

// chunkSize is the length of every chunk but the last. IDs depend on it.
const chunkSize = 256 << 10

// The number after the kind of an asset's object, which keeps a file's bytes from passing for a manifest.
const (
	partData = iota
	partManifest
)

const hashSize = len(store.Hash{})

// Info describes an asset. It is shared, and nobody may change it.
type Info struct {
	ID            store.Hash
	Type          string // a media type without parameters, such as "image/png"
	Size          int64
	Width, Height int // in pixels, as a browser shows the image; zero if unknown

	chunks string // their hashes, end to end
}

// Stat returns an asset's description, or nil if the forest has no such asset.
func Stat(ctx context.Context, l *loader.Loader, id store.Hash) (*Info, error) {
	info, err := loader.Load[*Info](ctx, l, store.Key{Hash: id}, decode)
	if errors.Is(err, loader.ErrMissing) {
		return nil, nil
	}
	return info, err
}

// Path returns where a server offers an asset.
func Path(forestName string, id store.Hash) string {
	return "/assets/" + url.PathEscape(forestName) + "/" + id.String()
}

// CheckSize refuses a file that is too long to be an asset.
func CheckSize(size int64) error {
	if size > MaxSize {
		return fault.New(fault.LimitExceeded, "the file is larger than the limit of %d MiB for an asset", MaxSize>>20)
	}
	return nil
}

// Objects returns the keys of the asset's chunks, in order, and then of its manifest. Assets may share chunks.
func (i *Info) Objects() []store.Key {
	keys := make([]store.Key, 0, i.count()+1)
	for n := range i.count() {
		keys = append(keys, i.chunk(n))
	}
	return append(keys, store.Key{Hash: i.ID})
}

// Chunks returns the keys of the chunks that a stored manifest lists.
func Chunks(manifest string) ([]store.Key, error) {
	value, err := decode(manifest)
	if err != nil {
		return nil, err
	}
	keys := value.(*Info).Objects()
	return keys[:len(keys)-1], nil
}

// Weight implements cache.Value.
func (i *Info) Weight() int { return 128 + len(i.Type) + len(i.chunks) }

func (i *Info) count() int { return int((i.Size + chunkSize - 1) / chunkSize) }

func (i *Info) chunk(n int) (key store.Key) {
	copy(key.Hash[:], i.chunks[n*hashSize:])
	return key
}

func (i *Info) encode() []byte {
	return codec.Begin(codec.Chunk, 64+len(i.chunks)).Int(partManifest).
		Text(i.Type).Uint(uint64(i.Size)).Int(i.Width).Int(i.Height).Raw(i.chunks)
}

func decode(data string) (cache.Value, error) {
	info := &Info{ID: store.Sum([]byte(data))}
	r, err := codec.Open(codec.Chunk, data)
	if err != nil || r.Int() != partManifest {
		return nil, loader.Missing(info.ID)
	}
	info.Type, info.Size, info.Width, info.Height = strings.Clone(r.Text()), int64(r.Int()), r.Int(), r.Int()
	info.chunks = r.Raw(info.count() * hashSize)
	return info, r.Close()
}
