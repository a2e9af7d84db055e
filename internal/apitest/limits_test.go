package apitest_test

import (
	"fmt"
	"strings"
	"testing"

	. "treecms/internal/apitest"
)

func TestRequestsPastALimitAreRefusedAndChangeNothing(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		var pages []string
		for i := range 60 {
			pages = append(pages, fmt.Sprint("/p", i))
		}
		site := s.Admin.NewSite("f", pages...)
		before := site.Revision(Draft)
		root := func(fields string) string {
			return Request(`{ forest(name: "f", at: {branch: DRAFT}) { trees { root { ` + fields + ` } } } }`)
		}
		nest := func(open string, times int) string {
			return strings.Repeat(open, times) + "name" + strings.Repeat("}", times*strings.Count(open, "{"))
		}
		edit := func(edits ...any) string {
			return Request(`mutation($e: [Edit!]!) { edit(forest: "f", edits: $e) { userErrors { code message } } }`, Vars{"e": edits})
		}
		add := func(parent, name string, attributes Vars) any {
			return Vars{"add": Vars{"parent": Vars{"path": "site:" + parent}, "name": name, "attributes": attributes}}
		}
		var many, chain []any
		for i := range 10_001 {
			many = append(many, add("/", fmt.Sprint("n", i), nil))
		}
		for depth := range 258 {
			chain = append(chain, add("/"+strings.Repeat("d/", depth), "d", nil))
		}
		doubling := "{ ...f0 } fragment f40 on Query { forests { name } }"
		for i := range 40 {
			doubling += fmt.Sprintf(" fragment f%d on Query { ...f%d ...f%[2]d }", i, i+1)
		}

		for limit, body := range map[string]string{
			"request size":     Request("{ forests { name } }", Vars{"pad": strings.Repeat("x", 16<<20)}),
			"query text":       Request("{ forests { name } } #" + strings.Repeat("x", 64<<10)),
			"query depth":      root(nest("parent {", 32)),
			"doubled spreads":  Request(doubling),
			"page size":        root("children(first: 10001) { nodes { name } }"),
			"nodes in a reply": root(nest("children { nodes { parent {", 4)),
			"edits":            edit(many...),
			"node content":     edit(add("/", "big", Vars{"body": strings.Repeat("x", 4<<20)})),
			"tree depth":       edit(chain...),
			"name length":      edit(add("/", strings.Repeat("n", 256), nil)),
		} {
			t.Run(limit, func(t *testing.T) { site.In(t).HTTP("POST", "/graphql", body).Fails("LIMIT_EXCEEDED") })
		}
		site.Forest(Draft, "revision { id }").Is("revision.id", before)
	})
}

func TestContentJustUnderTheLimitIsKept(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site, body := s.Admin.NewSite("f", "/a"), strings.Repeat("x", 4<<20-1024)
		site.Do(`mutation($v: JSON) { edit(forest: "f", edits: [`+Set("/a", "$v")+`]) { userErrors { code } } }`, Vars{"v": Vars{"body": body}})
		if got := s.Restart().Admin.Site("f").Node(Draft, "/a", "attributes").String("attributes.body"); got != body {
			t.Errorf("read %d bytes of %d", len(got), len(body))
		}
	})
}
