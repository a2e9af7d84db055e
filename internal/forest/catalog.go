package forest

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/store"
	"treecms/store/loader"
)

// records is one version of a revision's map of JSON records. The catalogue is such a map, with a head of its own.
type records struct {
	loader *loader.Loader
	root   store.Hash
}

// table is the records of one type, whose keys share this prefix.
type table[T any] string

func (t table[T]) decode(value string) (*T, error) {
	record := new(T)
	if err := json.Unmarshal([]byte(value), record); err != nil {
		return nil, fault.Wrap(err, fault.Corrupt, "a record in %q is malformed", string(t))
	}
	return record, nil
}

// get returns a record, or nil.
func (t table[T]) get(ctx context.Context, r records, key string) (*T, error) {
	value, ok, err := ordmap.Lookup(ctx, r.loader, r.root, string(t)+key)
	if !ok {
		return nil, err
	}
	return t.decode(value)
}

// list returns the records whose keys start with a prefix, in key order.
func (t table[T]) list(ctx context.Context, r records, prefix string) ([]*T, error) {
	m, err := ordmap.Open(ctx, r.loader, r.root)
	if err != nil {
		return nil, err
	}
	entries, err := m.List(ctx, ordmap.Prefix(string(t)+prefix))
	list := make([]*T, len(entries))
	for i := 0; i < len(entries) && err == nil; i++ {
		list[i], err = t.decode(entries[i].Value)
	}
	return list, err
}

// set stores a record in a commit, or deletes it if it is nil.
func (t table[T]) set(ctx context.Context, c *commit, key string, record *T) (err error) {
	if record != nil {
		return t.setAll(ctx, c, map[string]T{key: *record})
	}
	c.records, err = ordmap.Update(ctx, c.loader, c.records, []ordmap.Edit{{Key: string(t) + key, Delete: true}})
	return err
}

// setAll stores many records in a commit.
func (t table[T]) setAll(ctx context.Context, c *commit, all map[string]T) (err error) {
	edits := make([]ordmap.Edit, 0, len(all))
	for key, record := range all {
		value, err := json.Marshal(record)
		if err != nil {
			return err
		}
		edits = append(edits, ordmap.Edit{Key: string(t) + key, Value: string(value)})
	}
	c.records, err = ordmap.Update(ctx, c.loader, c.records, edits)
	return err
}

// stored returns the records as the commit has them so far.
func (c *commit) stored() records { return records{c.loader, c.records} }

// catalog is one revision of the catalogue, with the records that requests have needed already decoded.
type catalog struct {
	records
	revision *Revision
	found    sync.Map
}

func (s *Service) readCatalog(ctx context.Context) (*catalog, error) {
	revision, err := s.catalog.current(ctx)
	if err != nil {
		return nil, err
	}
	c := s.decoded.Load()
	if c == nil || c.revision != revision {
		c = &catalog{records: records{s.catalog.loader, revision.records}, revision: revision}
		s.decoded.Store(c)
	}
	return c, nil
}

// cached is get for the request path. Nobody may change the record.
func (t table[T]) cached(ctx context.Context, c *catalog, key string) (*T, error) {
	id := [2]string{string(t), key}
	if found, ok := c.found.Load(id); ok {
		return found.(*T), nil
	}
	record, err := t.get(loader.Blocking(ctx), c.records, key)
	if record != nil {
		c.found.Store(id, record)
	}
	return record, err
}

// changeCatalog commits a change to the catalogue.
func (s *Service) changeCatalog(ctx context.Context, build func(context.Context, *commit) error) error {
	_, err := s.catalog.commit(ctx, &job{build: build})
	return err
}

// changeCatalog commits a change to the catalogue, which the session then sees.
func (s *Session) changeCatalog(ctx context.Context, build func(context.Context, *commit) error) error {
	if err := s.service.changeCatalog(ctx, build); err != nil {
		return err
	}
	c, err := s.service.readCatalog(ctx)
	if err == nil {
		s.catalog.Store(c)
	}
	return err
}

// drop deletes those records under a prefix that choose picks, and gives the keys of.
func (t table[T]) drop(ctx context.Context, c *commit, prefix string, choose func(*T) (key string, chosen bool)) error {
	list, err := t.list(ctx, c.stored(), prefix)
	for i := 0; i < len(list) && err == nil; i++ {
		if key, chosen := choose(list[i]); chosen {
			err = t.set(ctx, c, key, nil)
		}
	}
	return err
}

// haveRoom fails if a forest has as many records in a table as it may.
func (t table[T]) haveRoom(ctx context.Context, r records, forest uuid.UUID, limit int, what string) error {
	m, err := ordmap.Open(ctx, r.loader, r.root)
	if err != nil {
		return err
	}
	count, err := m.Count(ctx, ordmap.Prefix(string(t)+forest.String()))
	if err == nil && count >= limit {
		return fault.New(fault.LimitExceeded, "the forest has reached the limit of %d %s", limit, what)
	}
	return err
}

// keyIn is the key of a catalogue record that belongs to a forest.
func keyIn(forest, id uuid.UUID) string { return forest.String() + "/" + id.String() }
