// Package frontmatter splits a Markdown file into its YAML, TOML or JSON front matter and its body.
//
// The body is never changed. Values become JSON values that mean what the author wrote: numbers are
// json.Number and keep every digit, and dates are ISO 8601 text in their own zone, or in none.
package frontmatter

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxDepth bounds the nesting of lists and maps.
const maxDepth = 64

// Document is a parsed file.
type Document struct {
	Fields map[string]any // never nil
	Body   string
	Text   string // the whole file
}

// Error is a fault in a file.
type Error struct {
	Line    int // from 1
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

func errorAt(line int, format string, args ...any) *Error {
	return &Error{Line: line, Message: fmt.Sprintf(format, args...)}
}

// Parse reads a file. Its error is always an *Error.
func Parse(file []byte) (Document, error) {
	text, failure := decode(file)
	if failure != nil {
		return Document{}, failure
	}
	rest := strings.TrimLeft(text, " \t\r\n")
	doc, failure := split(rest)
	switch {
	case failure != nil:
		failure.Line += lineAt(text, len(text)-len(rest)) - 1
		return Document{}, failure
	case doc.Fields == nil:
		return Document{Fields: map[string]any{}, Body: text, Text: text}, nil
	}
	doc.Text = text
	return doc, nil
}

// ParseData reads a file of settings, by the ending of its name. Its error is always an *Error.
func ParseData(file []byte, ending string) (fields map[string]any, err error) {
	text, failure := decode(file)
	switch {
	case failure != nil:
	case ending == ".toml":
		fields, failure = parseTOML(text)
	case ending == ".json":
		var doc Document
		doc, failure = splitJSON(text)
		fields = doc.Fields
	default:
		fields, failure = parseYAML(text)
	}
	if failure != nil {
		return nil, failure
	} else if fields == nil {
		return nil, errorAt(1, "the file must hold keys and their values")
	}
	return fields, nil
}

func decode(file []byte) (string, *Error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(file))
	if err != nil {
		return "", errorAt(1, "cannot decode the file: %v", err)
	}
	if !utf8.ValidString(text) || strings.IndexByte(text, 0) >= 0 {
		at := strings.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 })
		return "", errorAt(lineAt(text, at), "the file is not UTF-8 text; save it as UTF-8")
	}
	return text, nil
}

// split returns no fields if text does not start with front matter.
func split(text string) (Document, *Error) {
	fence, rest := cutLine(text)
	var parse func(string) (map[string]any, *Error)
	switch {
	case fence == "---" || fence == "---yaml" || fence == "---yml":
		fence, parse = "---", parseYAML
	case fence == "---toml":
		fence, parse = "---", parseTOML
	case fence == "+++":
		parse = parseTOML
	case startsJSON(text):
		return splitJSON(text)
	default:
		return Document{}, nil
	}
	// The empty first line stands for the fence, so that the parsers count lines as the file does.
	var matter strings.Builder
	matter.WriteByte('\n')
	for rest != "" {
		line, after := cutLine(rest)
		if line == fence || fence == "---" && line == "..." {
			if matter.Len() == 1 && opensFields(rest, parse) {
				return Document{}, errorAt(2, "the %s that opens the front matter is doubled", fence)
			}
			fields, failure := parse(matter.String())
			if failure != nil && strings.Contains(matter.String(), "\u00a0") {
				failure.Message += " (the front matter has a no-break space, which does not count as a space)"
			}
			return Document{Fields: fields, Body: after}, failure
		}
		matter.WriteString(strings.TrimRight(rest[:len(rest)-len(after)], "\r\n"))
		matter.WriteByte('\n')
		rest = after
	}
	return Document{}, errorAt(1, "the front matter that starts here has no closing %s", fence)
}

// opensFields reports whether text starts with a fence, fields, and the same fence again.
func opensFields(text string, parse func(string) (map[string]any, *Error)) bool {
	fence, rest := cutLine(text)
	block, _, closed := strings.Cut(rest, "\n"+fence)
	if first, _ := cutLine(block); !closed || first == "" {
		return false
	}
	fields, _ := parse(block + "\n")
	return len(fields) > 0
}

// cutLine returns the first line without its trailing blanks, and what follows its line break.
func cutLine(text string) (line, rest string) {
	line = text
	if end := strings.IndexAny(text, "\r\n"); end >= 0 {
		line, rest = text[:end], strings.TrimPrefix(strings.TrimPrefix(text[end:], "\r"), "\n")
	}
	return strings.TrimRight(line, " \t"), rest
}

func lineAt(text string, offset int) int {
	return 1 + strings.Count(text[:min(offset, len(text))], "\n")
}
