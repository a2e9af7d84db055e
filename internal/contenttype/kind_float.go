package contenttype

import (
	"encoding/binary"
	"math"
	"math/big"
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

// sameNumber reports whether two JSON numbers, which are both in a Float's range, are equal to the last digit.
func sameNumber(a, b string) bool {
	x, _, errA := big.ParseFloat(a, 10, 256, big.ToNearestEven)
	y, _, errB := big.ParseFloat(b, 10, 256, big.ToNearestEven)
	return errA == nil && errB == nil && x.Cmp(y) == 0
}
