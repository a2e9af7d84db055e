package httpapi

import (
	"context"
	"net/http"
	"net/url"

	"treecms/internal/delivery"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/gqlserver"
)

const typedPath = graphqlPath + "/{forest}"

// typed returns the handler of every forest's typed schema. The view is opened before the query is looked at, so whoever
// may not read it learns nothing of its types.
func (a *api) typed() http.Handler {
	endpoints := delivery.NewEndpoints(a.server)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scratch := takeBuffer()
		defer releaseBuffer(scratch)
		a.answer(w, r, func(r *http.Request, session *forest.Session) (context.Context, *gqlserver.Endpoint, bool, error) {
			at, err := requestedAt(r.URL.RawQuery)
			if err != nil {
				return nil, nil, false, err
			}
			view, err := session.View(r.Context(), r.PathValue("forest"), at, "")
			if err != nil {
				return nil, nil, false, err
			}
			endpoint, err := endpoints.For(r.Context(), view)
			return delivery.WithView(r.Context(), view, scratch), endpoint, true, err
		})
	})
}

func requestedAt(rawQuery string) (forest.At, error) {
	if rawQuery == "" {
		return forest.At{}, nil
	}
	switch parameters, err := url.ParseQuery(rawQuery); {
	case err != nil:
		return forest.At{}, fault.New(fault.BadRequest, "the query string is malformed: %v", err)
	case len(parameters["at"]) > 1:
		return forest.At{}, fault.New(fault.BadRequest, "at is given more than once")
	case parameters.Has("at"):
		return delivery.ParseAt(parameters.Get("at"))
	default:
		return forest.At{}, nil
	}
}
