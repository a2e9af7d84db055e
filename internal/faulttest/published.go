package faulttest

import (
	"cmp"
	"slices"
)

// releaseOrder gives each published revision's place in Releases.
func (h History) releaseOrder() map[string]int {
	order := map[string]int{}
	for seq, release := range h.Releases {
		order[release.ID] = seq
	}
	return order
}

func (o Op) releases() bool { return o.Kind == Publish || o.Kind == Unpublish }

// checkReleases matches publishes and unpublishes with the published revisions. Each has an idempotency key, and so
// exactly one revision.
func (h History) checkReleases(v Violations) {
	order, makers, unknown := h.releaseOrder(), map[int]Op{}, 0
	for _, op := range h.Ops {
		if !op.releases() || op.Outcome == Refused {
			continue
		} else if op.Outcome == Unknown {
			unknown++
			continue
		}
		seq := order[op.Revision]
		if _, taken := makers[seq]; seq == 0 || taken {
			v.Add(Lost, "%v", op)
			continue
		}
		makers[seq] = op
		want, got := slices.Clone(h.Releases[seq-1].Pairs), h.Releases[seq].Pairs
		if want[op.Pair] = got[op.Pair]; !slices.Equal(want, got) || (op.Kind == Unpublish) != (got[op.Pair] == Pair{}) {
			v.Add(Wrong, "%v changed %v to %v", op, h.Releases[seq-1].Pairs, got)
		}
	}
	if extra := len(h.Releases) - 1 - len(makers); extra > unknown {
		v.Add(Doubled, "%d published revisions were never acknowledged, and only %d outcomes are unknown", extra, unknown)
	}
	for _, release := range h.Releases {
		if slices.ContainsFunc(release.Pairs, func(p Pair) bool { return p.Left != p.Right }) {
			v.Add(Partial, "the published revision %v", release)
		}
	}
	for _, op := range h.Ops {
		if op.Kind != ReadPublished || op.Outcome != Done {
			continue
		}
		if seq, ok := order[op.Revision]; !ok || op.Saw != h.Releases[seq].Pairs[op.Pair] {
			v.Add(Wrong, "%v is not what that revision has, or it was never published", op)
		} else if makers[seq].Call > op.Return {
			v.Add(Wrong, "%v came before %v", op, makers[seq])
		}
	}
}

// checkLeasedReads holds each operation on the published branch to those that ended before it began. It is at least
// as new as any acknowledged write, and a read is at least as new as any read from the same process.
func (h History) checkLeasedReads(v Violations) {
	order := h.releaseOrder()
	begun := slices.DeleteFunc(slices.Clone(h.Ops), func(op Op) bool {
		return op.Outcome != Done || !op.releases() && op.Kind != ReadPublished
	})
	ended := slices.Clone(begun)
	slices.SortFunc(begun, func(a, b Op) int { return cmp.Compare(a.Call, b.Call) })
	slices.SortFunc(ended, func(a, b Op) int { return cmp.Compare(a.Return, b.Return) })
	older := func(a, b Op) bool { return order[a.Revision] < order[b.Revision] }

	var acknowledged Op
	served := map[string]Op{}
	for _, op := range begun {
		for ; len(ended) > 0 && ended[0].Return < op.Call; ended = ended[1:] {
			if past := ended[0]; past.releases() && older(acknowledged, past) {
				acknowledged = past
			} else if !past.releases() && older(served[past.Server], past) {
				served[past.Server] = past
			}
		}
		switch {
		case op.releases() && older(op, acknowledged):
			v.Add(Unlinearizable, "%v is older than %v", op, acknowledged)
		case op.releases():
		case older(op, acknowledged):
			v.Add(Stale, "%v is older than %v", op, acknowledged)
		case older(op, served[op.Server]):
			v.Add(Backwards, "%v is older than %v", op, served[op.Server])
		}
	}
}
