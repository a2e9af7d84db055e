package resolver

import (
	"context"
	"time"

	"treecms/graph/model"
	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/internal/forest"
)

func (query) Tokens(ctx context.Context) ([]model.Token, error) {
	stored, err := sessionOf(ctx).Tokens(ctx)
	tokens := make([]model.Token, len(stored))
	for i, token := range stored {
		tokens[i] = tokenOf(token)
	}
	return tokens, err
}

func (query) Viewer(ctx context.Context) (*model.Token, error) {
	if token := sessionOf(ctx).Token(); token != nil {
		return new(tokenOf(token)), nil
	}
	return nil, nil
}

func tokenOf(token *auth.Token) model.Token {
	return model.Token{
		ID: token.ID, Name: token.Name, Role: model.Role(token.Role.String()), Forest: model.OrNull(token.ForestName), Expires: timeOrNull(token.Expires),
	}
}

func (mutation) SignIn(ctx context.Context, code string) (*model.TokenPayload, error) {
	return tokenMade(sessionOf(ctx).SignIn(ctx, code))
}

func (mutation) CreateToken(ctx context.Context, name string, role model.Role, forestName *string, expires *time.Time) (*model.TokenPayload, error) {
	request := forest.TokenRequest{Name: name, Forest: valueOf(forestName), Expires: valueOf(expires)}
	var err error
	// In a request, the zero values mean every forest and for ever. Nobody must get those by a slip.
	switch request.Role, err = auth.ParseRole(string(role)); {
	case err != nil:
		return tokenRefused(err)
	case forestName != nil && request.Forest == "":
		return tokenRefused(fault.At(fault.New(fault.Invalid, "the forest's name is empty; leave it out for all forests"), "forest"))
	case expires != nil && request.Expires.IsZero():
		return tokenRefused(fault.At(fault.New(fault.Invalid, "the time is in the past; leave it out for no expiry"), "expires"))
	}
	return tokenMade(sessionOf(ctx).CreateToken(ctx, request))
}

func tokenMade(token *auth.Token, secret string, err error) (*model.TokenPayload, error) {
	if err != nil {
		return tokenRefused(err)
	}
	return &model.TokenPayload{ID: &token.ID, Secret: &secret}, nil
}

func (mutation) RevokeToken(ctx context.Context, id string) (*model.TokenPayload, error) {
	if err := sessionOf(ctx).RevokeToken(ctx, id); err != nil {
		return tokenRefused(err)
	}
	return &model.TokenPayload{ID: &id}, nil
}

func tokenRefused(err error) (*model.TokenPayload, error) {
	problems, err := userErrors(err)
	return &model.TokenPayload{UserErrors: problems}, err
}
