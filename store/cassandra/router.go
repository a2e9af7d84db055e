package cassandra

import (
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/gocql/gocql"
)

// suspicion is how long a node that failed a query is asked last.
const suspicion = 5 * time.Second

// router sends a query to a replica of its row, and to nodes that lately failed only if there is no
// other. The ring takes far longer than that to notice a node that hangs. Each session needs its own.
type router struct {
	gocql.HostSelectionPolicy

	mu       sync.RWMutex
	centres  map[string]string    // each node's data centre, by host ID
	failedAt map[string]time.Time // by host ID
}

// newRouter prefers the nodes of a data centre, if one is named.
func newRouter(datacenter string) *router {
	fallback := gocql.RoundRobinHostPolicy()
	if datacenter != "" {
		fallback = gocql.DCAwareRoundRobinPolicy(datacenter)
	}
	return &router{
		HostSelectionPolicy: gocql.TokenAwareHostPolicy(fallback),
		centres:             map[string]string{},
		failedAt:            map[string]time.Time{},
	}
}

func (r *router) AddHost(host *gocql.HostInfo) {
	r.mu.Lock()
	r.centres[host.HostID()] = host.DataCenter()
	r.mu.Unlock()
	r.HostSelectionPolicy.AddHost(host)
}

func (r *router) RemoveHost(host *gocql.HostInfo) {
	r.mu.Lock()
	delete(r.centres, host.HostID())
	delete(r.failedAt, host.HostID())
	r.mu.Unlock()
	r.HostSelectionPolicy.RemoveHost(host)
}

// Pick offers the nodes in order, and then once more, since the driver fails a hedged query that runs out of them.
func (r *router) Pick(query gocql.ExecutableQuery) gocql.NextHost {
	next := r.order(query)
	var last gocql.SelectedHost
	var offered time.Time
	again := true
	return func() gocql.SelectedHost {
		if last != nil && time.Since(offered) > hedgeAfter/2 {
			r.blame(last.Info()) // the driver has come back because that node is silent
		}
		if last, offered = next(), time.Now(); last == nil && again {
			next, again = r.order(query), false
			last = next()
		}
		return last
	}
}

// order yields each node once. Suspects come last, and the one that failed most lately last of all.
func (r *router) order(query gocql.ExecutableQuery) gocql.NextHost {
	next := r.HostSelectionPolicy.Pick(query)
	var suspects []gocql.SelectedHost
	return func() gocql.SelectedHost {
		for host := next(); host != nil; host = next() {
			if time.Since(r.lastFailure(host)) >= suspicion {
				return host
			}
			suspects = append(suspects, host)
		}
		if len(suspects) == 0 {
			return nil
		}
		slices.SortStableFunc(suspects, func(a, b gocql.SelectedHost) int { return r.lastFailure(a).Compare(r.lastFailure(b)) })
		host := suspects[0]
		suspects = suspects[1:]
		return host
	}
}

func (r *router) lastFailure(host gocql.SelectedHost) time.Time {
	if host.Info() == nil {
		return time.Time{}
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.failedAt[host.Info().HostID()]
}

// blame records that a node, if any was reached, failed a query.
func (r *router) blame(host *gocql.HostInfo) {
	if host == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failedAt[host.HostID()] = time.Now()
}

// hasChoice reports whether the ring has more than one node.
func (r *router) hasChoice() bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return len(r.centres) > 1
}

// nodesByCentre counts the nodes of each data centre, up or down.
func (r *router) nodesByCentre() map[string]int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	counts := map[string]int{}
	for _, centre := range r.centres {
		counts[centre]++
	}
	return counts
}

// routingKey encodes a composite partition key as Cassandra hashes it. The driver can work it out,
// but gives up for good on a statement that it first meets during an outage.
func routingKey(columns [][]byte) []byte {
	key := make([]byte, 0, 64)
	for _, column := range columns {
		key = binary.BigEndian.AppendUint16(key, uint16(len(column)))
		key = append(append(key, column...), 0)
	}
	return key
}
