package cassandra

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// proxy stands between a store and Cassandra, and makes the network fail.
type proxy struct {
	address string
	mute    atomic.Bool // requests arrive, and replies are lost

	mu    sync.Mutex
	down  bool
	conns []net.Conn
}

// newProxy listens on ip. The driver dials the address that a node gives for itself, so only a proxy
// on the node's own IP stays in the path.
func newProxy(t *testing.T, ip, target string) *proxy {
	listener, err := net.Listen("tcp", net.JoinHostPort(ip, "0"))
	must(t, err)
	p := &proxy{address: listener.Addr().String()}
	t.Cleanup(func() {
		listener.Close()
		p.setDown(true)
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.relay(client, target)
		}
	}()
	return p
}

func (p *proxy) relay(client net.Conn, target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.down {
		client.Close()
		return
	}
	server, err := net.Dial("tcp", target)
	if err != nil {
		client.Close()
		return
	}
	p.conns = append(p.conns, client, server)
	go func() {
		_, _ = io.Copy(server, client)
		server.Close()
	}()
	go func() {
		_, _ = io.Copy(muted{client, &p.mute}, server)
		client.Close()
	}()
}

// setDown cuts every connection, and says whether new ones are cut too.
func (p *proxy) setDown(down bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		conn.Close()
	}
	p.down, p.conns = down, nil
}

type muted struct {
	to io.Writer
	on *atomic.Bool
}

func (m muted) Write(data []byte) (int, error) {
	if m.on.Load() {
		return len(data), nil
	}
	return m.to.Write(data)
}
