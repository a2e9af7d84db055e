package cassandra

import (
	"cmp"
	"maps"
	"slices"
)

// Member is one Cassandra node.
type Member struct {
	Address    string
	Datacenter string
	Rack       string
	Tokens     []int64
}

// Replication is a keyspace's strategy: SimpleStrategy if Simple is set, or else NetworkTopologyStrategy.
type Replication struct {
	Simple   int            // copies on the whole ring
	ByCentre map[string]int // copies in each data centre
}

// Ring says which nodes hold which rows of a keyspace, by Cassandra's own rules.
type Ring struct {
	Keyspace    string
	Members     []Member // by data centre, rack and address
	Replication Replication

	arcs []arc // by token
}

// arc is the tokens after the arc before it, up to and including its own.
type arc struct {
	token    int64
	owner    int
	replicas []int
}

// NewRing works out where rows go. The members must have at least one token between them.
func NewRing(keyspace string, members []Member, replication Replication) *Ring {
	r := &Ring{Keyspace: keyspace, Replication: replication}
	r.Members = slices.SortedFunc(slices.Values(members), func(a, b Member) int {
		return cmp.Or(cmp.Compare(a.Datacenter, b.Datacenter), cmp.Compare(a.Rack, b.Rack), cmp.Compare(a.Address, b.Address))
	})
	for i, member := range r.Members {
		for _, token := range member.Tokens {
			r.arcs = append(r.arcs, arc{token: token, owner: i})
		}
	}
	slices.SortFunc(r.arcs, func(a, b arc) int { return cmp.Compare(a.token, b.token) })
	for _, group := range r.Groups() {
		for i := range r.arcs {
			r.arcs[i].replicas = append(r.arcs[i].replicas, r.choose(i, group)...)
		}
	}
	return r
}

// Group is the nodes that share some copies of every row: a data centre, or under SimpleStrategy the whole ring.
type Group struct {
	Datacenter string // "" for the whole ring
	Members    []int  // indexes into Ring.Members
	Copies     int    // no more than there are members
	Racks      int    // 1 where the strategy ignores racks
}

// Groups returns the ring's groups, each of whose members should hold as much as the others.
func (r *Ring) Groups() []Group {
	members, racks := map[string][]int{}, map[string]map[string]bool{}
	for i := range r.Members {
		centre, rack := r.place(i)
		if racks[centre] == nil {
			racks[centre] = map[string]bool{}
		}
		members[centre], racks[centre][rack] = append(members[centre], i), true
	}
	var groups []Group
	for _, centre := range slices.Sorted(maps.Keys(members)) {
		copies := cmp.Or(r.Replication.Simple, r.Replication.ByCentre[centre])
		groups = append(groups, Group{centre, members[centre], min(copies, len(members[centre])), len(racks[centre])})
	}
	return groups
}

// place returns where the strategy takes a member to be.
func (r *Ring) place(member int) (centre, rack string) {
	if r.Replication.Simple > 0 {
		return "", ""
	}
	return r.Members[member].Datacenter, r.Members[member].Rack
}

// choose walks on from an arc until it has a group's replicas. It takes a rack again only as often as there are
// more copies than racks.
func (r *Ring) choose(start int, group Group) []int {
	var chosen []int
	var racks []string
	repeats := group.Copies - group.Racks
	for step := 0; step < len(r.arcs) && len(chosen) < group.Copies; step++ {
		member := r.arcs[(start+step)%len(r.arcs)].owner
		switch centre, rack := r.place(member); {
		case centre != group.Datacenter || slices.Contains(chosen, member):
		case !slices.Contains(racks, rack):
			chosen, racks = append(chosen, member), append(racks, rack)
		case repeats > 0:
			chosen, repeats = append(chosen, member), repeats-1
		}
	}
	return chosen
}

// Replicas returns the members that hold a token's rows, as indexes into Members. Nobody may change the result.
func (r *Ring) Replicas(token int64) []int {
	i, _ := slices.BinarySearchFunc(r.arcs, token, func(a arc, token int64) int { return cmp.Compare(a.token, token) })
	return r.arcs[i%len(r.arcs)].replicas
}

// Shares returns the fraction of all tokens of which each member holds a copy.
func (r *Ring) Shares() []float64 {
	shares := make([]float64, len(r.Members))
	before := r.arcs[len(r.arcs)-1].token
	for _, a := range r.arcs {
		// Unsigned arithmetic wraps as the ring does, and a lone token has all of it.
		width := (float64(uint64(a.token)-uint64(before)-1) + 1) / (1 << 64)
		for _, member := range a.replicas {
			shares[member] += width
		}
		before = a.token
	}
	return shares
}
