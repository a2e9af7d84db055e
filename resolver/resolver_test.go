package resolver_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql/introspection"

	"treecms/internal/render"
	"treecms/resolver"
)

func TestAnIDFollowsItsNodeWithinOneView(t *testing.T) {
	s := newSite(t, "a", "b")
	revision := field[string](t, s.run(`{forest(name:"f",at:{branch:DRAFT}){revision{id}}}`, nil), "id")
	s.run(`mutation{publish(forest:"f"){revision{id}}}`, nil)
	ids := map[string]string{}
	for at, path := range map[string]string{"branch:DRAFT": "/b/a", "branch:PUBLISHED": "/a", fmt.Sprintf("revision:%q", revision): "/a"} {
		ids[field[string](t, s.run(`{forest(name:"F",at:{`+at+`}){tree(name:"site"){node(path:"/a"){id}}}}`, nil), "id")] = path
	}
	moved := field[string](t, s.edit(`{move:{node:{path:"site:/a"},parent:{path:"site:/b"}}}`, "nodes{id}"), "id")
	if len(ids) != 3 || ids[moved] != "/b/a" {
		t.Fatalf("%s after the move, %v before", moved, ids)
	}
	for id, path := range ids {
		expect(t, s.run(`query($id:ID!){node(id:$id){id path}}`, object{"id": id}), fmt.Sprintf(`{"id":%q,"path":%q}`, id, path))
	}
	expect(t, s.run(`{node(id:"f/draft"){id}}`, nil), "BAD_REQUEST")
}

func TestEachLocaleHasItsOwnValuesAndIDs(t *testing.T) {
	s := newSite(t)
	s.edit(`{update:{node:{path:"site:/"},set:{title:"Home",n:1}}} {update:{node:{path:"site:/"},set:{title:"Start"},locale:"de"}}`, "revision{id}")
	for asked, title := range map[string]string{"en": "Home", "de-CH": "Start"} {
		got := s.run(`query($l:String){forest(name:"f",at:{branch:DRAFT},locale:$l){locales locale trees{root{id}}}}`, object{"l": asked})
		expect(t, got, `"locales":["en","de"],"locale":"`+asked[:2]+`"`)
		expect(t, s.run(`query($id:ID!){node(id:$id){attributes}}`, object{"id": field[string](t, got, "id")}), `{"n":1,"title":"`+title+`"}`)
	}
}

func TestStatusComparesTheDraftWithWhatIsPublished(t *testing.T) {
	s := newSite(t, "a", "b", "c")
	s.run(`mutation{publish(forest:"f"){revision{id}} unpublish(forest:"f",nodes:{path:"site:/c"}){revision{id}}}`, nil)
	s.edit(`{update:{node:{path:"site:/b"},set:{title:"new"}}}`, "revision{id}")
	expect(t, s.at("/", "children{nodes{status}}"), `[{"status":"PUBLISHED"},{"status":"CHANGED"},{"status":"UNPUBLISHED"}]`)
}

func TestEveryKindOfEditIsTranslated(t *testing.T) {
	s := newSite(t, "a", "b", "gone")
	gone := field[string](t, s.at("/gone", "nodeID"), "nodeID")
	expect(t, s.edit(`
		{add:{parent:{path:"site:/"},name:"c",type:"Page",before:{path:"site:/a"},attributes:{n:[1e999,0.10,[]],x:null}}}
		{update:{node:{path:"site:/a"},set:{big:123456789012345678901234567890},unset:["title"]}}
		{move:{node:{path:"site:/b"},name:"B",after:{path:"site:/c"}}}
		{copy:{node:{path:"site:/b"},parent:{path:"site:/c"},name:"copy"}}
		{remove:{node:{path:"site:/gone"}}}`, "nodes{path type attributes}"),
		`[{"path":"/c","type":"Page","attributes":{"n":[1e999,0.10,[]],"x":null}},`+
			`{"path":"/a","type":null,"attributes":{"big":123456789012345678901234567890}},`+
			`{"path":"/B","type":null,"attributes":{"title":"b"}},{"path":"/c/copy","type":null,"attributes":{"title":"b"}},null]`)
	expect(t, s.edit(fmt.Sprintf(`{restore:{nodeID:%q,parent:{path:"site:/a"}}}`, gone), `nodes{attribute(name:"none") ancestors{path} tree{name}}`),
		`{"attribute":null,"ancestors":[{"path":"/"},{"path":"/a"}],"tree":{"name":"site"}}`)
	if got := s.page("children").String(); got != "c B a of 3" {
		t.Error(got)
	}
}

