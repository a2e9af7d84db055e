package forest

import (
	"context"
	"slices"

	"treecms/store"
)

// Reads names the revisions that a request saw: all that an answer depends on, apart from who asked and what.
type Reads struct {
	catalog store.Hash
	heads   []headAt
}

type headAt struct {
	head     *head
	revision store.Hash
}

// Equal reports whether both name the same revisions.
func (r Reads) Equal(other Reads) bool {
	return r.catalog == other.catalog && slices.Equal(r.heads, other.heads)
}

// Reads returns what the session has read so far.
func (s *Session) Reads() Reads {
	s.mu.Lock()
	defer s.mu.Unlock()
	reads := Reads{catalog: s.catalog.Load().revision.ID, heads: make([]headAt, len(s.pins))}
	for i, p := range s.pins {
		reads.heads[i] = headAt{p.head, p.revision.ID}
	}
	return reads
}

// Sees reports whether this request sees the same revisions as another did, so that it would get the same answer.
// It reads each head just as a view would. The other request must have had the same token.
func (s *Session) Sees(ctx context.Context, reads Reads) bool {
	return s.catalog.Load().revision.ID == reads.catalog && !slices.ContainsFunc(reads.heads, func(at headAt) bool {
		revision, err := s.revision(ctx, at.head)
		return err != nil || revision.ID != at.revision // the session keeps the error for whoever reads next
	})
}
