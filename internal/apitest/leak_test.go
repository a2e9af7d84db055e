package apitest_test

import (
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator/core"

	. "treecms/internal/apitest"
)

// A route is one way to read. $NAME stands for a value of the fixture.
type route struct {
	query string
	shows string // what an admin sees by it, which proves that the route works
}

// Every route selects all of its result, so a new field that joins a fragment is tried by every way in.
const fragments = `
fragment Info on PageInfo { hasNextPage hasPreviousPage startCursor endCursor }
fragment Own on Node { id uuid version nodeID number name path position type status html attributes storedAttributes attribute(name: "title") }
fragment Near on Node { ...Own tree { id name root { ...Own } } parent { ...Own } ancestors { ...Own }
	children { totalCount nodes { ...Own } edges { cursor node { ...Own } } pageInfo { ...Info } }
	descendants { totalCount nodes { ...Own } pageInfo { ...Info } } referrers { totalCount nodes { ...Own } } }
fragment Stored on NodeVersion { nodeID uuid version number type attributes storedAttributes author time }
fragment Version on NodeVersion { ...Stored children { nodes { ...Stored } pageInfo { ...Info } } }
fragment Rev on Revision { id time author message }
fragment All on Forest { id name public locale locales contentTypes revision { ...Rev } trees { root { ...Near } } }
fragment Diff on ChangeConnection { nodes { uuid kinds before { ...Own } after { ...Own } fields { name locale before after } } pageInfo { ...Info } }
fragment Plan on Schedule { id at action nodes subtree revision author created state finished result error errorCode }
fragment Hook on Webhook { id url created pending lastDelivered failures lastError nextAttempt }
fragment File on Asset { id url contentType size width height }
fragment Clash on Conflict { key kind uuid tree path field locale base mine theirs }
fragment Private on Editor { id name author created base { ...Rev } forest { ...All } changes { ...Diff } check { upToDate conflicts { ...Clash } userErrors { message } } }`

func inForest(at, fields string) string {
	return fmt.Sprintf(`{ forest(name: "$FOREST", at: %s) { %s } }`, at, fields)
}

func atPath(path, fields string) string {
	return inForest(Published, fmt.Sprintf(`tree(name: "site") { node(path: %q) { %s } }`, path, fields))
}

