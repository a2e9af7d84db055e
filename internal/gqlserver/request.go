package gqlserver

import (
	"bytes"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"treecms/internal/fault"
)

const (
	jsonType     = "application/json"
	responseType = "application/graphql-response+json"
)

// Request is a GraphQL request that has been read but not decoded. Requests with equal fields ask the
// same thing, so a cache can tell them apart without parsing them.
type Request struct {
	Get bool
	// Strict is set if the client prefers application/graphql-response+json, in which the HTTP status
	// shows whether the request could be run.
	Strict bool
	// Events is set if the client accepts an event stream, and OnlyEvents if it accepts nothing else.
	Events, OnlyEvents bool
	// Payload is the JSON body of a POST, or the query string of a GET.
	Payload []byte
}

// statusError is a fault that HTTP has a status of its own for.
type statusError struct {
	error
	status int
}

func (e statusError) Unwrap() error { return e.error }

func refusal(status int, format string, args ...any) error {
	return statusError{fault.New(fault.BadRequest, format, args...), status}
}

// ReadRequest reads r into buffer, which holds the payload from then on. On an error, pass both results
// to Server.Refuse.
func ReadRequest(r *http.Request, buffer *bytes.Buffer) (Request, error) {
	strict, acceptable := negotiate(r.Header["Accept"])
	request := Request{Get: r.Method == http.MethodGet || r.Method == http.MethodHead, Strict: strict}
	for _, accept := range r.Header["Accept"] {
		request.Events = request.Events || r.Method != http.MethodHead && strings.Contains(strings.ToLower(accept), eventsType)
	}
	request.OnlyEvents = request.Events && !acceptable
	var err error
	switch {
	case !request.Get && r.Method != http.MethodPost:
		err = refusal(http.StatusMethodNotAllowed, "send GraphQL requests by GET or POST")
	case !acceptable && !request.Events:
		err = refusal(http.StatusNotAcceptable, "the Accept header must allow %s or %s", responseType, jsonType)
	case request.Get:
		buffer.WriteString(r.URL.RawQuery)
	default:
		err = readBody(r, buffer)
	}
	if err == nil && buffer.Len() > MaxRequestBytes {
		err = tooLarge()
	}
	request.Payload = buffer.Bytes()
	return request, err
}

func tooLarge() error {
	return statusError{Exceeded("the request", MaxRequestBytes, "bytes"), http.StatusRequestEntityTooLarge}
}

// readBody accepts JSON alone. A page on another site cannot send that type without the server's consent,
// as it can a form.
func readBody(r *http.Request, buffer *bytes.Buffer) error {
	if contentType := r.Header.Get("Content-Type"); contentType != jsonType {
		mediaType, parameters, err := mime.ParseMediaType(contentType)
		if err != nil || mediaType != jsonType || !allowsUTF8(parameters) {
			return refusal(http.StatusUnsupportedMediaType, "the Content-Type of a POST must be %s, in UTF-8", jsonType)
		}
	}
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return refusal(http.StatusUnsupportedMediaType, "the request body must not be compressed")
	}
	if r.ContentLength > MaxRequestBytes {
		return tooLarge()
	}
	// The buffer grows with what arrives, not with what Content-Length promises.
	if _, err := buffer.ReadFrom(io.LimitReader(r.Body, MaxRequestBytes+1)); err != nil {
		return refusal(http.StatusBadRequest, "the request body did not arrive whole")
	}
	return nil
}

func allowsUTF8(parameters map[string]string) bool {
	charset := parameters["charset"]
	return charset == "" || strings.EqualFold(charset, "utf-8") || strings.EqualFold(charset, "utf8")
}

// negotiate chooses the response type. The newer one is used only for a client that names it, unless the
// client rules the older one out.
func negotiate(accept []string) (strict, acceptable bool) {
	header := strings.Join(accept, ",")
	if header == "" || header == "*/*" || header == jsonType {
		return false, true
	}
	plainQuality, strictQuality, anyQuality := -1.0, -1.0, 0.0
	for item := range strings.SplitSeq(header, ",") {
		mediaType, parameters, err := mime.ParseMediaType(item)
		if err != nil || !allowsUTF8(parameters) {
			continue
		}
		quality, err := strconv.ParseFloat(parameters["q"], 64)
		if err != nil {
			quality = 1
		}
		switch mediaType {
		case jsonType:
			plainQuality = quality
		case responseType:
			strictQuality = quality
		case "*/*", "application/*":
			anyQuality = max(anyQuality, quality)
		}
	}
	if plainQuality < 0 {
		plainQuality = anyQuality
	}
	if strictQuality < 0 && plainQuality == 0 {
		strictQuality = anyQuality
	}
	strict = strictQuality > 0 && strictQuality >= plainQuality
	return strict, strict || plainQuality > 0
}
