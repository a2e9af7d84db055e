//go:build linux

package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"treecms/internal/faulttest/rig"
)

// site is the forest "f" in a store of its own. Its methods panic at a failure or a wrong answer.
type site struct {
	ctx           context.Context
	program       rig.Program
	shape         shape
	folder, store string
	server        *rig.Server
	spent         time.Duration // in calls, while timing
	timing        bool

	paths     map[string]bool // of all nodes
	pages     []page          // shuffled
	ranked    int             // so many of them have their index as a rank, and refer to the first
	versions  []version       // of the first page
	sdl       string
	syncToken string
	counter   int
}

type (
	page    struct{ uuid, path string }
	version struct{ revision, time, note string }
	vars    = map[string]any
)

func newSite(ctx context.Context, program rig.Program, shape shape, folder string) *site {
	return &site{ctx: ctx, program: program, shape: shape, folder: folder, paths: map[string]bool{}}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

func want(got, wanted any) {
	if fmt.Sprint(got) != fmt.Sprint(wanted) {
		panic(fmt.Sprintf("got %.500v, not %.500v", fmt.Sprint(got), fmt.Sprint(wanted)))
	}
}

func wantIn(text, part string) {
	if !strings.Contains(text, part) {
		panic(fmt.Sprintf("%q is not in %.500q", part, text))
	}
}

func (s *site) newStore(name string) string {
	if *cassandra == "" {
		return filepath.Join(s.folder, name)
	}
	address := get(url.Parse(*cassandra))
	query := address.Query()
	query.Set("namespace", rand.Text())
	address.RawQuery = query.Encode()
	return address.String()
}

func (s *site) stop() {
	if s.server != nil {
		s.server.Kill()
		s.server = nil
	}
}

// timed counts the time of the calls that a function makes, without that of making requests and reading answers.
func (s *site) timed(calls func()) {
	if *cold {
		s.stop()
	}
	s.timing = true
	calls()
	s.timing = false
}

func (s *site) count(start time.Time) {
	if s.timing {
		s.spent += time.Since(start)
	}
}

// command times a command that opens a store itself, and returns what it printed.
func (s *site) command(store string, args ...string) (out string) {
	s.stop()
	s.timed(func() {
		defer s.count(time.Now())
		out = get(s.program.Run(append(args, "--store", store)...))
	})
	return out
}

// send makes a request as the admin.
func (s *site) send(method, path string, body []byte) string {
	if s.server == nil {
		s.server = get(s.program.Serve(s.store, os.Stderr, "--log-level", "warn", "--response-cache", "0", "--profile", *profile))
	}
	request := get(http.NewRequestWithContext(s.ctx, method, s.server.URL+path, bytes.NewReader(body)))
	request.Header = http.Header{"Authorization": {"Bearer " + rig.AdminToken}, "Content-Type": {"application/json"}, "Accept-Encoding": {"identity"}}
	defer s.count(time.Now())
	response, err := http.DefaultClient.Do(request)
	must(err)
	defer response.Body.Close()
	var answer strings.Builder
	answer.Grow(max(int(response.ContentLength), 0))
	if get(io.Copy(&answer, response.Body)); response.StatusCode >= http.StatusMultipleChoices {
		panic(fmt.Sprintf("%s gave %s: %s", path, response.Status, &answer))
	}
	return answer.String()
}

// fetch times a GET.
func (s *site) fetch(path string) (body string) {
	s.timed(func() { body = s.send(http.MethodGet, path, nil) })
	return body
}

var (
	variable      = regexp.MustCompile(`\$\w+`)
	variableTypes = map[string]string{
		"$at": "At!", "$from": "At!", "$edits": "[Edit!]!", "$editor": "ID", "$id": "ID!", "$locales": "[String!]!", "$n": "Int!",
		"$nodes": "[NodeRef!]", "$subtree": "Boolean", "$text": "String!", "$token": "String", "$uuid": "UUID!", "$uuids": "[UUID!]!",
	}
)

// graphql sends one root field, whose variables take the values in the order of their first use, and returns its answer.
func (s *site) graphql(endpoint, operation, field string, values []any) answer {
	variables := vars{}
	var declared []string
	for _, name := range variable.FindAllString(field, -1) {
		if _, known := variables[name[1:]]; !known {
			variables[name[1:]], declared = values[len(declared)], append(declared, name+": "+variableTypes[name])
		}
	}
	if declared != nil {
		operation += "(" + strings.Join(declared, ", ") + ")"
	}
	request := get(json.Marshal(vars{"query": operation + " { answer: " + field + " }", "variables": variables}))
	response := parse(s.send(http.MethodPost, endpoint, request))
	want(response.all("errors"), "[]")
	return answer{response.all("data.answer")}
}

func (s *site) query(field string, values ...any) answer {
	return s.graphql("/graphql", "query", field, values)
}

// mutate adds userErrors to a mutation's selections, and wants none.
func (s *site) mutate(field, selections string, values ...any) answer {
	a := s.graphql("/graphql", "mutation", field+" { "+selections+" userErrors { message } }", values)
	want(a.all("userErrors"), "[]")
	return a
}

// timeQuery, timeTyped and timeMutation time one request.
func (s *site) timeQuery(field string, values ...any) (a answer) {
	s.timed(func() { a = s.query(field, values...) })
	return a
}

func (s *site) timeTyped(field string, values ...any) (a answer) {
	s.timed(func() { a = s.graphql("/graphql/f", "query", field, values) })
	return a
}

func (s *site) timeMutation(field, selections string, values ...any) (a answer) {
	s.timed(func() { a = s.mutate(field, selections, values...) })
	return a
}

// answer is decoded JSON.
type answer struct{ value any }

func parse(text string) (a answer) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	must(decoder.Decode(&a.value))
	return a
}

// all returns the values at a path such as "nodes.uuid", through any lists and without nulls.
func (a answer) all(path string) []any {
	switch value := a.value.(type) {
	case nil:
		return nil
	case []any:
		var found []any
		for _, item := range value {
			found = append(found, answer{item}.all(path)...)
		}
		return found
	case vars:
		if name, rest, _ := strings.Cut(path, "."); name != "" {
			return answer{value[name]}.all(rest)
		}
	}
	return []any{a.value}
}

// one returns the value at a path as text, or "".
func (a answer) one(path string) string { return fmt.Sprint(a.all(path)...) }

// sorted returns the values at a path as sorted text.
func (a answer) sorted(path string) (list []string) {
	for _, value := range a.all(path) {
		list = append(list, fmt.Sprint(value))
	}
	slices.Sort(list)
	return list
}
