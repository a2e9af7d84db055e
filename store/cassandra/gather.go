package cassandra

import (
	"net"
	"runtime"
	"sync"
	"time"
)

const (
	// gatherBytes is how much may wait to be sent before a write blocks.
	gatherBytes = 256 << 10
	// burstGap is how soon after one send another must be due to count as part of a burst.
	burstGap = 200 * time.Microsecond
)

// gatheringConn sends together the frames that are written while it is sending. System calls are most of what a
// query costs at both ends, and the driver's own remedy is a timer that delays a lone query by a millisecond.
// A write returns before its bytes are sent. If sending fails it closes the connection, which fails every query on it.
type gatheringConn struct {
	net.Conn

	mu      sync.Mutex
	taken   sync.Cond // signals that waiting has been emptied
	waiting []byte
	spare   []byte
	sending bool
	sentAt  time.Time
	err     error
}

func gathering(conn net.Conn) net.Conn {
	c := &gatheringConn{Conn: conn}
	c.taken.L = &c.mu
	return c
}

func (c *gatheringConn) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.waiting) >= gatherBytes && c.err == nil {
		c.taken.Wait()
	}
	if c.err != nil {
		return 0, c.err
	}
	if c.waiting = append(c.waiting, data...); !c.sending {
		c.sending = true
		go c.send(time.Since(c.sentAt) < burstGap)
	}
	return len(data), nil
}

func (c *gatheringConn) send(burst bool) {
	if burst {
		runtime.Gosched() // lets the other queries that are ready write their frames first
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.waiting) > 0 && c.err == nil {
		data := c.waiting
		c.waiting, c.spare = c.spare[:0], nil
		c.taken.Broadcast()
		c.mu.Unlock()
		_, err := c.Conn.Write(data)
		if err != nil {
			_ = c.Close() // the first error is the one to report
		}
		c.mu.Lock()
		if c.err, c.sentAt = err, time.Now(); cap(data) <= 2*gatherBytes {
			c.spare = data
		}
	}
	c.sending = false
	c.taken.Broadcast()
}
