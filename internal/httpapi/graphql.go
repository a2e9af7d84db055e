package httpapi

import (
	"net/http"
	"strings"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/gqlserver"
	"treecms/resolver"
)

func (a *api) graphql(w http.ResponseWriter, r *http.Request) {
	in, out := takeBuffer(), takeBuffer()
	defer releaseBuffer(in)
	defer releaseBuffer(out)
	ctx := r.Context()
	// The session starts once the body has arrived, so a slow upload cannot outlast its token.
	request, err := gqlserver.ReadRequest(r, in)
	var session *forest.Session
	if err == nil {
		session, err = a.session(r)
	}
	if err != nil {
		sendReply(w, r, a.server.Refuse(ctx, request, err, out))
		return
	}
	sendReply(w, r, a.fixed.Answer(resolver.WithSession(ctx, session), request, out))
}

// session authenticates a request. A malformed Authorization header is refused, not taken for anonymity.
func (a *api) session(r *http.Request) (*forest.Session, error) {
	var secret string
	if values := r.Header["Authorization"]; values != nil {
		scheme, rest, _ := strings.Cut(values[0], " ")
		if secret = strings.TrimSpace(rest); len(values) > 1 || secret == "" || !strings.EqualFold(scheme, "Bearer") {
			return nil, fault.New(fault.Unauthenticated, `send the token in one header, as "Authorization: Bearer TOKEN"`)
		}
	}
	return a.service.Session(r.Context(), secret)
}
