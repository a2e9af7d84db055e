package forest_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/memory"
	"treecms/store/storetest"
)

func (f site) prune(r forest.PruneRequest) *forest.PruneReport {
	time.Sleep(time.Millisecond)
	return must(f.session().Prune(f.t.Context(), r))
}

func TestPruneLeavesExactlyWhatAnArchiveNeeds(t *testing.T) {
	storetest.EachScanned(t, func(t *testing.T, open func() store.Store) {
		ctx, s := t.Context(), open()
		f := newSite(t, s)
		editor, _ := f.furnish()
		id := f.view(draft).ID
		before := len(storetest.Rows(t, s, id))
		rehearsal := f.prune(forest.PruneRequest{Forest: "f", DryRun: true})
		same(t, "rows after a dry run", len(storetest.Rows(t, s, id)), before)
		same(t, "history after a dry run", len(f.history(draft)), 5)

		report := f.prune(forest.PruneRequest{Forest: "f"})
		same(t, "report", report.Forests, []forest.PrunedForest{{Name: "f", Draft: 4, Published: 2}})
		same(t, "objects", report.Objects, rehearsal.Objects)
		left := map[store.Table]int{}
		for _, row := range storetest.Rows(t, s, id) {
			left[row.Table]++
		}
		same(t, "objects left", left[store.ObjectRow], must(f.session().Export(ctx, "f", io.Discard)).Objects)
		same(t, "heads left", left[store.HeadRow], 4)
		if f.prune(forest.PruneRequest{}).Objects == 0 {
			t.Error("the catalogue's history is all there")
		}

		moved := join(t, memory.New(), 0)
		must(moved.restore(f.export(), "f"))
		same(t, "the same archive", bytes.Equal(moved.export(), f.export()), true)
		for _, cold := range []site{join(t, s, 0), moved} {
			cold.commitEditor(editor)
			must(cold.publish(forest.PublishRequest{}))
			same(t, "title", cold.title(published, "/b"), "in the editor")
			cold.check()
		}
	})
}

func TestWarmAndColdServersAgreeOnWhatHasBeenPruned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, s := t.Context(), memory.New()
		warm := newSite(t, s)
		old := warm.edit(add("/", "a"), add("/", "gone"), add("/gone", "child")).Revision
		gone, token := warm.node(draft, "/gone"), must(warm.view(draft).Sync(ctx, "", 100)).Token
		polling, stopPolling := context.WithCancel(ctx)
		watch := must(warm.session().Watch(polling, "f", forest.Draft, old.ID))
		keyed := forest.EditRequest{Edits: []tree.Edit{tree.Remove{Node: path("/gone")}}, Key: "k"}
		must(warm.try(keyed))
		var floor *forest.Revision
		for i := range 20 {
			floor = warm.edit(retitle("/a", fmt.Sprint(i))).Revision
		}
		synctest.Wait()
		stopPolling() // or the next two days would be slow
		time.Sleep(48 * time.Hour)
		discarded := warm.open()
		dropped := warm.editIn(discarded, retitle("/a", "never committed")).Revision
		must(warm.session().DiscardEditor(ctx, discarded))
		tip := warm.edit(retitle("/a", "new")).Revision
		warm.prune(forest.PruneRequest{OlderThan: 24 * time.Hour})

		for _, f := range []site{warm, join(t, s, 0)} {
			v := f.view(draft)
			same(t, "history", f.history(draft), []store.Hash{tip.ID, floor.ID})
			same(t, "parents", len(must(v.Parents(ctx, floor))), 0)
			same(t, "versions", f.versions("/a"), 2)
			same(t, "the state a day ago", f.title(forest.At{Time: time.Now().Add(-24 * time.Hour)}, "/a"), "19")
			same(t, "removals", len(must(v.Removals(ctx, "", 10))), 0)
			same(t, "the removed node is gone", must(v.Latest(ctx, gone.UUID)) == nil, true)
			same(t, "the root is found", must(v.Latest(ctx, f.node(draft, "/").UUID)) != nil, true)
			second := func(_ any, err error) error { return err }
			for _, err := range []error{
				second(f.session().View(ctx, "f", forest.At{Revision: old.ID}, "")),
				second(f.session().View(ctx, "f", forest.At{Revision: dropped.ID}, "")),
				second(f.session().View(ctx, "f", forest.At{Time: old.Time}, "")),
				second(v.History(ctx, old.ID, 10)),
				second(f.try(forest.EditRequest{Base: old.ID, Edits: []tree.Edit{add("/", "b")}})),
				second(f.session().Revert(ctx, "f", old.ID, "")),
				second(f.publish(forest.PublishRequest{Revision: old.ID})),
				second(f.session().Watch(ctx, "f", forest.Draft, old.ID)),
				second(f.session().Schedule(ctx, forest.ScheduleRequest{Forest: "f", At: time.Now(), Action: forest.ActionPublish, Revision: old.ID})),
				second(watch.Next(ctx)),
			} {
				fails(t, err, fault.NotFound, "pruned")
			}
			fails(t, second(f.session().Revert(ctx, "f", floor.ID, "")), fault.Invalid, "pruned")
			fails(t, second(v.Sync(ctx, token, 100)), fault.BadRequest, "pruned")
			fails(t, second(f.try(keyed)), fault.NotFound, "gone") // the key has expired, so it is a new write
		}
		cold := join(t, s, 0)
		_, err := cold.try(forest.EditRequest{Edits: []tree.Edit{tree.Restore{ID: gone.ID, Subtree: true}}})
		fails(t, err, fault.NotFound, "no version")
		cold.edit(tree.Add{Parent: path("/"), Name: "back", UUID: gone.UUID})
		cold.check()
	})
}

