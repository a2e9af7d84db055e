// Package heap paces the garbage collector for a server whose memory is mostly caches.
//
// Go's default collects each time the heap doubles: too often while the caches are nearly empty, and too late once
// they are full. The settings belong to the process, so only one Pace may be in force.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	leastLimit   = 96 << 20
	mostHeadroom = 64 << 20
	// unmanaged is the part of the program's pages and the embedded store's buffers that the heap must make room for,
	// if the process is to stay within twice its caches and 100 MiB.
	unmanaged = 56 << 20
	// smallestGoal is the heap below which the runtime never collects, at 100 percent. It scales with the percentage.
	smallestGoal = 4 << 20
)

// settings returns the collector's percentage and soft limit, for a process that needs so many bytes now.
func settings(caches, needed int64) (percent int, limit int64) {
	headroom := min(caches/4, mostHeadroom)
	// The limit yields to real need, such as many open streams: holding to it would free nothing, and take half the processors.
	return int(max(100, 100*headroom/max(needed, smallestGoal))), max(2*caches-unmanaged, leastLimit, needed*3/2)
}

// Pace sets the collector for caches of so many bytes, again after each collection, until stop restores it.
// It leaves alone what GOGC or GOMEMLIMIT has set.
func Pace(caches int64) (stop func()) {
	before := read("/gc/gogc:percent", "/gc/gomemlimit:bytes")
	p := &pacer{caches: caches, setsPercent: os.Getenv("GOGC") == "", setsLimit: os.Getenv("GOMEMLIMIT") == ""}
	p.adjust()
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.stopped = true
		p.apply(int(before[0]), before[1])
	}
}

type pacer struct {
	caches                 int64
	setsPercent, setsLimit bool

	mu      sync.Mutex
	stopped bool
	percent int
	limit   int64
}

func (p *pacer) adjust() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	used := read("/gc/heap/live:bytes", "/memory/classes/heap/stacks:bytes")
	percent, limit := settings(p.caches, used[0]+used[1])
	p.apply(max(100, percent/50*50), limit) // in steps, since each change stops the world
	runtime.AddCleanup(new(*byte), (*pacer).adjust, p)
}

func (p *pacer) apply(percent int, limit int64) {
	if p.setsPercent && percent != p.percent {
		debug.SetGCPercent(percent)
	}
	if p.setsLimit && limit != p.limit {
		debug.SetMemoryLimit(limit)
	}
	p.percent, p.limit = percent, limit
}

func read(names ...string) []int64 {
	samples, values := make([]metrics.Sample, len(names)), make([]int64, len(names))
	for i, name := range names {
		samples[i].Name = name
	}
	metrics.Read(samples)
	for i, sample := range samples {
		values[i] = int64(sample.Value.Uint64())
	}
	return values
}
