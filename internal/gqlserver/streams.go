package gqlserver

import (
	"context"
	"sync"
	"time"

	"treecms/internal/fault"
)

// Limits on WebSocket connections and event streams.
const (
	// MaxStreams bounds those that one server keeps open.
	MaxStreams = 50_000
	// MaxSocketOperations bounds the operations that run at once on one WebSocket.
	MaxSocketOperations = 100
	// MaxSocketMessageBytes bounds a message from a WebSocket's client.
	MaxSocketMessageBytes = 1 << 20
)

const (
	initTimeout  = 10 * time.Second // from a WebSocket's handshake to connection_init
	sendTimeout  = 30 * time.Second // for a client to take one message, or to answer a ping
	keepAlive    = 15 * time.Second
	closingGrace = 10 * time.Second // for a socket's queries and mutations to finish when the server stops
)

// Streams keeps track of the connections that would never end by themselves.
type Streams struct {
	closing context.Context
	close   context.CancelFunc

	mu    sync.Mutex
	count int
	open  sync.WaitGroup
}

// NewStreams returns an empty set.
func NewStreams() *Streams {
	s := new(Streams)
	s.closing, s.close = context.WithCancel(context.Background())
	return s
}

// Close ends every stream, in a way that tells clients to connect again, waits for that, and refuses new ones.
func (s *Streams) Close() {
	s.mu.Lock()
	s.close()
	s.mu.Unlock()
	s.open.Wait()
}

// enter admits a stream, which must call leave.
func (s *Streams) enter() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing.Err() != nil {
		return fault.New(fault.Unavailable, "the server is shutting down")
	} else if s.count == MaxStreams {
		return fault.New(fault.Overloaded, "the server has reached its limit of %d open streams", MaxStreams)
	}
	s.count++
	s.open.Add(1)
	return nil
}

func (s *Streams) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count--
	s.open.Done()
}
