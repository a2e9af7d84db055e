package frontmatter

import (
	"encoding/json"
	"strings"
	"unicode"
)

// parseSimple reads the YAML that most front matter is, several times faster than the library: a key on each line,
// with a scalar, a list of scalars or JSON. It declines all else, and whatever it is not sure of.
func parseSimple(text string) (map[string]any, bool) {
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && NeedsEscape(r) }) {
		return nil, false
	}
	fields := make(map[string]any, 8)
	var open, marker string // the key that list items may follow, and what starts each
	for line := range strings.SplitSeq(text, "\n") {
		if line = strings.TrimRight(line, " "); line == "" {
			continue
		}
		if item, ok := strings.CutPrefix(strings.TrimLeft(line, " "), "- "); ok {
			start := line[:len(line)-len(item)]
			value, ok := simpleScalar(item)
			if !ok || open == "" || marker != "" && start != marker {
				return nil, false
			}
			list, _ := fields[open].([]any)
			fields[open], marker = append(list, value), start
			continue
		}
		key, rest, ok := simpleKey(line)
		if _, taken := fields[key]; taken || !ok {
			return nil, false
		}
		if open, marker = "", ""; rest == "" {
			open, fields[key] = key, nil
		} else if fields[key], ok = simpleValue(rest); !ok {
			return nil, false
		}
	}
	return fields, true
}

// NeedsEscape reports whether YAML refuses a character, or reads it as something other than text.
func NeedsEscape(r rune) bool {
	return r < ' ' || r >= 0x7f && (r < 0xa0 || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff)
}

// PlainKey reports whether a key needs no quotes.
func PlainKey(key string) bool {
	for i := range len(key) {
		if c := key[i]; c != '_' && (c|0x20 < 'a' || c|0x20 > 'z') && (i == 0 || c != '-' && (c < '0' || c > '9')) {
			return false
		}
	}
	return key != "" && len(key) <= 200
}

func simpleKey(line string) (key, rest string, ok bool) {
	if key, rest, ok = strings.Cut(line, ":"); !ok || rest != "" && rest[0] != ' ' {
		return "", "", false
	}
	return key, strings.TrimLeft(rest, " "), PlainKey(key)
}

func simpleValue(text string) (any, bool) {
	if text[0] != '[' && text[0] != '{' {
		return simpleScalar(text)
	}
	if inner, closed := strings.CutSuffix(text[1:], "]"); closed && text[0] == '[' && !strings.ContainsAny(inner, "[]{}?:\\") {
		list, ok := []any{}, true
		for item := range strings.SplitSeq(inner, ",") {
			var value any
			if value, ok = simpleScalar(strings.Trim(item, " ")); !ok {
				break
			}
			list = append(list, value)
		}
		if ok {
			return list, true
		}
	}
	return simpleJSON(text)
}

func simpleJSON(text string) (any, bool) {
	if strings.Contains(text, `\ud`) || strings.Contains(text, `\uD`) { // YAML has no surrogates
		return nil, false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	value, err := jsonValue(decoder, 1)
	return value, err == nil && int(decoder.InputOffset()) == len(text)
}

func simpleScalar(text string) (any, bool) {
	if text == "" {
		return nil, false
	}
	switch first := text[0]; {
	case first == '"' || first == '\'':
		if inner := text[1:max(len(text)-1, 1)]; len(text) > 1 && text[len(text)-1] == first && !strings.ContainsAny(inner, text[:1]+`\`) {
			return inner, true
		}
		return simpleJSON(text)
	case strings.Contains(text, ": ") || strings.Contains(text, " #") || strings.HasSuffix(text, ":"):
		return nil, false
	case first >= '1' && first <= '9' && len(text) < 19 && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' }):
		return json.Number(text), true
	case first >= '0' && first <= '9':
		return isoDate(text), len(text) >= 8 && text[4] == '-' && text[3] >= '0' && text[3] <= '9'
	case text == "true" || text == "false":
		return text == "true", true
	case len(text) <= 5 && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false") || strings.EqualFold(text, "null")):
		return nil, false
	default:
		return text, first == '/' || first >= 0x80 || unicode.IsLetter(rune(first))
	}
}
