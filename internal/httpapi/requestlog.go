package httpapi

import (
	"log/slog"
	"net/http"
	"time"
)

// withRequestLog logs each request at the debug level. The query string can hold content, and is left out.
func withRequestLog(log *slog.Logger, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !log.Enabled(r.Context(), slog.LevelDebug) {
			next.ServeHTTP(w, r)
			return
		}
		start := time.Now()
		observed := &observedWriter{ResponseWriter: w, status: http.StatusOK}
		next.ServeHTTP(observed, r)
		log.DebugContext(r.Context(), "request", "method", r.Method, "path", loggedPath(r), "status", observed.status,
			"bytes", observed.bytes, "duration", time.Since(start), "remote", r.RemoteAddr)
	})
}

type observedWriter struct {
	http.ResponseWriter
	status int
	bytes  int
}

func (w *observedWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *observedWriter) Write(body []byte) (int, error) {
	n, err := w.ResponseWriter.Write(body)
	w.bytes += n
	return n, err
}

// Unwrap lets an http.ResponseController reach the connection.
func (w *observedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
