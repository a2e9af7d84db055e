//go:build linux

package faulttest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"treecms/internal/faulttest/rig"
)

const (
	pairs      = 16
	pageFields = `number attributes`
)

type vars = map[string]any

// pageID is the UUID of a pair's left (0) or right (1) page.
func pageID(pair, side int) uuid.UUID { return uuid.NewSHA1(uuid.Nil, []byte{byte(pair), byte(side)}) }

func pairVars(pair int) vars { return vars{"left": pageID(pair, 0), "right": pageID(pair, 1)} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// UnmarshalJSON reads pageFields.
func (p *Page) UnmarshalJSON(data []byte) error {
	var fields struct {
		Number     int
		Attributes struct{ Value string }
	}
	err := json.Unmarshal(data, &fields)
	*p = Page{fields.Number, fields.Attributes.Value}
	return err
}

type revisionID struct{ Revision struct{ ID string } }

// createSite makes a public forest with every pair published, and returns its draft and published revisions.
func createSite(t *testing.T, server *rig.Server) (draft, published string) {
	var edits []vars
	for side, name := range []string{"left", "right"} {
		edits = append(edits, vars{"add": vars{"parent": vars{"path": "site:/"}, "name": name}})
		for pair := range pairs {
			edits = append(edits, vars{"add": vars{"parent": vars{"path": "site:/" + name}, "name": fmt.Sprint(pair), "uuid": pageID(pair, side)}})
		}
	}
	return createForest(t, server, "f", edits)
}

func createForest(t *testing.T, server *rig.Server, name string, edits []vars) (draft, published string) {
	var edit, publish revisionID
	given := vars{"name": name, "edits": edits}
	must(t, server.Ask(rig.AdminToken, `mutation($name: String!) { createForest(name: $name, public: true) { userErrors { code message } } }`, given, nil))
	must(t, server.Ask(rig.AdminToken, `mutation($name: String!) { createTree(forest: $name, name: "site") { userErrors { code message } } }`, given, nil))
	must(t, server.Ask(rig.AdminToken, `mutation($name: String!, $edits: [Edit!]!) { edit(forest: $name, edits: $edits) { `+commitFields+` } }`, given, &edit))
	must(t, server.Ask(rig.AdminToken, `mutation($name: String!) { publish(forest: $name) { `+commitFields+` } }`, given, &publish))
	return edit.Revision.ID, publish.Revision.ID
}

const commitFields = `revision { id } userErrors { code message }`

func readQuery(at, field string) string {
	return fmt.Sprintf(`query($left: UUID!, $right: UUID!) { forest(name: "f", at: {branch: %s}) {
		revision { id } left: %s(uuid: $left) { %s } right: %[2]s(uuid: $right) { %[3]s } } }`, at, field, pageFields)
}

func releaseQuery(field string) string {
	return `mutation($left: UUID!, $right: UUID!, $key: String) {
		` + field + `(forest: "f", nodes: [{uuid: $left}, {uuid: $right}], idempotencyKey: $key) { ` + commitFields + ` } }`
}

var queries = map[Kind]string{
	ReadDraft:     readQuery("DRAFT", "node"),
	ReadLatest:    readQuery("DRAFT", "latest"),
	ReadPublished: readQuery("PUBLISHED", "node"),
	Publish:       releaseQuery("publish"),
	Unpublish:     releaseQuery("unpublish"),
	Edit: `mutation($left: UUID!, $right: UUID!, $id: String, $set: JSON, $key: String) {
		edit(forest: "f", message: $id, idempotencyKey: $key,
			edits: [{update: {node: {uuid: $left}, set: $set}}, {update: {node: {uuid: $right}, set: $set}}]
		) { nodes { ` + pageFields + ` } ` + commitFields + ` } }`,
}

// attempt sends an operation once, and if it succeeds fills in what it saw.
func attempt(server *rig.Server, op *Op, keyed bool) error {
	token, variables := rig.AdminToken, pairVars(op.Pair)
	switch op.Kind {
	case ReadPublished:
		token = ""
	case Edit:
		variables["id"], variables["set"] = op.ID, vars{"value": op.ID}
	}
	if keyed {
		variables["key"] = op.ID
	}
	var answer struct {
		revisionID
		Pair
		Nodes []Page
	}
	if err := server.Ask(token, queries[op.Kind], variables, &answer); err != nil {
		return err
	}
	op.Server, op.Revision, op.Saw = server.URL, answer.Revision.ID, answer.Pair
	if op.Kind == ReadLatest {
		op.Saw.Right = op.Saw.Left // the table's rows are read one by one, outside any snapshot
	} else if len(answer.Nodes) == 2 {
		op.Saw = Pair{answer.Nodes[0], answer.Nodes[1]}
	}
	return nil
}

type connection[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// historyOf reads all pages of the history of a forest or, inside a selection such as "node(…)", of a node.
func historyOf[T any](server *rig.Server, branch, node, fields string) (oldestFirst []T, err error) {
	selection := `history(first: 250, after: $after) { nodes { ` + fields + ` } pageInfo { hasNextPage endCursor } }`
	if node != "" {
		selection = node + " { " + selection + " }"
	}
	for after := (*string)(nil); ; {
		var answer struct {
			History *connection[T]
			Node    struct{ History *connection[T] }
		}
		query := `query($after: String) { forest(name: "f", at: {branch: ` + branch + `}) { ` + selection + ` } }`
		if err := server.Ask(rig.AdminToken, query, vars{"after": after}, &answer); err != nil {
			return nil, err
		}
		page := answer.History
		if node != "" {
			page = answer.Node.History
		}
		oldestFirst, after = append(oldestFirst, page.Nodes...), &page.PageInfo.EndCursor
		if !page.PageInfo.HasNextPage {
			slices.Reverse(oldestFirst)
			return oldestFirst, nil
		}
	}
}

// readBack fills in what the store holds, from the revisions that createSite returned on.
func readBack(t *testing.T, server *rig.Server, h *History, draft, published string) {
	from := func(branch, first string) []Commit {
		all, err := historyOf[Commit](server, branch, "", "id message")
		must(t, err)
		start := slices.IndexFunc(all, func(c Commit) bool { return c.ID == first })
		if start < 0 {
			t.Fatalf("the %s branch has lost the revision of its set-up", branch)
		}
		return all[start:]
	}
	h.Versions = make([][2][]Page, pairs)
	var reading errgroup.Group
	reading.SetLimit(2 * pairs)
	var everyPage strings.Builder
	for pair := range pairs {
		for side := range 2 {
			id := pageID(pair, side)
			node := fmt.Sprintf("node(uuid: %q)", id)
			reading.Go(func() (err error) {
				h.Versions[pair][side], err = historyOf[Page](server, "DRAFT", node, pageFields)
				return err
			})
			fmt.Fprintf(&everyPage, "p%d_%d: %s { %s } ", pair, side, node, pageFields)

			var ids struct{ Node, Latest struct{ NodeID string } }
			must(t, server.Ask(rig.AdminToken, fmt.Sprintf(`{ forest(name: "f", at: {branch: DRAFT}) { %s { nodeID } latest(uuid: %q) { nodeID } } }`, node, id), nil, &ids))
			if ids.Node.NodeID == "" || ids.Latest != ids.Node {
				t.Errorf("the draft has %s, and node_id has %s", ids.Node, ids.Latest)
			}
		}
	}
	releases := from("PUBLISHED", published)
	h.Releases = make([]Release, len(releases))
	for seq, commit := range releases {
		reading.Go(func() error {
			var pages map[string]Page
			err := server.Ask(rig.AdminToken, `query($id: ID!) { forest(name: "f", at: {revision: $id}) { `+everyPage.String()+`} }`, vars{"id": commit.ID}, &pages)
			release := Release{ID: commit.ID}
			for pair := range pairs {
				release.Pairs = append(release.Pairs, Pair{pages[fmt.Sprintf("p%d_0", pair)], pages[fmt.Sprintf("p%d_1", pair)]})
			}
			h.Releases[seq] = release
			return err
		})
	}
	h.Commits = from("DRAFT", draft)[1:]
	must(t, reading.Wait())
}
