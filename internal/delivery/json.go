package delivery

import (
	"encoding/hex"
	"strconv"

	"github.com/google/uuid"
)

// These write a scalar, and return what its resolver should.

func (x *execution) raw(json string) error {
	if json == "" {
		return errNull
	}
	x.out = append(x.out, json...)
	return nil
}

func (x *execution) text(text string) error {
	x.out = appendText(x.out, text)
	return nil
}

func (x *execution) boolean(value bool) error {
	x.out = strconv.AppendBool(x.out, value)
	return nil
}

func (x *execution) number(value int) error {
	x.out = strconv.AppendInt(x.out, int64(value), 10)
	return nil
}

func constant(json string) resolver {
	return func(x *execution, _ *field, _ source) error { return x.raw(json) }
}

func needsEscape(b byte) bool { return b < ' ' || b == '"' || b == '\\' }

// appendText appends UTF-8 text as a string, which is valid both in JSON and in GraphQL.
func appendText(out []byte, text string) []byte {
	out = append(out, '"')
	start := 0
	for i := range len(text) {
		b := text[i]
		if !needsEscape(b) {
			continue
		}
		out, start = append(out, text[start:i]...), i+1
		switch b {
		case '"', '\\':
			out = append(out, '\\', b)
		case '\n':
			out = append(out, `\n`...)
		default:
			out = hex.AppendEncode(append(out, `\u00`...), []byte{b})
		}
	}
	return append(append(out, text[start:]...), '"')
}

func appendUUID(out []byte, id uuid.UUID) []byte {
	out = hex.AppendEncode(out, id[:4])
	for _, group := range [][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		out = hex.AppendEncode(append(out, '-'), group)
	}
	return out
}
