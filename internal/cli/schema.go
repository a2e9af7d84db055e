package cli

import (
	"context"
	"net/url"
	"strings"

	"treecms/internal/delivery"
	"treecms/internal/forest"
)

type schemaCommand struct {
	Forest string `required:"" help:"The forest."`
	At     string `default:"published" help:"The view: published, draft, editor:ID or revision:ID."`
	target
}

func (c *schemaCommand) Run(ctx context.Context, to console) error {
	at, err := delivery.ParseAt(c.At)
	if err != nil {
		return err
	}
	server, err := c.server()
	if err != nil {
		return err
	}
	var data struct{ SDL string }
	if server != nil {
		query := strings.NewReader(`{"query": "{ sdl: _sdl }"}`)
		err = server.Post(ctx, "graphql/"+url.PathEscape(c.Forest), url.Values{"at": {c.At}}, "application/json", query, &data)
	} else {
		err = withSession(ctx, c.Store, refuse, func(session *forest.Session) error {
			view, err := session.View(ctx, c.Forest, at, "")
			if err == nil {
				data.SDL = delivery.SDL(view)
			}
			return err
		})
	}
	to.printf("%s", data.SDL)
	return err
}
