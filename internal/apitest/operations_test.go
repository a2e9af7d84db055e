package apitest_test

import (
	"encoding/hex"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	. "treecms/internal/apitest"
	"treecms/internal/balance"
	"treecms/internal/cli"
	"treecms/internal/telemetry"
	"treecms/store/memory"
	"treecms/store/storetest"
)

func TestMetricsCountTheWorkAndNameNothing(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("secret-forest", "/secret-page")
		site.Publish()
		for range 3 {
			s.Anonymous.Do(`query secretQuery {__typename}`)
		}
		s.Anonymous.HTTP(http.MethodGet, "/graphql/secret-forest?query={secret}", "")
		s.Anonymous.HTTP(http.MethodGet, "/secret-path", "")

		text := s.Anonymous.HTTP(http.MethodGet, "/metrics", "").Body
		if strings.Contains(text, "secret") {
			t.Errorf("the metrics name something:\n%s", text)
		}
		for series, least := range map[string]float64{
			`treecms_http_requests_total{route="/graphql",status="200"}`:    5,
			`treecms_http_requests_total{route="other",status="404"}`:       1,
			`treecms_http_request_duration_seconds_count{route="/graphql"}`: 5,
			`treecms_cache_hits_total{cache="response"}`:                    2,
			`treecms_cache_bytes{cache="object"}`:                           1,
			`treecms_store_rows_total{call="put",kind="node"}`:              2,
			`treecms_store_rows_total{call="swap",kind="published"}`:        2,
			`treecms_store_calls_total{call="head",outcome="ok"}`:           1,
			`treecms_commits_total`:                                         5,
			`treecms_commit_batches_total`:                                  5,
			`treecms_admission_free{gate="writers"}`:                        1024,
			`go_goroutines`:                                                 1,
		} {
			_, rest, _ := strings.Cut(text, "\n"+series+" ")
			number, _, _ := strings.Cut(rest, "\n")
			if got, err := strconv.ParseFloat(number, 64); err != nil || got < least {
				t.Errorf("%s is %q, want %v or more", series, number, least)
			}
		}
	})
}

func TestATraceFollowsAMutationIntoTheStore(t *testing.T) {
	var mu sync.Mutex
	spans := map[string]*otlp.Span{} // by ID
	stub := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var export collector.ExportTraceServiceRequest
		body, _ := io.ReadAll(r.Body)
		if err := proto.Unmarshal(body, &export); err != nil || strings.Contains(string(body), "secret") {
			t.Errorf("%v in %q", err, body)
		}
		mu.Lock()
		defer mu.Unlock()
		for _, scope := range export.GetResourceSpans()[0].GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				spans[hex.EncodeToString(span.GetSpanId())] = span
			}
		}
	}))
	defer stub.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", stub.URL+"/v1/traces")
	traces, err := telemetry.NewTraces(t.Context(), slog.Default())
	if err != nil {
		t.Fatal(err)
	}
	app, err := cli.NewApp(t.Context(), memory.New(), cli.Config{AdminToken: AdminToken, Traces: traces})
	if err != nil {
		t.Fatal(err)
	}
	defer app.Close()
	server := httptest.NewServer(app.Handler)
	const caller = "00f067aa0ba902b7"
	NewClient(t, server.URL, AdminToken).HTTP(http.MethodPost, "/graphql", Request(`mutation{createForest(name:"secret"){userErrors{code}}}`),
		"Content-Type", "application/json", "traceparent", "00-"+strings.Repeat("ab", 16)+"-"+caller+"-01").OK()
	server.Close()
	if err := traces.Close(t.Context()); err != nil {
		t.Fatal(err)
	}

	mu.Lock()
	defer mu.Unlock()
	chains := map[string]bool{}
	for id := range spans {
		chain := ""
		for ; spans[id] != nil; id = hex.EncodeToString(spans[id].GetParentSpanId()) {
			chain = " > " + spans[id].GetName() + chain
		}
		chains[id+chain] = true
	}
	for _, call := range []string{"store.put", "store.swap"} {
		if !chains[caller+" > POST /graphql > graphql > mutation > commit > "+call] {
			t.Errorf("no chain leads to %s: %v", call, chains)
		}
	}
}

func TestAMistakenTraceEndpointStopsTheStart(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "127.0.0.1:1")
	Command(t, "serve", "--store", "memory:", "--listen", "127.0.0.1:0").Exits(2, "http:// or https://")
}

func TestAPageOfHugeNodesIsRefusedBeforeItIsLoaded(t *testing.T) {
	t.Parallel()
	s := Start(t, memory.New())
	site := s.Admin.NewSite("large")
	s.Admin.Do(`mutation($attributes: JSON) {
		edit(forest: "large", edits: {add: {parent: {path: "site:/"}, name: "first", attributes: $attributes}}) { userErrors { code } }
	}`, Vars{"attributes": Vars{"body": strings.Repeat("x", 4_000_000)}})
	for i := range 79 {
		site.Edit(`{copy: {node: ` + Ref("/first") + `, parent: ` + Ref("/") + `, name: "` + strconv.Itoa(i) + `"}}`).OK()
	}
	children := func(first string) *Response {
		return site.Send(`{forest(name: "large", at: {branch: DRAFT}) {tree(name: "site") {root {
			children(first: ` + first + `) {nodes {attribute(name: "title")}}}}}}`)
	}
	children("80").Fails("LIMIT_EXCEEDED").Says("256 MiB")
	children("20").OK()
}

func TestRingShowsSharesAndLocatesANode(t *testing.T) {
	Command(t, "ring", "--store", "memory:").Exits(2, "only Cassandra")
	for _, location := range storetest.Locations(t) {
		if !strings.HasPrefix(location.Store, "cassandra:") {
			continue
		}
		site := Start(t, storetest.Open(t, location)).Admin.NewSite("docs", "/a", "/b")
		Command(t, "ring", "--store", location.Store).Exits(0, "█", "SAMPLED KEYS")
		var report balance.Report
		err := json.Unmarshal([]byte(Command(t, "ring", "--store", location.Store, "--json").Exits(0).Stdout), &report)
		if err != nil || report.SampledKeys < 6 || len(report.Nodes[0].Tokens) == 0 || report.Nodes[0].Keys == 0 {
			t.Errorf("%+v, %v", report, err)
		}
		id := regexp.MustCompile(`[0-9a-f-]{36}`).FindString(site.Node(Draft, "/a", "uuid").Body)
		Command(t, "ring", "--store", location.Store, "--locate", id).Exits(0, "docs", "node_id", id, report.Nodes[0].Address)
		Command(t, "ring", "--store", location.Store, "--locate", "11111111-1111-1111-1111-111111111111").Exits(3, "no forest")
	}
}
