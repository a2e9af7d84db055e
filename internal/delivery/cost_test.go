package delivery_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"treecms/internal/contenttype"
	"treecms/internal/forest"
	"treecms/internal/gqlserver"
	"treecms/internal/tree"
	"treecms/store/storetest"
)

func TestAColdReadWaitsForEachLevelAndNotForEachNode(t *testing.T) {
	warm := newSite(t, 2)
	for query, most := range map[string]int{
		`{ page(tree: "site", path: "/s1") { _descendants(first: 2000) { nodes { ... on Page { title } } } } }`:                         14,
		`{ page(tree: "site", path: "/s1") { _children { nodes { _children { nodes { ... on Page { author { name } } } } } } } }`:       22,
		`{ pageList(where: {category: {eq: "category-7"}}, orderBy: date_DESC) { nodes { title author { name _ancestors { id } } } } }`: 26,
	} {
		counter := storetest.Count(warm.store)
		counter.Latency = time.Millisecond
		cold := serve(t, counter, 64<<20)
		cold.ask("{ __typename }")
		counter.Reset()
		if got, want := cold.ask(query), warm.ask(query); got != want || strings.Contains(got, "errors") {
			t.Errorf("%s:\ncold %.500s\nwarm %.500s", query, got, want)
		}
		counts := counter.Reset()
		if t.Log(counts); counts.Rounds > most || counts.NodesRead < 100 {
			t.Errorf("%s: %d rounds for %d nodes, want at most %d", query, counts.Rounds, counts.NodesRead, most)
		}
		if cold.ask(query); counter.Counts().Gets > 0 {
			t.Errorf("%s: the second read went to the store", query)
		}
	}
}

func aliases(count int, field string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "a%d: %s ", i, field)
	}
	return text.String()
}

func TestLimitsAreTheSameWarmAndCold(t *testing.T) {
	warm := newSite(t, 1)
	below := func(selection string) string { return `_descendants(first: 2000) { nodes { ` + selection + ` } }` }
	for selection, refusal := range map[string]string{
		aliases(98, below("_name")):                            "", // 98,980 nodes, however many passes it takes
		aliases(100, below("_name")):                           "100000 nodes",
		below(aliases(1000, "_name")):                          "1000000 fields",
		below("... on Page { " + aliases(70, "body") + " }"):   "134217728 bytes",
		below(aliases(60, "_parent { _ancestors { _name } }")): "100000 nodes",
	} {
		for _, f := range []*fixture{warm, serve(t, warm.store, 1)} {
			got := f.ask(`{ page(tree: "site", path: "/s0") { ` + selection + ` } }`)
			refused := strings.Contains(got, refusal) && strings.HasSuffix(got, `"LIMIT_EXCEEDED"}}],"data":null}`)
			if refusal == "" && !strings.HasPrefix(got, `{"data"`) || refusal != "" && !refused {
				t.Errorf("%.80s: want %q, got %.300s", selection, refusal, got)
			}
		}
	}
	got := warm.ask(`{ page(tree: "site", path: "/s0") { ` + below("_parent { _children(first: -1) { totalCount } }") + ` } }`)
	if listed, nulls := strings.Count(got, "BAD_REQUEST"), strings.Count(got, `"_parent":null`); listed != gqlserver.MaxErrors || nulls != 1010 {
		t.Errorf("%d errors are listed for %d failed fields", listed, nulls)
	}
}

func TestNestedAbstractSelectionsAreCompiledOnlyForWhatIsMet(t *testing.T) {
	var sdl strings.Builder
	for i := range 200 {
		fmt.Fprintf(&sdl, "type T%d { n: Int }\n", i)
	}
	f := newFixture(t, sdl.String())
	edits := []tree.Edit{tree.AddTree{Name: "site"}}
	for i := range 30 {
		edits = append(edits, tree.Add{Parent: tree.Ref{Tree: "site", Path: strings.Repeat("/a", i)}, Name: "a", Fields: tree.Fields{Type: fmt.Sprint("T", i)}})
	}
	f.load(edits)
	got := f.ask(fmt.Sprintf(`{ content(path: %q) { %s _name %s } }`, strings.Repeat("/a", 30), strings.Repeat("__typename _parent { ", 30), strings.Repeat("}", 30)))
	if !strings.Contains(got, `{"__typename":"T0","_parent":{"_name":"site"}}`) {
		t.Error(got)
	}
}

func TestConcurrentRequestsShareAPlanWhateverTheirConditions(t *testing.T) {
	shared := newFixture(t, "type A { n: Int }")
	var declared, selected string
	for bit := range 8 {
		declared += fmt.Sprintf("$b%d: Boolean! ", bit)
		selected += fmt.Sprintf("b%d: __typename @include(if: $b%[1]d) ", bit)
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			f := &fixture{t: t, service: shared.service, endpoints: shared.endpoints}
			for bits := range 256 {
				variables, want := map[string]bool{}, []string(nil)
				for bit := range 8 {
					name := fmt.Sprint("b", bit)
					if variables[name] = bits>>bit&1 == 1; variables[name] {
						want = append(want, `"`+name+`":"Query"`)
					}
				}
				got := f.answer(views["draft"], request("query("+declared+") { "+selected+"}", variables))
				if string(got) != `{"data":{`+strings.Join(want, ",")+"}}" {
					t.Errorf("%v: %s", variables, got)
				}
			}
		})
	}
	group.Wait()
}

func TestAllContentTypesThatAreAcceptedCanBeServed(t *testing.T) {
	f := newFixture(t, "")
	accepted := 0
	try := func(sdl string) {
		if _, _, err := f.session().SetContentTypes(t.Context(), forest.TypesRequest{Forest: forestName, SDL: sdl}); err != nil {
			return
		}
		accepted++
		if _, err := f.endpoints.For(t.Context(), f.view(views["draft"])); err != nil {
			t.Errorf("%s: %v", sdl, err)
		}
	}
	common := "enum E { A } type B @embedded { n: Int } type P { and: Int, or: [E], not: B, e: E, l: [E], p: P, ps: [P] "
	bases := []string{"", "P", "E", "B", "Content", "Node", "Reference", "Presence", "Page", "Untyped", "Query", "UUID"}
	for _, kind := range contenttype.Scalars {
		common += fmt.Sprintf("a%s: %[1]s!, b%[1]s: [%[1]s] ", kind.Name)
		bases = append(bases, kind.Name)
	}
	for _, base := range bases {
		for _, suffix := range []string{"", "List", "Filter", "ListFilter", "Connection", "Edge", "Order", "Info", "Format"} {
			try(common + "} type " + base + suffix + " { n: Int }")
			try(common + "x: " + base + suffix + " } enum " + base + suffix + " { A }")
		}
	}
	try(`interface I { m: Markdown!, r: I! } type T implements I { "\"\u0007" m: Markdown! @deprecated(reason: "\\"), r: T! }`)
	if accepted < 50 {
		t.Errorf("only %d sets of types were accepted", accepted)
	}
}
