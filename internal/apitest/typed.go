package apitest

import (
	"net/http"
	"net/url"
)

// TypedPath is the address of the forest's typed schema, in a view such as "draft", or the published one for "".
func (s Site) TypedPath(at string) string {
	path := "/graphql/" + url.PathEscape(s.Name)
	if at != "" {
		path += "?at=" + url.QueryEscape(at)
	}
	return path
}

// Typed posts a request to the typed schema, which may fail.
func (s Site) Typed(at, query string, vars ...Vars) *Response {
	s.t.Helper()
	return s.HTTP(http.MethodPost, s.TypedPath(at), Request(query, vars...))
}
