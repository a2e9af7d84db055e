package forest_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/store"
	"treecms/store/memory"
	"treecms/store/storetest"
)

// release adds a page and publishes everything.
func (f site) release(name string) store.Hash {
	f.edit(add("/", name))
	return must(f.publish(forest.PublishRequest{})).Revision.ID
}

func (f site) watch(ctx context.Context, secret string, branch forest.Branch, after store.Hash) *forest.Watch {
	return must(must(f.service.Session(ctx, secret)).Watch(ctx, "f", branch, after))
}

func (f site) token(role auth.Role, expires time.Time) (id, secret string) {
	token, secret, err := f.session().CreateToken(f.t.Context(), forest.TokenRequest{Name: "reader", Role: role, Expires: expires})
	return must(token, err).ID, secret
}

func TestAPreviewerResumesAndGetsEveryRevisionInOrder(t *testing.T) {
	twoServers(t, func(t *testing.T, _ *shared, _ *storetest.Counter, a, b site) {
		_, secret := a.token(auth.Preview, time.Time{})
		start := a.release("start")
		want := []store.Hash{a.release("missed"), a.release("missed too")}
		w := b.watch(t.Context(), secret, forest.Published, start)
		for i := range 20 {
			want = append(want, a.release(fmt.Sprint(i)))
		}
		var last *forest.Session
		for i, id := range want {
			view := must(w.Next(t.Context()))
			same(t, fmt.Sprint("event ", i), view.Revision().ID, id)
			same(t, "the session is new", view.Session() != last, true)
			last = view.Session()
		}
		_, err := b.session().Watch(t.Context(), "f", forest.Draft, start)
		same(t, "resuming from another branch fails", fault.Is(err, fault.NotFound), true)
	})
}

func TestAReaderGetsOnlyTheCurrentRevisionWhateverItResumesFrom(t *testing.T) {
	twoServers(t, func(t *testing.T, _ *shared, _ *storetest.Counter, a, b site) {
		old := a.release("old")
		a.release("skipped")
		current := a.release("current")
		for _, after := range []store.Hash{old, a.view(draft).Revision().ID, {1}} {
			w := b.watch(t.Context(), "", forest.Published, after)
			r := must(w.Next(t.Context())).Revision()
			same(t, "event", fmt.Sprint(r.ID, r.Author, r.Message, r.Seq), fmt.Sprint(current, "", "", 0))
		}
		slow := b.watch(t.Context(), "", forest.Published, current)
		a.release("superseded")
		time.Sleep(time.Second)
		current = a.release("latest") // acknowledged before b's poller has seen it
		same(t, "a slow reader's event", must(slow.Next(t.Context())).Revision().ID, current)
		_, err := must(b.service.Session(t.Context(), "")).Watch(t.Context(), "f", forest.Draft, store.Hash{})
		same(t, "the draft is refused", fault.Is(err, fault.Unauthenticated), true)
	})
}

func TestAnEventComesOnlyWhenEveryServerShowsIt(t *testing.T) {
	twoServers(t, func(t *testing.T, _ *shared, _ *storetest.Counter, a, b site) {
		w := a.watch(t.Context(), "", forest.Published, store.Hash{})
		for i := range 20 {
			time.Sleep(2*lease + time.Duration(i)*7*time.Millisecond)
			b.view(published) // takes a lease on the old revision
			done, start := make(chan store.Hash, 1), time.Now()
			go func() { done <- a.release(fmt.Sprint(i)) }()
			event := must(w.Next(t.Context())).Revision().ID
			same(t, "the other server's revision", b.view(published).Revision().ID, event)
			same(t, "woken without waiting for a poll", time.Since(start) < 2*lease, true)
			same(t, "the event", event, <-done)
		}
	})
}

func TestAQuietWatchEndsWithItsToken(t *testing.T) {
	twoServers(t, func(t *testing.T, _ *shared, _ *storetest.Counter, a, b site) {
		for _, revoke := range []bool{true, false} {
			end := time.Now().Add(time.Minute)
			id, secret := a.token(auth.Preview, end)
			w := b.watch(t.Context(), secret, forest.Draft, store.Hash{})
			if revoke {
				end = time.Now().Add(10 * time.Second)
				time.AfterFunc(10*time.Second, func() { must(0, a.session().RevokeToken(t.Context(), id)) })
			}
			_, err := w.Next(t.Context())
			if late := time.Since(end); !fault.Is(err, fault.Unauthenticated) || late < 0 || late > 2*time.Second {
				t.Errorf("revoked = %v: ended %v after the token with %v", revoke, late, err)
			}
		}
	})
}

func TestSubscribersShareOnePollerThatEndsWithTheLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		counter := storetest.Count(memory.New())
		f := newSite(t, counter)
		trafficIn := func(d time.Duration) storetest.Counts {
			synctest.Wait()
			counter.Reset()
			time.Sleep(d)
			synctest.Wait()
			return counter.Reset()
		}
		ctx, cancel := context.WithCancel(t.Context())
		for range 100 {
			f.watch(ctx, "", forest.Published, store.Hash{})
		}
		same(t, "a second with subscribers", trafficIn(time.Second), storetest.Counts{HeadReads: 10 + 1})
		cancel()
		same(t, "a minute without", trafficIn(time.Minute), storetest.Counts{})
		f.service.StartBackground(false)
		same(t, "a minute of an idle server", trafficIn(time.Minute), storetest.Counts{HeadReads: 60})
	})
}
