package gqlserver_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/coder/websocket"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"treecms/internal/gqlserver"
)

// ticker is an executor whose subscription has an event after each pause.
type ticker struct {
	executor
	pause time.Duration
	made  atomic.Int32
}

func (x *ticker) Exec(ctx context.Context) graphql.ResponseHandler {
	events := gqlserver.Feed(ctx, func(ctx context.Context) (string, error) {
		select {
		case <-time.After(x.pause):
			x.made.Add(1)
			return "{\r\n\"thing\":\"" + strings.Repeat("x", 10_000) + `"}`, nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	})
	return func(context.Context) *graphql.Response { return &graphql.Response{Data: []byte(<-events)} }
}

// pipes is a listener whose connections stay inside the test's bubble, and have no buffer.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error { close(p); return nil }
func (pipes) Addr() net.Addr { return &net.UnixAddr{} }

func (p pipes) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	p <- server
	return client, nil
}

type streaming struct {
	*testing.T
	*ticker
	client  *http.Client
	streams *gqlserver.Streams
	open    atomic.Int32
}

// withStreams serves a ticker, with timeouts that are shorter than the tests' streams.
func withStreams(t *testing.T, pause time.Duration, test func(s *streaming)) {
	synctest.Test(t, func(t *testing.T) {
		listener := make(pipes)
		s := &streaming{T: t, ticker: &ticker{pause: pause}, streams: gqlserver.NewStreams(), client: &http.Client{Transport: &http.Transport{DialContext: listener.dial}}}
		s.schema = gqlparser.MustLoadSchema(&ast.Source{Input: fixtureSDL})
		endpoint := gqlserver.New(gqlserver.Options{Streams: s.streams}).Endpoint(s.ticker)
		server := &http.Server{ReadTimeout: 5 * time.Second, WriteTimeout: 5 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.open.Add(1)
			defer s.open.Add(-1)
			if gqlserver.WantsSocket(r) {
				endpoint.ServeSocket(w, r, []string{"https://*.example.org"}, func(ctx context.Context, _ []string) (context.Context, error) { return ctx, nil })
			} else if request, err := gqlserver.ReadRequest(r, new(bytes.Buffer)); err == nil {
				endpoint.Answer(r.Context(), request, new(bytes.Buffer)).Stream(w)
			}
		})}
		go func() { _ = server.Serve(listener) }()
		defer server.Close()
		defer s.streams.Close()
		test(s)
	})
}

const tickQuery = `{"query":"subscription { thing { name } }"}`

func (s *streaming) events() io.ReadCloser {
	request, _ := http.NewRequest(http.MethodPost, "http://pipe/", strings.NewReader(tickQuery))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"text/event-stream"}}
	reply, err := s.client.Do(request)
	if err != nil {
		s.Fatal(err)
	}
	return reply.Body
}

func (s *streaming) dial(origin string) (*websocket.Conn, error) {
	//nolint:bodyclose // Dial closes it
	conn, _, err := websocket.Dial(s.Context(), "ws://pipe/", &websocket.DialOptions{
		HTTPClient: s.client, Subprotocols: []string{"graphql-transport-ws"}, HTTPHeader: http.Header{"Origin": {origin}},
	})
	if err == nil {
		s.Cleanup(func() { _ = conn.CloseNow() })
	}
	return conn, err
}

func (s *streaming) subscribe() *websocket.Conn {
	conn, err := s.dial("https://www.example.org")
	if err == nil {
		err = conn.Write(s.Context(), websocket.MessageText, []byte(`{"type":"connection_init"}`))
	}
	if err == nil {
		_, _, err = conn.Read(s.Context())
	}
	if err == nil {
		err = conn.Write(s.Context(), websocket.MessageText, []byte(`{"type":"subscribe","id":"1","payload":`+tickQuery+`}`))
	}
	if err != nil {
		s.Fatal(err)
	}
	return conn
}

func TestQuietStreamsOutliveTheServersTimeouts(t *testing.T) {
	withStreams(t, time.Hour, func(s *streaming) {
		if _, event, err := s.subscribe().Read(s.Context()); !bytes.Contains(event, []byte(`"thing"`)) {
			s.Errorf("the socket gave %.80s, %v", event, err)
		}
	})
	withStreams(t, time.Hour, func(s *streaming) {
		body := s.events()
		defer body.Close()
		time.AfterFunc(time.Hour+time.Second, s.streams.Close)
		all, err := io.ReadAll(body)
		comments, event, _ := strings.Cut(string(all), "event: next\n")
		if err != nil || strings.Count(comments, ":\n\n") < 240 || !strings.HasPrefix(event, "data: {\"data\":{\ndata: \"thing\"") || strings.Contains(event, "complete") {
			s.Errorf("%d bytes of comments, then %.80q, %v", len(comments), event, err)
		}
	})
}

func TestAClientThatStopsReadingCostsOneEventAndIsDropped(t *testing.T) {
	withStreams(t, time.Millisecond, func(s *streaming) {
		s.subscribe()
		defer s.events().Close()
		time.Sleep(20 * time.Second)
		if s.made.Load() != 2 || s.open.Load() != 2 {
			s.Errorf("%d events were made for %d stalled clients", s.made.Load(), s.open.Load())
		}
		if time.Sleep(20 * time.Second); s.open.Load() != 0 {
			s.Errorf("%d are still connected", s.open.Load())
		}
	})
}

func TestStalledClientsDoNotHoldUpAShutdown(t *testing.T) {
	withStreams(t, time.Millisecond, func(s *streaming) {
		s.subscribe()
		defer s.events().Close()
		time.Sleep(time.Second)
		start := time.Now()
		if s.streams.Close(); time.Since(start) > 10*time.Second {
			s.Errorf("closing took %v", time.Since(start))
		}
		if _, err := s.dial("https://www.example.org"); err == nil || !strings.Contains(err.Error(), "503") {
			s.Errorf("a socket after closing: %v", err)
		}
	})
}

func TestASocketNeedsAnAllowedOriginAndAPromptInit(t *testing.T) {
	withStreams(t, time.Hour, func(s *streaming) {
		if _, err := s.dial("https://example.com"); err == nil || !strings.Contains(err.Error(), "403") {
			s.Errorf("from another origin: %v", err)
		}
		conn, err := s.dial("https://www.example.org")
		if err == nil {
			_, _, err = conn.Read(s.Context())
		}
		if websocket.CloseStatus(err) != 4408 {
			s.Errorf("without connection_init: %v", err)
		}
	})
}
