package loader

import (
	"github.com/google/uuid"

	"treecms/store"
	"treecms/store/cache"
)

// Glance is cache.Cache.Glance.
func (l *Loader) Glance(hashes []store.Hash, values []cache.Value) { l.cache.Glance(hashes, values) }

// Recall is cache.Cache.Recall.
func (l *Loader) Recall(root store.Hash, node uuid.UUID) any { return l.cache.Recall(root, node) }

// Remember is cache.Cache.Remember. A fork works on short-lived roots, so it makes nothing to remember.
func (l *Loader) Remember(root store.Hash, node uuid.UUID, value func() any) {
	if l.staged == nil {
		l.cache.Remember(root, node, value())
	}
}
