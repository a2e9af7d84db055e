package frontmatter

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// An object's first key tells it from a template tag ("{{", "{%") or an MDX expression. Keys in the
// wrong quotes or in none, and comments, count too: they are to be reported, not read as prose.
var jsonStart = regexp.MustCompile(`^\{\s*(["'“}]|//|\w+\s*:)`)

func startsJSON(text string) bool { return strings.HasPrefix(text, "{") && jsonStart.MatchString(text) }

func splitJSON(text string) (Document, *Error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	value, err := jsonValue(decoder, 0)
	end := int(decoder.InputOffset())
	if errors.Is(err, io.EOF) {
		err = errors.New("it has no closing }")
	}
	if err != nil {
		return Document{}, errorAt(lineAt(text, end), "JSON front matter: %v", err)
	}
	body := text[end:]
	if line, rest := cutLine(body); line == "" {
		body = rest
	}
	fields, _ := value.(map[string]any)
	return Document{Fields: fields, Body: body}, nil
}

// jsonValue reads by tokens because Decode lets a repeated key replace the first without a word.
func jsonValue(decoder *json.Decoder, depth int) (any, error) {
	token, err := decoder.Token()
	open, nested := token.(json.Delim)
	if err != nil || !nested {
		return token, err
	}
	if depth > maxDepth {
		return nil, fmt.Errorf("values are nested more than %d deep", maxDepth)
	}
	object, list := map[string]any{}, []any{}
	for decoder.More() {
		var key string
		if open == '{' {
			if token, err = decoder.Token(); err != nil {
				return nil, err
			}
			key, _ = token.(string)
			if _, taken := object[key]; taken {
				return nil, fmt.Errorf("the key %q is given twice", key)
			}
		}
		value, err := jsonValue(decoder, depth+1)
		switch {
		case err != nil:
			return nil, err
		case open == '{':
			object[key] = value
		default:
			list = append(list, value)
		}
	}
	if _, err = decoder.Token(); open == '{' {
		return object, err
	}
	return list, err
}
