package gqlserver

import (
	"context"
	"errors"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

// accept does everything short of running the operation.
func (e *Endpoint) accept(ctx context.Context, params *graphql.RawParams) (*graphql.OperationContext, gqlerror.List) {
	prepared := &graphql.OperationContext{
		OperationName:          params.OperationName,
		Extensions:             params.Extensions,
		Headers:                params.Headers,
		RecoverFunc:            recovered,
		RootResolverMiddleware: resolveRoot,
	}
	if err := e.prepare(ctx, prepared, params); err != nil {
		return prepared, e.server.presenter().list(ctx, err)
	}
	return prepared, nil
}

func resolveRoot(ctx context.Context, next graphql.RootResolver) graphql.Marshaler { return next(ctx) }

func (s *Server) presenter() *presenter { return &presenter{log: s.log} }

func (e *Endpoint) prepare(ctx context.Context, prepared *graphql.OperationContext, params *graphql.RawParams) (err error) {
	defer func() {
		if reason := recover(); reason != nil {
			err = recovered(ctx, reason)
		}
	}()
	if prepared.RawQuery, err = e.server.queryText(params); err != nil {
		return err
	}
	doc, err := e.document(prepared.RawQuery)
	if err != nil {
		return err
	}
	op, err := doc.operation(params.OperationName)
	if err != nil {
		return err
	}
	prepared.Doc, prepared.Operation = doc.ast, op.definition
	if op.plan != nil {
		prepared.Stats.SetExtension(planExtension, op.plan)
	}
	prepared.Variables, err = coerceVariables(e.schema, doc, op, params.Variables)
	return err
}

// dispatch starts an operation. Its next method returns one response for a query or a mutation, one for each event of
// a subscription, and then nil.
func (e *Endpoint) dispatch(ctx context.Context, prepared *graphql.OperationContext) (*execution, context.Context) {
	run := &execution{endpoint: e, stream: prepared.Operation.Operation == ast.Subscription}
	prepared.ResolverMiddleware = run.budget.resolve
	if run.stream {
		ctx = context.WithValue(ctx, executionKey{}, run)
	}
	return run, graphql.WithOperationContext(ctx, prepared)
}

type execution struct {
	endpoint  *Endpoint
	budget    budget
	stream    bool
	responses graphql.ResponseHandler
	done      bool
	began     func()                      // if set, told that a subscription's resolver has accepted it
	await     func(context.Context) error // see Feed
}

func (x *execution) next(ctx context.Context) (response *graphql.Response) {
	if x.done {
		return nil
	}
	x.done = !x.stream
	x.budget.reset()
	errs := x.endpoint.server.presenter()
	ctx = graphql.WithResponseContext(ctx, errs.present, recovered)
	defer func() {
		if reason := recover(); reason != nil {
			response = x.fail(ctx, recovered(ctx, reason))
		}
	}()
	if err := ctx.Err(); err != nil {
		if x.stream {
			return nil
		}
		return x.fail(ctx, err)
	}
	if x.responses == nil {
		x.responses = x.endpoint.executor.Exec(ctx)
		if graphql.GetErrors(ctx) != nil {
			return x.fail(ctx, nil)
		}
		if x.began != nil {
			x.began()
		}
	}
	if x.await != nil {
		if err := x.await(ctx); ctx.Err() != nil {
			return nil
		} else if err != nil {
			return x.fail(ctx, err)
		}
	}
	if response = x.responses(ctx); response == nil {
		if x.stream {
			return nil
		}
		return x.fail(ctx, errors.Join(errors.New("the executor gave no response"), ctx.Err()))
	}
	for _, err := range response.Errors {
		graphql.AddError(ctx, err)
	}
	response.Errors = graphql.GetErrors(ctx)
	return response
}

// fail ends the operation with the errors so far, and err if it is not nil.
func (x *execution) fail(ctx context.Context, err error) *graphql.Response {
	x.done = true
	graphql.AddError(ctx, err)
	return &graphql.Response{Errors: graphql.GetErrors(ctx)}
}
