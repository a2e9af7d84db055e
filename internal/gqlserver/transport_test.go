package gqlserver_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"treecms/internal/fault"
	"treecms/internal/gqlserver"
)

const (
	plainType  = "application/json"
	strictType = "application/graphql-response+json"
	nameQuery  = `{"query":"{thing{name}}"}`
)

func get(pairs ...string) *http.Request {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	return httptest.NewRequest(http.MethodGet, "/?"+values.Encode(), nil)
}

func TestAcceptChoosesTheResponseType(t *testing.T) {
	f := newFixture(t)
	for accept, want := range map[string]string{
		"":                                       plainType,
		"*/*":                                    plainType,
		"text/html, */*;q=0.8":                   plainType,
		plainType + "; charset=UTF-8":            plainType,
		strictType:                               strictType,
		plainType + ", " + strictType:            strictType,
		strictType + ";q=0.5, " + plainType:      plainType,
		strictType + ", " + plainType + ";q=0.9": strictType,
		plainType + ";q=0, */*":                  strictType,
	} {
		got := f.send(post(nameQuery, "Accept", accept))
		if got.Status != http.StatusOK || got.header.Get("Content-Type") != want+"; charset=utf-8" {
			t.Errorf("Accept %q: %v, %s", accept, got.header, got)
		}
	}
}

func TestMalformedRequestsAreRefusedWithTheirStatus(t *testing.T) {
	f := newFixture(t)
	unsized := post(strings.Repeat(" ", gqlserver.MaxRequestBytes+1))
	unsized.ContentLength = -1
	for name, test := range map[string]struct {
		request *http.Request
		status  int
		message string
	}{
		"PUT":              {httptest.NewRequest(http.MethodPut, "/", nil), 405, "GET or POST"},
		"mutation by GET":  {get("query", "mutation{thing{name}}"), 405, "by POST"},
		"only HTML":        {post(nameQuery, "Accept", "text/html"), 406, "Accept"},
		"form":             {post("query={thing{name}}", "Content-Type", "application/x-www-form-urlencoded"), 415, "Content-Type"},
		"plain text":       {post(nameQuery, "Content-Type", "text/plain"), 415, "Content-Type"},
		"no content type":  {post(nameQuery, "Content-Type", ""), 415, "Content-Type"},
		"UTF-16":           {post(nameQuery, "Content-Type", plainType+";charset=utf-16"), 415, "UTF-8"},
		"compressed":       {post(nameQuery, "Content-Encoding", "gzip"), 415, "compressed"},
		"large":            {post(strings.Repeat(" ", gqlserver.MaxRequestBytes+1)), 413, "16777216 bytes"},
		"large, unsized":   {unsized, 413, "16777216 bytes"},
		"empty":            {post(""), 400, "not valid JSON"},
		"cut":              {post(`{"query":"\u12`), 400, "not valid JSON"},
		"two values":       {post(nameQuery + nameQuery), 400, "text after"},
		"batch":            {post("[" + nameQuery + "]"), 400, "one JSON object"},
		"no query":         {post(`{"notquery":"{thing{name}}"}`), 400, `no "query"`},
		"numeric query":    {post(`{"query":1}`), 400, `"query" cannot`},
		"string variables": {post(body("{thing{name}}", `"x"`)), 400, `"variables" cannot`},
		"list extensions":  {post(`{"query":"{thing{name}}","extensions":[]}`), 400, `"extensions" cannot`},
		"GET variables":    {get("query", "{thing{name}}", "variables", "[]"), 400, "one JSON object"},
		"Latin-1":          {post("{\"query\":\"caf\xe9\"}"), 400, "UTF-8"},
		"Latin-1 URL":      {get("query", "caf\xe9"), 400, "UTF-8"},
		"half an emoji":    {post(body("{thing{name}}", `{"a":"\ud83d!"}`)), 400, "surrogate"},
		"deep":             {post(body("{thing{name}}", strings.Repeat("[", 1<<20))), 400, "128 levels"},
		"many values":      {post(body("{thing{name}}", `{"a":[`+strings.Repeat("0,", gqlserver.MaxJSONValues)+"0]}")), 400, "JSON values"},
		"subscription":     {post(body("subscription{thing{name}}", "{}")), 400, "streaming"},
	} {
		got := f.send(test.request)
		named := got.refused(fault.BadRequest, test.message) || got.refused(fault.LimitExceeded, test.message)
		if got.Status != test.status || !named || got.Data != nil || (got.Status == 405) != (got.header.Get("Allow") != "") {
			t.Errorf("%s: %v, %s", name, got.header, got)
		}
	}
	if n := f.executor.resolved.Load(); n != 0 {
		t.Errorf("%d fields ran", n)
	}
}

