package forest

import (
	"context"
	"time"

	"treecms/internal/auth"
	"treecms/internal/fault"
)

const (
	// SignInLife is how long a sign-in code works.
	SignInLife = time.Hour
	// signedInLife is how long the token that it gives works, unless the code's maker expires sooner.
	signedInLife = 30 * 24 * time.Hour

	signIns = table[signIn]("signin/")
)

// signIn is an unused code, stored under the code's hash.
type signIn struct {
	Maker   string // the ID of the token whose rights it passes on
	Expires time.Time
}

// CreateSignIn returns a code that SignIn exchanges, once, for a token with the rights of the caller, who must be an admin.
func (s *Session) CreateSignIn(ctx context.Context) (string, error) {
	if err := s.Need(auth.Admin); err != nil {
		return "", err
	}
	code := auth.NewSecret()
	_, hash := auth.Digest(code)
	return code, s.changeCatalog(ctx, func(ctx context.Context, c *commit) error {
		return signIns.set(ctx, c, hash, &signIn{Maker: s.token.ID, Expires: time.Now().Add(SignInLife)})
	})
}

// SignIn uses up a code, and returns a new token and its secret.
func (s *Session) SignIn(ctx context.Context, code string) (token *auth.Token, secret string, err error) {
	_, hash := auth.Digest(code)
	// Anyone may call this, so a wrong code must not cost a turn in the commit queue.
	if _, err := signInMaker(ctx, s.catalog.Load().records, hash); err != nil {
		return nil, "", err
	}
	secret = auth.NewSecret()
	err = s.changeCatalog(ctx, func(ctx context.Context, c *commit) error {
		maker, err := signInMaker(ctx, c.stored(), hash)
		if err != nil {
			return err
		}
		token = newToken(secret, maker.Name, maker.Role)
		token.Forest, token.ForestName, token.Expires = maker.Forest, maker.ForestName, token.Created.Add(signedInLife)
		if !maker.Expires.IsZero() && maker.Expires.Before(token.Expires) {
			token.Expires = maker.Expires
		}
		if err := signIns.set(ctx, c, hash, nil); err != nil {
			return err
		}
		return tokens.set(ctx, c, token.ID, token)
	})
	if err != nil {
		return nil, "", err
	}
	return token, secret, nil
}

// signInMaker returns the token that made a code, if both still work.
func signInMaker(ctx context.Context, r records, hash string) (*auth.Token, error) {
	var maker *auth.Token
	record, err := signIns.get(ctx, r, hash)
	if record != nil && time.Now().Before(record.Expires) {
		maker, err = tokens.get(ctx, r, record.Maker)
	}
	if err == nil && (maker == nil || !maker.Accepts(maker.Hash, time.Now())) {
		return nil, fault.At(fault.New(fault.NotFound, "this sign-in link has been used or has expired; sign in with a token"), "code")
	}
	return maker, err
}
