package httpapi

import (
	"context"
	"net/http"
	"time"
)

const readyTimeout = 3 * time.Second

// health says that the process is alive, whatever the state of its store.
func (*api) health(w http.ResponseWriter, _ *http.Request) { sendText(w, http.StatusOK, "ok\n") }

// ready says whether the store answers.
func (a *api) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if err := a.service.Ready(ctx); err != nil {
		a.log.WarnContext(ctx, "not ready", "error", err)
		sendText(w, http.StatusServiceUnavailable, "the store is unavailable\n")
		return
	}
	sendText(w, http.StatusOK, "ok\n")
}

func sendText(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header()["Cache-Control"] = neverStore
	sendBody(w, status, []byte(text))
}
