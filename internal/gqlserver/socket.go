package gqlserver

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/coder/websocket"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"treecms/internal/fault"
)

const socketProtocol = "graphql-transport-ws"

// The protocol's reasons for closing a socket.
const (
	closeBadMessage   websocket.StatusCode = 4400
	closeUnauthorized websocket.StatusCode = 4401
	closeForbidden    websocket.StatusCode = 4403
	closeBadProtocol  websocket.StatusCode = 4406
	closeInitTimeout  websocket.StatusCode = 4408
	closeDuplicateID  websocket.StatusCode = 4409
	closeSecondInit   websocket.StatusCode = 4429
)

// Authenticator returns the context in which to run one operation, given the values of an Authorization header.
type Authenticator func(ctx context.Context, authorization []string) (context.Context, error)

// WantsSocket reports whether a request is a WebSocket handshake.
func WantsSocket(r *http.Request) bool {
	upgrade := r.Header["Upgrade"]
	return upgrade != nil && strings.EqualFold(upgrade[0], "websocket")
}

// ServeSocket speaks graphql-transport-ws until the connection ends. Each operation is authenticated anew.
// Pages from the origins may connect, or from any if there are none.
func (e *Endpoint) ServeSocket(w http.ResponseWriter, r *http.Request, origins []string, authenticate Authenticator) {
	streams := e.server.streams
	if err := streams.enter(); err != nil {
		e.server.writeRefusal(r.Context(), w, Request{}, err)
		return
	}
	defer streams.leave()
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		Subprotocols: []string{socketProtocol}, OriginPatterns: origins, InsecureSkipVerify: len(origins) == 0,
	})
	if err != nil {
		return // Accept has answered
	}
	conn.SetReadLimit(MaxSocketMessageBytes)
	s := &socket{endpoint: e, conn: conn, authenticate: authenticate, authorization: r.Header["Authorization"], running: map[string]*socketOperation{}}
	if conn.Subprotocol() != socketProtocol {
		s.close(closeBadProtocol, "ask for the subprotocol "+socketProtocol)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer context.AfterFunc(streams.closing, func() {
		defer time.AfterFunc(closingGrace, cancel).Stop()
		s.drain()
	})()
	go s.ping(ctx)
	s.read(ctx)
	cancel()
	_ = conn.CloseNow()
	s.work.Wait()
}

type socket struct {
	endpoint      *Endpoint
	conn          *websocket.Conn
	authenticate  Authenticator
	authorization []string
	acknowledged  bool

	mu       sync.Mutex
	running  map[string]*socketOperation
	draining bool
	work     sync.WaitGroup
	// unfinished also counts operations that the client has completed, but that still hold a response.
	unfinished atomic.Int32
}

type socketOperation struct{ cancel context.CancelFunc }

type socketMessage struct {
	Type    string          `json:"type"`
	ID      string          `json:"id"`
	Payload json.RawMessage `json:"payload"`
}

func (s *socket) close(code websocket.StatusCode, reason string) {
	const maxReason = 123
	_ = s.conn.Close(code, strings.ToValidUTF8(reason[:min(len(reason), maxReason)], "")) // it is closed either way
}

// drain closes the socket once its queries and mutations are answered. Subscriptions end by themselves.
func (s *socket) drain() {
	s.mu.Lock()
	s.draining = true
	s.mu.Unlock()
	s.work.Wait()
	s.close(websocket.StatusGoingAway, "the server is shutting down")
}

// ping keeps proxies from closing a quiet socket, and closes one whose client has gone.
func (s *socket) ping(ctx context.Context) {
	for ticks := time.Tick(keepAlive); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		waiting, cancel := context.WithTimeout(ctx, sendTimeout)
		if s.conn.Ping(waiting) != nil && waiting.Err() != nil { // a ping also fails behind a long send, which has its own timeout
			_ = s.conn.CloseNow()
		}
		cancel()
	}
}

func (s *socket) read(ctx context.Context) {
	late := time.AfterFunc(initTimeout, func() { s.close(closeInitTimeout, "connection_init did not arrive in time") })
	defer late.Stop()
	for {
		_, data, err := s.conn.Read(ctx)
		if err != nil {
			return
		}
		var m socketMessage
		if err := decodeJSON("the message", data, &m); err != nil {
			s.close(closeBadMessage, err.Error())
			return
		}
		if m.Type == "connection_init" {
			late.Stop()
		}
		if code, reason := s.handle(ctx, m); code != 0 {
			s.close(code, reason)
			return
		}
	}
}

// handle acts on a message, or returns why the socket must close.
func (s *socket) handle(ctx context.Context, m socketMessage) (websocket.StatusCode, string) {
	switch m.Type {
	case "connection_init":
		return s.init(ctx, m.Payload)
	case "subscribe":
		return s.start(ctx, m)
	case "complete":
		s.mu.Lock()
		defer s.mu.Unlock()
		if op := s.running[m.ID]; op != nil {
			op.cancel()
			delete(s.running, m.ID)
		}
	case "ping":
		s.send(ctx, "pong", "", nil)
	case "pong":
	default:
		return closeBadMessage, "the message's type is not one that a client sends"
	}
	return 0, ""
}

