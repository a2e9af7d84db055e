package loader

import (
	"treecms/internal/fault"
	"treecms/store"
)

// Lenient returns a loader for what a prune may have removed a part of. To it a missing object is not damage.
func (l *Loader) Lenient() *Loader {
	fork := l.Fork()
	fork.lenient = true
	return fork
}

func (l *Loader) missing(hash store.Hash) error {
	if l.lenient {
		return fault.Wrap(ErrMissing, fault.NotFound, "a part of this old version has been pruned")
	}
	return Missing(hash)
}
