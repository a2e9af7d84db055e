package forest

import (
	"context"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"treecms/internal/archive"
	"treecms/internal/fault"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/cache"
	"treecms/store/loader"
)

const (
	// Objects are stored in groups of this size, two at a time.
	restoreObjects = 4096
	restoreBytes   = 8 << 20
)

// RestoreRequest says what to make of an archive.
type RestoreRequest struct {
	Forest string // the name, which must be free
	Public bool   // make it public even if it was not
	DryRun bool   // only read the archive, and verify its checksum
	// Verified is what an earlier dry run found in the same file, which spares reading it once more.
	Verified *archive.Summary
}

// Restored is what a restore made.
type Restored struct {
	archive.Summary
	// NewEditors has the new IDs of editors whose own are in use in this store.
	NewEditors map[uuid.UUID]uuid.UUID `json:"newEditors,omitempty"`
}

// MayRestore fails if Restore would refuse the request whatever the archive.
func (s *Session) MayRestore(ctx context.Context, r RestoreRequest) error {
	if err := s.needServerAdmin(); err != nil {
		return err
	} else if err := tree.CheckName(r.Forest); err != nil {
		return err
	}
	err := nameIsFree(ctx, s.catalog.Load().records, r.Forest)
	if fault.Is(err, fault.NameTaken) {
		return fault.New(fault.NameTaken, "%s, and an archive replaces nothing: give another name, or delete that forest first", fault.From(err).Message)
	}
	return err
}

// Restore makes a new forest from an archive. It stores nothing until it has verified the checksum, and the
// forest gets its name only when all of it has been read back and checked.
func (s *Session) Restore(ctx context.Context, file io.ReaderAt, r RestoreRequest) (*Restored, error) {
	if err := s.MayRestore(ctx, r); err != nil {
		return nil, err
	}
	var err error
	summary := r.Verified
	if summary == nil {
		summary, err = archive.Read(ctx, io.NewSectionReader(file, 0, math.MaxInt64), nil)
	}
	if err == nil {
		err = checkHeads(summary.Header)
	}
	if err != nil {
		return nil, err
	}
	summary.Forest, summary.Public = r.Forest, summary.Public || r.Public
	work := restore{Restored: Restored{Summary: *summary}, session: s, info: &Info{ID: uuid.New(), Name: r.Forest, Public: summary.Public}}
	if r.DryRun {
		return &work.Restored, nil
	}
	if p := summary.Pruned; p != nil {
		work.floor = floor{Seqs: p.First, Time: p.Before, Set: p.At}
	}
	if err := s.making(ctx, work.info, func() error { return work.run(ctx, file) }); err != nil {
		return nil, err
	}
	return &work.Restored, nil
}

// checkHeads makes sure that a header names the heads of one forest, and no others.
func checkHeads(header archive.Header) error {
	names := []string{draftHead, publishedHead}
	if header.Heads[assetsHead] != "" {
		names = append(names, assetsHead)
	}
	for _, editor := range header.Editors {
		names = append(names, editorPrefix+editor.ID.String())
	}
	if slices.Sort(names); !slices.Equal(names, slices.Sorted(maps.Keys(header.Heads))) {
		return archive.Damaged("its heads are not those of a forest")
	}
	return nil
}

// restore is a forest on its way into the store.
type restore struct {
	Restored
	session *Session
	info    *Info
	floor   floor
	open    []*editorEntry
}

func (r *restore) run(ctx context.Context, file io.ReaderAt) error {
	if err := r.store(ctx, file); err != nil {
		return err
	}
	heads, err := r.verify(ctx)
	if fault.Is(err, fault.Corrupt) {
		return archive.Damaged("%s", fault.From(err).Message)
	}
	for i := 0; i < len(r.Editors) && err == nil; i++ {
		err = r.reopen(ctx, r.Editors[i], heads)
	}
	if err == nil {
		err = r.session.stillAuthentic(ctx)
	}
	if err != nil {
		return err
	}
	return r.session.changeCatalog(ctx, r.register)
}

