package gqlserver_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"treecms/internal/fault"
	"treecms/internal/gqlserver"
)

const fixtureSDL = `
scalar JSON
enum Color { RED GREEN }
input Pick @oneOf { id: ID color: Color }
input Box { size: Int! = 3 label: String! data: JSON }
interface Left { self: Thing }
interface Right { self: Thing }
type Thing implements Left & Right { name: String other: String self: Thing many(n: Int!): [Thing!]! text(bytes: Int!): String }
type Query {
  echo(json: JSON, jsons: [JSON], int: Int, float: Float, id: ID, text: String, flag: Boolean, color: Color, pick: Pick, boxes: [Box!]): JSON
  thing: Thing
  fail(code: String!): String
  many(n: Int!): [Thing!]!
}
type Mutation { fail(code: String!): String thing: Thing }
type Subscription { thing: Thing }
`

// executor is a small interpreter that uses gqlgen's run time as generated code does.
type executor struct {
	schema   *ast.Schema
	resolved atomic.Int64
}

func (x *executor) Schema() *ast.Schema { return x.schema }

func (*executor) Complexity(context.Context, string, string, int, map[string]any) (int, bool) {
	return 0, false
}

func (x *executor) Exec(ctx context.Context) graphql.ResponseHandler {
	operation := graphql.GetOperationContext(ctx).Operation
	events := 0
	return func(ctx context.Context) *graphql.Response {
		if events++; events > 2 {
			return nil
		}
		var data bytes.Buffer
		x.object(ctx, operation.SelectionSet).MarshalGQL(&data)
		return &graphql.Response{Data: data.Bytes()}
	}
}

func (x *executor) object(ctx context.Context, selections ast.SelectionSet) graphql.Marshaler {
	running := graphql.GetOperationContext(ctx)
	fields := graphql.CollectFields(running, selections, nil)
	object := graphql.NewFieldSet(fields)
	for i, field := range fields {
		object.Values[i] = graphql.ResolveField(ctx, running, field,
			func(context.Context, graphql.CollectedField) (*graphql.FieldContext, error) {
				return &graphql.FieldContext{Field: field}, nil
			},
			func(context.Context) (any, error) { return x.resolve(field.Name, field.ArgumentMap(running.Variables)) },
			nil, x.marshal, true, false)
	}
	return object
}

type thing struct{}

func (x *executor) resolve(name string, args map[string]any) (any, error) {
	x.resolved.Add(1)
	switch name {
	case "echo":
		return args, nil
	case "thing", "self":
		return thing{}, nil
	case "many":
		return make([]thing, args["n"].(int64)), nil
	case "text":
		return strings.Repeat("a", int(args["bytes"].(int64))), nil
	case "fail":
		switch code := args["code"].(string); code {
		case "panic":
			panic("secret panic")
		case "plain":
			return nil, errors.New("secret error")
		default:
			return nil, fault.At(fault.Wrap(errors.New("secret cause"), fault.Code(code), "it failed"), "code")
		}
	default:
		return name, nil
	}
}

func (x *executor) marshal(ctx context.Context, selections ast.SelectionSet, value any) graphql.Marshaler {
	switch value := value.(type) {
	case thing:
		return x.object(ctx, selections)
	case []thing:
		list := make(graphql.Array, len(value))
		for i := range list {
			list[i] = x.object(ctx, selections)
		}
		return list
	case string:
		return graphql.MarshalString(value)
	default:
		return graphql.MarshalAny(value)
	}
}

type fixture struct {
	t        *testing.T
	server   *gqlserver.Server
	endpoint *gqlserver.Endpoint
	executor *executor
	log      bytes.Buffer
}

func newExecutor(sdl string) *executor {
	return &executor{schema: gqlparser.MustLoadSchema(&ast.Source{Input: sdl})}
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, executor: newExecutor(fixtureSDL)}
	f.server = gqlserver.New(gqlserver.Options{Logger: slog.New(slog.NewTextHandler(&f.log, nil))})
	f.endpoint = f.server.Endpoint(f.executor)
	return f
}

type answer struct {
	gqlserver.Reply
	header http.Header
	Data   json.RawMessage
	Errors []struct {
		Message    string
		Path       []any
		Extensions struct {
			Code  fault.Code
			Input []string
		}
	}
}

// refused reports whether an error has the code and mentions the text.
func (a answer) refused(code fault.Code, text string) bool {
	for _, err := range a.Errors {
		if err.Extensions.Code == code && strings.Contains(err.Message, text) {
			return true
		}
	}
	return false
}

func (a answer) String() string {
	return http.StatusText(a.Status) + " " + string(a.Body[:min(len(a.Body), 600)])
}

func (f *fixture) send(r *http.Request) answer {
	f.t.Helper()
	var in, out bytes.Buffer
	got := answer{header: http.Header{}}
	if request, err := gqlserver.ReadRequest(r, &in); err != nil {
		got.Reply = f.server.Refuse(r.Context(), request, err, &out)
	} else {
		got.Reply = f.endpoint.Answer(r.Context(), request, &out)
	}
	got.SetHeaders(got.header)
	if err := json.Unmarshal(got.Body, &got); err != nil {
		f.t.Fatalf("the reply is not JSON: %v: %s", err, got)
	}
	return got
}

// post makes a JSON POST; headers are names and values in turn.
func post(body string, headers ...string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return r
}

func body(query, variables string) string {
	quoted, _ := json.Marshal(query)
	return `{"query":` + string(quoted) + `,"variables":` + variables + `}`
}

func (f *fixture) query(query string) answer {
	f.t.Helper()
	return f.send(post(body(query, "null")))
}