var routes = []route{
	{`{ forests { ...All } }`, "live-text"},
	{`{ forest(name: "$FOREST") { ...All } }`, "live-text"},
	{`{ forest(name: "$FOREST", locale: "de") { ...All } }`, "live-text"},
	{inForest(Draft, "...All"), "draft-text"},
	{inForest(`{revision: "$DRAFT_REVISION"}`, "...All"), "draft-text"},
	{inForest(`{revision: "$OLD_REVISION"}`, "...All"), "old-text"},
	{inForest(`{revision: "$OLD_PUBLISHED"}`, "...All"), "withdrawn-text"},
	{inForest(`{time: "2999-01-01T00:00:00Z"}`, "...All"), "draft-text"},
	{inForest(Draft, "revision { ...Rev }"), "commit-message"},
	{inForest(Published, "revision { ...Rev }"), "author-name"},
	{inForest(Published, "revision { parents { ...Rev parents { ...Rev } } }"), "author-name"},
	{inForest(Published, "history { nodes { ...Rev } pageInfo { ...Info } }"), "author-name"},
	{inForest(Published, `history(after: "$HISTORY_CURSOR") { nodes { ...Rev } }`), ""},
	{inForest(Published, `tree(name: "draft-tree") { id root { ...Near } }`), ""},
	{inForest(Published, `node(uuid: "$PAGE") { ...Near }`), "live-text"},
	{inForest(Published, `node(uuid: "$NEW") { ...Near }`), ""},
	{inForest(Published, `node(uuid: "$WITHDRAWN") { ...Near }`), ""},
	{inForest(Published, `nodeVersion(nodeID: "$LIVE_VERSION") { ...Version }`), "author-name"},
	{inForest(Published, `nodeVersion(nodeID: "$DRAFT_VERSION") { ...Version }`), "draft-text"},
	{inForest(Published, `nodeVersion(nodeID: "$OLD_VERSION") { ...Version }`), "old-text"},
	{inForest(Published, `nodeVersion(nodeID: "$DRAFT_ROOT") { ...Version }`), "new-text"},
	{inForest(Published, `latest(uuid: "$PAGE") { ...Version }`), "draft-text"},
	{inForest(Published, `latest(uuid: "$NEW") { ...Version }`), "new-text"},
	{inForest(Published, `latest(uuid: "$WITHDRAWN") { ...Version }`), "withdrawn-text"},
	{atPath("/page", "...Near"), "live-text"},
	{atPath("/page", "history { nodes { ...Version } pageInfo { ...Info } }"), "old-text"},
	{atPath("/page", `history(after: "$VERSION_CURSOR") { nodes { ...Version } }`), ""},
	{atPath("/new-name", "...Near"), ""},
	{atPath("/withdrawn-name", "...Near"), ""},
	{atPath("/", `children(after: "$CHILD_CURSOR") { nodes { ...Own } }`), ""},
	{atPath("/", `descendants(after: "$DESCENDANT_CURSOR") { nodes { ...Own } }`), ""},
	{`{ node(id: "$LIVE_ID") { ...Near } }`, "live-text"},
	{`{ node(id: "$DRAFT_ID") { ...Near } }`, "draft-text"},
	{`{ node(id: "$OLD_ID") { ...Near } }`, "old-text"},
	{`{ node(id: "$EDITOR_NODE") { ...Near } }`, "editor-text"},
	{`{ editor(id: "$EDITOR") { ...Private } }`, "editor-text"},
	{inForest(`{editor: "$EDITOR"}`, "...All"), "editor-text"},
	{inForest(Published, "editors { ...Private }"), "editor-text"},
	{inForest(Published, `diff(from: {editor: "$EDITOR"}) { ...Diff }`), "editor-text"},
	{inForest(Published, "diff(from: "+Draft+") { ...Diff }"), "draft-text"},
	{inForest(Published, `diff(from: {revision: "$OLD_PUBLISHED"}) { ...Diff }`), "withdrawn-text"},
	{inForest(Published, "deleted { nodes { path author } }"), "author-name"},
	{inForest(Draft, "deleted { nodes { nodeID uuid tree path size author time } pageInfo { ...Info } }"), "author-name"},
	{inForest(Published, "sync { nodes { ...Near } removed token hasMore }"), "live-text"},
	{inForest(Published, `sync(token: "$OLD_SYNC") { nodes { ...Near } }`), "live-text"},
	{inForest(Published, `sync(token: "$DRAFT_SYNC") { nodes { ...Near } removed }`), ""},
	{inForest(Published, `tree(name: "site") { redirect(path: "/withdrawn-name") { ...Near } }`), ""},
	{inForest(Published, `tree(name: "site") { redirect(path: "/new-name") { ...Near } }`), ""},
	{inForest(Published, "diff(from: "+Published+") { ...Diff }"), ""},
	{inForest(Published, `diff(from: {time: "2999-01-01T00:00:00Z"}) { ...Diff }`), "draft-text"},
	{inForest(Published, `diff(from: {revision: "$DRAFT_REVISION"}) { ...Diff }`), "draft-text"},
	{inForest(Draft, "sync { nodes { ...Own } }"), "draft-text"},
	{inForest(Draft, "contentTypes"), "draft-types"},
	{inForest(Draft, "templates { name source }"), "draft-text"},
	{inForest(Published, "templates { name source }"), ""},
	{inForest(Draft, `node(uuid: "$PAGE") { referrers { nodes { ...Own } } }`), "new-text"},
	{inForest(Published, `tree(name: "site") { redirect(path: "/draft-alias") { ...Near } }`), ""},
	{inForest(Published, `asset(id: "$ASSET") { ...File }`), ""},
	{inForest(Published, "schedules { ...Plan }"), "author-name"},
	{inForest(Published, "webhooks { ...Hook }"), "hook-address"},
	{`{ viewer { id role forest expires } }`, ""},
	{`{ markdown(text: "*text*") }`, ""},
	{inForest(Draft, `types { name description embedded children
		fields { name description deprecated kind targets values list required localized min max pattern } }`), ""},
	{inForest(Published, `nodes(uuids: ["$PAGE", "$NEW", "$WITHDRAWN"]) { ...Near }`), "live-text"},
	{inForest(Published, `search(text: "") { complete nodes { ...Near } }`), "live-text"},
	{inForest(Published, `search(text: "$NEW") { nodes { ...Near } }`), ""},
	{atPath("/", "index childCount childrenAt(index: 0) { ...Own }"), "live-text"},
	{inForest(Published, "publishPreview { ...Diff }"), ""},
	{inForest(Draft, "publishPreview { ...Diff }"), "draft-text"},
	{`{ tokens { id name role forest expires } }`, "author-name"},
}

