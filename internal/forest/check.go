package forest

import (
	"cmp"
	"context"
	"fmt"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"treecms/internal/asset"
	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/cache"
	"treecms/store/loader"
)

// Report is what Check verified and found.
type Report struct {
	Forests   int
	Revisions int
	Objects   uint64   // read from the store and checked against their hashes
	Problems  []string // the first damage on each head; empty if all is well
}

// checkCacheSize is the size of the cache that Check uses in place of the shared one, which would hide damage.
const checkCacheSize = 128 << 20

// checkWidth is how many revisions are verified at once.
const checkWidth = 16

// Check reads every object in the history of every head from the store, and verifies it and the indexes.
// Damage is in the report; an error means that the check could not be made.
func (s *Session) Check(ctx context.Context) (*Report, error) {
	if err := s.needServerAdmin(); err != nil {
		return nil, err
	}
	c := checker{service: s.service, cache: cache.New(s.service.store, checkCacheSize)}
	defer c.cache.Close()
	var err error
	if c.floor, err = s.catalog.Load().floorOf(ctx, uuid.Nil); err != nil {
		return nil, err
	}
	if err := c.head(ctx, &Info{Name: "the catalogue"}, catalogHead); err != nil || len(c.Problems) > 0 {
		return &c.Report, err
	}
	list, err := s.Forests(ctx)
	for i := 0; i < len(list) && err == nil; i++ {
		c.Forests++
		var names []string
		before := len(c.Problems)
		if names, err = s.headsOf(ctx, list[i]); err == nil {
			c.floor, err = s.service.floorOf(ctx, list[i].ID)
		}
		if err == nil {
			err = c.forest(ctx, list[i], names)
		}
		if err == nil && len(c.Problems) > before {
			err = s.service.whyMissing(ctx, list[i], c.floor)
		}
	}
	c.Objects, _ = c.cache.Stats()
	return &c.Report, err
}

// headsOf returns the names of a forest's branches and open editors.
func (s *Session) headsOf(ctx context.Context, info *Info) ([]string, error) {
	names := []string{draftHead, publishedHead}
	entries, err := s.catalog.Load().editorsOf(ctx, info.ID)
	for _, entry := range entries {
		names = append(names, entry.head())
	}
	return names, err
}

type checker struct {
	Report
	service *Service
	cache   *cache.Cache
	floor   *floor // of the forest at hand

	draft   *Revision // that forest's, once its history has been found sound
	derived bool      // the node_id table has just been made from the draft, and needs no comparing
}

func (c *checker) forest(ctx context.Context, info *Info, heads []string) error {
	c.draft = nil
	for _, name := range heads {
		if err := c.head(ctx, info, name); err != nil {
			return err
		}
	}
	return c.assets(ctx, info)
}

func (c *checker) head(ctx context.Context, info *Info, name string) error {
	err := c.history(ctx, info, name)
	if fault.Is(err, fault.Corrupt) {
		c.Problems = append(c.Problems, fmt.Sprintf("%s, %s: %s", info.Name, name, fault.From(err).Message))
		return nil
	}
	return err
}

// history verifies each revision against its parent, which covers every object once.
func (c *checker) history(ctx context.Context, info *Info, name string) error {
	l := loader.New(c.cache, info.ID)
	id, err := c.service.store.Head(ctx, info.ID, name)
	if err != nil {
		return err
	} else if id.IsZero() && name != catalogHead {
		return fault.New(fault.Corrupt, "the head is missing")
	}
	tip, err := loadRevision(ctx, l, id)
	// One revision is a chain of single reads, so several are verified at once.
	group, verifying := errgroup.WithContext(ctx)
	group.SetLimit(checkWidth)
	for next := tip; err == nil && next.Seq > 0 && verifying.Err() == nil; c.Revisions++ {
		revision := next
		if next, err = c.floor.parent(ctx, l, revision); err == nil {
			next = cmp.Or(next, &Revision{}) // the earliest revision is verified whole
			parent := next
			group.Go(func() error { return c.revision(verifying, l, revision, parent) })
		}
	}
	err = cmp.Or(group.Wait(), err, ctx.Err())
	if err == nil && (c.draft == nil || tip.tree.Node != c.draft.tree.Node || tip.tree.Index != c.draft.tree.Index) {
		err = c.index(ctx, tree.Open(l, tip.tree))
	}
	if err != nil || name != draftHead {
		return err
	}
	if c.draft = tip; c.derived {
		return nil
	}
	return c.latest(ctx, c.service.head(info.ID, name), tip, tree.Open(l, tip.tree))
}

