package contenttype

import (
	"encoding/binary"
	"math/big"
	"strconv"
	"strings"
)

// Int is a whole number of 32 bits.
var Int = &Kind{Name: "Int", key: integerKey, measure: measureNumber, conform: func(_ *Field, item string) (string, error) {
	if n, ok := parseInteger(item); ok && n == int64(int32(n)) {
		return strconv.FormatInt(n, 10), nil
	}
	return "", expected("a whole number from -2147483648 to 2147483647", item)
}}

// parseInteger reads a whole number, which may be written as 3.0 or 3e2.
func parseInteger(text string) (int64, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, true
	}
	// The bounds keep a huge exponent from being worked out.
	if rough, err := strconv.ParseFloat(text, 64); err != nil || len(text) > 40 || rough > 1e19 || rough < -1e19 ||
		rough == 0 && strings.ContainsAny(text, "eE") {
		return 0, false
	}
	exact, ok := new(big.Rat).SetString(text)
	if !ok || !exact.IsInt() || !exact.Num().IsInt64() {
		return 0, false
	}
	return exact.Num().Int64(), true
}

func appendInt(out []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(out, uint64(n)^1<<63)
}

func integerKey(out []byte, item string) []byte {
	n, _ := strconv.ParseInt(strings.Trim(item, `"`), 10, 64)
	return appendInt(out, n)
}

func measureNumber(item string) (*big.Rat, string) {
	n, _ := new(big.Rat).SetString(strings.Trim(item, `"`))
	return n, ""
}