// init takes the token from the payload, where clients put it under several names, or else from the handshake.
func (s *socket) init(ctx context.Context, payload json.RawMessage) (websocket.StatusCode, string) {
	if s.acknowledged {
		return closeSecondInit, "connection_init was sent twice"
	}
	var given struct { // names match in any letter case
		Authorization, Token string
		Headers              struct{ Authorization string }
	}
	if payload != nil {
		if err := decodeJSON("the payload", payload, &given); err != nil {
			return closeBadMessage, err.Error()
		}
	}
	switch {
	case given.Authorization != "":
		s.authorization = []string{given.Authorization}
	case given.Headers.Authorization != "":
		s.authorization = []string{given.Headers.Authorization}
	case given.Token != "":
		s.authorization = []string{"Bearer " + given.Token}
	}
	if _, err := s.authenticate(ctx, s.authorization); fault.Is(err, fault.Unauthenticated) {
		return closeForbidden, fault.From(err).Message
	} else if err != nil {
		return websocket.StatusTryAgainLater, s.endpoint.server.presenter().present(ctx, err).Message
	}
	s.acknowledged = true
	s.send(ctx, "connection_ack", "", nil)
	return 0, ""
}

func (s *socket) start(ctx context.Context, m socketMessage) (websocket.StatusCode, string) {
	if !s.acknowledged {
		return closeUnauthorized, "send connection_init first"
	} else if m.ID == "" || len(m.ID) > maxOperationID {
		return closeBadMessage, "an operation needs an id of 1 to 256 bytes"
	}
	s.mu.Lock()
	taken, full := s.running[m.ID] != nil, len(s.running) >= MaxSocketOperations || s.unfinished.Load() >= 2*MaxSocketOperations
	if !taken && !full && !s.draining {
		running, cancel := context.WithCancel(ctx)
		op := &socketOperation{cancel}
		s.running[m.ID] = op
		s.unfinished.Add(1)
		s.work.Go(func() {
			defer s.unfinished.Add(-1)
			defer cancel()
			errs := s.run(ctx, running, m, cancel)
			if s.release(m.ID, op) && running.Err() == nil {
				s.finish(ctx, m.ID, errs)
			}
		})
	}
	s.mu.Unlock()
	if taken {
		return closeDuplicateID, "an operation with this id is running already"
	} else if full {
		s.finish(ctx, m.ID, s.endpoint.server.presenter().list(ctx, Exceeded("the socket", MaxSocketOperations, "operations at once")))
	}
	return 0, ""
}

const maxOperationID = 256

// release frees an operation's ID, and reports whether the client has not done so already.
func (s *socket) release(id string, op *socketOperation) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running[id] != op {
		return false
	}
	delete(s.running, id)
	return true
}

// run sends an operation's responses, and returns the errors that ended it, if any.
func (s *socket) run(connected, ctx context.Context, m socketMessage, cancel func()) gqlerror.List {
	var params *graphql.RawParams
	caller, err := s.authenticate(ctx, s.authorization)
	if err == nil {
		params, err = Request{Payload: m.Payload}.decode()
	}
	if err != nil {
		return s.endpoint.server.presenter().list(ctx, err)
	}
	prepared, errs := s.endpoint.accept(caller, params)
	if errs != nil {
		return errs
	}
	if prepared.Operation.Operation == ast.Subscription {
		defer context.AfterFunc(s.endpoint.server.streams.closing, cancel)()
	}
	run, ctx := s.endpoint.dispatch(caller, prepared)
	for response := run.next(ctx); response != nil && ctx.Err() == nil; response = run.next(ctx) {
		if response.Data == nil {
			return response.Errors
		}
		s.send(connected, "next", m.ID, Request{}.reply(http.StatusOK, response, new(bytes.Buffer)).Body)
	}
	return nil
}

func (s *socket) finish(ctx context.Context, id string, errs gqlerror.List) {
	if errs == nil {
		s.send(ctx, "complete", id, nil)
	} else {
		s.send(ctx, "error", id, encodeErrors(errs))
	}
}

// send writes a message. If the client does not take it in time, the socket closes.
func (s *socket) send(ctx context.Context, kind, id string, payload []byte) {
	message := append(make([]byte, 0, 64+len(id)+len(payload)), `{"type":"`+kind+`"`...)
	if id != "" {
		quoted, _ := json.Marshal(id) // a string always encodes
		message = append(append(message, `,"id":`...), quoted...)
	}
	if payload != nil {
		message = append(append(message, `,"payload":`...), payload...)
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if s.conn.Write(ctx, websocket.MessageText, append(message, '}')) != nil {
		_ = s.conn.CloseNow()
	}
}
