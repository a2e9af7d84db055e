package balance_test

import (
	"slices"
	"strings"
	"testing"

	"treecms/internal/balance"
	"treecms/store/cassandra"
)

func twoNodes(second int64) *cassandra.Ring {
	members := []cassandra.Member{{Address: "a", Tokens: []int64{0}}, {Address: "b", Tokens: []int64{second}}}
	return cassandra.NewRing("content", members, cassandra.Replication{Simple: 1})
}

func TestALopsidedRingIsNamedWithItsRemedies(t *testing.T) {
	report := balance.Measure(twoNodes(1<<62), nil)
	text := strings.Join(slices.Concat(report.Warnings, report.Remedies), "\n")
	for _, want := range []string{
		"a holds 75.0% of the ring, and its fair share is 50.0%", "b holds 25.0%",
		"num_tokens", "allocate_tokens_for_local_replication_factor: 1", "allocate_tokens_for_keyspace: content", "nodetool cleanup",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func TestOnlyASampleThatChanceCannotExplainIsAWarning(t *testing.T) {
	even, skewed := twoNodes(1<<63-1), []int64{1, 1, 1, -1}
	if report := balance.Measure(even, skewed); len(report.Warnings)+len(report.Remedies) > 0 || report.Nodes[1].KeyShare != 0.75 {
		t.Errorf("4 keys: %+v", report)
	}
	if report := balance.Measure(even, slices.Repeat(skewed, 100)); len(report.Warnings) != 2 {
		t.Errorf("400 keys: %+v", report)
	}
}
