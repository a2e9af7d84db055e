package embedded

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/store"
)

var forest = uuid.MustParse("00000000-0000-4000-8000-000000000001")

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// openOn opens a store on a simulated file system.
func openOn(t *testing.T, files vfs.FS) *Store {
	lock, err := pebble.LockDirectory("", files)
	must(t, err)
	settings := options(lock)
	settings.FS = files
	s, err := start("", settings)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func wantRefusal(t *testing.T, dir string, code fault.Code, words string) {
	t.Helper()
	if _, err := Open(dir); !fault.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Fatalf("Open = %v, want %s with %q", err, code, words)
	}
}

func object(n int) store.Object {
	data := bytes.Repeat([]byte(strconv.Itoa(n)+" "), 500)
	return store.Object{Key: store.Key{Hash: store.Sum(data)}, Data: data}
}

// commit writes object n, and moves the head to it.
func commit(t *testing.T, s *Store, n int) {
	from, err := s.Head(t.Context(), forest, "draft")
	must(t, err)
	must(t, s.Put(t.Context(), forest, []store.Object{object(n)}))
	must(t, s.Swap(t.Context(), forest, "draft", from, object(n).Key.Hash))
}

// wantCommits checks that the head is at commit least or later, and that all objects up to it are whole.
func wantCommits(t *testing.T, s *Store, least int) {
	t.Helper()
	head, err := s.Head(t.Context(), forest, "draft")
	must(t, err)
	for n := 0; ; n++ {
		want := object(n)
		found, err := s.Get(t.Context(), forest, []store.Key{want.Key})
		if err != nil || !bytes.Equal(found[0], want.Data) {
			t.Fatalf("object %d is lost, or the head is before commit %d (error: %v)", n, least, err)
		}
		if n >= least && head == want.Key.Hash {
			return
		}
	}
}

func TestAPowerCutLosesNoAcknowledgedCommit(t *testing.T) {
	files := vfs.NewCrashableMem()
	s := openOn(t, files)
	for n := range 10 {
		commit(t, s, n)
		if n == 4 {
			must(t, s.db.Flush())
		}
		wantCommits(t, openOn(t, files.CrashClone(vfs.CrashCloneCfg{})), n)
	}
}

func TestAKilledProcessLosesNoCommitAndFreesTheFolder(t *testing.T) {
	const childFolder = "TREECMS_TEST_CHILD_FOLDER"
	if dir := os.Getenv(childFolder); dir != "" {
		s := open(t, dir)
		for n := 0; ; n++ {
			commit(t, s, n)
			fmt.Println(n)
		}
	}
	dir := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childFolder+"="+dir)
	output, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	acknowledged := 0
	for lines := bufio.NewScanner(output); lines.Scan(); {
		acknowledged, err = strconv.Atoi(lines.Text())
		must(t, err)
		if acknowledged == 100 {
			wantRefusal(t, dir, fault.Unavailable, "in use by another process")
			must(t, child.Process.Kill())
		}
	}
	if err := child.Wait(); err == nil || acknowledged < 100 {
		t.Fatalf("the writer ended by itself after commit %d: %v", acknowledged, err)
	}
	wantCommits(t, open(t, dir), acknowledged)
}

func TestSwapsShareASyncAndStayHiddenUntilItEnds(t *testing.T) {
	var hold atomic.Bool
	var syncs atomic.Int32
	held, release := make(chan struct{}), make(chan struct{})
	s := openOn(t, errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if strings.HasSuffix(op.Path, ".log") && (op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData) {
			if hold.Load() && syncs.Add(1) == 1 {
				close(held)
				<-release
			}
		}
		return nil
	})))
	hold.Store(true)

	const heads = 20
	to := object(1).Key.Hash
	var swaps sync.WaitGroup
	for i := range heads {
		swaps.Go(func() {
			if err := s.Swap(t.Context(), forest, strconv.Itoa(i), store.Hash{}, to); err != nil {
				t.Error(err)
			}
		})
	}
	<-held
	for i := range heads {
		// Pebble shows a write before it is synced, which is how to tell that the swap is waiting.
		for value := []byte(nil); value == nil; runtime.Gosched() {
			value, _ = s.read(appendKey(nil, headTable, forest, []byte(strconv.Itoa(i))))
		}
		if head, err := s.Head(t.Context(), forest, strconv.Itoa(i)); err != nil || !head.IsZero() {
			t.Errorf("before the sync ended, Head = %v, %v", head, err)
		}
	}
	close(release)
	swaps.Wait()
	if n := syncs.Load(); n > 2 {
		t.Errorf("%d swaps took %d syncs, want at most 2", heads, n)
	}
}

