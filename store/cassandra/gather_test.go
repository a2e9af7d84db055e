package cassandra

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"testing"
	"testing/synctest"
)

func TestGatheredWritesArriveWholeAndInOrder(t *testing.T) {
	near, far := net.Pipe()
	conn, random := gathering(near), rand.NewChaCha8([32]byte{})
	want := make([]byte, 8*gatherBytes)
	_, _ = random.Read(want)
	go func() {
		for rest := want; len(rest) > 0; {
			frame := bytes.Clone(rest[:min(len(rest), 1<<(random.Uint64()%20))])
			if _, err := conn.Write(frame); err != nil {
				t.Error(err)
			}
			rest = rest[len(frame):]
			clear(frame) // the driver reuses its buffer
		}
	}()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(far, got); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the bytes differ, with the error %v", err)
	}
}

func TestWritesToAStalledNodeBlockAndFailWithTheConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		conn, accepted := gathering(near), 0
		failed := make(chan error)
		go func() {
			for ; ; accepted++ {
				if _, err := conn.Write(make([]byte, gatherBytes)); err != nil {
					failed <- err
					return
				}
			}
		}()
		if synctest.Wait(); accepted > 2 {
			t.Errorf("%d writes were accepted and none was read", accepted)
		}
		must(t, far.Close())
		if err := <-failed; !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("the write failed with %v", err)
		}
	})
}
