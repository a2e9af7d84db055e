package asset

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/store"
	"treecms/store/cache"
	"treecms/store/loader"
	"treecms/store/memory"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(data)
	return data
}

func newBlocks() Blocks { return Blocks{Store: memory.New(), Forest: uuid.New()} }

func write(t *testing.T, b Blocks, data []byte) *Info {
	t.Helper()
	info, err := b.Write(t.Context(), bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return info
}

func stat(t *testing.T, b Blocks, id store.Hash) *Info {
	t.Helper()
	c := cache.New(b.Store, 1<<20)
	defer c.Close()
	info, err := Stat(t.Context(), loader.New(c, b.Forest), id)
	if err != nil {
		t.Fatal(err)
	}
	return info
}

func TestAnyRangeOfAnySizeReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{1, chunkSize - 1, chunkSize, chunkSize + 1, 2 * chunkSize, 13*chunkSize + 7} {
		b, data := newBlocks(), noise(size)
		r := b.Open(t.Context(), stat(t, b, write(t, b, data).ID))
		if whole, err := io.ReadAll(r); err != nil || !bytes.Equal(whole, data) {
			t.Fatalf("size %d: got %d bytes, %v", size, len(whole), err)
		}
		for range 20 {
			from := random.IntN(size)
			got := make([]byte, random.IntN(size-from+1))
			_, _ = r.Seek(int64(from-size), io.SeekEnd)
			if _, err := io.ReadFull(r, got); err != nil || !bytes.Equal(got, data[from:from+len(got)]) {
				t.Fatalf("size %d: %d bytes from %d differ: %v", size, len(got), from, err)
			}
		}
		r.Close()
	}
}

func TestTheIDDependsOnTheBytesAlone(t *testing.T) {
	data := noise(chunkSize + 100)
	trickled, err := newBlocks().Write(t.Context(), iotest.DataErrReader(iotest.HalfReader(bytes.NewReader(data))))
	if err != nil {
		t.Fatal(err)
	}
	const recorded = "68fc9c358b310ccfbe453aade68ca0a4ef7fd868" // content holds IDs, so they must outlast this build
	if id := write(t, newBlocks(), data).ID; id != trickled.ID || id.String() != recorded {
		t.Errorf("got %s and %s, want %s", id, trickled.ID, recorded)
	}
	data[chunkSize]++
	if write(t, newBlocks(), data).ID == trickled.ID {
		t.Error("another file has the same ID")
	}
}

func TestAFileCannotPassForAManifest(t *testing.T) {
	b := newBlocks()
	manifest := write(t, b, noise(10)).encode()
	for _, forged := range [][]byte{manifest, manifest[1:], manifest[2:]} {
		if info := stat(t, b, write(t, b, forged).chunk(0).Hash); info != nil {
			t.Errorf("a chunk was read as %+v", info)
		}
	}
}

func TestABrokenOrEmptyFileMakesNoAsset(t *testing.T) {
	data := noise(chunkSize + 5)
	id, b := write(t, newBlocks(), data).ID, newBlocks()
	for _, file := range []io.Reader{io.MultiReader(bytes.NewReader(data), iotest.ErrReader(io.ErrUnexpectedEOF)), bytes.NewReader(nil)} {
		if _, err := b.Write(t.Context(), file); !fault.Is(err, fault.BadRequest) {
			t.Errorf("got %v", err)
		}
	}
	if stat(t, b, id) != nil {
		t.Error("the part that arrived became an asset")
	}
}

// slow takes a second for each call, and fails to write one object.
type slow struct {
	store.Store
	refused store.Key
}

func (s slow) Get(ctx context.Context, forest uuid.UUID, keys []store.Key) ([][]byte, error) {
	time.Sleep(time.Second)
	return s.Store.Get(ctx, forest, keys)
}

func (s slow) Put(ctx context.Context, forest uuid.UUID, objects []store.Object) error {
	time.Sleep(time.Second)
	if objects[0].Key == s.refused {
		return errors.New("disk full")
	}
	return s.Store.Put(ctx, forest, objects)
}

func TestChunksTravelInParallelButOnlySoMany(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, start := Blocks{Store: slow{Store: memory.New()}}, time.Now()
		info := write(t, b, noise(4*inFlight*chunkSize))
		if rounds := time.Since(start) / time.Second; rounds != 4+1 {
			t.Errorf("writing took %d rounds", rounds)
		}
		start = time.Now()
		if err := b.Verify(t.Context(), info); err != nil || time.Since(start) < 4*time.Second || time.Since(start) > 6*time.Second {
			t.Errorf("reading took %v: %v", time.Since(start), err)
		}
	})
}

func TestAChunkThatIsNotStoredLeavesNoManifest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		data := noise(3 * chunkSize)
		info := write(t, newBlocks(), data)
		b := Blocks{Store: slow{Store: memory.New(), refused: info.chunk(1)}}
		_, err := b.Write(t.Context(), bytes.NewReader(data))
		if rows, _ := b.Store.Get(t.Context(), b.Forest, []store.Key{{Hash: info.ID}}); err == nil || rows[0] != nil {
			t.Errorf("got %v and a manifest of %d bytes", err, len(rows[0]))
		}
	})
}

func TestObjectsAreAllThatAnAssetNeeds(t *testing.T) {
	from := newBlocks()
	info := write(t, from, noise(2*chunkSize+1))
	keys := info.Objects()
	rows, _ := from.Store.Get(t.Context(), from.Forest, keys)
	copied := func(rows [][]byte) error {
		to := newBlocks()
		for i, row := range rows {
			if row != nil {
				_ = to.put(t.Context(), keys[i].Hash, row)
			}
		}
		return to.Verify(t.Context(), stat(t, to, info.ID))
	}
	if err := copied(rows); err != nil {
		t.Error(err)
	}
	for _, damage := range [][]byte{nil, rows[0]} {
		if err := copied(slices.Replace(slices.Clone(rows), 1, 2, damage)); !fault.Is(err, fault.Corrupt) {
			t.Errorf("with a damaged chunk: %v", err)
		}
	}
}

// sink forgets what it is given.
type sink struct{ store.Store }

func (sink) Put(context.Context, uuid.UUID, []store.Object) error { return nil }

type endless struct{ read int64 }

func (e *endless) Read(into []byte) (int, error) {
	e.read += int64(len(into))
	return len(into), nil
}

func TestAStreamIsRefusedAsSoonAsItPassesTheLimit(t *testing.T) {
	var file endless
	if _, err := (Blocks{Store: sink{}}).Write(t.Context(), &file); !fault.Is(err, fault.LimitExceeded) || file.read != MaxSize+chunkSize {
		t.Errorf("after %d bytes: %v", file.read, err)
	}
}
