package forest

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"

	"treecms/internal/archive"
	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/store"
	"treecms/store/loader"
)

// tips is the latest revision of each of a forest's heads, by name.
type tips map[string]*Revision

func (t tips) list() []*Revision {
	var list []*Revision
	for _, name := range slices.Sorted(maps.Keys(t)) {
		list = append(list, t[name])
	}
	return list
}

// readTips reads heads in order, and leaves out those that have never moved.
func (s *Service) readTips(ctx context.Context, l *loader.Loader, names []string) (tips, error) {
	found := tips{}
	for _, name := range names {
		id, err := s.store.Head(ctx, l.Forest(), name)
		if err == nil && !id.IsZero() {
			found[name], err = loadRevision(ctx, l, id)
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// consistentTips reads a forest's heads so that none refers to more of another than its tip has, whatever is
// written meanwhile. Editors and the published branch come from the draft, and all use assets, so that is the order.
func (s *Service) consistentTips(ctx context.Context, l *loader.Loader, open []*editorEntry) (tips, error) {
	var names []string
	for _, entry := range open {
		names = append(names, entry.head())
	}
	read, err := s.readTips(ctx, l, append(names, publishedHead, draftHead, assetsHead))
	if err != nil {
		return nil, err
	}
	// An editor may have gone on, and been merged, after it was read. Left behind, it would give its next edits
	// numbers that count as merged already.
	found := maps.Clone(read)
	for _, other := range read {
		if other.head != draftHead && !other.ofEditor() {
			continue
		}
		for _, name := range names {
			note, err := other.noteOn(ctx, l, name)
			if id, _ := store.ParseHash(note.Revision); found[name] != nil && note.Seq > found[name].Seq {
				found[name], err = loadRevision(ctx, l, id)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

// Export writes an archive of a whole forest. It writes nothing if the caller is not the forest's admin.
func (s *Session) Export(ctx context.Context, forest string, out io.Writer) (*archive.Summary, error) {
	info, err := s.open(ctx, forest, auth.Admin)
	if err != nil {
		return nil, err
	}
	f, err := s.catalog.Load().floorOf(ctx, info.ID)
	if err != nil {
		return nil, err
	}
	summary, err := s.export(ctx, info, f, out)
	if fault.Is(err, fault.Corrupt) {
		err = cmp.Or(s.service.whyMissing(ctx, info, f), err)
	}
	return summary, err
}

// whyMissing returns an error if objects above a floor may have been removed on purpose since that was read.
func (s *Service) whyMissing(ctx context.Context, info *Info, then *floor) error {
	c, err := s.readCatalog(ctx)
	if err == nil {
		err = info.stillListed(ctx, c.records)
	}
	if err != nil {
		return err
	}
	now, err := c.floorOf(ctx, info.ID)
	if err == nil && !now.Set.Equal(then.Set) {
		return fault.New(fault.Overloaded, "the forest %q was pruned meanwhile: try again", info.Name)
	}
	return err
}

func (s *Session) export(ctx context.Context, info *Info, f *floor, out io.Writer) (*archive.Summary, error) {
	l := s.service.loader(info.ID)
	open, err := s.catalog.Load().editorsOf(ctx, info.ID)
	if err != nil {
		return nil, err
	}
	heads, err := s.service.consistentTips(ctx, l, open)
	if err != nil {
		return nil, err
	}
	header := archive.Header{Forest: info.Name, Public: info.Public, Heads: map[string]string{}}
	for name, tip := range heads {
		header.Heads[name] = tip.ID.String()
	}
	for _, e := range open {
		header.Editors = append(header.Editors, archive.Editor{ID: e.ID, Name: e.Name, Author: e.Author, Created: e.Created})
	}
	if err := checkHeads(header); err != nil {
		return nil, fault.Wrap(err, fault.Corrupt, "a head of the forest is missing")
	}
	if f.pruned() {
		header.Pruned = &archive.Pruned{At: f.Set, Before: f.Time, First: maps.Clone(f.Seqs)}
		maps.DeleteFunc(header.Pruned.First, func(name string, _ uint64) bool { return heads[name] == nil })
	}
	if header.Omitted, err = omitted(ctx, s.catalog.Load().records, info); err != nil {
		return nil, err
	}
	w, err := archive.NewWriter(out, header)
	if err == nil {
		_, err = s.service.reachable(ctx, l, f, heads.list(), w.Add)
	}
	if err != nil {
		return nil, err
	}
	return w.Close()
}

func omitted(ctx context.Context, r records, info *Info) (n archive.Omitted, _ error) {
	plans, err := schedules.list(ctx, r, info.ID.String())
	if err != nil {
		return n, err
	}
	n.Schedules = len(slices.DeleteFunc(plans, func(p *Schedule) bool { return !p.Finished.IsZero() }))
	all, err := tokens.list(ctx, r, "")
	if err != nil {
		return n, err
	}
	n.Tokens = len(slices.DeleteFunc(all, func(t *auth.Token) bool { return t.Forest != info.ID }))
	hooks, err := webhooks.list(ctx, r, info.ID.String())
	n.Webhooks = len(hooks)
	return n, err
}
