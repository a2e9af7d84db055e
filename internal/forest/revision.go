package forest

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"treecms/internal/codec"
	"treecms/internal/contenttype"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/cache"
	"treecms/store/loader"
)

// Revision is one state of a head. A head that has never moved is at the zero Revision.
type Revision struct {
	ID  store.Hash
	Seq uint64 // its place in its head's history, from 1
	tree.Stamp
	Message string

	head string
	state
	skips   []skip     // earlier revisions of the same head; the last is the parent
	merged  store.Hash // the second parent, if it brought in another head's changes
	receipt receipt
	nonce   uint64 // keeps two servers from ever making the same revision

	weight int
	schema atomic.Pointer[contenttype.Schema]
}

// state is what a revision passes on to the next.
type state struct {
	tree    tree.Roots
	records store.Hash // a map: the catalogue's entries, or a branch's notes of what it has merged
	source  store.Hash // the draft revision that an editor is based on, or that was last published from
	keys    keyring
}

// skip points at the revision whose Seq is the parent's with some of its lowest bits cleared. With one for
// each set bit, any earlier revision is a logarithmic number of hops away.
type skip struct {
	id   store.Hash
	seq  uint64
	time time.Time
}

// Weight implements cache.Value.
func (r *Revision) Weight() int { return r.weight }

// storedNow is the present as a record can hold it.
func storedNow() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// follow starts the revision after r. Time never runs backwards along a head.
func (r *Revision) follow(head, author string) *Revision {
	next := &Revision{Seq: r.Seq + 1, head: head, state: r.state}
	next.Author, next.Time = author, storedNow()
	if !next.Time.After(r.Time) {
		next.Time = r.Time.Add(time.Microsecond)
	}
	if r.Seq > 0 {
		next.skips = make([]skip, 0, len(r.skips)+1)
		for _, s := range r.skips {
			if s.seq <= r.Seq&(r.Seq-1) {
				next.skips = append(next.skips, s)
			}
		}
		next.skips = append(next.skips, skip{r.ID, r.Seq, r.Time})
	}
	return next
}

func (r *Revision) parent() store.Hash {
	if len(r.skips) == 0 {
		return store.Hash{}
	}
	return r.skips[len(r.skips)-1].id
}

func (r *Revision) stage(l *loader.Loader) {
	w := codec.Begin(codec.Revision, 320+32*len(r.skips)+len(r.Message)).
		Text(r.head).Uint(r.Seq).Time(r.Time).Text(r.Author).Text(r.Message).Uint(r.nonce).
		Hash(r.tree.Node).Hash(r.tree.Places).Hash(r.tree.Index).Hash(r.tree.Past).Hash(r.records).Hash(r.source).Hash(r.merged).
		Hash(r.keys.recent).Hash(r.keys.older).Uint(r.keys.since).Int(len(r.skips))
	for _, s := range r.skips {
		w = w.Hash(s.id).Uint(s.seq).Time(s.time)
	}
	w = w.Hash(r.receipt.request).Int(len(r.receipt.nodes))
	for _, id := range r.receipt.nodes {
		w = w.UUID(id)
	}
	r.weight = 400 + 2*len(w)
	r.ID = l.Stage(uuid.Nil, w, r)
}

func decodeRevision(data string) (cache.Value, error) {
	d, err := codec.Open(codec.Revision, data)
	if err != nil {
		return nil, err
	}
	r := &Revision{ID: store.Sum([]byte(data)), weight: 400 + 2*len(data)}
	r.head, r.Seq, r.Time, r.Author, r.Message, r.nonce = d.Text(), d.Uint(), d.Time(), d.Text(), d.Text(), d.Uint()
	r.tree = tree.Roots{Node: d.Hash(), Places: d.Hash(), Index: d.Hash(), Past: d.Hash()}
	r.records, r.source, r.merged = d.Hash(), d.Hash(), d.Hash()
	r.keys = keyring{d.Hash(), d.Hash(), d.Uint()}
	r.skips = make([]skip, d.Count())
	for i := range r.skips {
		r.skips[i] = skip{d.Hash(), d.Uint(), d.Time()}
	}
	r.receipt = receipt{d.Hash(), make([]uuid.UUID, d.Count())}
	for i := range r.receipt.nodes {
		r.receipt.nodes[i] = d.UUID()
	}
	return r, d.Close()
}

// loadRevision returns a revision that the store must have.
func loadRevision(ctx context.Context, l *loader.Loader, id store.Hash) (*Revision, error) {
	if id.IsZero() {
		return &Revision{}, nil
	}
	return loader.Load[*Revision](ctx, l, store.Key{Hash: id}, decodeRevision)
}

// rewind returns the latest of r and its ancestors that is not too late, or the zero Revision.
func (r *Revision) rewind(ctx context.Context, l *loader.Loader, tooLate func(seq uint64, at time.Time) bool) (*Revision, error) {
	for r.Seq > 0 && tooLate(r.Seq, r.Time) {
		next := r.parent()
		for _, s := range r.skips {
			if tooLate(s.seq, s.time) {
				next = s.id
				break
			}
		}
		var err error
		if r, err = loadRevision(ctx, l, next); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *Revision) atSeq(ctx context.Context, l *loader.Loader, seq uint64) (*Revision, error) {
	return r.rewind(ctx, l, func(at uint64, _ time.Time) bool { return at > seq })
}

// descendsFrom reports whether old is r or an earlier revision of the same head.
func (r *Revision) descendsFrom(ctx context.Context, l *loader.Loader, old *Revision) (bool, error) {
	if old.Seq == 0 || old.head != r.head { // looking would lead into history that may have been pruned
		return old.Seq == 0, nil
	}
	found, err := r.atSeq(ctx, l, old.Seq)
	return err == nil && found.ID == old.ID, err
}