// withFragments adds the fragments that a query uses, since an unused one is an error.
func withFragments(query string) string {
	for _, fragment := range slices.Backward(strings.Split(fragments, "\nfragment ")[1:]) {
		if name, _, _ := strings.Cut(fragment, " "); strings.Contains(query, "..."+name+" ") {
			query += " fragment " + fragment
		}
	}
	return query
}

// fixture is a forest with something in every state.
type fixture struct {
	name    string
	values  *strings.Replacer
	preview []string // what only callers with preview rights may see
	read    []string // what readers of the forest may see too
}

func newFixture(t *testing.T, s *Server, name string, public bool) fixture {
	t.Helper()
	s.Admin.Do(fmt.Sprintf(`mutation { createForest(name: %q, public: %t, locales: ["en", "de"]) { userErrors { code } } createTree(forest: %[1]q, name: "site") { userErrors { code } } }`, name, public))
	site := s.Token(name+"-author-name", "PUBLISH", name).Site(name)
	edit := func(edits ...string) string {
		return site.Do(site.EditMutation(fmt.Sprintf(`message: "%s-commit-message"`, name), edits...)).String("edit.revision.id")
	}
	title := func(state string) string { return fmt.Sprintf(`{title: "%s-%s-text"}`, name, state) }

	oldRevision := edit(Add("/page", title("old")), Add("/withdrawn-name", title("withdrawn")))
	site.Publish()
	oldPublished, oldSync := site.Revision(Published), site.Forest(Published, "sync { token }").String("sync.token")
	editor := site.OpenEditor(Set("/page", title("editor"))).ID
	edit(Add("/new-name", title("new")))
	edit(Remove("/new-name"))
	edit(Set("/page", title("live")))
	site.Publish()
	site.Unpublish("/withdrawn-name").OK()
	edit(Set("/page", title("draft")), Add("/new-name", title("new")))
	setTemplate(site, nil, "default", name+"-draft-text").OK()
	s.Admin.Do(fmt.Sprintf(`mutation { createTree(forest: %q, name: "draft-tree") { userErrors { code } } }`, name))
	edit(Add("/page/new-child", title("new")), fmt.Sprintf(`{update: {node: %s, set: %s, locale: "de"}}`, Ref("/page"), title("draft")))
	site.SetTypes(fmt.Sprintf(`"%s-draft-types" type Link { title: String @localized to: Link file: Asset }`, name), "").OK()
	asset := site.Upload(name).String("id")
	edit(Retype("/page", "Link"), Retype("/new-name", "Link"),
		Set("/new-name", fmt.Sprintf(`{to: %q, file: %q, _aliases: ["/draft-alias"]}`, site.UUID("/page"), asset)))
	site.Mutate(`schedulePublish(forest: %q, at: "2999-01-01T00:00:00Z", nodes: [%s]) { %s }`, name, Ref("/new-name"), problems).OK()
	s.Admin.Mutate(`createWebhook(forest: %q, url: "%s/%[1]s-hook-address") { %[3]s }`, name, idleReceiver(t), problems).OK()

	old, live := site.Node(AtRevision(oldRevision), "/page", "id nodeID version"), site.Node(Published, "/page", "id uuid nodeID")
	draft := site.Node(Draft, "/page", "id nodeID version history(first: 1) { pageInfo { endCursor } }")
	root := site.Node(Draft, "/", "nodeID version children(first: 1) { pageInfo { endCursor } } descendants(first: 1) { pageInfo { endCursor } }")
	added, withdrawn := site.Node(Draft, "/new-name", "uuid").String("uuid"), site.Node(Draft, "/withdrawn-name", "uuid").String("uuid")
	return fixture{
		name: name,
		values: strings.NewReplacer(
			"$FOREST", name, "$ASSET", asset, "$PAGE", live.String("uuid"), "$NEW", added, "$WITHDRAWN", withdrawn,
			"$DRAFT_REVISION", site.Revision(Draft), "$OLD_REVISION", oldRevision, "$OLD_PUBLISHED", oldPublished,
			"$LIVE_VERSION", live.String("nodeID"), "$DRAFT_VERSION", draft.String("nodeID"), "$OLD_VERSION", old.String("nodeID"),
			"$LIVE_ID", live.String("id"), "$DRAFT_ID", draft.String("id"), "$OLD_ID", old.String("id"), "$DRAFT_ROOT", root.String("nodeID"),
			"$CHILD_CURSOR", root.String("children.pageInfo.endCursor"), "$DESCENDANT_CURSOR", root.String("descendants.pageInfo.endCursor"),
			"$EDITOR_NODE", site.Node(fmt.Sprintf("{editor: %q}", editor), "/page", "id").String("id"), "$EDITOR", editor,
			"$OLD_SYNC", oldSync, "$DRAFT_SYNC", site.Forest(Draft, "sync { token }").String("sync.token"),
			"$VERSION_CURSOR", draft.String("history.pageInfo.endCursor"),
			"$HISTORY_CURSOR", site.Forest(Draft, "history(first: 1) { pageInfo { endCursor } }").String("history.pageInfo.endCursor"),
		),
		preview: []string{
			name + "-old-text", name + "-draft-text", name + "-new-text", name + "-withdrawn-text", name + "-author-name", name + "-commit-message",
			name + "-editor-text", name + "-draft-types", asset, editor, added, withdrawn, oldRevision, oldPublished, site.Revision(Draft), old.String("version"), draft.String("version"), root.String("version"),
		},
		read: []string{name, live.String("uuid"), site.Revision(Published)},
	}
}

