package cli

import (
	"cmp"
	"context"
	"fmt"
	"text/tabwriter"
	"time"

	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/internal/forest"
)

type tokenCommand struct {
	Create tokenCreateCommand `cmd:"" help:"Create a token, and print its secret."`
	List   tokenListCommand   `cmd:"" help:"List the tokens."`
	Revoke tokenRevokeCommand `cmd:"" help:"Revoke a token."`
}

type tokenCreateCommand struct {
	Name    string  `arg:"" help:"What the token is for. It is also the author of what the token writes."`
	Role    string  `required:"" help:"read, preview, edit, publish or admin. Each includes those before it."`
	Forest  *string `help:"The only forest that the token opens. The default is all of them."`
	Expires string  `help:"A day (2030-01-31, in UTC) or an RFC 3339 time. The default is never." placeholder:"WHEN"`
	target
}

func (c *tokenCreateCommand) Run(ctx context.Context, to console) (err error) {
	request := forest.TokenRequest{Name: c.Name}
	if c.Forest != nil {
		// An unset variable in a script must not widen the token.
		if request.Forest = *c.Forest; request.Forest == "" {
			return fault.New(fault.BadRequest, "--forest is empty: name a forest, or leave the flag out for all of them")
		}
	}
	if request.Role, err = auth.ParseRole(c.Role); err != nil {
		return fault.Wrap(err, fault.BadRequest, "--role")
	}
	if request.Expires, err = parseExpiry(c.Expires); err != nil {
		return err
	}
	return c.withTokens(ctx, create, func(tokens tokenManager) error {
		token, secret, err := tokens.CreateToken(ctx, request)
		if err == nil {
			fmt.Fprintf(to.err, "Created token %s. Its secret is shown only once.\n", token.ID)
			to.printf("%s\n", secret)
		}
		return err
	})
}

func parseExpiry(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if when, err := time.Parse(layout, text); err == nil {
			return when, nil
		}
	}
	return time.Time{}, fault.New(fault.BadRequest, "--expires: write %q as 2030-01-31 or 2030-01-31T09:00:00Z", text)
}

type tokenListCommand struct{ target }

func (c *tokenListCommand) Run(ctx context.Context, to console) error {
	return c.withTokens(ctx, refuse, func(tokens tokenManager) error {
		list, err := tokens.Tokens(ctx)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(to.out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ID\tROLE\tFOREST\tEXPIRES\tNAME")
		for _, token := range list {
			expires := "never"
			if !token.Expires.IsZero() {
				expires = token.Expires.UTC().Format(time.RFC3339)
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", token.ID, token.Role, printable(cmp.Or(token.ForestName, "(all)")), expires, printable(token.Name))
		}
		return table.Flush()
	})
}

type tokenRevokeCommand struct {
	ID string `arg:"" help:"The token's ID, as the list shows it."`
	target
}

func (c *tokenRevokeCommand) Run(ctx context.Context, to console) error {
	return c.withTokens(ctx, refuse, func(tokens tokenManager) error {
		err := tokens.RevokeToken(ctx, c.ID)
		if err == nil {
			to.printf("Revoked token %s.\n", c.ID)
		}
		return err
	})
}

// tokenManager is a session on a store, or a running server.
type tokenManager interface {
	CreateToken(context.Context, forest.TokenRequest) (*auth.Token, string, error)
	Tokens(context.Context) ([]*auth.Token, error)
	RevokeToken(ctx context.Context, id string) error
}

func (t target) withTokens(ctx context.Context, missing ifMissing, do func(tokenManager) error) error {
	server, err := t.server()
	if err != nil {
		return err
	} else if server != nil {
		return do(remoteTokens{server})
	}
	return withSession(ctx, t.Store, missing, func(session *forest.Session) error { return do(session) })
}
