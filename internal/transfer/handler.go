package transfer

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"log/slog"
	"math"
	"net/http"
	"os"
	"strings"
	"time"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/remote"
)

// Route is the pattern that Handler must be mounted at.
const Route = "POST /import/{forest}"

// stallTimeout takes the place of the server's timeouts, which would limit the size of an import.
const stallTimeout = time.Minute

// Handler imports what Send sends.
func Handler(service *forest.Service, log *slog.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		connection := http.NewResponseController(w)
		_ = connection.SetWriteDeadline(time.Time{})
		result, err := receive(r.Context(), service, r, patientReader{r.Body, connection})
		reply, status := remote.Reply{Data: result}, http.StatusOK
		if err != nil {
			reply, status = remote.Failure(err), statusOf(fault.From(err).Code)
		}
		if status >= http.StatusInternalServerError {
			log.ErrorContext(r.Context(), "import failed", "forest", r.PathValue("forest"), "error", err)
		}
		_ = connection.SetWriteDeadline(time.Now().Add(stallTimeout))
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(reply) // a client that has gone cannot be told
	})
}

func receive(ctx context.Context, service *forest.Service, r *http.Request, body io.Reader) (Result, error) {
	options, err := parseOptions(r.PathValue("forest"), r.URL.Query())
	if err != nil {
		return Result{}, err
	}
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if secret = strings.TrimSpace(secret); !strings.EqualFold(scheme, "Bearer") || secret == "" {
		return Result{}, fault.New(fault.Unauthenticated, `an import needs the header "Authorization: Bearer TOKEN"`)
	}
	session, err := service.Session(ctx, secret)
	if err == nil {
		_, err = admit(ctx, session, options)
	}
	if err != nil {
		return Result{}, err
	}

	spool, err := os.CreateTemp("", "treecms-import-")
	if err != nil {
		return Result{}, err
	}
	if os.Remove(spool.Name()) != nil { // where an open file can be unlinked, even a crash leaves nothing
		defer os.Remove(spool.Name())
	}
	defer spool.Close()
	if _, err := io.Copy(spool, body); err != nil {
		return Result{}, err
	}
	// The token may have been revoked during a long upload.
	if session, err = service.Session(ctx, secret); err != nil {
		return Result{}, err
	}
	return Import(ctx, session, func(context.Context) iter.Seq2[Page, error] {
		return readStream(io.NewSectionReader(spool, 0, math.MaxInt64))
	}, options)
}

// patientReader waits for a request's body as long as it keeps coming.
type patientReader struct {
	body       io.Reader
	connection *http.ResponseController
}

func (p patientReader) Read(buffer []byte) (int, error) {
	_ = p.connection.SetReadDeadline(time.Now().Add(stallTimeout))
	n, err := p.body.Read(buffer)
	_ = p.connection.SetReadDeadline(time.Time{})
	if err != nil && !errors.Is(err, io.EOF) {
		err = fault.Wrap(err, fault.BadRequest, "the upload broke off; nothing was imported")
	}
	return n, err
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
