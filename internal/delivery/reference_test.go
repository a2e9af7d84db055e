package delivery_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/99designs/gqlgen/graphql/introspection"
	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"treecms/internal/delivery"
	"treecms/internal/forest"
	"treecms/internal/nodetest"
	"treecms/internal/tree"
)

var views = map[string]forest.At{"published": {}, "draft": {Branch: forest.Draft}}

// trial is what testdata/cases.js writes.
type trial struct {
	Nodes []struct {
		UUID, Parent uuid.UUID
		Name, Type   string
		Draft        bool
		Attributes   map[string]map[string]any // by locale
	}
	Cases []struct {
		View, Query, Answer string
		Variables           json.RawMessage
	}
}

func newTrial(t *testing.T, seed int) (*fixture, trial) {
	f := newFixture(t, string(must(os.ReadFile("testdata/types.graphql"))), "de", "de-CH")
	f.load(nil)
	schemas := map[string]any{}
	for name, at := range views {
		described := json.RawMessage(bytes.Clone(f.answer(at, request(introspection.Query, nil))))
		schemas[name] = map[string]any{"sdl": delivery.SDL(f.view(at)), "introspection": described}
	}
	node := exec.CommandContext(t.Context(), "node", "testdata/cases.js")
	node.Stdin, node.Stderr = bytes.NewReader(must(json.Marshal(map[string]any{"seed": seed, "count": 150, "views": schemas}))), t.Output()
	output, err := node.Output()
	var made trial
	if err == nil {
		err = json.Unmarshal(output, &made)
	}
	if err != nil {
		t.Fatal(err)
	}
	var edits []tree.Edit
	var drafts []uuid.UUID
	for _, n := range made.Nodes {
		content := tree.Fields{Type: n.Type}
		for locale, attributes := range n.Attributes {
			content = content.With(must(tree.EncodeAttrs(attributes, locale))...)
		}
		if n.Parent == uuid.Nil {
			edits = append(edits, tree.AddTree{Name: n.Name, UUID: n.UUID, Fields: content})
		} else {
			edits = append(edits, tree.Add{Parent: tree.Ref{UUID: n.Parent}, Name: n.Name, UUID: n.UUID, Fields: content})
		}
		if n.Draft {
			drafts = append(drafts, n.UUID)
		}
	}
	f.load(edits, drafts...)
	return f, made
}

// outcome is the part of an answer that the specification fixes.
type outcome struct {
	Data   []json.Token // in order; none if the request was refused
	Errors []string     // the path and the locations of each
}

func outcomeOf(t *testing.T, answer []byte) (o outcome) {
	var parsed struct {
		Data   json.RawMessage
		Errors []struct {
			Path      []any
			Locations []struct{ Line, Column int }
		}
	}
	if err := json.Unmarshal(answer, &parsed); err != nil {
		t.Fatalf("%v in %s", err, answer)
	} else if parsed.Data == nil {
		return o
	}
	decoder := json.NewDecoder(bytes.NewReader(parsed.Data))
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		o.Data = append(o.Data, token)
	}
	for _, e := range parsed.Errors {
		o.Errors = append(o.Errors, fmt.Sprint(e))
	}
	return o
}

// TREECMS_TEST_SEEDS sets how many seeds to try, each with 300 queries.
func TestRandomQueriesGetTheAnswersOfGraphQLJS(t *testing.T) {
	nodetest.Need(t, "graphql")
	seeds, _ := strconv.Atoi(os.Getenv("TREECMS_TEST_SEEDS"))
	for seed := range max(seeds, 2) {
		warm, made := newTrial(t, seed+1)
		kinds := map[string]int{}
		for i, c := range made.Cases {
			want, f := outcomeOf(t, []byte(c.Answer)), warm
			if i%3 == 0 { // with nothing in memory, every pass but the last is thrown away
				f = serve(t, warm.store, 1<<20)
				f.endpoints = warm.endpoints
			}
			got := f.answer(views[c.View], request(c.Query, c.Variables))
			if outcome := outcomeOf(t, got); fmt.Sprintf("%#v", outcome) != fmt.Sprintf("%#v", want) {
				t.Fatalf("seed %d, %s:\n%s\nvariables %s\nwant %.1500s\ngot  %.1500s\n%s", seed+1, c.View, c.Query, c.Variables, c.Answer, got, cmp.Diff(want, outcome))
			}
			switch {
			case want.Data == nil:
				kinds["refused"]++
			case len(want.Errors) > 0:
				kinds["with errors"]++
			case len(want.Data) > 50:
				kinds["long"]++
			}
		}
		if t.Log(len(made.Cases), kinds); min(kinds["refused"], kinds["with errors"], kinds["long"]) < 5 {
			t.Errorf("the queries lack variety: %v", kinds)
		}
	}
}