func TestTheHighestSequenceNumberSurvivesCompaction(t *testing.T) {
	s := openOn(t, vfs.NewMem())
	for _, seq := range []uint64{5, 300, 7} {
		must(t, s.SetLatest(t.Context(), forest, []store.Latest{{UUID: forest, Version: store.Hash{1}, Seq: seq}}))
		must(t, s.db.Flush())
	}
	must(t, s.db.Compact(t.Context(), []byte{0}, []byte{255}, false))
	if row, err := s.Latest(t.Context(), forest, forest); err != nil || row.Seq != 300 {
		t.Errorf("Latest = %v, %v", row, err)
	}
}

func TestAFolderOfOtherFilesIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "000001.log"), []byte("mine"), 0o600))
	wantRefusal(t, dir, fault.Invalid, "not a TreeCMS store")
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder now holds %v", entries)
	}
	wantRefusal(t, filepath.Join(dir, "000001.log"), fault.Unavailable, "not a directory")
}

func TestANewVolumeOrAnInterruptedFirstStartCountsAsEmpty(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"lost+found", ".gitkeep", "LOCK", markerDraft} {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	s := open(t, dir)
	commit(t, s, 0)
	wantCommits(t, s, 0)
}

func TestAFolderOpensOnceUnderAnyName(t *testing.T) {
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(dir, link))
	open(t, dir)
	wantRefusal(t, link, fault.Unavailable, "in use")
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	must(t, open(t, dir).Close())
	must(t, os.WriteFile(filepath.Join(dir, markerName), fmt.Appendf(nil, markerText, store.Format+1), 0o600))
	wantRefusal(t, dir, fault.Invalid, "use a newer TreeCMS")
}

// flushed returns a closed store that holds one commit in its tables, and its one file that matches pattern.
func flushed(t *testing.T, pattern string) (dir, file string) {
	dir = t.TempDir()
	s := open(t, dir)
	commit(t, s, 0)
	must(t, s.db.Flush())
	must(t, s.Close())
	files, _ := filepath.Glob(filepath.Join(dir, pattern))
	if len(files) != 1 {
		t.Fatalf("%s matches %v", pattern, files)
	}
	return dir, files[0]
}

func TestALostManifestIsNotTakenForANewStore(t *testing.T) {
	dir, file := flushed(t, "marker.manifest.*")
	must(t, os.Remove(file))
	wantRefusal(t, dir, fault.Corrupt, "marker.manifest")
}

func TestADamagedFileFailsTheReadAndNotTheProcess(t *testing.T) {
	dir, file := flushed(t, "*.blob")
	data, err := os.ReadFile(file)
	must(t, err)
	data[100] ^= 0xff
	must(t, os.WriteFile(file, data, 0o600))
	if _, err := open(t, dir).Get(t.Context(), forest, []store.Key{object(0).Key}); !fault.Is(err, fault.Corrupt) {
		t.Errorf("Get = %v, want CORRUPT", err)
	}
}

// BenchmarkCommit writes 100 random objects of up to 5 KB and moves a head, and reports the bytes that
// reach the disk for each byte written, the log included.
func BenchmarkCommit(b *testing.B) {
	s := open(b, b.TempDir())
	source := rand.NewChaCha8([32]byte{})
	objects, size := make([]store.Object, 100), 0
	for i := range objects {
		objects[i].Data = make([]byte, 100+49*i)
		_, _ = source.Read(objects[i].Data)
		size += len(objects[i].Data)
	}
	b.SetBytes(int64(size))
	var head store.Hash
	for b.Loop() {
		for i := range objects {
			_, _ = source.Read(objects[i].Key.Hash[:])
		}
		must(b, s.Put(b.Context(), forest, objects))
		must(b, s.Swap(b.Context(), forest, "draft", head, objects[0].Key.Hash))
		head = objects[0].Key.Hash
	}
	total := s.db.Metrics().Total()
	b.ReportMetric(total.WriteAmp(), "write-amp")
}
