package cli

import (
	"context"
	"time"

	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/remote"
)

// remoteTokens manages tokens through a server's GraphQL API.
type remoteTokens struct{ server *remote.Server }

type tokenPayload struct {
	ID, Secret string
	UserErrors []struct {
		Code    fault.Code
		Message string
	}
}

func (r remoteTokens) mutate(ctx context.Context, parameters, call string, variables map[string]any) (tokenPayload, error) {
	var data struct{ Payload tokenPayload }
	err := r.server.GraphQL(ctx, "mutation("+parameters+") { payload: "+call+" { id secret userErrors { code message } } }", variables, &data)
	if problems := data.Payload.UserErrors; err == nil && len(problems) > 0 {
		err = fault.New(problems[0].Code, "%s", problems[0].Message)
	}
	return data.Payload, err
}

func (r remoteTokens) CreateToken(ctx context.Context, request forest.TokenRequest) (*auth.Token, string, error) {
	variables := map[string]any{"name": request.Name, "role": request.Role.String()}
	if request.Forest != "" {
		variables["forest"] = request.Forest
	}
	if !request.Expires.IsZero() {
		variables["expires"] = request.Expires
	}
	payload, err := r.mutate(ctx, "$name: String!, $role: Role!, $forest: String, $expires: DateTime",
		"createToken(name: $name, role: $role, forest: $forest, expires: $expires)", variables)
	return &auth.Token{ID: payload.ID}, payload.Secret, err
}

func (r remoteTokens) RevokeToken(ctx context.Context, id string) error {
	_, err := r.mutate(ctx, "$id: ID!", "revokeToken(id: $id)", map[string]any{"id": id})
	return err
}

func (r remoteTokens) Tokens(ctx context.Context) ([]*auth.Token, error) {
	var data struct {
		Tokens []struct {
			ID, Name, Role, Forest string
			Expires                time.Time
		}
	}
	if err := r.server.GraphQL(ctx, "{ tokens { id name role forest expires } }", nil, &data); err != nil {
		return nil, err
	}
	tokens := make([]*auth.Token, len(data.Tokens))
	for i, token := range data.Tokens {
		role, err := auth.ParseRole(token.Role)
		if err != nil {
			return nil, err
		}
		tokens[i] = &auth.Token{ID: token.ID, Name: token.Name, Role: role, ForestName: token.Forest, Expires: token.Expires}
	}
	return tokens, nil
}