func (r *restore) store(ctx context.Context, file io.ReaderAt) error {
	writers, writing := errgroup.WithContext(ctx)
	writers.SetLimit(2)
	var waiting []store.Object
	size := 0
	flush := func() {
		group := waiting
		waiting, size = nil, 0
		writers.Go(func() error { return r.session.service.store.Put(writing, r.info.ID, group) })
	}
	_, err := archive.Read(writing, io.NewSectionReader(file, 0, math.MaxInt64), func(o store.Object) error {
		if waiting, size = append(waiting, o), size+len(o.Data); len(waiting) == restoreObjects || size >= restoreBytes {
			flush()
		}
		return nil
	})
	flush()
	if failed := writers.Wait(); failed != nil {
		return failed
	}
	return err
}

// verify sets the heads, fills the node_id table, and checks that the forest is whole and sound.
func (r *restore) verify(ctx context.Context) (tips, error) {
	service := r.session.service
	c := checker{service: service, cache: cache.New(service.store, checkCacheSize), floor: &r.floor, derived: true}
	defer c.cache.Close()
	l, heads := loader.New(c.cache, r.info.ID), tips{}
	for name, text := range r.Heads {
		id, _ := store.ParseHash(text)
		tip, err := loadRevision(ctx, l, id)
		if err != nil {
			return nil, err
		} else if tip.head != name || tip.Seq < r.floor.first(name) {
			return nil, archive.Damaged("its head %.60q is at a revision that it cannot have", name)
		}
		heads[name] = tip
	}
	if _, err := service.reachable(ctx, l, &r.floor, heads.list(), nil); err != nil {
		return nil, err
	}
	if err := service.head(r.info.ID, draftHead).fillLatest(ctx, l, heads[draftHead], r.floor.first(draftHead)); err != nil {
		return nil, err
	}
	for name, tip := range heads {
		if err := service.head(r.info.ID, name).swap(ctx, &Revision{}, tip); err != nil {
			return nil, err
		}
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(heads)), func(name string) bool { return name == assetsHead })
	err := c.forest(ctx, r.info, names)
	if err == nil && len(c.Problems) > 0 {
		return nil, archive.Damaged("%s", c.Problems[0])
	}
	return heads, err
}

// reopen prepares an editor's entry. If the store has an editor with its ID, as it does when the archived forest
// is still there, a new one takes over its work.
func (r *restore) reopen(ctx context.Context, e archive.Editor, heads tips) error {
	entry := &editorEntry{ID: e.ID, Forest: r.info.ID, ForestName: r.info.Name, Name: e.Name, Author: e.Author, Created: e.Created}
	r.open = append(r.open, entry)
	if holder, err := editors.get(ctx, r.session.catalog.Load().records, e.ID.String()); holder == nil {
		return err
	}
	if r.NewEditors == nil {
		r.NewEditors = map[uuid.UUID]uuid.UUID{}
	}
	service, old := r.session.service, heads[entry.head()]
	entry.ID = uuid.New()
	r.NewEditors[e.ID] = entry.ID
	_, err := r.session.write(ctx, service.head(r.info.ID, entry.head()), &job{author: e.Author, message: "Open the editor", build: func(ctx context.Context, c *commit) error {
		c.tree, c.records, c.source = old.tree, old.records, old.source
		return c.include(ctx, old)
	}})
	if err != nil {
		return err
	}
	return service.removeHead(ctx, r.info.ID, old.head)
}

func (r *restore) register(ctx context.Context, c *commit) error {
	for _, entry := range r.open {
		if holder, err := editors.get(ctx, c.stored(), entry.ID.String()); err != nil {
			return err
		} else if holder != nil {
			return fault.New(fault.Overloaded, "the same archive was restored meanwhile: try again")
		}
		if err := editors.set(ctx, c, entry.ID.String(), entry); err != nil {
			return err
		}
	}
	if r.floor.pruned() {
		if err := floors.set(ctx, c, r.info.ID.String(), &r.floor); err != nil {
			return err
		}
	}
	return r.info.enlist(ctx, c)
}
