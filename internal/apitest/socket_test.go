package apitest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	. "treecms/internal/apitest"
	"treecms/internal/cli"
	"treecms/internal/gqlserver"
	"treecms/store/storetest"
)

type socket struct {
	t testing.TB
	*websocket.Conn
}

func dial(t testing.TB, url string, header http.Header) socket {
	t.Helper()
	//nolint:bodyclose // Dial closes it
	conn, _, err := websocket.Dial(t.Context(), url+"/graphql", &websocket.DialOptions{Subprotocols: []string{"graphql-transport-ws"}, HTTPHeader: header})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.CloseNow() })
	return socket{t, conn}
}

// connect opens a socket with the client's token in connection_init.
func connect(t testing.TB, c *Client) socket {
	t.Helper()
	s := dial(t, c.URL, nil)
	s.send(`{"type":"connection_init","payload":{"token":%q}}`, c.Token).expect("connection_ack")
	return s
}

func (s socket) send(format string, args ...any) socket {
	_ = s.Write(s.t.Context(), websocket.MessageText, fmt.Appendf(nil, format, args...)) // the next read shows any failure
	return s
}

func (s socket) subscribe(id, query string) socket {
	return s.send(`{"type":"subscribe","id":%q,"payload":%s}`, id, Request(query))
}

// receive returns the next message as its type, ID and payload, or "closed" and the code.
func (s socket) receive() string {
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	_, data, err := s.Read(ctx)
	var m struct {
		Type, ID string
		Payload  json.RawMessage
	}
	if err != nil || json.Unmarshal(data, &m) != nil {
		return fmt.Sprintf("closed %d %s%v", websocket.CloseStatus(err), data, err)
	}
	return m.Type + " " + m.ID + " " + string(m.Payload)
}

func (s socket) expect(texts ...string) socket {
	s.t.Helper()
	containsAll(s.t, s.receive(), texts...)
	return s
}

func containsAll(t testing.TB, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Fatalf("want %q in %.1000q", text, got)
		}
	}
}

func revisionsAfter(id string) string {
	return fmt.Sprintf(`subscription { revisions(forest: "f", after: %q) { id author } }`, id)
}

func release(site Site, page string) string {
	site.Edit(Add(page, "{}")).OK()
	return site.Publish().String("publish.revision.id")
}

func TestASocketResumesAndEndsWithItsToken(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f")
		start, first, second := release(site, "/a"), release(site, "/b"), release(site, "/c")
		previewer := s.Token("previewer", "PREVIEW", "f")
		ws := connect(t, previewer).subscribe("1", revisionsAfter(start)).expect("next 1", first, `"author":"admin"`).expect(second)
		public := connect(t, s.Anonymous).subscribe("1", revisionsAfter(start)).expect(second, `"author":null`)
		third := release(site, "/d")
		ws.expect(third)
		public.expect(third)

		id := s.Admin.Do("{ tokens { id } }").String("tokens.1.id")
		s.Admin.Do(fmt.Sprintf("mutation { revokeToken(id: %q) { userErrors { code } } }", id))
		ws.expect("error 1", "UNAUTHENTICATED").subscribe("2", "{ __typename }").expect("error 2", "UNAUTHENTICATED")
		_ = ws.CloseNow()
		last := make(chan string, 1)
		go func() { last <- public.receive() }()
		s.Restart()
		containsAll(t, <-last, "closed 1001")
	})
}

func TestEachOperationOnASocketSeesTheLatestWrites(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f")
		ws := dial(t, s.URL, http.Header{"Authorization": {"Bearer " + AdminToken}}).send(`{"type":"connection_init"}`).expect("connection_ack")
		for _, page := range []string{"/a", "/b"} {
			id := release(site, page)
			ws.subscribe("q", `{ forest(name: "f") { revision { id } } }`).expect("next q", id).expect("complete q")
		}
		ws.subscribe("m", site.EditMutation("", Add("/c", "{}"))).expect("next m", `"path":"/c"`).expect("complete m")
		ws.subscribe("bad", "{ nothing }").expect("error bad", "BAD_REQUEST").send(`{"type":"ping"}`).expect("pong")
	})
}

func TestASocketKeepsToItsProtocolAndLimits(t *testing.T) {
	t.Parallel()
	s := Start(t, storetest.Open(t, storetest.Locations(t)[0]))
	quiet := revisionsAfter(release(s.Admin.NewSite("f"), "/a"))
	dial(t, s.URL, nil).subscribe("1", quiet).expect("closed 4401")
	dial(t, s.URL, nil).send(`{"type":"connection_init","payload":{"Authorization":"Bearer wrong"}}`).expect("closed 4403")
	dial(t, s.URL, nil).send(`{"type":"connection_init","payload":{"headers":{"authorization":"wrong"}}}`).expect("closed 4403")
	connect(t, s.Admin).send(`{"type":"connection_init"}`).expect("closed 4429")
	connect(t, s.Admin).send(`not JSON`).expect("closed 4400")
	connect(t, s.Admin).send(`{"type":"subscribe","id":"1"}`).expect("error 1", "BAD_REQUEST")
	connect(t, s.Admin).subscribe("1", quiet).subscribe("1", quiet).expect("closed 4409")
	connect(t, s.Admin).subscribe("1", strings.Repeat(" ", gqlserver.MaxSocketMessageBytes)).expect("closed 1009")
	connect(t, s.Anonymous).subscribe("1", `subscription { revisions(forest: "f", branch: DRAFT) { id } }`).expect("error 1", "UNAUTHENTICATED")

	ws := connect(t, s.Anonymous)
	for i := range gqlserver.MaxSocketOperations {
		ws.subscribe(fmt.Sprint(i), quiet)
	}
	ws.subscribe("more", "{ __typename }").expect("error more", "LIMIT_EXCEEDED")
	ws.send(`{"type":"complete","id":"0"}`).subscribe("0", "{ __typename }").expect("next 0", "Query")
}

// BenchmarkPublishTo5000Subscribers times a publish from its request until each of 5,000 sockets has its event.
// The clients run in the server's process.
func BenchmarkPublishTo5000Subscribers(b *testing.B) {
	for _, at := range storetest.Locations(b)[1:] {
		b.Run(at.Name, func(b *testing.B) {
			app, err := cli.NewApp(b.Context(), storetest.Open(b, at), cli.Config{AdminToken: AdminToken, Logger: slog.New(slog.DiscardHandler)})
			if err != nil {
				b.Fatal(err)
			}
			server := httptest.NewServer(app.Handler)
			b.Cleanup(func() { app.Close(); server.Close() })
			site := NewClient(b, server.URL, AdminToken).NewSite("f")
			old, current := release(site, "/a"), release(site, "/b")
			sockets := make([]socket, 5000)
			for i := range sockets {
				sockets[i] = connect(b, NewClient(b, server.URL, "")).subscribe("1", revisionsAfter(old)).expect(current)
			}
			events, slowest := make([]string, len(sockets)), time.Duration(0)
			for round := 0; b.Loop(); round++ {
				b.StopTimer()
				site.Edit(Add(fmt.Sprint("/", round), "{}")).OK()
				var readers sync.WaitGroup
				for i, ws := range sockets {
					readers.Go(func() { events[i] = ws.receive() })
				}
				b.StartTimer()
				start := time.Now()
				id := site.Publish().String("publish.revision.id")
				readers.Wait()
				slowest = max(slowest, time.Since(start))
				for _, event := range events {
					containsAll(b, event, id)
				}
			}
			b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ms")
		})
	}
}
