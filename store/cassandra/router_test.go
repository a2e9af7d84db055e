package cassandra

import (
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gocql/gocql"
)

func routerOfThree() (r *router, hosts []*gocql.HostInfo) {
	r = newRouter("")
	r.HostSelectionPolicy = gocql.RoundRobinHostPolicy() // the token-aware policy needs a session
	for i, id := range []string{"a", "b", "c"} {
		host := new(gocql.HostInfo).SetConnectAddress(net.IPv4(127, 0, 0, byte(1+i)))
		host.SetHostID(id)
		r.AddHost(host)
		hosts = append(hosts, host)
	}
	return r, hosts
}

func TestAmongSuspectsTheNodeThatWasSilentLastIsAskedLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := routerOfThree()
		var silent []string
		for next := r.Pick(nil); len(silent) < 4; time.Sleep(hedgeAfter) {
			silent = append(silent, next().Info().HostID())
		}
		for range 3 {
			var got []string
			next := r.Pick(nil)
			for host := next(); host != nil; host = next() {
				got = append(got, host.Info().HostID())
			}
			if want := slices.Repeat(silent[:3], 2); !slices.Equal(got, want) {
				t.Errorf("the nodes come as %v, want %v", got, want)
			}
		}
	})
}

func TestANodeThatFailedIsAskedLastForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, hosts := routerOfThree()
		failed := hosts[2]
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
