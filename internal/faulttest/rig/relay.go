//go:build linux

package rig

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Fate is what the relay does with a compare-and-set.
type Fate int

// The fates. With all but Pass, the server cannot know the outcome.
const (
	Pass     Fate = iota
	Silence       // it runs, and the reply is dropped
	TimedOut      // it runs, and the reply becomes Cassandra's own timeout
	Cut           // it runs, and the connection is closed in place of the reply
	Late          // it is answered with a timeout at once, and runs a moment later
	Fates         // how many there are
)

const (
	cqlPort  = "9042"
	lateness = 3 * time.Millisecond
)

// Relay carries version 4 of the CQL protocol between servers and the nodes of a ring that is Relayed.
type Relay struct {
	Met [Fates]atomic.Int64 // how many compare-and-sets met each fate

	choose    atomic.Pointer[Chooser]
	swaps     sync.Map // the IDs of the prepared statements that have a condition
	listeners []net.Listener
}

// NewRelay listens for the ring's first nodes, whether or not they are up.
func NewRelay(ring Ring, nodes int) (*Relay, error) {
	r := &Relay{}
	r.Decide(nil)
	for node := range nodes {
		listener, err := net.Listen("tcp", net.JoinHostPort(ring.ClientAddress(node), cqlPort))
		if err != nil {
			r.Close()
			return nil, err
		}
		r.listeners = append(r.listeners, listener)
		go func() {
			for {
				client, err := listener.Accept()
				if err != nil {
					return
				}
				go r.carry(client, net.JoinHostPort(ring.Address(node), cqlPort))
			}
		}()
	}
	return r, nil
}

// Chooser gives a compare-and-set its fate. commit is false for one that only passes a turn between servers.
type Chooser func(commit bool) Fate

// Decide sets the Chooser, from any goroutine. With nil, all pass.
func (r *Relay) Decide(choose Chooser) {
	if choose == nil {
		choose = func(bool) Fate { return Pass }
	}
	r.choose.Store(&choose)
}

// Close stops listening. Connections end with their servers.
func (r *Relay) Close() {
	for _, listener := range r.listeners {
		listener.Close()
	}
}

// frame is a header (version, flags, stream, opcode, length) and a body.
type frame []byte

const (
	headerSize = 9

	opError   = 0x00
	opStartup = 0x01
	opResult  = 0x08
	opPrepare = 0x09
	opExecute = 0x0a
)

func (f frame) stream() uint16 { return binary.BigEndian.Uint16(f[2:]) }
func (f frame) opcode() byte   { return f[4] }

// body returns what follows the header and any warnings.
func (f frame) body() []byte {
	const hasWarnings = 0x08
	body := f[headerSize:]
	if f[1]&hasWarnings != 0 {
		count := binary.BigEndian.Uint16(body)
		for body = body[2:]; count > 0; count-- {
			body = body[2+len(shortString(body)):]
		}
	}
	return body
}

// shortString returns the text or statement ID that data starts with.
func shortString(data []byte) string { return string(data[2:][:binary.BigEndian.Uint16(data)]) }

func newFrame(version byte, stream uint16, opcode byte, body string) frame {
	f := append(binary.BigEndian.AppendUint16([]byte{version, 0}, stream), opcode)
	return append(binary.BigEndian.AppendUint32(f, uint32(len(body))), body...)
}

// timeout is the error Write_timeout: at SERIAL, 1 of 2 replicas answered a write of the type CAS.
func timeout(stream uint16) frame {
	return newFrame(0x84, stream, opError, "\x00\x00\x11\x00"+"\x00\x07timeout"+"\x00\x08"+"\x00\x00\x00\x01"+"\x00\x00\x00\x02"+"\x00\x03CAS")
}

func readFrame(from io.Reader) (frame, error) {
	f := make(frame, headerSize, 256)
	if _, err := io.ReadFull(from, f); err != nil {
		return nil, err
	}
	f = append(f, make([]byte, binary.BigEndian.Uint32(f[5:]))...)
	_, err := io.ReadFull(from, f[headerSize:])
	return f, err
}

// pump copies frames through a filter, which returns nil to drop one. It closes both sides when either fails.
func pump(from, to net.Conn, filter func(frame) frame) {
	defer from.Close()
	defer to.Close()
	var ready []byte // whole frames, so that another writer cannot come between the parts of one
	for in := bufio.NewReaderSize(from, 64<<10); ; {
		f, err := readFrame(in)
		if err != nil {
			return
		}
		if ready = append(ready, filter(f)...); in.Buffered() == 0 {
			if _, err := to.Write(ready); err != nil {
				return
			}
			ready = ready[:0]
		}
	}
}

func (r *Relay) carry(client net.Conn, target string) {
	node, err := net.Dial("tcp", target)
	if err != nil {
		client.Close()
		return
	}
	var awaited sync.Map // stream -> the filter for its reply
	go pump(node, client, func(reply frame) frame {
		if filter, ok := awaited.LoadAndDelete(reply.stream()); ok {
			return filter.(func(frame) frame)(reply)
		}
		return reply
	})
	pump(client, node, func(request frame) frame {
		switch request.opcode() {
		case opPrepare:
			if bytes.Contains(request, []byte(" IF revision ")) {
				awaited.Store(request.stream(), r.noteSwap)
			}
		case opExecute:
			if _, ok := r.swaps.Load(shortString(request.body())); !ok {
				break
			}
			fate := (*r.choose.Load())(!bytes.Contains(request, []byte("/turn")))
			if fate == Late {
				r.Met[Late].Add(1)
				_, _ = client.Write(timeout(request.stream()))
				go sendLate(target, request)
				return nil
			}
			awaited.Store(request.stream(), func(reply frame) frame { return r.spoil(fate, reply, client) })
		}
		return request
	})
}

func (r *Relay) noteSwap(prepared frame) frame {
	if prepared.opcode() == opResult {
		r.swaps.Store(shortString(prepared.body()[4:]), true)
	}
	return prepared
}

func (r *Relay) spoil(fate Fate, reply frame, client net.Conn) frame {
	r.Met[fate].Add(1)
	switch fate {
	case Pass:
		return reply
	case TimedOut:
		return timeout(reply.stream())
	case Cut:
		client.Close()
	}
	return nil
}

// sendLate runs a request on a connection of its own, in a race with whatever the server does next.
func sendLate(target string, request frame) {
	time.Sleep(lateness)
	node, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer node.Close()
	for _, f := range []frame{newFrame(0x04, 0, opStartup, "\x00\x01"+"\x00\x0bCQL_VERSION"+"\x00\x053.0.0"), request} {
		if _, err := node.Write(f); err != nil {
			return
		} else if _, err := readFrame(node); err != nil {
			return
		}
	}
}
