// Package faulttest checks the guarantees on three servers and a Cassandra ring while parts of them fail.
// scripts/faults runs that suite; a plain go test runs only the tests of the checker.
//
// Clients work on pairs of pages, in different subtrees, which every write changes together. An edit gives both pages
// its own ID as their value, and has that ID as its message, so all that a read sees names the write that made it.
// The checker trusts only what clients saw, with their one clock, and what the API shows at the end.
package faulttest

import (
	"fmt"
	"time"
)

// Kind is what an operation does.
type Kind string

// The kinds of operation.
const (
	Edit          Kind = "edit"
	ReadDraft     Kind = "draft read"
	ReadLatest    Kind = "node_id read"
	Publish       Kind = "publish"
	Unpublish     Kind = "unpublish"
	ReadPublished Kind = "published read"
)

// Outcome is what a client knows of an operation, after all its attempts.
type Outcome string

// The outcomes.
const (
	Done    Outcome = "done"
	Refused Outcome = "refused" // every attempt was answered with an error that means "not applied"
	Unknown Outcome = "unknown"
)

// Page is one version of a page's content. The zero Page is absent.
type Page struct {
	Number int // 1 before the first edit
	Value  string
}

// Pair is two pages, which must always be equal.
type Pair struct{ Left, Right Page }

// Op is one operation on a pair.
type Op struct {
	Kind         Kind
	Pair         int
	ID           string        // of a write
	Call, Return time.Duration // from before the first attempt to after the last
	Outcome      Outcome
	Server       string // the process that answered
	Revision     string // that a write made, or a published read saw
	Saw          Pair   // by a read, or in the answer to an edit
}

func (o Op) String() string {
	return fmt.Sprintf("%s %s of pair %d (%s, %v to %v, at %s, revision %.8s, saw %v)",
		o.Kind, o.ID, o.Pair, o.Outcome, o.Call, o.Return, o.Server, o.Revision, o.Saw)
}

// Commit is a revision of the draft.
type Commit struct{ ID, Message string }

// Release is a published revision, and all its pairs.
type Release struct {
	ID    string
	Pairs []Pair
}

// History is a run: what clients saw, and what the store held afterwards. Lists are oldest first.
type History struct {
	Ops      []Op
	Commits  []Commit    // those after the set-up
	Releases []Release   // from the last of the set-up on
	Versions [][2][]Page // of each pair's left and right page
}

// Rule names a way in which a history can be wrong.
type Rule string

// The rules.
const (
	Lost           Rule = "lost write"
	Doubled        Rule = "doubled write"
	Phantom        Rule = "write applied though refused"
	Partial        Rule = "partial commit"
	Unlinearizable Rule = "not linearizable"
	Stale          Rule = "stale read"
	Backwards      Rule = "server went backwards"
	Wrong          Rule = "wrong answer"
)

// Violations holds a description of each breach of a rule.
type Violations map[Rule][]string

// Add notes a breach.
func (v Violations) Add(rule Rule, format string, args ...any) {
	v[rule] = append(v[rule], fmt.Sprintf(format, args...))
}

// Check returns all that is wrong with a history.
func (h History) Check() Violations {
	v := Violations{}
	for _, op := range h.Ops {
		if op.Saw.Left != op.Saw.Right {
			v.Add(Partial, "%v", op)
		}
	}
	h.checkCommits(v)
	h.checkLinearizable(v)
	h.checkReleases(v)
	h.checkLeasedReads(v)
	return v
}
