//go:build linux

package faulttest

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"treecms/internal/faulttest/rig"
)

// awaitAllUp waits until each node takes every other for up.
func (r *run) awaitAllUp(nodes int) {
	for node := range nodes {
		r.await("the ring to be whole", func() bool {
			status, err := r.ring.Nodetool(node, "status", rig.Keyspace)
			return err == nil && strings.Count(status, "\nUN ") == nodes
		})
	}
}

// grow adds a fourth node under load, and then asks treecms ring where the keys are.
func (r *run) grow() {
	r.awaitAllUp(3)
	r.addBallast()
	r.startClients()
	r.flawless("a fourth node joins", func() {
		r.awaitWrites(100)
		must(r.t, r.ring.Up(3))
		r.awaitAllUp(4)
		r.awaitWrites(100)
	})
	r.stopClients()

	var report struct {
		SampledKeys int
		Nodes       []struct {
			Address  string
			KeyShare float64
		}
	}
	r.askRing(&report)
	r.t.Logf("shares of the keys: %+v", report)
	const fair = 3.0 / 4
	for _, node := range report.Nodes {
		if math.Abs(node.KeyShare/fair-1) > 0.1 {
			r.t.Errorf("%s holds %.3f of the keys, and %.2f is fair", node.Address, node.KeyShare, fair)
		}
	}
	if len(report.Nodes) != 4 || report.SampledKeys < 1000 {
		r.t.Error("want four nodes, and at least 1,000 keys")
	}
	for pair := range 2 {
		r.compareReplicas(pageID(pair, 0).String())
	}
	r.verify()
}

// addBallast makes a second forest, as the pairs alone have too few keys for a sample.
func (r *run) addBallast() {
	edits := make([]vars, 2000)
	for i := range edits {
		edits[i] = vars{"add": vars{"parent": vars{"path": "site:/"}, "name": strconv.Itoa(i)}}
	}
	createForest(r.t, r.server(0), "ballast", edits)
}

func (r *run) askRing(answer any, flags ...string) {
	printed, err := r.program.Run(append([]string{"ring", "--json", "--store", r.store}, flags...)...)
	must(r.t, err)
	must(r.t, json.Unmarshal([]byte(printed), answer))
}

func (r *run) compareReplicas(node string) {
	var rows []struct {
		Table, Key string
		Replicas   []string
	}
	if r.askRing(&rows, "--locate", node); len(rows) == 0 {
		r.t.Errorf("--locate finds no row of %s", node)
	}
	for _, row := range rows {
		printed, err := r.ring.Nodetool(0, "getendpoints", rig.Keyspace, row.Table, row.Key)
		must(r.t, err)
		// A node's address for clients is the relay's, which differs in the third number.
		ours := strings.Fields(strings.ReplaceAll(strings.Join(row.Replicas, " "), "127.0.1.", "127.0.0."))
		if theirs := strings.Fields(printed); !slices.Equal(ours, theirs) {
			r.t.Errorf("%s %s: --locate gives %v, and nodetool %v", row.Table, row.Key, ours, theirs)
		} else {
			r.t.Logf("--locate and nodetool agree on a row of %s: %v", row.Table, ours)
		}
	}
}
