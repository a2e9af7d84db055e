package remote

import (
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"treecms/internal/fault"
	"treecms/internal/spool"
)

// StallTimeout takes the place of the server's timeouts, which would limit the size of a transfer.
const StallTimeout = time.Minute

// Exchange is the server's side of a command's request, which may take any time as long as it moves.
type Exchange struct {
	*http.Request
	response   http.ResponseWriter
	connection *http.ResponseController
	streaming  bool
}

// Handler answers with what do returns, as Server.Post expects it, unless do has begun a Stream.
func Handler(log *slog.Logger, work string, do func(*Exchange) (any, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		x := &Exchange{Request: r, response: w, connection: http.NewResponseController(w)}
		_ = x.connection.SetWriteDeadline(time.Time{})
		_ = x.connection.SetReadDeadline(time.Time{})
		w.Header().Set("Cache-Control", "no-store")
		result, err := do(x)
		reply, status := Reply{Data: result}, http.StatusOK
		if err != nil {
			reply, status = Failure(err), statusOf(fault.From(err).Code)
		}
		if status >= http.StatusInternalServerError && r.Context().Err() == nil {
			log.ErrorContext(r.Context(), work+" failed", "forest", r.PathValue("forest"), "error", err)
		}
		_ = x.connection.SetWriteDeadline(time.Now().Add(StallTimeout))
		if x.streaming && err != nil {
			panic(http.ErrAbortHandler) // a body that ended well would pass for whole
		} else if !x.streaming {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(reply) // a client that has gone cannot be told
		}
	})
}

// Secret returns the bearer token, which every command needs.
func (x *Exchange) Secret() (string, error) {
	scheme, secret, _ := strings.Cut(x.Header.Get("Authorization"), " ")
	if secret = strings.TrimSpace(secret); !strings.EqualFold(scheme, "Bearer") || secret == "" {
		return "", fault.New(fault.Unauthenticated, `this needs the header "Authorization: Bearer TOKEN"`)
	}
	return secret, nil
}

// Spool takes the whole body into a temporary file, which lasts while use runs.
func (x *Exchange) Spool(use func(io.ReaderAt) error) error {
	file, err := spool.New()
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, PatientBody(x.connection, x.Body)); err != nil {
		return err
	}
	return use(file)
}

// Stream returns a writer of the response's body. Until its first use, an error can still be the answer.
func (x *Exchange) Stream(contentType string) io.Writer {
	x.response.Header().Set("Content-Type", contentType)
	return patientWriter{x}
}

// PatientBody waits for a request's body as long as it keeps coming.
func PatientBody(connection *http.ResponseController, body io.Reader) io.Reader {
	return patientReader{connection, body}
}

type patientReader struct {
	connection *http.ResponseController
	body       io.Reader
}

func (p patientReader) Read(buffer []byte) (int, error) {
	_ = p.connection.SetReadDeadline(time.Now().Add(StallTimeout))
	n, err := p.body.Read(buffer)
	_ = p.connection.SetReadDeadline(time.Time{})
	if err != nil && !errors.Is(err, io.EOF) {
		err = fault.Wrap(err, fault.BadRequest, "the upload broke off; nothing of it was kept")
	}
	return n, err
}

type patientWriter struct{ *Exchange }

func (p patientWriter) Write(data []byte) (int, error) {
	p.streaming = true
	_ = p.connection.SetWriteDeadline(time.Now().Add(StallTimeout))
	defer func() { _ = p.connection.SetWriteDeadline(time.Time{}) }()
	return p.response.Write(data)
}

func statusOf(code fault.Code) int {
	switch {
	case code == fault.Unauthenticated:
		return http.StatusUnauthorized
	case code == fault.Forbidden:
		return http.StatusForbidden
	case code == fault.BadRequest:
		return http.StatusBadRequest
	case code.Mendable() || code == fault.LimitExceeded:
		return http.StatusUnprocessableEntity
	case code == fault.Internal || code == fault.Corrupt:
		return http.StatusInternalServerError
	}
	return http.StatusServiceUnavailable
}
