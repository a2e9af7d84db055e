package httpapi

import (
	"context"
	"net/http"
	"strings"

	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/gqlserver"
	"treecms/resolver"
)

func (a *api) graphql(w http.ResponseWriter, r *http.Request) {
	if gqlserver.WantsSocket(r) {
		a.fixed.ServeSocket(w, r, a.origins, func(ctx context.Context, authorization []string) (context.Context, error) {
			session, err := a.session(ctx, authorization)
			if err != nil {
				return ctx, err
			}
			ctx, _ = a.ticket(ctx, r, session)
			return resolver.WithSession(ctx, session), nil
		})
		return
	}
	a.answer(w, r, a.fixedSchema)
}

// schemaFor chooses the endpoint for a request, and the context to run it in. repeatable says that the answer will
// depend on nothing but the revisions that the session reads.
type schemaFor func(r *http.Request, session *forest.Session) (ctx context.Context, e *gqlserver.Endpoint, repeatable bool, err error)

// fixedSchema's answers are not repeatable with preview rights, which reach things that no revision holds, such as
// fresh uploads and the state of webhooks.
func (a *api) fixedSchema(r *http.Request, session *forest.Session) (context.Context, *gqlserver.Endpoint, bool, error) {
	token := session.Token()
	return resolver.WithSession(r.Context(), session), a.fixed, token == nil || token.Role < auth.Preview, nil
}

// answer serves a GraphQL request to any schema.
func (a *api) answer(w http.ResponseWriter, r *http.Request, choose schemaFor) {
	in, out := takeBuffer(), takeBuffer()
	defer releaseBuffer(in)
	defer releaseBuffer(out)
	// The session starts once the body has arrived, so a slow upload cannot outlast its token.
	body := a.guardBody(r)
	defer body.release()
	request, err := gqlserver.ReadRequest(r, in)
	var session *forest.Session
	if err == nil {
		session, err = a.session(r.Context(), r.Header["Authorization"])
	}
	if err != nil {
		sendReply(w, r, a.server.Refuse(r.Context(), request, body.explain(err), out))
		return
	}
	q := questionOf(r, request, session)
	if cached := a.responses.get(r.Context(), q, request.Payload, session); cached != nil {
		cached.send(w, r)
		return
	}
	var reply gqlserver.Reply
	err = a.admitted(r, session, "graphql", func(ctx context.Context) error {
		ctx, endpoint, repeatable, err := choose(r.WithContext(ctx), session)
		if err != nil {
			return err
		}
		reply = endpoint.Answer(ctx, request, out)
		if reply.Stream != nil && endpoint != a.fixed {
			reply.Stream(w) // a typed schema has only queries, and this is when one runs
			reply.Stream = func(http.ResponseWriter) {}
		} else if repeatable {
			a.responses.put(q, request.Payload, session, reply)
		}
		return nil
	})
	if err != nil {
		reply = a.server.Refuse(r.Context(), request, err, out)
	}
	sendReply(w, r, reply)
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
