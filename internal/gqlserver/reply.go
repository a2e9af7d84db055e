package gqlserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"treecms/internal/fault"
)

// Reply is the answer to a Request, ready to send.
type Reply struct {
	Status int
	Body   []byte
	// Reusable is set for a query that ran without errors: the same content gives the same reply again.
	Reusable bool
	// Stream, if it is set, takes the place of all else: it sends an event stream, and returns when that ends.
	Stream func(http.ResponseWriter)

	strict bool
	allow  string
}

// These are shared by all responses, and have no spare capacity for an append to write into.
var (
	jsonHeader     = []string{jsonType + "; charset=utf-8"}
	responseHeader = []string{responseType + "; charset=utf-8"}
)

// SetHeaders sets the content type, and the headers that the reply's status calls for.
func (r Reply) SetHeaders(header http.Header) {
	header["Content-Type"] = jsonHeader
	if r.strict {
		header["Content-Type"] = responseHeader
	}
	switch r.Status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", `Bearer error="invalid_token"`)
	case http.StatusMethodNotAllowed:
		header.Set("Allow", r.allow)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		header.Set("Retry-After", "1")
	}
}

// Answer runs the request. The reply's body is written to buffer, which must be empty.
func (e *Endpoint) Answer(ctx context.Context, request Request, buffer *bytes.Buffer) Reply {
	params, err := request.decode()
	if err != nil {
		return e.server.Refuse(ctx, request, err, buffer)
	}
	prepared, errs := e.accept(ctx, params)
	if errs != nil && request.OnlyEvents {
		return e.eventsReply(ctx, request, nil, errs)
	} else if errs != nil {
		return request.reply(request.statusBeforeRunning(codeOf(errs[0])), &graphql.Response{Errors: errs}, buffer)
	}
	kind := prepared.Operation.Operation
	switch {
	case kind == ast.Mutation && request.Get:
		reply := e.server.Refuse(ctx, request, refusal(http.StatusMethodNotAllowed, "send mutations by POST"), buffer)
		reply.allow = http.MethodPost
		return reply
	case request.OnlyEvents || request.Events && kind == ast.Subscription:
		return e.eventsReply(ctx, request, prepared, nil)
	case kind == ast.Subscription:
		return e.server.Refuse(ctx, request, refusal(http.StatusBadRequest, "a subscription needs a streaming transport: a WebSocket, or \"Accept: text/event-stream\""), buffer)
	}
	run, ctx := e.dispatch(ctx, prepared)
	response := run.next(ctx)
	status := statusAfterRunning(prepared.Operation, response)
	if status != http.StatusOK {
		response.Data = nil
	}
	reply := request.reply(status, response, buffer)
	reply.Reusable = kind == ast.Query && len(response.Errors) == 0
	return reply
}

// Refuse answers a request that cannot be run, such as one that ReadRequest rejected or one with a bad token.
func (s *Server) Refuse(ctx context.Context, request Request, err error, buffer *bytes.Buffer) Reply {
	errs := s.presenter().list(ctx, err)
	status := statusOf(codeOf(errs[0]))
	if own, ok := errors.AsType[statusError](err); ok {
		status = own.status
	}
	reply := request.reply(status, &graphql.Response{Errors: errs}, buffer)
	reply.allow = "GET, HEAD, POST"
	return reply
}

func statusOf(code fault.Code) int {
	switch code {
	case fault.Unauthenticated:
		return http.StatusUnauthorized
	case fault.Forbidden:
		return http.StatusForbidden
	case fault.NotFound:
		return http.StatusNotFound
	case fault.Overloaded:
		return http.StatusTooManyRequests
	case fault.Unavailable:
		return http.StatusServiceUnavailable
	case fault.Internal, fault.Corrupt:
		return http.StatusInternalServerError
	default:
		return http.StatusBadRequest
	}
}

// statusBeforeRunning is for a well-formed request whose query or variables were refused. Clients of plain
// JSON take any status but 200 for a proxy's, and some stop using persisted queries after a 400.
func (r Request) statusBeforeRunning(code fault.Code) int {
	status := statusOf(code)
	if status == http.StatusBadRequest && (!r.Strict || code == persistedQueryNotFound) {
		return http.StatusOK
	}
	return status
}

// statusAfterRunning is 200 unless the whole request should be sent again. Clients and proxies do repeat
// after 429 and 503, so a mutation gets those only if no part of it can have been applied.
func statusAfterRunning(operation *ast.OperationDefinition, response *graphql.Response) int {
	for _, err := range response.Errors {
		code := codeOf(err)
		if (code == fault.Unavailable || code == fault.Overloaded) && (operation.Operation == ast.Query || failedWhole(operation, err)) {
			return statusOf(code)
		}
	}
	if response.Data == nil {
		return http.StatusInternalServerError
	}
	return http.StatusOK
}

func failedWhole(mutation *ast.OperationDefinition, err *gqlerror.Error) bool {
	fields, _ := width(mutation.SelectionSet)
	return len(err.Path) == 0 || len(err.Path) == 1 && fields == 1
}

func (r Request) reply(status int, response *graphql.Response, buffer *bytes.Buffer) Reply {
	buffer.Grow(len(response.Data) + len(`{"data":}`))
	buffer.WriteByte('{')
	if len(response.Errors) > 0 {
		buffer.WriteString(`"errors":`)
		buffer.Write(encodeErrors(response.Errors))
		if response.Data != nil {
			buffer.WriteByte(',')
		}
	}
	if response.Data != nil {
		buffer.WriteString(`"data":`)
		buffer.Write(response.Data)
	}
	buffer.WriteByte('}')
	return Reply{Status: status, Body: buffer.Bytes(), strict: r.Strict}
}

func encodeErrors(errs gqlerror.List) []byte {
	encoded, err := json.Marshal(errs)
	if err != nil { // an executor put something that is not JSON into an error's extensions
		return []byte(`[{"message":"internal error","extensions":{"code":"INTERNAL"}}]`)
	}
	return encoded
}
