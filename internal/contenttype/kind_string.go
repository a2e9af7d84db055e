package contenttype

import (
	"math/big"
	"unicode/utf8"

	"treecms/internal/tree"
)

// String is text. It sorts by code point.
var String = &Kind{Name: "String", Textual: true, conform: conformText, key: textKey, measure: measureText}

func conformText(_ *Field, item string) (string, error) {
	if item[0] != '"' {
		return "", expected("a string", item)
	}
	return item, nil
}

func textKey(out []byte, item string) []byte {
	text, _ := tree.Unquote(item)
	return append(escape(out, text), 0, 1)
}

// escape appends text so that the bytes 0, 1 can end it and sort before any more of it.
func escape(out []byte, text string) []byte {
	for i := range len(text) {
		if out = append(out, text[i]); text[i] == 0 {
			out = append(out, 0xff)
		}
	}
	return out
}

func measureText(item string) (*big.Rat, string) {
	text, _ := tree.Unquote(item)
	return big.NewRat(int64(utf8.RuneCountInString(text)), 1), " characters"
}
