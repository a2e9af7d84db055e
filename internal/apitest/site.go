package apitest

import (
	"fmt"
	"path"
	"strings"
)

// Views of a forest, as values of the argument "at".
const (
	Draft     = "{branch: DRAFT}"
	Published = "{branch: PUBLISHED}"
)

// AtRevision is the view of one revision.
func AtRevision(id string) string { return fmt.Sprintf("{revision: %q}", id) }

// Commit selects what tests read of a mutation's result.
const Commit = "{ revision { id time } nodes { uuid nodeID path number } userErrors { code message path } }"

// Site is shorthand for a client's requests to one forest, whose tree is called "site".
type Site struct {
	*Client
	Name string
}

// Site addresses an existing forest.
func (c *Client) Site(forest string) Site { return Site{Client: c, Name: forest} }

// NewSite creates a public forest and its tree, with a page at each path, titled as its path.
func (c *Client) NewSite(forest string, paths ...string) Site {
	c.t.Helper()
	c.Do(`mutation($f: String!) {
		createForest(name: $f, public: true) { userErrors { code message } }
		createTree(forest: $f, name: "site") { userErrors { code message } }
	}`, Vars{"f": forest})
	site := c.Site(forest)
	edits := make([]string, len(paths))
	for i, p := range paths {
		edits[i] = Add(p, fmt.Sprintf("{title: %s}", encode(p)))
	}
	if len(edits) > 0 {
		site.Edit(edits...).OK()
	}
	return site
}

// Ref is the NodeRef of a path in the tree.
func Ref(nodePath string) string { return fmt.Sprintf("{path: %s}", encode("site:"+nodePath)) }

// Add is the edit that adds a page. Attributes are a GraphQL object.
func Add(nodePath, attributes string) string {
	parent, name := path.Split(nodePath)
	return fmt.Sprintf("{add: {parent: %s, name: %s, attributes: %s}}", Ref(parent), encode(name), attributes)
}

// Set is the edit that sets attributes.
func Set(nodePath, attributes string) string {
	return fmt.Sprintf("{update: {node: %s, set: %s}}", Ref(nodePath), attributes)
}

// Move is the edit that puts a page last under a parent.
func Move(nodePath, parent string) string {
	return fmt.Sprintf("{move: {node: %s, parent: %s}}", Ref(nodePath), Ref(parent))
}

// Remove is the edit that removes a subtree.
func Remove(nodePath string) string { return fmt.Sprintf("{remove: {node: %s}}", Ref(nodePath)) }

// EditMutation is the text of the mutation that Edit sends, with further arguments.
func (s Site) EditMutation(arguments string, edits ...string) string {
	return fmt.Sprintf("mutation { edit(forest: %q, edits: [%s] %s) %s }", s.Name, strings.Join(edits, ","), arguments, Commit)
}

// Edit sends edits in one commit, which may fail.
func (s Site) Edit(edits ...string) *Response {
	s.t.Helper()
	return s.Send(s.EditMutation("", edits...))
}

// Publish publishes everything.
func (s Site) Publish() *Response {
	s.t.Helper()
	return s.Do(fmt.Sprintf("mutation { publish(forest: %q) %s }", s.Name, Commit))
}

// Unpublish takes a subtree off the published branch, and may fail.
func (s Site) Unpublish(nodePath string) *Response {
	s.t.Helper()
	return s.Send(fmt.Sprintf("mutation { unpublish(forest: %q, nodes: [%s]) %s }", s.Name, Ref(nodePath), Commit))
}

// Forest selects fields of the forest in a view. Paths into the response start at the forest.
func (s Site) Forest(at, fields string, vars ...any) *Response {
	s.t.Helper()
	response := s.Do(fmt.Sprintf("{ forest(name: %q, at: %s) { %s } }", s.Name, at, fmt.Sprintf(fields, vars...)))
	response.Data = response.Get("forest")
	return response
}

// Node selects fields of the node at a path. Paths into the response start at the node.
func (s Site) Node(at, nodePath, fields string) *Response {
	s.t.Helper()
	response := s.Forest(at, `tree(name: "site") { node(path: %s) { %s } }`, encode(nodePath), fields)
	response.Data = response.Get("tree.node")
	return response
}

// Paths lists the paths below the root in document order, separated by spaces.
func (s Site) Paths(at string) string {
	s.t.Helper()
	return strings.Join(s.Node(at, "/", "descendants(first: 10000) { nodes { path } }").Strings("descendants.nodes.*.path"), " ")
}

// HasPaths asserts what Paths returns.
func (s Site) HasPaths(at, want string) {
	s.t.Helper()
	if got := s.Paths(at); got != want {
		s.t.Errorf("paths at %s:\n got %s\nwant %s", at, got, want)
	}
}

// Revision returns the ID of a view's revision.
func (s Site) Revision(at string) string {
	s.t.Helper()
	return s.Forest(at, "revision { id }").String("revision.id")
}