func TestAnOldVersionThatIsPartlyPrunedIsNotDamage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, s := t.Context(), memory.New()
		f := newSite(t, s)
		f.edit(add("/", "gone"), add("/gone", "child"))
		gone, id := f.node(draft, "/gone").ID, f.view(draft).ID
		f.edit(tree.Remove{Node: path("/gone")})
		time.Sleep(2 * time.Hour)
		key := store.Key{UUID: gone.UUID, Hash: gone.Version}
		same(t, "error", s.Put(ctx, id, []store.Object{{Key: key, Data: must(s.Get(ctx, id, []store.Key{key}))[0]}}), nil)
		f.prune(forest.PruneRequest{Grace: time.Hour})
		_, err := join(t, s, 0).try(forest.EditRequest{Edits: []tree.Edit{tree.Restore{ID: gone, Subtree: true}}})
		fails(t, err, fault.NotFound, "pruned")
	})
}

func TestPruneKeepsWhatIsStillNeeded(t *testing.T) {
	for holder, need := range map[string]func(f site, old *forest.Revision) (use func(site)){
		"editor": func(f site, _ *forest.Revision) func(site) {
			editor := f.open()
			f.editIn(editor, add("/", "b"))
			return func(cold site) { cold.commitEditor(editor) }
		},
		"schedule": func(f site, old *forest.Revision) func(site) {
			must(f.session().Schedule(f.t.Context(), forest.ScheduleRequest{Forest: "f", At: time.Now().Add(time.Hour), Action: forest.ActionPublish, Revision: old.ID}))
			return func(cold site) { must(cold.publish(forest.PublishRequest{Revision: old.ID})) }
		},
		"idempotency key": func(f site, _ *forest.Revision) func(site) {
			keyed := forest.EditRequest{Edits: []tree.Edit{add("/", "b")}, Key: "k"}
			first := must(f.try(keyed)).Revision.ID
			return func(cold site) { same(f.t, "revision", must(cold.try(keyed)).Revision.ID, first) }
		},
		"webhook": func(f site, _ *forest.Revision) func(site) {
			hook, _, err := f.session().CreateWebhook(f.t.Context(), "f", "https://receiver.invalid/") // no server delivers here
			must(hook, err)
			return func(cold site) { same(f.t, "published revisions", len(cold.history(published)), 4) }
		},
	} {
		t.Run(holder, func(t *testing.T) {
			s := memory.New()
			f := newSite(t, s)
			use := need(f, f.edit(add("/", "a")).Revision)
			for i := range 3 {
				f.edit(retitle("/a", fmt.Sprint(i)))
				must(f.publish(forest.PublishRequest{}))
			}
			if holders := f.prune(forest.PruneRequest{}).Forests[0].Holders; len(holders) != 1 || !strings.Contains(holders[0], holder) {
				t.Errorf("held by %q", holders)
			}
			use(join(t, s, 0))
			f.check()
		})
	}
}

func TestAnImportThatOutlastsTheGracePeriodIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, f := t.Context(), newSite(t, memory.New())
		slowImport := func(name string, takes time.Duration) error {
			_, err := f.session().Bulk(ctx, forest.BulkRequest{Forest: "f"}, func(b *forest.Bulk) error {
				must(b.Apply(ctx, add("/", name)))
				must(b.Snapshot(ctx))
				time.Sleep(takes)
				f.prune(forest.PruneRequest{Grace: time.Hour})
				return nil
			})
			return err
		}
		same(t, "error", slowImport("quick", 59*time.Minute), nil)
		fails(t, slowImport("slow", 61*time.Minute), fault.Overloaded, "grace period")
		f.check()
	})
}

func TestPruneErasesANewForestWhoseImportHasStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, rows := t.Context(), memory.New()
		f := newSite(t, rows)
		var id uuid.UUID
		_, err := f.session().Bulk(ctx, forest.BulkRequest{Forest: "g", Create: &forest.NewForest{}}, func(b *forest.Bulk) error {
			id = b.Base.ID
			must(b.Apply(ctx, tree.AddTree{Name: "site"}))
			must(b.Snapshot(ctx))
			for _, stays := range []bool{true, false} {
				time.Sleep(40 * time.Minute)
				f.prune(forest.PruneRequest{Grace: time.Hour})
				same(t, "has rows", len(storetest.Rows(t, rows, id)) > 0, stays)
			}
			must(b.Apply(ctx, add("/", "late")))
			return nil
		})
		fails(t, err, fault.Overloaded, "grace period")
		same(t, "rows", len(storetest.Rows(t, rows, id)), 0)
		same(t, "forests", len(must(f.session().Forests(ctx))), 1)
	})
}

