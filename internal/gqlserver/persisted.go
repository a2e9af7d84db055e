package gqlserver

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	"github.com/99designs/gqlgen/graphql"

	"treecms/internal/fault"
)

// Apollo's protocol fixes this code and the message that goes with it.
const persistedQueryNotFound fault.Code = "PERSISTED_QUERY_NOT_FOUND"

// queryText returns the request's query. With the extension for automatic persisted queries, it
// remembers the text under its hash, or finds the text if only the hash was sent.
func (s *Server) queryText(params *graphql.RawParams) (string, error) {
	if len(params.Query) > MaxQueryBytes {
		return "", Exceeded("the query text", MaxQueryBytes, "bytes")
	}
	extension := params.Extensions["persistedQuery"]
	if extension == nil {
		return params.Query, nil
	}
	fields, _ := extension.(map[string]any)
	digits, _ := fields["sha256Hash"].(string)
	hash, err := hex.DecodeString(digits)
	if err != nil || len(hash) != sha256.Size || fields["version"] != json.Number("1") {
		return "", fault.New(fault.BadRequest, "persistedQuery needs version 1 and a sha256Hash of 64 hexadecimal digits")
	}
	key := [sha256.Size]byte(hash)
	if params.Query == "" {
		query, ok := s.persisted.GetIfPresent(key)
		if !ok {
			return "", fault.New(persistedQueryNotFound, "PersistedQueryNotFound")
		}
		return query, nil
	}
	if sha256.Sum256([]byte(params.Query)) != key {
		return "", fault.New(fault.BadRequest, "sha256Hash is not the hash of the query")
	}
	s.persisted.Set(key, strings.Clone(params.Query))
	return params.Query, nil
}