func TestWellFormedRequestsRun(t *testing.T) {
	f := newFixture(t)
	const query, text = "query($t:String){echo(text:$t)}", `{"t":"\ud83d\ude00 é [\"\\ud83d"}`
	for name, request := range map[string]*http.Request{
		"POST":    post(body(query, text)),
		"BOM":     post("\uFEFF" + body(query, text) + "\r\n"),
		"charset": post(body(query, text), "Content-Type", "Application/JSON; charset=UTF-8"),
		"GET":     get("query", query, "variables", text, "extensions", "null"),
		"literal": post(body(`{echo(text:"\ud83d\ude00 é [\"\\ud83d")}`, "null")),
		"named":   get("query", "mutation A{thing{name}} "+strings.Replace(query, "(", " B(", 1), "variables", text, "operationName", "B"),
	} {
		got := f.send(request)
		if want := `{"data":{"echo":{"text":"😀 é [\"\\ud83d"}` + "\n}}"; string(got.Body) != want || !got.Reusable {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestQueriesThatCannotRunAre400OnlyInTheStrictType(t *testing.T) {
	f := newFixture(t)
	for _, query := range []string{
		"{", "{nothing}", "fragment F on Thing{name}", "query A{thing{name}} query B{thing{name}}",
		"query($n:Int!){many(n:$n){name}}", "{thing{... @defer{name}}}",
		"{thing{...F}} fragment F on Thing{self{...F}}", "{thing{...F}} fragment F on Thing{name} fragment F on Thing{name}",
	} {
		for accept, status := range map[string]int{plainType: 200, strictType: 400} {
			got := f.send(post(body(query, "{}"), "Accept", accept))
			if got.Status != status || got.Data != nil || got.Reusable || !got.refused(fault.BadRequest, "") {
				t.Errorf("%s as %s: %s", query, accept, got)
			}
		}
	}
}

func TestCausesAreLoggedAndNeverShown(t *testing.T) {
	for code, want := range map[string]fault.Code{"panic": fault.Internal, "plain": fault.Internal, "CORRUPT": fault.Corrupt} {
		f := newFixture(t)
		got := f.query(`{a: fail(code:"` + code + `") thing{name}}`)
		if !got.refused(want, "") || got.Errors[0].Path[0] != "a" || string(got.Data) != `{"a":null,"thing":{"name":"name"}}` || got.Reusable {
			t.Errorf("%s: %s", code, got)
		}
		if strings.Contains(string(got.Body), "secret") || !strings.Contains(f.log.String(), "secret") {
			t.Errorf("%s: shown %s, logged %s", code, got, &f.log)
		}
	}
}

func TestOnlyRequestsThatAreSafeToRepeatInviteARetry(t *testing.T) {
	f := newFixture(t)
	for query, status := range map[string]int{
		`{thing{name} fail(code:"UNAVAILABLE")}`:         503,
		`{fail(code:"OVERLOADED")}`:                      429,
		`{fail(code:"FORBIDDEN")}`:                       200,
		`mutation{fail(code:"UNAVAILABLE")}`:             503,
		`mutation{fail(code:"OUTCOME_UNKNOWN")}`:         200,
		`mutation{thing{name} fail(code:"UNAVAILABLE")}`: 200,
	} {
		got := f.query(query)
		retry := status != http.StatusOK
		if got.Status != status || (got.header.Get("Retry-After") != "") != retry || (got.Data == nil) != retry || got.Errors[0].Extensions.Input[0] != "code" {
			t.Errorf("%s: %v, %s", query, got.header, got)
		}
	}
}

func TestACancelledRequestIsNotASuccess(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	got := f.send(post(nameQuery).WithContext(ctx))
	if got.Status != http.StatusServiceUnavailable || !got.refused(fault.Unavailable, "cancelled") || f.log.Len() > 0 {
		t.Errorf("%s, logged %s", got, &f.log)
	}
}

func TestPersistedQueriesAreFoundByTheirTrueHash(t *testing.T) {
	f := newFixture(t)
	const query = "{thing{name}}"
	extension := fmt.Sprintf(`{"persistedQuery":{"version":1,"sha256Hash":"%x"}}`, sha256.Sum256([]byte(query)))
	if got := f.send(get("query", "{thing{other}}", "extensions", extension)); !got.refused(fault.BadRequest, "not the hash") {
		t.Errorf("another text: %s", got)
	}
	if got := f.send(get("extensions", `{"persistedQuery":{"version":[],"sha256Hash":"00"}}`)); !got.refused(fault.BadRequest, "version 1") {
		t.Errorf("bad extension: %s", got)
	}
	if got := f.send(get("extensions", extension)); got.Status != http.StatusOK || !got.refused("PERSISTED_QUERY_NOT_FOUND", "PersistedQueryNotFound") {
		t.Errorf("unknown: %s", got)
	}
	f.send(get("query", query, "extensions", extension))
	if got := f.send(get("extensions", extension)); string(got.Data) != `{"thing":{"name":"name"}}` {
		t.Errorf("known: %s", got)
	}
}