func TestMendableProblemsAreData(t *testing.T) {
	s := newSite(t, "a")
	for edit, want := range map[string]string{
		`{add:{parent:{path:"site:/"},name:"A"}}`:                                             `"NAME_TAKEN","path":["edits","0","name"]`,
		`{add:{parent:{path:"/"},name:"b"}}`:                                                  `"INVALID","path":["edits","0","parent"]`,
		`{add:{parent:{path:"site:/"},name:"b",attributes:[]}}`:                               `"INVALID","path":["edits","0","attributes"]`,
		`{add:{parent:{path:"site:/"},name:"b",uuid:"00000000-0000-0000-0000-000000000000"}}`: `"INVALID","path":["edits","0","uuid"]`,
		`{update:{node:{path:"site:/a"},set:{x:1},unset:["x"]}}`:                              `"INVALID","path":["edits","0","unset"]`,
		`{remove:{node:{path:"site:/b"}}}`:                                                    `"NOT_FOUND","path":["edits","0","node"]`,
	} {
		expect(t, s.edit(edit, "revision{id} nodes{id} userErrors{code path}"), `{"data":{"edit":{"revision":null,"nodes":[],"userErrors":[{"code":`+want)
	}
	expect(t, s.edit(`{remove:{node:{uuid:"nonsense"}}}`, "revision{id}"), "BAD_REQUEST")
}

func TestAZeroValueIsNeverTakenForADefault(t *testing.T) {
	s := newSite(t)
	zeroRevision, zeroTime := `"`+strings.Repeat("0", 40)+`"`, `"0001-01-01T00:00:00Z"`
	for query, code := range map[string]string{
		`{forest(name:"f",at:{revision:` + zeroRevision + `}){name}}`:                          "NOT_FOUND",
		`{forest(name:"f",at:{time:` + zeroTime + `}){name}}`:                                  "NOT_FOUND",
		`mutation{publish(forest:"f",revision:` + zeroRevision + `){userErrors{code}}}`:        "NOT_FOUND",
		`mutation{createToken(name:"t",role:ADMIN,forest:""){userErrors{code}}}`:               "INVALID",
		`mutation{createToken(name:"t",role:READ,expires:` + zeroTime + `){userErrors{code}}}`: "INVALID",
	} {
		expect(t, s.run(query, nil), code)
	}
}

func TestTokensAreListedUntilRevoked(t *testing.T) {
	s := newSite(t)
	id := field[string](t, s.run(`mutation{createToken(name:"Site",role:PREVIEW,forest:"f",expires:"2999-01-01T09:00:00+09:00"){id}}`, nil), "id")
	const list = "{tokens{name role forest expires}}"
	expect(t, s.run(list, nil), `[{"name":"Site","role":"PREVIEW","forest":"f","expires":"2999-01-01T00:00:00Z"}]`)
	s.run(`mutation($id:ID!){revokeToken(id:$id){id}}`, object{"id": id})
	expect(t, s.run(list, nil), `"tokens":[]`)
}

func TestTheStandardIntrospectionQueryPassesAndShowsOnlyWhatWorks(t *testing.T) {
	if got := newSite(t).run(introspection.Query, nil); !strings.HasPrefix(got, `{"data":{"__schema"`) || strings.Contains(got, `"defer"`) {
		t.Errorf("%.500s", got)
	}
}

func TestEveryElementOfTheSchemaIsDescribed(t *testing.T) {
	check := func(description string, name ...string) {
		if description == "" && !strings.Contains(strings.Join(name, "."), "__") {
			t.Errorf("%s has no description", strings.Join(name, "."))
		}
	}
	for _, definition := range resolver.NewSchema(render.New()).Schema().Types {
		check(definition.Description, definition.Name)
		for _, value := range definition.EnumValues {
			check(value.Description, definition.Name, value.Name)
		}
		for _, field := range definition.Fields {
			check(field.Description, definition.Name, field.Name)
			for _, argument := range field.Arguments {
				check(argument.Description, definition.Name, field.Name, argument.Name)
			}
		}
	}
}
