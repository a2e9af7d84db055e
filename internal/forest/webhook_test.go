package forest_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store/storetest"
)

type delivery struct {
	id    string
	bytes int
	Data  struct {
		Revision  string
		Truncated bool
		Changes   []struct{ Before, After struct{ Path string } }
	}
}

func (d delivery) paths() (list []string) {
	for _, c := range d.Data.Changes {
		list = append(list, c.Before.Path+">"+c.After.Path)
	}
	slices.Sort(list)
	return list
}

// receiver runs outside the test's bubble and closes each connection, so the clock stands still only during a request.
type receiver struct {
	url     string
	failing atomic.Bool
	mu      sync.Mutex
	got     []delivery
}

func newReceiver(t *testing.T) *receiver {
	r := new(receiver)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body := must(io.ReadAll(request.Body))
		d := delivery{id: request.Header.Get("Webhook-Id"), bytes: len(body)}
		must(0, json.Unmarshal(body, &d))
		r.mu.Lock()
		defer r.mu.Unlock()
		r.got = append(r.got, d)
		if w.Header().Set("Connection", "close"); r.failing.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// within returns the requests that have come since the last call, once some time has passed.
func (r *receiver) within(d time.Duration) (got []delivery) {
	time.Sleep(d)
	r.mu.Lock()
	defer r.mu.Unlock()
	got, r.got = r.got, nil
	return got
}

func (f site) hook(r *receiver) *forest.Webhook {
	f.service.StartBackground(true)
	hook, _, err := f.session().CreateWebhook(f.t.Context(), "f", r.url)
	return must(hook, err)
}

func (f site) hookState() *forest.Webhook { return must(f.view(draft).Webhooks(f.t.Context()))[0] }

func revisionsOf(got []delivery) (ids []string) {
	for _, d := range got {
		ids = append(ids, d.Data.Revision)
	}
	return ids
}

func TestTwoServersDeliverEachLaterPublishOnceAndInOrder(t *testing.T) {
	r := newReceiver(t)
	twoServers(t, func(t *testing.T, _ *shared, counter *storetest.Counter, a, b site) {
		a.release("before the webhook")
		hook := a.hook(r)
		b.service.StartBackground(true)
		idleReads := func() int {
			counter.Reset()
			time.Sleep(time.Minute)
			return counter.Counts().HeadReads
		}
		time.Sleep(2 * time.Second)
		var want []string
		for i := range 10 {
			want = append(want, []site{a, b}[i%2].release(fmt.Sprint(i)).String())
			must(a.publish(forest.PublishRequest{Key: fmt.Sprint("changes nothing ", i)}))
		}
		same(t, "deliveries", revisionsOf(r.within(time.Minute)), want)
		same(t, "pending", b.hookState().Pending, 0)
		withWebhook := idleReads()

		must(0, a.session().DeleteWebhook(t.Context(), "f", hook.ID))
		b.release("after the webhook")
		same(t, "deliveries once it is deleted", len(r.within(time.Minute)), 0)
		if without := idleReads(); without > withWebhook*9/10 {
			t.Errorf("%d head reads a minute with the webhook, and still %d without", withWebhook, without)
		}
	})
}

func TestAFailingWebhookBacksOffAndCatchesUpAfterARestart(t *testing.T) {
	r := newReceiver(t)
	twoServers(t, func(t *testing.T, _ *shared, _ *storetest.Counter, a, b site) {
		a.hook(r)
		r.failing.Store(true)
		first, second := a.release("first").String(), a.release("second").String()
		tries := r.within(time.Hour)
		if len(tries) < 12 || len(tries) > 20 {
			t.Errorf("%d attempts in an hour", len(tries))
		}
		same(t, "attempts", slices.Compact(revisionsOf(tries)), []string{first})
		a.service.Close()
		state := b.hookState()
		same(t, "state", []any{state.Pending, state.Failures, state.LastError}, []any{2, len(tries), "the receiver answered with status 502"})

		r.failing.Store(false)
		third := b.release("while no server delivers").String()
		b.service.StartBackground(true)
		got := r.within(11 * time.Minute)
		same(t, "deliveries", revisionsOf(got), []string{first, second, third})
		same(t, "an ID belongs to one revision", []bool{got[0].id == tries[0].id, got[0].id == got[1].id}, []bool{true, false})
		state = b.hookState()
		same(t, "state", []any{state.Pending, state.Failures, state.LastError, state.LastDelivered.IsZero()}, []any{0, 0, "", false})
	})
}

func TestADeliveryThatACrashLeftUnrecordedIsSentAgain(t *testing.T) {
	r := newReceiver(t)
	twoServers(t, func(t *testing.T, backend *shared, _ *storetest.Counter, a, b site) {
		a.hook(r)
		id, crashed := b.release("page").String(), make(chan struct{})
		backend.swap.Store(new(func(claim func() error) error {
			backend.swap.Store(new(func(func() error) error {
				close(crashed)
				return fault.New(fault.Unavailable, "crashed")
			}))
			return claim()
		}))
		<-crashed
		a.service.Close()
		b.service.StartBackground(true)
		same(t, "while the claim lasts", revisionsOf(r.within(20*time.Second)), []string{id})
		same(t, "after it", revisionsOf(r.within(time.Minute)), []string{id})
	})
}

func TestAMessageHasOldAndNewPathsWithinItsBound(t *testing.T) {
	r := newReceiver(t)
	twoServers(t, func(t *testing.T, _ *shared, _ *storetest.Counter, a, _ site) {
		a.edit(add("/", "a"), add("/a", "b"), add("/a/b", "c"), add("/", "same"))
		a.release("to")
		a.hook(r)
		a.edit(tree.Move{Node: path("/a"), Parent: new(path("/to"))}, tree.Update{Node: path("/to/a/b"), Set: text("title", "B")})
		a.release("new")
		must(a.session().Unpublish(t.Context(), "f", []tree.Ref{path("/to/a/b")}, ""))
		for i := range 300 {
			a.edit(add("/same", fmt.Sprint(i, strings.Repeat("<", 100))))
		}
		a.release("many")
		got := r.within(time.Second)
		same(t, "a move", got[0].paths(), []string{"/a/b/c>/to/a/b/c", "/a/b>/to/a/b", "/a>/to/a", ">/new"})
		same(t, "an unpublish", got[1].paths(), []string{"/to/a/b/c>", "/to/a/b>"})
		same(t, "truncated", []bool{got[0].Data.Truncated, got[2].Data.Truncated}, []bool{false, true})
		if size := got[2].bytes; size < forest.MaxWebhookChanges-1000 || size > forest.MaxWebhookChanges+1000 {
			t.Errorf("a full message has %d bytes", size)
		}
	})
}
