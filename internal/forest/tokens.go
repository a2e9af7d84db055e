package forest

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/google/uuid"

	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/internal/tree"
)

const (
	tokens   = table[auth.Token]("token/")
	installs = table[install]("install")
)

// install records that a store has had its first start.
type install struct {
	Given string // the ID of the token that an operator last gave at a start
}

// TokenRequest describes a new token.
type TokenRequest struct {
	Name    string
	Role    auth.Role
	Forest  string    // "" for all
	Expires time.Time // zero for never
}

// CreateToken makes a token and returns its secret, which cannot be had again.
// The admin of one forest can make tokens for that forest only.
func (s *Session) CreateToken(ctx context.Context, r TokenRequest) (*auth.Token, string, error) {
	secret := auth.NewSecret()
	token := newToken(secret, r.Name, r.Role)
	token.Expires = r.Expires
	if r.Forest != "" {
		info, err := s.open(ctx, r.Forest, auth.Admin)
		if err != nil {
			return nil, "", fault.At(err, "forest")
		}
		token.Forest, token.ForestName = info.ID, info.Name
	}
	switch {
	case !s.manages(token):
		return nil, "", s.token.Refusal(auth.Admin)
	case r.Name == "" || len(r.Name) > tree.MaxName || strings.ContainsFunc(r.Name, unicode.IsControl):
		return nil, "", fault.At(fault.New(fault.Invalid, "a token's name needs 1 to %d bytes, and no control characters", tree.MaxName), "name")
	case !r.Expires.IsZero() && !r.Expires.After(token.Created):
		return nil, "", fault.At(fault.New(fault.Invalid, "the token would have expired already"), "expires")
	}
	err := s.changeCatalog(ctx, func(ctx context.Context, c *commit) error {
		if r.Forest != "" {
			if err := (&Info{ID: token.Forest, Name: token.ForestName}).stillListed(ctx, c.stored()); err != nil {
				return err
			}
		}
		return tokens.set(ctx, c, token.ID, token)
	})
	if err != nil {
		return nil, "", err
	}
	return token, secret, nil
}

func newToken(secret, name string, role auth.Role) *auth.Token {
	token := &auth.Token{Name: name, Role: role, Created: storedNow()}
	token.ID, token.Hash = auth.Digest(secret)
	return token
}

func (s *Session) manages(token *auth.Token) bool {
	return s.token.RoleIn(token.Forest, false) >= auth.Admin
}

// Tokens lists the tokens that the caller manages, oldest first.
func (s *Session) Tokens(ctx context.Context) ([]*auth.Token, error) {
	if err := s.Need(auth.Admin); err != nil {
		return nil, err
	}
	list, err := tokens.list(ctx, s.catalog.Load().records, "")
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(list, func(a, b *auth.Token) int { return a.Created.Compare(b.Created) })
	return slices.DeleteFunc(list, func(token *auth.Token) bool { return !s.manages(token) }), nil
}

// RevokeToken ends a token. Once it returns, no server accepts the token.
func (s *Session) RevokeToken(ctx context.Context, id string) error {
	if err := s.Need(auth.Admin); err != nil {
		return err
	}
	return s.changeCatalog(ctx, func(ctx context.Context, c *commit) error {
		token, err := tokens.get(ctx, c.stored(), id)
		if err != nil {
			return err
		} else if token == nil || !s.manages(token) {
			return fault.At(fault.New(fault.NotFound, "there is no token %.60q", id), "id")
		}
		return tokens.set(ctx, c, id, nil)
	})
}

// EnsureAdmin gives a starting server its admin token. A given secret becomes one, in place of the last that was
// given. With none given, the first start of a store makes one and returns its secret; later starts return "".
func (s *Service) EnsureAdmin(ctx context.Context, given string) (made string, err error) {
	err = s.changeCatalog(ctx, func(ctx context.Context, c *commit) error {
		made = ""
		last, err := installs.get(ctx, c.stored(), "")
		if err != nil || last != nil && given == "" {
			return err
		}
		if given == "" {
			made = auth.NewSecret()
		}
		token, next := newToken(given+made, "admin", auth.Admin), install{}
		old, err := tokens.get(ctx, c.stored(), token.ID)
		switch {
		case err != nil:
			return err
		case old == nil:
			if given != "" {
				next.Given = token.ID
			}
			err = tokens.set(ctx, c, token.ID, token)
		case old.Role != auth.Admin || old.Forest != uuid.Nil:
			return fault.New(fault.Invalid, "the admin token given is the secret of the token %q, which has fewer rights", old.Name)
		case last != nil && last.Given == old.ID:
			return nil
		}
		if err == nil && last != nil && last.Given != "" && last.Given != token.ID {
			err = tokens.set(ctx, c, last.Given, nil)
		}
		if err != nil {
			return err
		}
		return installs.set(ctx, c, "", &next)
	})
	return made, err
}
