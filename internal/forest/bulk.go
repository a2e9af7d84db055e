package forest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/google/uuid"

	"treecms/internal/asset"
	"treecms/internal/fault"
	"treecms/internal/spool"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/cache"
	"treecms/store/loader"
	"treecms/store/memory"
)

// A bulk write stores its objects whenever this much is waiting, which bounds its memory. Small spills use the same
// memory again and again, but each may rewrite a whole index, so they grow with what has been written.
const (
	leastSpill = 8_000 // edits
	mostSpill  = 50_000
	spillBytes = 64 << 20
)

// dryRunCacheSize is the size of a dry run's own cache. The shared one must hold nothing that the store lacks.
const dryRunCacheSize = 64 << 20

// BulkRequest describes a write of any size.
type BulkRequest struct {
	Forest  string
	Message string
	Author  string // "" for the token's name
	DryRun  bool   // check everything, and store nothing
	// Create makes the forest, which nobody sees until the write has landed in it.
	Create *NewForest
	// Dangling lets references lead to nodes that come later, or never.
	Dangling bool
}

// NewForest is what Session.CreateForest takes beside a name.
type NewForest struct {
	Public  bool
	Locales []string
}

// Bulk is a write of any size in the making. It is for one goroutine, and after an error it must not be used.
type Bulk struct {
	// Base is the draft as the write found it.
	Base *View

	service  *Service
	stamp    tree.Stamp
	request  BulkRequest
	uploads  []store.Hash
	snapshot *tree.Snapshot
	writer   *writer
	edits    int // waiting
	spilled  int // edits before those
}

// Bulk calls fill to make edits, and commits them to the draft as one revision, or not at all. They are merged
// with whatever was committed meanwhile.
func (s *Session) Bulk(ctx context.Context, r BulkRequest, fill func(*Bulk) error) (*Result, error) {
	if r.Create == nil {
		t, err := s.branchTarget(ctx, r.Forest, Draft)
		if err != nil {
			return nil, err
		}
		return s.bulk(ctx, t, r, fill)
	} else if r.DryRun {
		return nil, fault.New(fault.Invalid, "a dry run cannot create a forest")
	}
	info, _, err := s.prepareForest(ctx, r.Forest, r.Create.Public, r.Create.Locales)
	if err != nil {
		return nil, err
	}
	var result *Result
	err = s.making(ctx, info, func() (err error) {
		if result, err = s.bulk(ctx, target{s.service.head(info.ID, draftHead), info, At{Branch: Draft}}, r, fill); err != nil {
			return err
		}
		return s.changeCatalog(ctx, info.enlist)
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (s *Session) bulk(ctx context.Context, t target, r BulkRequest, fill func(*Bulk) error) (*Result, error) {
	began := time.Now()
	base, err := t.current(ctx)
	if err != nil {
		return nil, err
	}
	l := t.loader
	if r.DryRun {
		file, err := spool.New()
		if err != nil {
			return nil, err
		}
		defer file.Close()
		scratch := cache.New(spool.Over(s.service.store, file), dryRunCacheSize)
		defer scratch.Close()
		l = loader.New(scratch, t.info.ID)
	}
	b := &Bulk{service: s.service, request: r, snapshot: tree.Open(l.Fork(), base.tree)}
	b.stamp = tree.Stamp{Author: cmp.Or(r.Author, s.token.Name), Time: time.Now()}
	if b.Base, err = s.view(ctx, t.info, t.at, base, ""); err != nil {
		return nil, err
	}
	if err := fill(b); err != nil {
		return nil, err
	}
	made, err := b.Snapshot(ctx)
	if err != nil {
		return nil, err
	} else if r.DryRun {
		return &Result{View: b.Base}, nil
	} else if err := s.recordUploads(ctx, t.info, began, b.uploads...); err != nil {
		return nil, err
	}
	return s.commit(ctx, t, &job{author: b.stamp.Author, message: r.Message, build: func(ctx context.Context, c *commit) error {
		if err := cmp.Or(s.service.stillStored(ctx, t.info, began), s.service.stillKept(ctx, c.loader, base)); err != nil {
			return err
		}
		if c.tree = made.Roots; c.parent.tree == base.tree {
			return nil
		}
		// What others wrote meanwhile is probably the smaller change, so that is what gets replayed.
		err := s.service.merge(ctx, c, tree.Merge{Base: b.Base.Snapshot, Mine: tree.Open(c.loader, c.parent.tree), KeepMyContent: true})
		if clash, ok := errors.AsType[conflicts](err); ok {
			for i := range clash {
				clash[i].Mine, clash[i].Theirs = clash[i].Theirs, clash[i].Mine
			}
		}
		return err
	}})
}

// Apply makes edits, as Session.Edit takes them, and returns their nodes. Each sees those before it.
func (b *Bulk) Apply(ctx context.Context, edits ...tree.Edit) (nodes []uuid.UUID, err error) {
	if b.writer == nil {
		if b.writer, err = b.service.begin(ctx, b.snapshot, b.stamp); err != nil {
			return nil, err
		}
	}
	if nodes, err = b.writer.apply(ctx, edits); err != nil {
		return nil, err
	}
	b.writer.Authored = !b.request.Dangling
	b.edits += len(edits)
	if b.edits >= min(max(b.spilled/4, leastSpill), mostSpill) || b.writer.txn.Size() >= spillBytes {
		_, err = b.Snapshot(ctx)
	}
	return nodes, err
}

// Upload stores a file as an asset, which is durable once the write is, and returns its address.
func (b *Bulk) Upload(ctx context.Context, file io.Reader) (string, error) {
	blocks := b.service.blocks(b.Base.ID)
	if b.request.DryRun {
		blocks.Store = memory.New()
	}
	stored, err := blocks.Write(ctx, file)
	if err != nil {
		return "", err
	}
	b.uploads = append(b.uploads, stored.ID)
	return asset.Path(b.Base.Name, stored.ID), nil
}

// Snapshot returns the forest with all the edits so far. It stores what is waiting, so call it seldom.
func (b *Bulk) Snapshot(ctx context.Context) (*tree.Snapshot, error) {
	if b.writer == nil {
		return b.snapshot, nil
	}
	next, err := b.writer.finish(ctx)
	if err == nil {
		err = next.Loader.Flush(ctx)
	}
	if err != nil {
		return nil, err
	}
	b.snapshot, b.writer, b.edits, b.spilled = next, nil, 0, b.spilled+b.edits
	return next, nil
}
