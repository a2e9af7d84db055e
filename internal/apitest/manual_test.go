package apitest_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "treecms/internal/apitest"
	"treecms/internal/demo"
	"treecms/internal/forest"
)

// The manual's examples are fenced "graphql" blocks. Each may be followed by a "json variables" block, and by a
// "json result" block that equals its data. In a result, the string "<name>" matches any string the first time, and
// stands for that string from then on, in queries and variables too.
//
// Each page is run from top to bottom, as an admin, on a new server that has the demo and has been through the
// tutorial. An example with no result must have no errors or user errors, and a query no nulls. A first line such as
// "# /graphql/blog" gives another address. A block of SDL must be valid content types. Subscriptions are left out.
var (
	fence       = regexp.MustCompile("(?ms)^```(graphql|json variables|json result)\r?\n(.*?)^```")
	placeholder = regexp.MustCompile(`"<[\w-]+>"`)
	address     = regexp.MustCompile(`^# (/graphql/\S+)`)
	definition  = regexp.MustCompile(`^(type|interface|union|enum) `)
)

type example struct {
	line                     int
	query, variables, result string
}

func examplesOf(page string) (examples []example) {
	for _, at := range fence.FindAllStringSubmatchIndex(page, -1) {
		kind, text := page[at[2]:at[3]], page[at[4]:at[5]]
		if kind == "graphql" || len(examples) == 0 {
			examples = append(examples, example{line: 1 + strings.Count(page[:at[0]], "\n"), variables: "{}"})
		}
		last := &examples[len(examples)-1]
		*map[string]*string{"graphql": &last.query, "json variables": &last.variables, "json result": &last.result}[kind] = text
	}
	return examples
}

// bindings maps each placeholder to its value, both as JSON.
type bindings map[string]string

func (b bindings) fill(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string { return cmp.Or(b[name], name) })
}

// learn binds the new placeholders of an expected value to the strings in their places.
func (b bindings) learn(want, got any) {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key, value := range want {
			b.learn(value, object[key])
		}
	case []any:
		list, _ := got.([]any)
		for i := range min(len(want), len(list)) {
			b.learn(want[i], list[i])
		}
	case string:
		if text, ok := got.(string); ok && b[`"`+want+`"`] == "" {
			quoted, _ := json.Marshal(text)
			b[`"`+want+`"`] = string(quoted)
		}
	}
}

func (e example) run(t *testing.T, client *Client, known bindings) {
	t.Helper()
	if definition.MatchString(e.query) {
		client.NewSite(fmt.Sprint("types-", e.line)).SetTypes(e.query, "").OK()
		return
	}
	path := "/graphql"
	if found := address.FindStringSubmatch(e.query); found != nil {
		path = found[1]
	}
	response := client.HTTP(http.MethodPost, path, Request(known.fill(e.query), objectOf(t, known.fill(e.variables))))
	if len(response.Errors) > 0 || e.result == "" && strings.Contains(response.Body, `"userErrors":[{`) {
		t.Fatalf("the example failed: %s", response.Body)
	}
	if e.result != "" {
		known.learn(objectOf(t, e.result), response.Data)
		response.Has("", known.fill(e.result))
	} else if !strings.HasPrefix(e.query, "mutation") && strings.Contains(response.Body, `":null`) {
		t.Errorf("the example finds nothing: %s", response.Body)
	}
}

func objectOf(t *testing.T, text string) (object Vars) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return object
}

// follow runs a page's examples in order. What they address to example.org goes to a local receiver.
func follow(t *testing.T, s *Server, path string) {
	t.Helper()
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	known := bindings{}
	for _, e := range examplesOf(strings.ReplaceAll(readPage(t, path), "https://example.org", receiver.URL)) {
		name := fmt.Sprint(filepath.Base(path), ":", e.line)
		if !strings.HasPrefix(e.query, "subscription") && !t.Run(name, func(t *testing.T) { e.run(t, s.Admin.In(t), known) }) {
			t.FailNow() // the rest build on it
		}
	}
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestTheManualsExamplesGiveTheirResults(t *testing.T) {
	t.Parallel()
	const tutorial = "../../docs/tutorial.md"
	docs, _ := filepath.Glob("../../docs/*.md")
	top, _ := filepath.Glob("../../*.md")
	if len(examplesOf(readPage(t, tutorial))) == 0 {
		t.Fatal("the tutorial has no examples")
	}
	for _, path := range append(docs, top...) {
		if len(examplesOf(readPage(t, path))) == 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			Run(t, func(t *testing.T, s *Server) {
				service := forest.New(s.Store, forest.Options{CacheSize: 1 << 20})
				defer service.Close()
				if err := demo.Install(t.Context(), service); err != nil {
					t.Fatal(err)
				}
				for _, page := range slices.Compact([]string{tutorial, path}) {
					follow(t, s, page)
				}
			})
		})
	}
}
