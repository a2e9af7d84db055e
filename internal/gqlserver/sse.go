package gqlserver

import (
	"bytes"
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

const eventsType = "text/event-stream"

// eventsReply answers in the distinct connections mode of graphql-sse: a `next` event for each response, and then
// `complete`. If there are errors, they are the one response.
func (e *Endpoint) eventsReply(ctx context.Context, request Request, prepared *graphql.OperationContext, errs gqlerror.List) Reply {
	return Reply{Stream: func(w http.ResponseWriter) {
		streams := e.server.streams
		if err := streams.enter(); err != nil {
			e.server.writeRefusal(ctx, w, request, err)
			return
		}
		defer streams.leave()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		out := openEvents(w, cancel)
		defer out.close()
		if errs != nil {
			out.next(&graphql.Response{Errors: errs})
		} else {
			run, ctx := e.dispatch(ctx, prepared)
			if prepared.Operation.Operation == ast.Subscription {
				// The headers tell the client that its subscription has begun.
				run.began = func() { out.send(":\n\n") }
				defer context.AfterFunc(streams.closing, func() { cancel(); out.interrupt() })()
			}
			for response := run.next(ctx); response != nil && ctx.Err() == nil; response = run.next(ctx) {
				out.next(response)
			}
		}
		if ctx.Err() == nil { // a stream that ends without this is one to open again
			out.send("event: complete\ndata:\n\n")
		}
	}}
}

func (s *Server) writeRefusal(ctx context.Context, w http.ResponseWriter, request Request, err error) {
	reply := s.Refuse(ctx, request, err, new(bytes.Buffer))
	reply.SetHeaders(w.Header())
	w.WriteHeader(reply.Status)
	_, _ = w.Write(reply.Body) // a client that has gone cannot be told
}

// eventWriter sends one stream, with a comment whenever it has been quiet, so that proxies keep it open.
type eventWriter struct {
	control     *http.ResponseController
	failed      func()
	interrupted atomic.Bool

	mu    sync.Mutex
	w     http.ResponseWriter // nil once it is closed
	quiet *time.Timer
}

func openEvents(w http.ResponseWriter, failed func()) *eventWriter {
	header := w.Header()
	header.Set("Content-Type", eventsType+"; charset=utf-8")
	header.Set("Cache-Control", "no-store, no-transform")
	header.Set("X-Accel-Buffering", "no")
	out := &eventWriter{w: w, control: http.NewResponseController(w), failed: failed}
	_ = out.control.SetReadDeadline(time.Time{}) // a writer without deadlines has none to lift
	out.mu.Lock()
	defer out.mu.Unlock()
	out.quiet = time.AfterFunc(keepAlive, func() { out.send(":\n\n") })
	return out
}

// next sends a response. A JSON value may come with line breaks, each of which must begin another data line.
func (out *eventWriter) next(response *graphql.Response) {
	body := Request{}.reply(http.StatusOK, response, new(bytes.Buffer)).Body
	body = bytes.ReplaceAll(bytes.ReplaceAll(body, []byte("\r"), nil), []byte("\n"), []byte("\ndata: "))
	out.send("event: next\ndata: " + string(body) + "\n\n")
}

func (out *eventWriter) send(text string) {
	out.mu.Lock()
	defer out.mu.Unlock()
	if out.w == nil {
		return
	}
	out.quiet.Stop()
	_ = out.control.SetWriteDeadline(time.Now().Add(sendTimeout)) // in place of the server's, which is for a whole response
	if out.interrupted.Load() {
		return
	}
	if _, err := out.w.Write([]byte(text)); err != nil || out.control.Flush() != nil {
		out.failed()
	}
	out.quiet.Reset(keepAlive)
}

// interrupt cuts short a send that waits for the client, and prevents later ones.
func (out *eventWriter) interrupt() {
	out.interrupted.Store(true)
	if out.mu.TryLock() {
		out.mu.Unlock()
	} else {
		_ = out.control.SetWriteDeadline(time.Now().Add(time.Second))
	}
}

func (out *eventWriter) close() {
	out.mu.Lock()
	defer out.mu.Unlock()
	out.w = nil
	out.quiet.Stop()
}