// nearest returns the verified revision whose content a revision probably shares most with.
func (c *checker) nearest(ctx context.Context, l *loader.Loader, r, parent *Revision) (*Revision, error) {
	switch {
	case r.source.IsZero() || r.source == parent.source:
		return parent, nil
	case r.head != publishedHead: // an editor's new base, which the draft's history covers
		return loadRevision(ctx, l, r.source)
	case c.draft == nil:
		return parent, nil
	}
	source, err := c.floor.load(ctx, l, r.source)
	if source != nil && source.Seq <= c.draft.Seq && source.tree.Node == r.tree.Node { // everything was published
		return source, nil
	}
	return parent, err
}

func (c *checker) revision(ctx context.Context, l *loader.Loader, r, parent *Revision) error {
	if parent.Seq > 0 && r.Seq != parent.Seq+1 {
		return fault.New(fault.Corrupt, "revision %s does not follow its parent", r.ID)
	}
	near, err := c.nearest(ctx, l, r, parent)
	if err != nil {
		return err
	}
	for _, roots := range [][2]store.Hash{{parent.records, r.records}, {parent.keys.recent, r.keys.recent}, {near.tree.Index, r.tree.Index}} {
		if err := ordmap.Verify(ctx, l, roots[0], roots[1]); err != nil {
			return err
		}
	}
	return tree.Open(l, r.tree).Verify(ctx, tree.Open(l, near.tree))
}

// index compares a head's index with its content.
func (c *checker) index(ctx context.Context, snapshot *tree.Snapshot) error {
	schema, err := c.service.schemaOf(ctx, snapshot)
	if err != nil {
		return err
	}
	return schema.Verify(ctx, snapshot)
}

// latest compares the node_id table with a draft revision. Rows from later revisions are not its business.
func (c *checker) latest(ctx context.Context, h *head, draft *Revision, snapshot *tree.Snapshot) error {
	if _, err := h.latestOf(ctx, draft, tree.RootUUID); err != nil {
		return err
	}
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(32)
	err := tree.NewVersions(ctx, tree.Open(snapshot.Loader, tree.Roots{}), snapshot, func(id tree.ID) error {
		group.Go(func() error {
			row, err := c.service.store.Latest(reading, h.forest, id.UUID)
			if err == nil && row.Version != id.Version && row.Seq <= draft.Seq {
				return fault.New(fault.Corrupt, "the node_id table does not have the latest version of node %s", id.UUID)
			}
			return err
		})
		return reading.Err()
	})
	if failed := group.Wait(); failed != nil {
		return failed
	}
	return err
}

// assets verifies a forest's list of uploads and every byte of each. Each damaged asset is a problem of its own.
func (c *checker) assets(ctx context.Context, info *Info) error {
	id, err := c.service.store.Head(ctx, info.ID, assetsHead)
	if err != nil || id.IsZero() {
		return err
	}
	before := len(c.Problems)
	if err := c.head(ctx, info, assetsHead); err != nil || len(c.Problems) > before {
		return err
	}
	l := loader.New(c.cache, info.ID)
	revision, err := loadRevision(ctx, l, id)
	if err != nil {
		return err
	}
	list, err := uploads.list(ctx, records{l, revision.records}, "")
	for i := 0; i < len(list) && err == nil; i++ {
		var stored *asset.Info
		if stored, err = asset.Stat(ctx, l, list[i].ID); stored != nil {
			err = c.service.blocks(info.ID).Verify(ctx, stored)
		} else if err == nil {
			err = fault.New(fault.Corrupt, "asset %s is missing from the store", list[i].ID)
		}
		if fault.Is(err, fault.Corrupt) {
			c.Problems, err = append(c.Problems, info.Name+", "+assetsHead+": "+fault.From(err).Message), nil
		}
	}
	return err
}
