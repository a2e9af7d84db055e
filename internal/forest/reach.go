package forest

import (
	"context"

	"treecms/internal/asset"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/cache"
	"treecms/store/loader"
)

// The parts that a forest has beside its snapshots.
const (
	revisionPart = tree.OtherParts + iota
	uploadsPart
	manifestPart
	chunkPart
)

// reachGroup is how many objects are read together. Each may take 4 MiB.
const reachGroup = 64

// reach enumerates the objects that a forest keeps, each once and in an order that depends only on the forest.
// It reads the store itself, so that it neither empties the shared cache nor overlooks damage behind it.
type reach struct {
	store  store.Store
	loader *loader.Loader
	floor  *floor
	seen   map[store.Hash]struct{}

	// Weak links wait until no others are left, so that nothing which must exist is first met as something that may not.
	next, weak []tree.Link
}

// reachable calls visit, unless that is nil, with all that some revisions lead to above a floor, and returns the hashes.
func (s *Service) reachable(ctx context.Context, l *loader.Loader, f *floor, tips []*Revision, visit func(store.Object) error) (map[store.Hash]struct{}, error) {
	r := reach{store: s.store, loader: l, floor: f, seen: map[store.Hash]struct{}{}}
	for _, tip := range tips {
		r.addBlock(tip.ID, revisionPart)
	}
	for optional := false; len(r.next) > 0; optional = true {
		for len(r.next) > 0 {
			if err := r.step(ctx, optional, visit); err != nil {
				return nil, err
			}
		}
		r.next, r.weak = r.weak, nil
	}
	return r.seen, nil
}

func (r *reach) add(k tree.Link) {
	if _, seen := r.seen[k.Key.Hash]; seen || k.Key.Hash.IsZero() {
		return
	} else if k.Weak {
		r.weak = append(r.weak, k)
	} else {
		r.next = append(r.next, k)
	}
}

func (r *reach) addBlock(hash store.Hash, part tree.Part) {
	r.add(tree.Link{Key: store.Key{Hash: hash}, Part: part})
}

// step reads the links that were found last, so that few are waiting at any time.
func (r *reach) step(ctx context.Context, optional bool, visit func(store.Object) error) error {
	links, keys := make([]tree.Link, 0, reachGroup), make([]store.Key, 0, reachGroup)
	for len(r.next) > 0 && len(links) < reachGroup {
		k := r.next[len(r.next)-1]
		r.next = r.next[:len(r.next)-1]
		if _, seen := r.seen[k.Key.Hash]; !seen {
			r.seen[k.Key.Hash] = struct{}{}
			links, keys = append(links, k), append(keys, k.Key)
		}
	}
	found, err := r.store.Get(ctx, r.loader.Forest(), keys)
	for i := 0; i < len(found) && err == nil; i++ {
		switch hash := keys[i].Hash; {
		case found[i] == nil && optional:
			delete(r.seen, hash)
		case found[i] == nil:
			err = loader.Missing(hash)
		default:
			if err = cache.Verify(hash, found[i]); err == nil {
				err = r.follow(ctx, links[i], found[i])
			}
			if err == nil && visit != nil {
				err = visit(store.Object{Key: keys[i], Data: found[i]})
			}
		}
	}
	return err
}

func (r *reach) follow(ctx context.Context, k tree.Link, data []byte) error {
	switch k.Part {
	case chunkPart:
		return nil
	case manifestPart:
		chunks, err := asset.Chunks(string(data))
		for _, key := range chunks {
			r.addBlock(key.Hash, chunkPart)
		}
		return err
	case uploadsPart:
		return r.followUploads(string(data))
	case revisionPart:
		revision, err := decodeRevision(string(data))
		if err != nil {
			return err
		}
		return r.followRevision(ctx, revision.(*Revision))
	default:
		return k.Follow(string(data), r.floor.forgets, r.add)
	}
}

func (r *reach) followUploads(data string) error {
	page, err := ordmap.ParsePage(data)
	if err != nil {
		return err
	}
	for hash := range page.Pages() {
		r.addBlock(hash, uploadsPart)
	}
	for entry := range page.Entries() {
		upload, err := uploads.decode(entry.Value)
		if err != nil {
			return err
		}
		r.addBlock(upload.ID, manifestPart)
	}
	return nil
}

func (r *reach) followRevision(ctx context.Context, revision *Revision) error {
	others := []store.Hash{revision.merged}
	if revision.ofEditor() {
		others = append(others, revision.parent(), revision.source)
	} else {
		// The parent would do, but the skips let many revisions be read at once.
		for _, s := range revision.skips {
			if s.seq >= r.floor.first(revision.head) {
				r.addBlock(s.id, revisionPart)
			}
		}
	}
	for _, id := range others {
		if kept, err := r.floor.load(ctx, r.loader, id); err != nil {
			return err
		} else if kept != nil {
			r.addBlock(id, revisionPart)
		}
	}
	if revision.head == assetsHead {
		r.addBlock(revision.records, uploadsPart)
	}
	for _, root := range []store.Hash{revision.records, revision.keys.recent, revision.keys.older} {
		if revision.head != assetsHead || root != revision.records {
			r.addBlock(root, tree.MapPart)
		}
	}
	revision.tree.Follow(r.add)
	return nil
}
