package httpapi

import (
	"context"
	"net/http"
	"strings"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/gqlserver"
	"treecms/resolver"
)

func (a *api) graphql(w http.ResponseWriter, r *http.Request) {
	if gqlserver.WantsSocket(r) {
		a.fixed.ServeSocket(w, r, a.origins, func(ctx context.Context, authorization []string) (context.Context, error) {
			session, err := a.session(ctx, authorization)
			return resolver.WithSession(ctx, session), err
		})
		return
	}
	in, out := takeBuffer(), takeBuffer()
	defer releaseBuffer(in)
	defer releaseBuffer(out)
	ctx := r.Context()
	// The session starts once the body has arrived, so a slow upload cannot outlast its token.
	request, err := gqlserver.ReadRequest(r, in)
	var session *forest.Session
	if err == nil {
		session, err = a.session(ctx, r.Header["Authorization"])
	}
	if err != nil {
		sendReply(w, r, a.server.Refuse(ctx, request, err, out))
		return
	}
	sendReply(w, r, a.fixed.Answer(resolver.WithSession(ctx, session), request, out))
}

// session authenticates a request. A malformed Authorization header is refused, not taken for anonymity.
func (a *api) session(ctx context.Context, authorization []string) (*forest.Session, error) {
	var secret string
	if authorization != nil {
		scheme, rest, _ := strings.Cut(authorization[0], " ")
		if secret = strings.TrimSpace(rest); len(authorization) > 1 || secret == "" || !strings.EqualFold(scheme, "Bearer") {
			return nil, fault.New(fault.Unauthenticated, `send the token in one header, as "Authorization: Bearer TOKEN"`)
		}
	}
	return a.service.Session(ctx, secret)
}
