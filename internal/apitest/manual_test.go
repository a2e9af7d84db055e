package apitest_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "treecms/internal/apitest"
)

// The manual's examples are fenced "graphql" blocks. Each may be followed by a "json variables" block, and by a
// "json result" block that equals its data. In a result, the string "<name>" matches any string the first time, and
// stands for that string from then on, in queries and variables too.
//
// A page with a result block is run from top to bottom on a new server, as an admin. Each example must succeed,
// except that it may have the user errors that its result shows. Subscriptions are left out.
var (
	fence       = regexp.MustCompile("(?ms)^```(graphql|json variables|json result)\r?\n(.*?)^```")
	placeholder = regexp.MustCompile(`"<[\w-]+>"`)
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
	response := client.Send(known.fill(e.query), objectOf(t, known.fill(e.variables)))
	if len(response.Errors) > 0 || e.result == "" && strings.Contains(response.Body, `"userErrors":[{`) {
		t.Fatalf("the example failed: %s", response.Body)
	}
	if e.result != "" {
		known.learn(objectOf(t, e.result), response.Data)
		response.Has("", known.fill(e.result))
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

func TestTheManualsExamplesGiveTheirResults(t *testing.T) {
	t.Parallel()
	docs, _ := filepath.Glob("../../docs/*.md")
	top, _ := filepath.Glob("../../*.md")
	pages := 0
	for _, path := range append(docs, top...) {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		} else if !strings.Contains(string(page), "```json result") {
			continue
		}
		pages++
		t.Run(filepath.Base(path), func(t *testing.T) {
			Run(t, func(t *testing.T, s *Server) {
				known := bindings{}
				for _, e := range examplesOf(string(page)) {
					if strings.HasPrefix(e.query, "subscription") {
						continue
					}
					if !t.Run(fmt.Sprint("line ", e.line), func(t *testing.T) { e.run(t, s.Admin.In(t), known) }) {
						return // the rest build on it
					}
				}
			})
		})
	}
	if pages == 0 {
		t.Error("no page of the manual has an example with a result")
	}
}
