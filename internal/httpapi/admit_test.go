package httpapi

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/google/uuid"

	"treecms/internal/admission"
	"treecms/internal/forest"
	"treecms/store"
	"treecms/store/memory"
)

const (
	busyToken   = "admin-token-for-busy-tests"
	draftRead   = `{forest(name:"f",at:{branch:DRAFT}){name}}`
	visitorRead = `{forest(name:"f"){name}}`
)

// stuckStore holds up everything on the draft branch while it is stuck.
type stuckStore struct {
	store.Store
	stuck   atomic.Bool
	release chan struct{}
}

func (s *stuckStore) Head(ctx context.Context, forest uuid.UUID, name string) (store.Hash, error) {
	if name == "draft" && s.stuck.Load() {
		<-s.release
	}
	return s.Store.Head(ctx, forest, name)
}

// busy is a server with four slots and a stuck draft.
type busy struct {
	*api
	data    *stuckStore
	answers chan *httptest.ResponseRecorder
}

func whileStuck(t *testing.T, test func(*testing.T, busy)) {
	synctest.Test(t, func(t *testing.T) {
		data := &stuckStore{Store: memory.New(), release: make(chan struct{})}
		service := forest.New(data, forest.Options{})
		defer service.Close()
		if _, err := service.EnsureAdmin(t.Context(), busyToken); err != nil {
			t.Fatal(err)
		}
		b := busy{newAPI(service, Options{Concurrency: 4, ResponseCache: 1 << 20}), data, make(chan *httptest.ResponseRecorder, 4096)}
		b.start(busyToken, `mutation{createForest(name:"f",public:true){userErrors{code}}}`)
		b.want(t, 1, http.StatusOK)
		data.stuck.Store(true)
		test(t, b)
	})
}

func (b busy) post(token string, body io.Reader) {
	r := httptest.NewRequest(http.MethodPost, graphqlPath, body)
	r.Header.Set("Content-Type", "application/json")
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	go func() {
		w := httptest.NewRecorder()
		b.graphql(w, r)
		b.answers <- w
	}()
}

func (b busy) start(token, query string) {
	b.post(token, strings.NewReader(`{"query":`+strconv.Quote(query)+`}`))
}

// want checks all the answers that have come since it was last called.
func (b busy) want(t *testing.T, n, status int) {
	t.Helper()
	if synctest.Wait(); len(b.answers) != n {
		t.Errorf("%d requests were answered, want %d", len(b.answers), n)
	}
	for len(b.answers) > 0 {
		w, refused := <-b.answers, status == http.StatusTooManyRequests
		if w.Code != status || (w.Header().Get("Retry-After") != "") != refused || strings.Contains(w.Body.String(), `"code"`) != refused {
			t.Fatalf("%d %v %s", w.Code, w.Header(), w.Body)
		}
	}
}

func TestOneClientsExcessIsRefusedAndOthersAreServed(t *testing.T) {
	whileStuck(t, func(t *testing.T, b busy) {
		const taken = 2 + admission.Places/2
		for range taken + 10 {
			b.start(busyToken, draftRead)
		}
		b.want(t, 10, http.StatusTooManyRequests)
		b.start("", visitorRead)
		b.want(t, 1, http.StatusOK)
		close(b.data.release)
		b.want(t, taken, http.StatusOK)
	})
}

func TestWaitingWritersLeaveReadersTheirSlots(t *testing.T) {
	whileStuck(t, func(t *testing.T, b busy) {
		for i := range 256 {
			b.start(busyToken, `mutation{createTree(forest:"f",name:"t`+strconv.Itoa(i)+`"){userErrors{code}}}`)
		}
		b.want(t, 0, http.StatusOK)
		b.start(busyToken, visitorRead)
		b.want(t, 1, http.StatusOK)
		close(b.data.release)
		b.want(t, 256, http.StatusOK)
	})
}

func TestCachedAnswersNeedNoSlot(t *testing.T) {
	whileStuck(t, func(t *testing.T, b busy) {
		b.start("", visitorRead)
		b.want(t, 1, http.StatusOK)
		for i := range 4 {
			if err := b.gates.Readers.Enter(t.Context(), strconv.Itoa(i), 1); err != nil {
				t.Fatal(err)
			}
		}
		b.start("", visitorRead)
		b.start("", `{__typename}`)
		b.want(t, 1, http.StatusOK)
		b.gates.Readers.Leave("0", 1)
		b.want(t, 1, http.StatusOK)
	})
}

func TestLargeBodiesWaitForRoom(t *testing.T) {
	whileStuck(t, func(t *testing.T, b busy) {
		var unfinished []*io.PipeWriter
		for range 5 {
			rest, end := io.Pipe()
			unfinished = append(unfinished, end)
			b.post("", io.MultiReader(strings.NewReader(`{"query":"{__typename}"}`+strings.Repeat(" ", 1<<20)), rest))
		}
		b.start("", visitorRead)
		b.want(t, 1, http.StatusOK)
		if load := b.gates.Bodies.Load(); load.Queued != 2 || load.Free != admission.BodyBytes/2 {
			t.Errorf("with five bodies of unknown length: %+v", load)
		}
		for _, end := range unfinished {
			end.Close()
		}
		if b.want(t, 5, http.StatusOK); b.gates.Bodies.Load().Free != admission.BodyBytes {
			t.Errorf("in the end: %+v", b.gates.Bodies.Load())
		}
	})
}
