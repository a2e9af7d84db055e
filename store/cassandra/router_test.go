package cassandra

import (
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gocql/gocql"
)

func TestANodeThatFailedIsAskedLastForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRouter("")
		r.HostSelectionPolicy = gocql.RoundRobinHostPolicy() // the token-aware policy needs a session
		var failed *gocql.HostInfo
		for i, id := range []string{"a", "b", "c"} {
			failed = new(gocql.HostInfo).SetConnectAddress(net.IPv4(127, 0, 0, byte(1+i)))
			failed.SetHostID(id)
			r.AddHost(failed)
		}
		// places returns where the failed node comes in each of three queries' turns.
		places := func() (all []int) {
			for range 3 {
				next := r.Pick(nil)
				for place := 0; ; place++ {
					if next().Info() == failed {
						all = append(all, place)
						break
					}
				}
			}
			slices.Sort(all)
			return all
		}
		r.blame(failed)
		if got := places(); !slices.Equal(got, []int{2, 2, 2}) {
			t.Errorf("just after its failure it comes at %v", got)
		}
		time.Sleep(suspicion)
		if got := places(); !slices.Equal(got, []int{0, 1, 2}) {
			t.Errorf("later it comes at %v", got)
		}
	})
}
