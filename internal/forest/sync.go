package forest

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"

	"github.com/google/uuid"

	"treecms/internal/codec"
	"treecms/internal/fault"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/loader"
)

// SyncPage is one step of a client's copy towards a view.
type SyncPage struct {
	View    *View        // the one asked, or a newer one if the token came from a server that was ahead
	Nodes   []*tree.Node // added or changed, as they are in the view; a node appears once
	Removed []uuid.UUID
	Token   string
	HasMore bool
}

// syncState is what a token says: the client has applied the difference between two revisions up to a trail.
//
// A page shows each node as it is now, never as it was in `to`, so that it shows nothing unpublished. When the
// branch moves between pages, the client therefore holds nodes from several revisions, up to the one numbered
// mixed. A node might change and change back within those, so they are then gone through one by one.
type syncState struct {
	from, to *Revision
	trail    tree.Trail
	mixed    uint64
}

func (s syncState) token() string {
	return base64.RawURLEncoding.EncodeToString(codec.Writer{}.Hash(s.from.ID).Hash(s.to.ID).Uint(s.mixed).Text(s.trail.Encode()))
}

// maxSyncSteps bounds how many revisions one page goes through.
const maxSyncSteps = 1000

// Sync returns the next page of up to limit changes for the holder of a token, or of a full copy if it is "".
func (v *View) Sync(ctx context.Context, token string, limit int) (*SyncPage, error) {
	state, err := v.parseSyncToken(ctx, token)
	if err == nil {
		v, err = v.AtLeast(ctx, max(state.to.Seq, state.mixed))
	}
	if err == nil {
		err = v.checkSyncState(ctx, state)
	}
	if err != nil {
		return nil, err
	}
	page, sent := &SyncPage{View: v}, map[uuid.UUID]bool{}
	for range maxSyncSteps {
		if state.from.ID == state.to.ID {
			if state.to.Seq == v.revision.Seq {
				break
			}
			if state.to = v.revision; state.from.Seq < state.mixed {
				if state.to, err = v.revision.atSeq(ctx, v.Snapshot.Loader, state.from.Seq+1); err != nil {
					return nil, err
				}
			}
		}
		if done, err := v.fillSyncPage(ctx, page, &state, sent, limit); err != nil {
			return nil, err
		} else if !done {
			break
		}
		state.from, state.trail = state.to, nil
	}
	if page.HasMore = state.from.Seq != v.revision.Seq; page.HasMore {
		state.mixed = v.revision.Seq
	}
	page.Token = state.token()
	return page, nil
}

// fillSyncPage goes on with the state's difference, and reports whether it reached the end.
func (v *View) fillSyncPage(ctx context.Context, page *SyncPage, state *syncState, sent map[uuid.UUID]bool, limit int) (bool, error) {
	l, to := v.Snapshot.Loader, v.Snapshot
	if state.to.ID != v.revision.ID {
		to = tree.Open(l, state.to.tree)
	}
	for change, err := range tree.Diff(ctx, tree.Open(l, state.from.tree), to, tree.Visible|tree.Restamped, state.trail) {
		if err != nil {
			return false, err
		}
		if id := change.UUID(); !sent[id] {
			if len(sent) == limit {
				return false, nil
			}
			node := change.After
			if sent[id] = true; to != v.Snapshot {
				if node, err = v.Snapshot.Find(ctx, id); err != nil {
					return false, err
				}
			}
			if node == nil {
				page.Removed = append(page.Removed, id)
			} else {
				page.Nodes = append(page.Nodes, node)
			}
		}
		state.trail = change.Trail
	}
	return true, nil
}

var errForeignToken = fault.New(fault.BadRequest, "the sync token is not from this branch of this forest, or its history has been pruned: start again without one")

func (v *View) parseSyncToken(ctx context.Context, token string) (state syncState, err error) {
	if token == "" {
		return syncState{from: &Revision{}, to: v.revision}, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(token)
	r := codec.Read(string(data))
	from, to, mixed, trail := r.Hash(), r.Hash(), r.Uint(), r.Text()
	if err != nil || r.Close() != nil || to.IsZero() {
		return state, errForeignToken
	}
	if state.trail, err = tree.ParseTrail(trail); err != nil {
		return state, errForeignToken
	}
	revisions, err := loader.Map(ctx, []store.Hash{from, to}, func(ctx context.Context, id store.Hash) (*Revision, error) {
		return loadRevision(ctx, v.Snapshot.Loader, id)
	})
	if errors.Is(err, loader.ErrMissing) {
		return state, errForeignToken
	} else if err != nil {
		return state, err
	}
	state.from, state.to, state.mixed = revisions[0], revisions[1], mixed
	return state, nil
}

// checkSyncState makes sure that a token names only revisions of the view's own history.
func (v *View) checkSyncState(ctx context.Context, state syncState) error {
	f, err := v.floor(ctx)
	if err != nil {
		return err
	}
	for _, r := range []*Revision{state.from, state.to} {
		if kept, err := f.keeps(ctx, v.Snapshot.Loader, r); !kept {
			return cmp.Or(err, error(errForeignToken))
		}
		if ok, err := v.revision.descendsFrom(ctx, v.Snapshot.Loader, r); err != nil {
			return err
		} else if !ok || state.from.Seq > state.to.Seq || state.mixed > v.revision.Seq {
			return errForeignToken
		}
	}
	return nil
}
