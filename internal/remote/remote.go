// Package remote is the commands' client of a running server.
//
// The server's errors come back with their codes. The token goes only to the address given: no
// redirect is followed.
package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"treecms/internal/fault"
)

// Server is an address and a token.
type Server struct {
	base  *url.URL
	token string
}

// New takes the server's address, or that of its GraphQL endpoint.
func New(address, token string) (*Server, error) {
	base, err := url.Parse(strings.TrimSuffix(strings.TrimSuffix(address, "/"), "/graphql"))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fault.New(fault.BadRequest, "the server's address must look like http://127.0.0.1:8080")
	}
	return &Server{base: base, token: strings.TrimSpace(token)}, nil
}

// Reply is the shape of every response, which is that of GraphQL.
type Reply struct {
	Data   any     `json:"data,omitempty"`
	Errors []Error `json:"errors,omitempty"`
}

// Error is an error in a Reply.
type Error struct {
	Message    string `json:"message"`
	Extensions struct {
		Code fault.Code `json:"code"`
	} `json:"extensions"`
}

// Failure is the reply that carries what a caller may see of err.
func Failure(err error) Reply {
	coded := fault.From(err)
	wire := Error{Message: coded.Message}
	wire.Extensions.Code = coded.Code
	return Reply{Errors: []Error{wire}}
}

var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Post sends a body, which the server may refuse unread, and decodes the reply's data.
func (s *Server) Post(ctx context.Context, path string, query url.Values, contentType string, body io.Reader, data any) error {
	address := s.base.JoinPath(path)
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("Expect", "100-continue")
	response, err := client.Do(request)
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		return fault.Wrap(network, fault.Unavailable, "cannot reach the server")
	} else if err != nil {
		return fault.Wrap(err, fault.OutcomeUnknown, "the server did not answer, so the request may or may not have been applied")
	}
	defer response.Body.Close()
	reply := Reply{Data: data}
	err = json.NewDecoder(response.Body).Decode(&reply)
	switch {
	case err == nil && len(reply.Errors) > 0:
		return fault.New(reply.Errors[0].Extensions.Code, "%s", reply.Errors[0].Message)
	case err != nil || response.StatusCode != http.StatusOK:
		return fault.New(fault.Unavailable, "%s answered %q, and not as TreeCMS does", s.base.Redacted(), response.Status)
	}
	return nil
}

// GraphQL runs one operation.
func (s *Server) GraphQL(ctx context.Context, query string, variables map[string]any, data any) error {
	body, err := json.Marshal(map[string]any{"query": query, "variables": variables})
	if err != nil {
		return err
	}
	return s.Post(ctx, "graphql", nil, "application/json", bytes.NewReader(body), data)
}
