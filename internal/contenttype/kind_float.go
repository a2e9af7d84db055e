package contenttype

import (
	"encoding/binary"
	"math"
	"strconv"

	"treecms/internal/tree"
)

// Float is a finite double-precision number.
var Float = &Kind{Name: "Float", conform: conformFloat, key: floatKey, measure: measureNumber}

func conformFloat(_ *Field, item string) (string, error) {
	n, err := strconv.ParseFloat(item, 64)
	switch {
	case err != nil:
		return "", expected("a finite number", item)
	case n == 0:
		return "0", nil // never -0, which would sort apart
	}
	return tree.Encode(n)
}

func floatKey(out []byte, item string) []byte {
	n, _ := strconv.ParseFloat(item, 64)
	bits := math.Float64bits(n) ^ 1<<63
	if n < 0 {
		bits = ^math.Float64bits(n)
	}
	return binary.BigEndian.AppendUint64(out, bits)
}