var roles = []string{"READ", "PREVIEW", "EDIT", "PUBLISH", "ADMIN"}

type caller struct {
	*Client
	role, forest string // role is empty for an anonymous caller
}

func (c caller) String() string { return fmt.Sprintf("role %q of forest %q", c.role, c.forest) }

func (c caller) has(role, forest string) bool {
	return (c.forest == "" || c.forest == forest) && slices.Index(roles, c.role) >= slices.Index(roles, role)
}

// callers are anonymous, and each role for all forests and for each one. The most powerful come first,
// so that their answers are in every cache.
func callers(s *Server, forests ...string) []caller {
	var all []caller
	for _, role := range slices.Backward(roles) {
		for _, forest := range append([]string{""}, forests...) {
			all = append(all, caller{s.Token("caller", role, forest), role, forest})
		}
	}
	return append(all, caller{Client: s.Anonymous})
}

func TestNoRouteLeaks(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		open, vault := newFixture(t, s, "open", true), newFixture(t, s, "vault", false)
		for _, c := range callers(s, open.name, vault.name) {
			var forbidden []string
			for _, f := range []fixture{open, vault} {
				if !c.has("PREVIEW", f.name) {
					forbidden = append(forbidden, f.preview...)
				}
				if !c.has("ADMIN", f.name) {
					forbidden = append(forbidden, f.name+"-hook-address")
				}
			}
			if !c.has("READ", vault.name) {
				forbidden = append(forbidden, vault.read...)
			}
			if !c.has("PREVIEW", c.forest) {
				forbidden = append(forbidden, "new-name", "new-child", "withdrawn-name", "draft-tree", "CHANGED", "UNPUBLISHED")
			}
			for _, f := range []fixture{open, vault} {
				for _, r := range routes {
					tryRoute(t, c, f, r, forbidden)
				}
				for _, r := range streams {
					tryStream(t, c, f, r, forbidden)
				}
			}
		}
	})
}

