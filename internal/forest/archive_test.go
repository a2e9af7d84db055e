package forest_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"

	"treecms/internal/archive"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/memory"
	"treecms/store/storetest"
)

func retitle(p, title string) tree.Edit { return tree.Update{Node: path(p), Set: text("title", title)} }

func (f site) editIn(editor uuid.UUID, edits ...tree.Edit) *forest.Result {
	return must(f.try(forest.EditRequest{Editor: editor, Edits: edits}))
}

func (f site) commitEditor(editor uuid.UUID) *forest.Result {
	result := must(f.session().CommitEditor(f.t.Context(), editor, "", ""))
	same(f.t, "conflicts", len(result.Conflicts), 0)
	return result
}

func (f site) title(at forest.At, p string) string {
	title, _ := tree.Unquote(must(f.node(at, p).Content(f.t.Context())).Exact("title", ""))
	return title
}

func (f site) history(at forest.At) (ids []store.Hash) {
	for _, revision := range must(f.view(at).History(f.t.Context(), store.Hash{}, 10_000)) {
		ids = append(ids, revision.ID)
	}
	return ids
}

func (f site) versions(p string) int {
	return len(must(f.view(draft).NodeHistory(f.t.Context(), f.node(draft, p), store.Hash{}, 1000)))
}

func (f site) export() []byte {
	var file bytes.Buffer
	must(f.session().Export(f.t.Context(), "f", &file))
	return file.Bytes()
}

func (f site) restore(file []byte, name string) (*forest.Restored, error) {
	return f.session().Restore(f.t.Context(), bytes.NewReader(file), forest.RestoreRequest{Forest: name})
}

func fails(t testing.TB, err error, code fault.Code, words string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v, want %s with %q", err, code, words)
	}
}

// furnish gives a site something of every kind that is stored, and returns an open editor and an asset.
func (f site) furnish() (editor uuid.UUID, asset store.Hash) {
	ctx := f.t.Context()
	edits := []tree.Edit{add("/", "a", text("body", strings.Repeat("long ", 100))...), add("/", "b"), add("/", "gone"), add("/gone", "child")}
	for i := range 300 {
		edits = append(edits, add("/a", fmt.Sprint("page-", i)))
	}
	f.edit(edits...)
	must(f.publish(forest.PublishRequest{}))
	closed := f.open()
	f.editIn(closed, retitle("/a", "one"))
	f.editIn(closed, retitle("/a", "two"))
	f.edit(tree.Remove{Node: path("/gone")})
	f.commitEditor(closed)
	must(f.session().DiscardEditor(ctx, closed))
	must(f.publish(forest.PublishRequest{Nodes: []tree.Ref{path("/a")}}))
	editor = f.open()
	f.editIn(editor, retitle("/b", "in the editor"))
	stored, _, err := f.session().Upload(ctx, "f", strings.NewReader(strings.Repeat("file ", 100_000)), -1)
	return editor, must(stored, err).ID
}

func TestAnArchiveRestoresTheSameForestInAnyStore(t *testing.T) {
	source := newSite(t, memory.New())
	editor, asset := source.furnish()
	keyed := forest.EditRequest{Edits: []tree.Edit{add("/", "once")}, Key: "k"}
	written := must(source.try(keyed)).Revision.ID
	removed := must(source.view(draft).Removals(t.Context(), "", 10))[0]
	file := source.export()

	storetest.Each(t, func(t *testing.T, open func() store.Store) {
		ctx, s := t.Context(), open()
		must(join(t, s, 0).restore(file, "f"))
		f := join(t, s, 0)
		if !bytes.Equal(f.export(), file) {
			t.Error("the second archive is not the first")
		}
		for _, at := range []forest.At{draft, published, {Editor: editor}} {
			same(t, "history", f.history(at), source.history(at))
		}
		same(t, "versions", f.versions("/a"), 3)
		same(t, "the removed node", must(f.view(draft).Latest(ctx, removed.UUID)).ID, removed.ID)
		same(t, "asset", must(f.view(draft).Asset(ctx, asset)).Size, 500_000)
		same(t, "the repeated write", must(f.try(keyed)).Revision.ID, written)
		f.commitEditor(editor)
		same(t, "title", f.title(draft, "/b"), "in the editor")
		f.check()
	})
}

