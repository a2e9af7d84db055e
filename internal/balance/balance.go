// Package balance reports how evenly a Cassandra ring holds a store, and where a node's rows are.
//
// It only reads, and finds keys by walking forests as a request would: it never scans a table.
package balance

import (
	"fmt"
	"math"
	"strconv"

	"treecms/store/cassandra"
)

// tolerance is how far from its fair share a node may be without a warning.
const tolerance = 0.10

// Report is the balance of a ring. A share is the fraction of all rows of which a node holds a copy.
type Report struct {
	Keyspace    string   `json:"keyspace"`
	SampledKeys int      `json:"sampledKeys"`
	Nodes       []Node   `json:"nodes"`
	Warnings    []string `json:"warnings"`
	Remedies    []string `json:"remedies"`
}

// Node is one Cassandra node's part of a Report.
type Node struct {
	Address    string   `json:"address"`
	Datacenter string   `json:"datacenter"`
	Rack       string   `json:"rack"`
	Tokens     []string `json:"tokens"` // as text, since JSON readers round such numbers
	FairShare  float64  `json:"fairShare"`
	RingShare  float64  `json:"ringShare"`
	Keys       int      `json:"keys"`
	KeyShare   float64  `json:"keyShare"`
}

// Measure compares each node's share of a ring, and of a sample of its keys, with its fair share.
func Measure(ring *cassandra.Ring, sample []int64) Report {
	r := Report{Keyspace: ring.Keyspace, SampledKeys: len(sample), Warnings: []string{}, Remedies: []string{}}
	for i, share := range ring.Shares() {
		member := ring.Members[i]
		node := Node{Address: member.Address, Datacenter: member.Datacenter, Rack: member.Rack, RingShare: share}
		for _, token := range member.Tokens {
			node.Tokens = append(node.Tokens, strconv.FormatInt(token, 10))
		}
		r.Nodes = append(r.Nodes, node)
	}
	for _, token := range sample {
		for _, i := range ring.Replicas(token) {
			r.Nodes[i].Keys++
		}
	}
	copies, racked := 0, false
	for _, group := range ring.Groups() {
		for _, i := range group.Members {
			node := &r.Nodes[i]
			node.FairShare = float64(group.Copies) / float64(len(group.Members))
			node.KeyShare = float64(node.Keys) / float64(max(len(sample), 1))
			if warning := node.warning(len(sample)); warning != "" {
				r.Warnings = append(r.Warnings, warning)
				copies, racked = group.Copies, racked || group.Racks > 1
			}
		}
	}
	if len(r.Warnings) > 0 {
		r.Remedies = remedies(ring.Keyspace, copies, racked)
	}
	return r
}

// warning allows a sample three standard errors beside the tolerance, so that a small one raises no false alarm.
func (n *Node) warning(sampled int) string {
	allowed := tolerance * n.FairShare
	chance := 3 * math.Sqrt(n.FairShare*(1-n.FairShare)/float64(max(sampled, 1)))
	share, of := n.RingShare, "the ring"
	if math.Abs(share-n.FairShare) <= allowed {
		if share, of = n.KeyShare, "the sampled keys"; sampled == 0 || math.Abs(share-n.FairShare) <= allowed+chance {
			return ""
		}
	}
	return fmt.Sprintf("%s holds %.1f%% of %s, and its fair share is %.1f%%.", n.Address, 100*share, of, 100*n.FairShare)
}

func remedies(keyspace string, copies int, racked bool) []string {
	list := []string{
		"Give every node of a data centre the same num_tokens, such as 16.",
		fmt.Sprintf("Before a node first joins, set allocate_tokens_for_local_replication_factor: %d, or allocate_tokens_for_keyspace: %s.", copies, keyspace),
		"A node keeps its tokens: to change them, decommission it and let it join again, empty.",
		"After a node has joined, run nodetool cleanup on each of the others.",
	}
	if racked {
		list = append(list, "Give every rack of a data centre the same number of nodes.")
	}
	return list
}