func tryRoute(t *testing.T, c caller, f fixture, r route, forbidden []string) {
	t.Helper()
	query := withFragments(f.values.Replace(r.query))
	for _, response := range []*Response{c.Send(query), c.HTTP("GET", "/graphql?query="+url.QueryEscape(query), "")} {
		seen := fmt.Sprint(response.Header) + response.Body
		for _, secret := range forbidden {
			// An error may repeat what the caller sent; data may not.
			if strings.Contains(seen, secret) && !strings.Contains(query, secret) || strings.Contains(fmt.Sprint(response.Data), secret) {
				t.Errorf("%v saw %q by %s:\n%.1000s", c, secret, r.query, response.Body)
			}
		}
		entitled := c.has("ADMIN", f.name) || r.shows == "live-text" && (f.name == "open" || c.has("READ", f.name)) ||
			c.has("PREVIEW", f.name) && !strings.Contains(r.query, "tokens") && !strings.Contains(r.query, "webhooks")
		if entitled && r.shows != "" && !strings.Contains(seen, f.name+"-"+r.shows) {
			t.Errorf("%v did not see %s of %s by %s:\n%.1000s", c, r.shows, f.name, r.query, response.Body)
		}
		if slices.Contains(response.Codes(), "INTERNAL") {
			t.Errorf("%v caused an internal error by %s", c, r.query)
		}
	}
}

func TestAPrivateForestLooksLikeNoForest(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		vault := newFixture(t, s, "vault", false)
		s.Admin.NewSite("other")
		for _, c := range []*Client{s.Anonymous, s.Token("outsider", "ADMIN", "other")} {
			for _, r := range routes {
				query := withFragments(vault.values.Replace(r.query))
				got, none := c.Send(query), c.Send(strings.ReplaceAll(query, `"vault"`, `"vague"`))
				if got.Status != none.Status || got.Body != strings.ReplaceAll(none.Body, "vague", "vault") {
					t.Errorf("%s tells them apart:\n%s\n%s", r.query, got.Body, none.Body)
				}
			}
		}
	})
}

func TestEveryFieldOfTheSchemaHasARowOfRights(t *testing.T) {
	sdl, err := os.ReadFile("../../schema.graphqls")
	if err != nil {
		t.Fatal(err)
	}
	schema := gqlparser.MustLoadSchema(&ast.Source{Input: string(sdl)})
	tried := map[string]bool{}
	var events core.Events
	events.OnField(func(_ *core.Walker, field *ast.Field) { tried[field.ObjectDefinition.Name+"."+field.Name] = true })
	queries := []string{fmt.Sprintf(signInMutation, "code")} // it needs a code and no role, and has a test of its own
	queries = append(queries, previewMutation)               // it changes nothing, and has a test of its own too
	for _, r := range slices.Concat(routes, streams) {
		queries = append(queries, r.query)
	}
	for _, w := range writes {
		queries = append(queries, w.query)
	}
	for _, query := range queries {
		document, errs := gqlparser.LoadQueryWithRules(schema, withFragments(query), nil)
		if errs != nil {
			t.Fatalf("%s: %v", query, errs)
		}
		core.Walk(schema, document, &events)
	}
	for name, definition := range schema.Types {
		for _, field := range definition.Fields {
			if definition.Kind == ast.Object && !strings.Contains(name+field.Name, "__") && !tried[name+"."+field.Name] {
				t.Errorf("no row of routes, streams or writes selects %s.%s", name, field.Name)
			}
		}
	}
}