func TestAnArchiveRestoresBesideItsForestWithEditorsOfItsOwn(t *testing.T) {
	ctx, f := t.Context(), newSite(t, memory.New())
	editor, _ := f.furnish()
	file := f.export()
	_, err := f.restore(file, "F")
	fails(t, err, fault.NameTaken, "replaces nothing")

	twin := must(f.restore(file, "copy")).NewEditors[editor]
	committed := f.commitEditor(twin).View
	same(t, "forest", committed.Name, "copy")
	same(t, "title", must(must(committed.Snapshot.At(ctx, "site", "/b")).Content(ctx)).Exact("title", ""), `"in the editor"`)
	same(t, "the original's title", f.title(draft, "/b"), "")
	same(t, "the original's editor", f.title(forest.At{Editor: editor}, "/b"), "in the editor")
	f.check()
}

// spy notes which forests get objects, and can act just before a head is read.
type spy struct {
	store.Store
	forests    sync.Map
	beforeHead func(name string)
}

func (s *spy) Put(ctx context.Context, id uuid.UUID, objects []store.Object) error {
	s.forests.Store(id, true)
	return s.Store.Put(ctx, id, objects)
}

func (s *spy) Head(ctx context.Context, id uuid.UUID, name string) (store.Hash, error) {
	if s.beforeHead != nil {
		s.beforeHead(name)
	}
	return s.Store.Head(ctx, id, name)
}

func TestAnEditorThatIsCommittedDuringAnExportLosesNoLaterEdit(t *testing.T) {
	s := memory.New()
	writer := newSite(t, s)
	editor, _ := writer.furnish()
	interfere := sync.OnceFunc(func() {
		writer.editIn(editor, retitle("/b", "second"))
		writer.editIn(editor, retitle("/b", "third"))
		writer.commitEditor(editor)
	})
	file := join(t, &spy{Store: s, beforeHead: func(name string) {
		if name == "published" {
			interfere()
		}
	}}, 0).export()

	f := join(t, memory.New(), 0)
	must(f.restore(file, "f"))
	same(t, "the editor's title", f.title(forest.At{Editor: editor}, "/b"), "third")
	f.editIn(editor, retitle("/b", "second"))
	f.commitEditor(editor)
	same(t, "title", f.title(draft, "/b"), "second")
	f.check()
}

func TestACutOrDamagedArchiveWritesNothing(t *testing.T) {
	source := newSite(t, memory.New())
	source.edit(add("/", "a"))
	file, counter := source.export(), storetest.Count(memory.New())
	f := join(t, counter, 0)
	for i := range file {
		flipped := slices.Clone(file)
		flipped[i] ^= 1
		for _, bad := range [][]byte{file[:i], flipped} {
			_, err := f.restore(bad, "f")
			fails(t, err, fault.Invalid, "archive")
		}
	}
	_, err := f.restore(append(file, 0), "f")
	fails(t, err, fault.Invalid, "follows its checksum")
	_, err = f.restore(bytes.ReplaceAll(file, []byte("\n"), []byte("\r\n")), "f")
	fails(t, err, fault.Invalid, "line endings")
	same(t, "writes", counter.Counts().Puts+counter.Counts().Swaps, 0)
}

func TestAnArchiveThatLacksAnObjectLeavesNoRows(t *testing.T) {
	source := newSite(t, memory.New())
	source.furnish()
	var objects []store.Object
	summary := must(archive.Read(t.Context(), bytes.NewReader(source.export()), func(o store.Object) error {
		objects = append(objects, o)
		return nil
	}))
	var file bytes.Buffer
	w := must(archive.NewWriter(&file, summary.Header))
	for _, o := range slices.Delete(objects, 200, 201) {
		same(t, "error", w.Add(o), nil)
	}
	must(w.Close())

	storetest.EachScanned(t, func(t *testing.T, open func() store.Store) {
		s := &spy{Store: open()}
		f := join(t, s, 0)
		_, err := f.restore(file.Bytes(), "f")
		fails(t, err, fault.Invalid, "is missing")
		same(t, "forests", len(must(f.session().Forests(t.Context()))), 0)
		begun := 0
		for id := range s.forests.Range {
			if id != uuid.Nil {
				begun++
				same(t, "rows", len(storetest.Rows(t, s, id.(uuid.UUID))), 0)
			}
		}
		same(t, "forests begun", begun, 1)
	})
}
