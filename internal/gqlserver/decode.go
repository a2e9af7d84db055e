package gqlserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/99designs/gqlgen/graphql"

	"treecms/internal/fault"
)

// decode returns the request's parameters, which share no memory with its payload.
func (r Request) decode() (*graphql.RawParams, error) {
	params := new(graphql.RawParams)
	var err error
	if r.Get {
		err = decodeURL(string(r.Payload), params)
	} else {
		err = decodeJSON("the request body", bytes.TrimPrefix(r.Payload, []byte("\uFEFF")), params)
	}
	if err == nil && params.Query == "" && params.Extensions["persistedQuery"] == nil {
		err = fault.New(fault.BadRequest, `the request has no "query"`)
	}
	return params, err
}

func decodeURL(rawQuery string, params *graphql.RawParams) error {
	values, err := url.ParseQuery(rawQuery)
	if err != nil {
		return fault.New(fault.BadRequest, "the URL's query string is malformed: %v", err)
	}
	params.Query, params.OperationName = values.Get("query"), values.Get("operationName")
	if !utf8.ValidString(params.Query) {
		return fault.New(fault.BadRequest, "the query is not valid UTF-8")
	}
	if text := values.Get("variables"); text != "" {
		if err := decodeJSON(`"variables"`, []byte(text), &params.Variables); err != nil {
			return err
		}
	}
	if text := values.Get("extensions"); text != "" {
		return decodeJSON(`"extensions"`, []byte(text), &params.Extensions)
	}
	return nil
}

// decodeJSON decodes one JSON object, keeping numbers as they were written.
func decodeJSON(what string, text []byte, target any) error {
	if err := screenJSON(what, text); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(target)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return fault.New(fault.BadRequest, "%s must be one JSON object", what)
		}
		return fault.New(fault.BadRequest, "%q cannot be a JSON %s", mismatch.Field, mismatch.Value)
	}
	if err != nil {
		return fault.New(fault.BadRequest, "%s is not valid JSON: %v", what, err)
	}
	if len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return fault.New(fault.BadRequest, "%s has text after its JSON value", what)
	}
	return nil
}

// screenJSON refuses text that would be costly to decode, and text that encoding/json would silently
// change by putting U+FFFD in place of a broken character. It leaves syntax to the decoder.
func screenJSON(what string, text []byte) error {
	if !utf8.Valid(text) {
		return fault.New(fault.BadRequest, "%s is not valid UTF-8", what)
	}
	depth, values := 0, 1
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			var whole bool
			if i, whole = endOfString(text, i+1); !whole {
				return fault.New(fault.BadRequest, "%s has half of a surrogate pair at byte %d", what, i)
			}
		case '{', '[':
			values++
			if depth++; depth > MaxValueDepth {
				return Exceeded("the nesting of "+what, MaxValueDepth, "levels")
			}
		case '}', ']':
			depth--
		case ',':
			values++
		}
	}
	if values > MaxJSONValues {
		return Exceeded(what, MaxJSONValues, "JSON values")
	}
	return nil
}

// endOfString returns the position of the closing quote, or of an unpaired surrogate and false.
func endOfString(text []byte, i int) (int, bool) {
	const escapeBytes = len(`\u0000`)
	for ; i < len(text) && text[i] != '"'; i++ {
		if text[i] != '\\' {
			continue
		}
		if first := escapedUnit(text[i:]); utf16.IsSurrogate(first) {
			if utf16.DecodeRune(first, escapedUnit(text[i+escapeBytes:])) == unicode.ReplacementChar {
				return i, false
			}
			i += escapeBytes
		}
		i++
	}
	return i, true
}

// escapedUnit returns the value of the \uXXXX at the start of text, or zero.
func escapedUnit(text []byte) rune {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0
	}
	unit, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	if err != nil {
		return 0
	}
	return rune(unit)
}
