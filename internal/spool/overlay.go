package spool

import (
	"context"
	"sync"

	"github.com/google/uuid"

	"treecms/store"
)

// Overlay is a store whose new objects go to a temporary file, for a dry run in one forest. All else is the
// underlying store's. Its caller closes the file.
type Overlay struct {
	store.Store
	file *File

	mu    sync.RWMutex
	spans map[store.Hash]span
	size  int64
}

type span struct{ at, length int64 }

// Over returns an overlay that keeps objects in an empty file.
func Over(under store.Store, file *File) *Overlay {
	return &Overlay{Store: under, file: file, spans: map[store.Hash]span{}}
}

// Put implements store.Store.
func (o *Overlay) Put(_ context.Context, _ uuid.UUID, objects []store.Object) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, object := range objects {
		if _, err := o.file.WriteAt(object.Data, o.size); err != nil {
			return Explain(err)
		}
		o.spans[object.Key.Hash] = span{o.size, int64(len(object.Data))}
		o.size += int64(len(object.Data))
	}
	return nil
}

// Get implements store.Store.
func (o *Overlay) Get(ctx context.Context, forest uuid.UUID, keys []store.Key) ([][]byte, error) {
	found, err := o.Store.Get(ctx, forest, keys)
	if err != nil {
		return nil, err
	}
	o.mu.RLock()
	defer o.mu.RUnlock()
	for i, key := range keys {
		if s, ok := o.spans[key.Hash]; ok {
			found[i] = make([]byte, s.length)
			if _, err := o.file.ReadAt(found[i], s.at); err != nil {
				return nil, Explain(err)
			}
		}
	}
	return found, nil
}