func TestADryRunReadsItsOwnEditsAndStoresNothing(t *testing.T) {
	ctx, rows := t.Context(), memory.New()
	f := newSite(t, rows)
	id := f.view(draft).ID
	before := len(storetest.Rows(t, rows, id))
	must(f.session().Bulk(ctx, forest.BulkRequest{Forest: "f", DryRun: true}, func(b *forest.Bulk) error {
		must(b.Apply(ctx, add("/", "tried")))
		must(b.Snapshot(ctx))
		_, err := b.Apply(ctx, add("/", "tried"))
		fails(t, err, fault.NameTaken, "tried")
		return nil
	}))
	same(t, "rows", len(storetest.Rows(t, rows, id)), before)
}

// stalling runs a function before its first Put.
type stalling struct {
	store.Store
	stall func()
}

func (s stalling) Put(ctx context.Context, id uuid.UUID, objects []store.Object) error {
	s.stall()
	return s.Store.Put(ctx, id, objects)
}

func TestACommitThatAPruneDidNotWaitForIsNotApplied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := memory.New()
		f := newSite(t, s)
		old := f.edit(add("/", "a")).Revision
		f.edit(retitle("/a", "new"))
		slow := join(t, stalling{s, sync.OnceFunc(func() { f.prune(forest.PruneRequest{Wait: forest.PruneWait}) })}, 0)
		if _, err := slow.publish(forest.PublishRequest{Revision: old.ID}); err == nil {
			t.Error("a pruned revision was published")
		}
		f.check()
	})
}

func TestEditorsThatMergeEachOtherSurviveAnyPrune(t *testing.T) {
	for seed := range uint64(12) {
		ctx, s, random := t.Context(), memory.New(), rand.New(rand.NewPCG(seed, 0))
		f := newSite(t, s)
		open, added := []uuid.UUID{f.open(), f.open(), f.open()}, 0
		for range 60 {
			f = join(t, s, 0)
			switch i, other := random.IntN(3), random.IntN(3); random.IntN(7) {
			case 0, 1:
				added++
				f.editIn([]uuid.UUID{open[i], open[i], uuid.Nil}[other], add("/", fmt.Sprint(added)))
			case 2, 3:
				request := forest.MergeRequest{Editor: open[i]}
				if other != i {
					request.From = &forest.At{Editor: open[other]}
				}
				_, conflicts, err := f.session().MergeEditor(ctx, request)
				same(t, "conflicts", len(must(conflicts, err)), 0)
			case 4:
				if f.commitEditor(open[i]); other == 0 {
					must(f.session().DiscardEditor(ctx, open[i]))
					open[i] = f.open()
				}
			default:
				f.prune(forest.PruneRequest{})
			}
		}
		for _, editor := range open {
			f.commitEditor(editor)
		}
		same(t, "pages", f.node(draft, "/").Size()-1, added)
		f.check()
	}
}

func TestPruneBesideWritersLosesNothing(t *testing.T) {
	storetest.EachScanned(t, func(t *testing.T, open func() store.Store) {
		ctx, s := t.Context(), open()
		f := newSite(t, s)
		writing, stop := context.WithCancel(ctx)
		var writers sync.WaitGroup
		var last [2]string
		for i := range last {
			w, page := join(t, s, 1<<10), fmt.Sprint("/page-", i)
			if s.Lease() == 0 {
				w = f // only one service may write such a store
			}
			f.edit(add("/", page[1:]))
			must(f.publish(forest.PublishRequest{}))
			writers.Go(func() {
				for n := 0; writing.Err() == nil; n++ {
					last[i] = fmt.Sprint(n % 3)
					if i == 0 {
						w.edit(retitle(page, last[i]))
					} else {
						editor := w.open()
						w.editIn(editor, retitle(page, last[i]))
						w.commitEditor(editor)
						must(w.session().DiscardEditor(ctx, editor))
					}
					must(w.publish(forest.PublishRequest{Nodes: []tree.Ref{path(page)}}))
					time.Sleep(10 * time.Millisecond)
				}
			})
		}
		deleted := 0
		for round := 0; round < 3 || deleted <= 20 && round < 30; round++ { // writers may be slow on a busy machine
			deleted += f.prune(forest.PruneRequest{Wait: 1500 * time.Millisecond}).Objects
		}
		stop()
		writers.Wait()
		cold := join(t, s, 0)
		same(t, "titles", [2]string{cold.title(published, "/page-0"), cold.title(published, "/page-1")}, last)
		same(t, "it deleted something", deleted > 20, true)
		cold.check()
	})
}
