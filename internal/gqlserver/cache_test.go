package gqlserver

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

// planner's plan is the data of its response.
type planner struct {
	graphql.ExecutableSchema
	schema *ast.Schema
	plans  int
	bytes  int
}

func newPlanner(sdl string) *planner {
	return &planner{schema: gqlparser.MustLoadSchema(&ast.Source{Input: sdl})}
}

func (p *planner) Schema() *ast.Schema { return p.schema }

func (p *planner) Plan(_ *ast.QueryDocument, operation *ast.OperationDefinition) (any, int, error) {
	p.plans++
	return []byte(`{ "planned" : "<` + operation.Name + `>" }`), p.bytes, nil
}

func (*planner) Exec(ctx context.Context) graphql.ResponseHandler {
	return graphql.OneShot(&graphql.Response{Data: PlanOf(ctx).([]byte)})
}

func ask(t *testing.T, endpoint *Endpoint, params graphql.RawParams) string {
	t.Helper()
	payload, err := json.Marshal(params)
	if err != nil {
		t.Fatal(err)
	}
	return string(endpoint.Answer(t.Context(), Request{Payload: payload}, new(bytes.Buffer)).Body)
}

func TestAnOperationIsPlannedOnceAndItsDataSentAsItIs(t *testing.T) {
	executor := newPlanner("type Query{a:Int}")
	endpoint := New(Options{}).Endpoint(executor)
	for _, name := range []string{"A", "B", "A", "B"} {
		got := ask(t, endpoint, graphql.RawParams{Query: "query A{a} query B{a}", OperationName: name})
		if got != `{"data":{ "planned" : "<`+name+`>" }}` {
			t.Error(got)
		}
	}
	if executor.plans != 2 {
		t.Errorf("%d plans for two operations", executor.plans)
	}
}

func TestAQueryIsValidatedAgainForANewSchema(t *testing.T) {
	server, params := New(Options{}), graphql.RawParams{Query: "{a}"}
	before := ask(t, server.Endpoint(newPlanner("type Query{a:Int}")), params)
	after := ask(t, server.Endpoint(newPlanner("type Query{b:Int}")), params)
	if strings.Contains(before, "errors") || !strings.Contains(after, "BAD_REQUEST") {
		t.Errorf("before %s, after %s", before, after)
	}
}

func TestCachesAreBoundedInBytes(t *testing.T) {
	server := New(Options{documentBytes: 1 << 20, persistedBytes: 100_000})
	executor := newPlanner("type Query{a:Int}")
	executor.bytes = 100_000
	endpoint := server.Endpoint(executor)
	for i := range 100 {
		query := fmt.Sprintf("query Q%d{a}%10000s", i, "")
		hash := fmt.Sprintf("%x", sha256.Sum256([]byte(query)))
		ask(t, endpoint, graphql.RawParams{Query: query, Extensions: map[string]any{
			"persistedQuery": map[string]any{"version": 1, "sha256Hash": hash},
		}})
	}
	server.documents.CleanUp()
	server.persisted.CleanUp()
	for name, kept := range map[string]int{"documents": server.documents.EstimatedSize(), "texts": server.persisted.EstimatedSize()} {
		if kept == 0 || kept > 10 {
			t.Errorf("%d %s kept, with room for at most 10", kept, name)
		}
	}
}
