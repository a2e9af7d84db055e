package httpapi

import (
	"net/http"

	"github.com/rs/cors"
)

// withCORS answers preflights and marks responses to pages from the origins, or from any if there are none.
// Requests that are not from a page skip it, so next must always name Origin in Vary.
func withCORS(origins []string, next http.Handler) http.Handler {
	forPages := cors.New(cors.Options{
		AllowedOrigins: origins,
		AllowedMethods: []string{http.MethodGet, http.MethodHead, http.MethodPost},
		AllowedHeaders: []string{"*"},
		ExposedHeaders: []string{"ETag", "Retry-After"},
		MaxAge:         7200,
	}).Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header["Origin"] == nil {
			next.ServeHTTP(w, r)
		} else {
			forPages.ServeHTTP(w, r)
		}
	})
}
