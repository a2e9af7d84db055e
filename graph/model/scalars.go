package model

import (
	"encoding/json"
	"io"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/google/uuid"

	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/tree"
)

// MarshalUUID writes the UUID scalar.
func MarshalUUID(id uuid.UUID) graphql.Marshaler { return graphql.MarshalString(id.String()) }

// UnmarshalUUID reads the UUID scalar.
func UnmarshalUUID(value any) (uuid.UUID, error) {
	text, _ := value.(string)
	id, err := uuid.Parse(text)
	if err != nil {
		return id, fault.New(fault.BadRequest, "a UUID is a string of 32 hexadecimal digits, grouped 8-4-4-4-12")
	}
	return id, nil
}

// MarshalNodeID writes the NodeID scalar.
func MarshalNodeID(id tree.ID) graphql.Marshaler { return graphql.MarshalString(id.String()) }

// UnmarshalNodeID reads the NodeID scalar.
func UnmarshalNodeID(value any) (tree.ID, error) {
	text, _ := value.(string)
	return tree.ParseID(text)
}

// MarshalDateTime writes the DateTime scalar in UTC, with every digit, so that it can be sent back in At.time.
func MarshalDateTime(instant time.Time) graphql.Marshaler {
	return graphql.MarshalString(instant.UTC().Format(time.RFC3339Nano))
}

// UnmarshalDateTime reads the DateTime scalar.
func UnmarshalDateTime(value any) (time.Time, error) {
	text, _ := value.(string)
	instant, err := contenttype.ParseDateTime(text)
	if err != nil {
		return instant, fault.New(fault.BadRequest, `a DateTime has a date, a time and an offset, as in "2026-03-01T09:30:00Z"`)
	}
	return instant, nil
}

// MarshalJSONText writes the JSON scalar from text that is valid already, such as a stored value.
func MarshalJSONText(text json.RawMessage) graphql.Marshaler {
	return graphql.WriterFunc(func(w io.Writer) { _, _ = w.Write(text) }) // gqlgen writes to memory
}

// UnmarshalJSONText is the inverse of MarshalJSONText, which gqlgen wants for every scalar.
func UnmarshalJSONText(value any) (json.RawMessage, error) {
	text, err := tree.Encode(value)
	return json.RawMessage(text), err
}
