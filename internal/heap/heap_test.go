package heap

import (
	"runtime"
	"slices"
	"testing"
	"time"
)

func TestASmallHeapGetsHeadroomAndAFullOneALimit(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct{ caches, needed, percent, limit int64 }{
		{320, 1, 1600, 584}, {320, 16, 400, 584}, {320, 350, 100, 584}, {320, 1000, 100, 1500}, {2, 8, 100, 96},
	} {
		if percent, limit := settings(c.caches*mib, c.needed*mib); int64(percent) != c.percent || limit != c.limit*mib {
			t.Errorf("%+v: got %d%% and %d MiB", c, percent, limit/mib)
		}
	}
}

func current() []int64 { return read("/gc/gogc:percent", "/gc/gomemlimit:bytes") }

func TestPaceFollowsTheHeapUntilItIsStopped(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	before := current()
	stop := Pace(320 << 20)
	if got := current(); got[0] <= 100 || got[1] != 584<<20 {
		t.Errorf("with a small heap: %v", got)
	}
	large := make([]byte, 100<<20)
	for tries := 0; current()[0] != 100; tries++ {
		if tries == 1000 {
			t.Fatalf("with a large heap: %v", current())
		}
		runtime.GC()
		time.Sleep(time.Millisecond)
	}
	runtime.KeepAlive(large)
	if stop(); !slices.Equal(current(), before) {
		t.Errorf("after stop: %v, want %v", current(), before)
	}
}

func TestPaceLeavesTheOperatorsSettings(t *testing.T) {
	t.Setenv("GOGC", "100")
	t.Setenv("GOMEMLIMIT", "off")
	before := current()
	defer Pace(320 << 20)()
	if !slices.Equal(current(), before) {
		t.Errorf("%v became %v", before, current())
	}
}
