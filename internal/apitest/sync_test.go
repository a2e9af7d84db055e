package apitest_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "treecms/internal/apitest"
)

// replica is a client's copy of the published branch, made only of what sync says.
type replica struct {
	token string
	nodes map[string]replicated
}

type replicated struct{ name, parent, position, title string }

// pull applies one page, and reports whether there are more. No page may hold what is not published now.
func (r *replica) pull(t *testing.T, site Site, size int) bool {
	t.Helper()
	page := site.Forest(Published, `sync(token: %q, first: %d) { token hasMore removed nodes { uuid name position parent { uuid } title: attribute(name: "title") nodeID } }
		trees { root { nodeID descendants(first: 10000) { nodes { nodeID } } } }`, r.token, size)
	live := append(page.Strings("trees.0.root.descendants.nodes.*.nodeID"), page.String("trees.0.root.nodeID"))
	if r.nodes == nil {
		r.nodes = map[string]replicated{}
	}
	for i, id := range page.Strings("sync.nodes.*.uuid") {
		field := func(name string) string { return fmt.Sprint(page.Get(fmt.Sprintf("sync.nodes.%d.%s", i, name))) }
		r.nodes[id] = replicated{field("name"), field("parent.uuid"), field("position"), field("title")}
		if !slices.Contains(live, field("nodeID")) {
			t.Errorf("sync gave %v, which is not published", r.nodes[id])
		}
	}
	for _, id := range page.Strings("sync.removed") {
		delete(r.nodes, id)
	}
	r.token = page.String("sync.token")
	return page.Get("sync.hasMore") == true
}

// pages rebuilds the paths below a node, in the form of Site.HasPages.
func (r *replica) pages(parent, path string) (pages []string) {
	var children []string
	for id, node := range r.nodes {
		if node.parent == parent {
			children = append(children, id)
		}
	}
	slices.SortFunc(children, func(a, b string) int { return strings.Compare(r.nodes[a].position, r.nodes[b].position) })
	for _, id := range children {
		node := r.nodes[id]
		page := path + "/" + node.name
		pages = append(append(pages, strings.TrimSuffix(page+"="+node.title, "="+page)), r.pages(id, page)...)
	}
	return pages
}

// catchUp pulls to the end, and asserts that the copy is the published tree and nothing else.
func (r *replica) catchUp(t *testing.T, site Site, size int) {
	t.Helper()
	for more := true; more; {
		more = r.pull(t, site, size)
	}
	pages := r.pages(site.Node(Published, "/", "uuid").String("uuid"), "")
	if site.HasPages(Published, strings.Join(pages, " ")); len(r.nodes) != len(pages)+1 {
		t.Errorf("the copy has %d nodes, of which %d are below the root", len(r.nodes), len(pages))
	}
}

func TestSyncSendsOnlyWhatChanged(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site, public := s.Admin.NewSite("f", "/a", "/a/x", "/b", "/b/y", "/c"), s.Anonymous.Site("f")
		site.Publish()
		var client replica
		client.catchUp(t, public, 2)
		removed := site.Node(Draft, "/b", "uuid children { nodes { uuid } }")
		site.Edit(Move("/a", "/c")).OK()
		const changes = "sync(token: %q) { nodes { path } removed hasMore }"
		public.Forest(Published, changes, client.token).Has("sync", `{"nodes": [], "removed": [], "hasMore": false}`)

		site.Publish()
		site.Unpublish("/b").OK()
		public.Forest(Published, changes, client.token).Has("sync.nodes.*.path", `["/c/a"]`).
			Is("sync.removed", []any{removed.Get("uuid"), removed.Get("children.nodes.0.uuid")})
		client.catchUp(t, public, 1)
		site.Publish()
		client.catchUp(t, s.Restart().Anonymous.Site("f"), 1)
	})
}

func TestSyncStaysRightWhenPublishesLandBetweenPages(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site, public := s.Admin.NewSite("f", "/a", "/a/x", "/a/y", "/b", "/b/z", "/c", "/d"), s.Anonymous.Site("f")
		site.Publish()
		random := rand.New(rand.NewPCG(4, 4))
		var client replica
		for step := range 48 {
			client.pull(t, public, 1+random.IntN(2))
			paths := strings.Fields(site.Paths(Draft))
			one, other := paths[random.IntN(len(paths))], paths[random.IntN(len(paths))]
			// An edit that is refused, such as a move under itself, leaves the step with only its publish.
			site.Edit([]string{
				Title(one, fmt.Sprint(random.IntN(2))), Move(one, other), Move(one, "/"), Add(fmt.Sprint(one, "/n", step), `{title: "n"}`),
				fmt.Sprintf("{move: {node: %s, before: %s}}", Ref(one), Ref(other)),
			}[random.IntN(5)])
			if site.Publish(); step%3 == 0 {
				site.Unpublish(strings.Fields(site.Paths(Draft))[random.IntN(len(paths))]).OK()
			}
			if step%12 == 0 {
				client.catchUp(t, public, 3)
				client = replica{}
			}
		}
		client.catchUp(t, public, 3)
	})
}

func TestSyncRefusesWhatItCannotContinue(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site, other := s.Admin.NewSite("f", "/a"), s.Admin.NewSite("other")
		site.Publish()
		token := func(in Site, at string) string {
			return fmt.Sprintf("token: %q", in.Forest(at, "sync { token }").String("sync.token"))
		}
		for arguments, code := range map[string]string{
			`token: "nonsense"`: "BAD_REQUEST", token(site, Draft): "BAD_REQUEST", token(other, Published): "BAD_REQUEST",
			"first: 0": "BAD_REQUEST", "first: 10001": "LIMIT_EXCEEDED",
		} {
			s.Anonymous.Send(fmt.Sprintf(`{ forest(name: "f") { sync(%s) { token } } }`, arguments)).Fails(code)
		}
	})
}
