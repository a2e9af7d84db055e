package httpapi

import (
	"context"
	"io"
	"net/http"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"treecms/internal/admission"
	"treecms/internal/forest"
	"treecms/internal/gqlserver"
	"treecms/internal/telemetry"
)

// ticket returns a ticket for the session's token or, if it has none, for the request's address.
func (a *api) ticket(ctx context.Context, r *http.Request, session *forest.Session) (context.Context, *admission.Ticket) {
	return a.gates.Ticket(ctx, clientOf(r, session))
}

func clientOf(r *http.Request, session *forest.Session) string {
	if session != nil && session.Token() != nil {
		return session.Token().ID
	}
	return admission.Host(r.RemoteAddr)
}

// admitted runs work in a reader's slot. It should not write to the client, who may be slow.
func (a *api) admitted(r *http.Request, session *forest.Session, name string, work func(context.Context) error) error {
	ctx, ticket := a.ticket(r.Context(), r, session)
	if err := ticket.Read(ctx); err != nil {
		return err
	}
	defer ticket.Leave()
	ctx, span := telemetry.Start(ctx, name)
	defer span.End()
	return work(ctx)
}

// largeBody is a body that waits for room once it has proved large. So a promise alone reserves nothing.
type largeBody struct {
	io.ReadCloser
	api     *api
	client  string
	request *http.Request
	read    int
	held    int
	refusal error
}

// guardBody puts a largeBody into the request, or returns nil if its body is sure to be small.
func (a *api) guardBody(r *http.Request) *largeBody {
	if r.ContentLength >= 0 && r.ContentLength <= admission.SmallBody {
		return nil
	}
	body := &largeBody{ReadCloser: r.Body, api: a, request: r}
	r.Body = body
	return body
}

func (b *largeBody) Read(into []byte) (int, error) {
	if b.read > admission.SmallBody && b.held == 0 {
		size := int(b.request.ContentLength)
		if size < 0 {
			size = gqlserver.MaxRequestBytes
		}
		// Behind a proxy all have one address, and callers with a token must not wait for anonymous ones.
		session, _ := b.api.session(b.request.Context(), b.request.Header["Authorization"]) // a bad token is refused later
		b.client = clientOf(b.request, session)
		if b.refusal = b.api.gates.Bodies.Enter(b.request.Context(), b.client, size); b.refusal != nil {
			return 0, b.refusal
		}
		b.held = size
	}
	n, err := b.ReadCloser.Read(into)
	b.read += n
	return n, err
}

// explain returns the gate's refusal, if that is why reading failed.
func (b *largeBody) explain(err error) error {
	if b != nil && b.refusal != nil {
		return b.refusal
	}
	return err
}

func (b *largeBody) release() {
	if b == nil {
		return
	}
	b.request.Body = b.ReadCloser // the server looks at its own body to learn whether the connection can be used again
	if b.held > 0 {
		b.api.gates.Bodies.Leave(b.client, b.held)
	}
}

// admittedSchema gives each operation the slot that its kind calls for, whatever transport it came by.
type admittedSchema struct{ graphql.ExecutableSchema }

func (s admittedSchema) Exec(ctx context.Context) graphql.ResponseHandler {
	operation, ticket := graphql.GetOperationContext(ctx), admission.TicketOf(ctx)
	kind, respond := operation.Operation.Operation, s.ExecutableSchema.Exec(ctx)
	return func(ctx context.Context) *graphql.Response {
		defer ticket.Leave()
		var err error
		switch kind {
		case ast.Subscription: // an event takes no slot
			ticket.Count(true)
			return respond(ctx)
		case ast.Mutation:
			operation.ResolverMiddleware = payloadsOnly(ticket, operation.ResolverMiddleware)
			err = ticket.Write(ctx)
		default:
			err = ticket.Read(ctx)
		}
		if err != nil {
			graphql.AddError(ctx, err)
			return &graphql.Response{}
		}
		ctx, span := telemetry.Start(ctx, string(kind))
		defer span.End()
		response := respond(ctx)
		describe(ctx, span, operation.Operation)
		return response
	}
}

// payloadsOnly counts what a mutation's answer loads, but not the change itself: a migration may walk a whole forest.
func payloadsOnly(ticket *admission.Ticket, resolve graphql.FieldMiddleware) graphql.FieldMiddleware {
	return func(ctx context.Context, next graphql.Resolver) (any, error) {
		if graphql.GetFieldContext(ctx).Object == "Mutation" {
			ticket.Count(false)
			defer ticket.Count(true)
		}
		return resolve(ctx, next)
	}
}

// describe tells a trace which operation ran and whether it failed. Its text and its errors can hold content.
func describe(ctx context.Context, span trace.Span, operation *ast.OperationDefinition) {
	if !span.IsRecording() {
		return
	}
	span.SetAttributes(attribute.String("graphql.operation.type", string(operation.Operation)), attribute.String("graphql.operation.name", operation.Name))
	if len(graphql.GetErrors(ctx)) > 0 {
		span.SetStatus(codes.Error, "")
	}
}
