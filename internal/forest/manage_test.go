package forest_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/memory"
	"treecms/store/storetest"
)

func TestADeletedForestLeavesNoRowAndNothingInTheCatalogue(t *testing.T) {
	storetest.EachScanned(t, func(t *testing.T, open func() store.Store) {
		t.Parallel()
		ctx, s := t.Context(), open()
		f := newSite(t, s)
		editor, _ := f.furnish()
		must(f.restore(f.export(), "other"))
		id, stale := f.view(draft).ID, f.session()
		_, secret, err := f.session().CreateToken(ctx, forest.TokenRequest{Name: "scoped", Role: auth.Admin, Forest: "f"})
		same(t, "error", err, nil)
		plan := forest.ScheduleRequest{Forest: "f", At: time.Now().Add(time.Hour), Action: forest.ActionPublish}
		must(f.session().Schedule(ctx, plan))
		same(t, "error", s.Swap(ctx, id, "draft/turn", store.Hash{}, store.Hash{1}), nil)

		same(t, "error", f.session().DeleteForest(ctx, "f"), nil)
		_, err = f.service.Session(ctx, secret)
		fails(t, err, fault.Unauthenticated, "")
		_, err = f.session().Editor(ctx, editor)
		fails(t, err, fault.NotFound, "")
		_, err = stale.Schedule(ctx, plan)
		fails(t, err, fault.NotFound, "has been deleted")
		must(f.session().CreateForest(ctx, "f", false, nil))

		join(t, s, 0).service.StartBackground(false) // another server finishes what this one began
		for deadline := time.Now().Add(2 * time.Minute); len(storetest.Rows(t, s, id)) > 0; time.Sleep(500 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("rows are left")
			}
		}
		_, err = stale.Edit(ctx, forest.EditRequest{Forest: "f", Edits: []tree.Edit{add("/", "late")}})
		fails(t, err, fault.NotFound, "")
		same(t, "forests checked", must(f.session().Check(ctx)).Forests, 2)
		f.check()
	})
}

// flaky fails to delete until it is mended.
type flaky struct {
	store.Store
	mended atomic.Bool
}

func (f *flaky) Delete(ctx context.Context, id uuid.UUID, rows []store.Row, before time.Time) error {
	if !f.mended.Load() {
		return fault.New(fault.Unavailable, "the store is unavailable")
	}
	return f.Store.Delete(ctx, id, rows, before)
}

func TestErasingGoesOnAfterAFailureAndReturnsForLateWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, s := t.Context(), &flaky{Store: memory.New()}
		f := newSite(t, s)
		id := f.view(draft).ID
		left := func(after time.Duration) bool {
			time.Sleep(after)
			return len(storetest.Rows(t, s, id)) > 0
		}
		f.service.StartBackground(false)
		same(t, "error", f.session().DeleteForest(ctx, "f"), nil)
		same(t, "left while the store fails", left(5*time.Second), true)
		s.mended.Store(true)
		same(t, "left once it works", left(5*time.Second), false)
		same(t, "error", s.Put(ctx, id, []store.Object{{Key: store.Key{Hash: store.Hash{1}}, Data: []byte("late")}}), nil)
		same(t, "left of the late write", left(2*time.Hour), false)
	})
}
