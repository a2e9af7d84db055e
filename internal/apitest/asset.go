package apitest

import (
	"fmt"
	"net/http"
)

// Upload stores a file, and returns the answer.
func (s Site) Upload(file string) *Response {
	s.t.Helper()
	response := s.HTTP(http.MethodPost, "/assets/"+s.Name, file)
	response.HasStatus(http.StatusCreated)
	return response
}

// Show uploads a file, publishes a page that links to it, and returns its address.
func (s Site) Show(page, file string) string {
	s.t.Helper()
	url := s.Upload(file).String("url")
	s.Edit(Add(page, fmt.Sprintf(`{body: "![](%s)"}`, url))).OK()
	s.Publish()
	return url
}

// HasStatus asserts the status, and headers as name and value in turn.
func (r *Response) HasStatus(status int, headers ...string) *Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("want status %d, got %d: %.200q", status, r.Status, r.Body)
	}
	for i := 0; i < len(headers); i += 2 {
		if got := r.Header.Get(headers[i]); got != headers[i+1] {
			r.t.Errorf("%s: got %q, want %q", headers[i], got, headers[i+1])
		}
	}
	return r
}
