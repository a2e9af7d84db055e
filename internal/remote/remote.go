// Package remote is the commands' client of a running server.
//
// The server's errors come back with their codes. The token goes only to the address given: no
// redirect is followed.
package remote

import (
	"bytes"
	"cmp"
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
	response, err := s.send(ctx, http.MethodPost, path, query, http.Header{"Content-Type": {contentType}, "Expect": {"100-continue"}}, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return s.decode(response, data)
}

// Get gives read the body of a download, if it has the type expected.
func (s *Server) Get(ctx context.Context, path string, query url.Values, contentType string, read func(io.Reader) error) error {
	response, err := s.send(ctx, http.MethodGet, path, query, http.Header{}, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != contentType {
		return cmp.Or(s.decode(response, nil), s.errStranger(response))
	}
	return read(download{response.Body})
}

type download struct{ io.Reader }

func (d download) Read(buffer []byte) (int, error) {
	n, err := d.Reader.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fault.New(fault.Unavailable, "the download broke off (%v); the server's log may say why", err)
	}
	return n, err
}

func (s *Server) send(ctx context.Context, method, path string, query url.Values, header http.Header, body io.Reader) (*http.Response, error) {
	address := s.base.JoinPath(path)
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, method, address.String(), body)
	if err != nil {
		return nil, err
	}
	request.Header = header
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := client.Do(request)
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		return nil, fault.Wrap(network, fault.Unavailable, "cannot reach the server")
	} else if err != nil && method == http.MethodGet {
		return nil, fault.Wrap(err, fault.Unavailable, "the server did not answer")
	} else if err != nil {
		return nil, fault.Wrap(err, fault.OutcomeUnknown, "the server did not answer, so the request may or may not have been applied")
	}
	return response, nil
}

func (s *Server) errStranger(response *http.Response) error {
	return fault.New(fault.Unavailable, "%s answered %q, and not as TreeCMS does", s.base.Redacted(), response.Status)
}

func (s *Server) decode(response *http.Response, data any) error {
	reply := Reply{Data: data}
	err := json.NewDecoder(response.Body).Decode(&reply)
	switch {
	case err == nil && len(reply.Errors) > 0:
		return fault.New(reply.Errors[0].Extensions.Code, "%s", reply.Errors[0].Message)
	case err != nil || response.StatusCode != http.StatusOK:
		return s.errStranger(response)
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
