package apitest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Vars are the variables of a GraphQL request.
type Vars = map[string]any

// Client sends requests with one token, or with none.
type Client struct {
	t     testing.TB
	URL   string // of the server, without a path
	Token string
}

// NewClient returns a client of any server, such as a child process.
func NewClient(t testing.TB, url, token string) *Client { return &Client{t: t, URL: url, Token: token} }

// In returns the same client, reporting failures to a subtest.
func (c *Client) In(t testing.TB) *Client { return NewClient(t, c.URL, c.Token) }

// Response is an HTTP response, and its GraphQL result if it has one.
type Response struct {
	t      testing.TB
	Status int         `json:"-"`
	Header http.Header `json:"-"`
	Body   string      `json:"-"`
	Data   any
	Errors []struct {
		Message    string
		Extensions struct{ Code string }
	}
}

var transport = &http.Transport{MaxIdleConnsPerHost: 64}

// Try sends any request, with headers as name and value in turn. It may be called from any goroutine.
func (c *Client) Try(method, path, body string, headers ...string) (*Response, error) {
	request, err := http.NewRequestWithContext(context.Background(), method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	raw, err := io.ReadAll(reply.Body)
	response := &Response{t: c.t, Status: reply.StatusCode, Header: reply.Header, Body: string(raw)}
	if err == nil && len(raw) > 0 && strings.Contains(reply.Header.Get("Content-Type"), "json") {
		err = decode(raw, response)
	}
	return response, err
}

// HTTP is Try for the test's own goroutine, which it stops if there is no response.
func (c *Client) HTTP(method, path, body string, headers ...string) *Response {
	c.t.Helper()
	response, err := c.Try(method, path, body, headers...)
	if err != nil {
		c.t.Fatalf("%s %.80s: %v", method, path, err)
	}
	return response
}

// Request encodes the body of a GraphQL POST.
func Request(query string, vars ...Vars) string {
	merged := Vars{}
	for _, v := range vars {
		maps.Copy(merged, v)
	}
	return encode(Vars{"query": query, "variables": merged})
}

// Send posts a GraphQL request, which may fail.
func (c *Client) Send(query string, vars ...Vars) *Response {
	c.t.Helper()
	return c.HTTP(http.MethodPost, "/graphql", Request(query, vars...))
}

// Do posts a GraphQL request that must have neither errors nor user errors.
func (c *Client) Do(query string, vars ...Vars) *Response {
	c.t.Helper()
	return c.Send(query, vars...).OK()
}

// Codes lists the codes of the errors, then those of each root field's user errors.
func (r *Response) Codes() []string {
	var codes []string
	for _, e := range r.Errors {
		codes = append(codes, e.Extensions.Code)
	}
	roots, _ := r.Data.(map[string]any)
	for name := range roots {
		codes = append(codes, r.Strings(name+".userErrors.*.code")...)
	}
	return codes
}

// OK stops the test if the response has an error of any kind.
func (r *Response) OK() *Response {
	r.t.Helper()
	if r.Status != http.StatusOK || len(r.Codes()) > 0 {
		r.t.Fatalf("want success, got status %d: %.2000s", r.Status, r.Body)
	}
	return r
}

// Fails asserts that the first error or user error has the code.
func (r *Response) Fails(code string) *Response {
	r.t.Helper()
	if codes := r.Codes(); len(codes) == 0 || codes[0] != code {
		r.t.Errorf("want %s, got status %d: %.2000s", code, r.Status, r.Body)
	}
	return r
}

// Get returns the data at a dotted path, or nil. A number indexes a list, and * maps over one.
func (r *Response) Get(path string) any { return follow(r.Data, strings.Split(path, ".")) }

func follow(value any, path []string) any {
	if len(path) == 0 || path[0] == "" {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		return follow(value[path[0]], path[1:])
	case []any:
		if path[0] == "*" {
			each := make([]any, len(value))
			for i, item := range value {
				each[i] = follow(item, path[1:])
			}
			return each
		}
		if i, err := strconv.Atoi(path[0]); err == nil && i < len(value) {
			return follow(value[i], path[1:])
		}
	}
	return nil
}

// String returns the scalar at a path, which must not be null.
func (r *Response) String(path string) string {
	r.t.Helper()
	value := r.Get(path)
	if value == nil {
		r.t.Fatalf("nothing at %s in %.2000s", path, r.Body)
	}
	return fmt.Sprint(value)
}

// Strings returns the list of scalars at a path.
func (r *Response) Strings(path string) []string {
	list, _ := r.Get(path).([]any)
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i] = fmt.Sprint(item)
	}
	return texts
}

// Has asserts that the data at a path equals some JSON. Numbers are compared digit by digit.
func (r *Response) Has(path, wantJSON string) *Response {
	r.t.Helper()
	var want any
	if err := decode([]byte(wantJSON), &want); err != nil {
		r.t.Fatalf("bad expectation %s: %v", wantJSON, err)
	}
	if diff := cmp.Diff(want, r.Get(path)); diff != "" {
		r.t.Errorf("at %q (-want +got):\n%s\nin %.2000s", path, diff, r.Body)
	}
	return r
}

// Is asserts that the data at a path equals the JSON encoding of a Go value.
func (r *Response) Is(path string, want any) *Response {
	r.t.Helper()
	return r.Has(path, encode(want))
}

func decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
