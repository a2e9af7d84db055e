package tree

import (
	"math/bits"
	"slices"
)

// A position orders a node among its siblings, and never changes when they do. It is a list of integers,
// encoded so that byte order is list order. Inserting again and again at one place counts one integer up or
// down, so positions grow with the logarithm of the insertions.

// stride leaves room for six insertions between neighbours before a position needs another integer.
const stride = 64

// between returns a position above low and below high, where "" is no bound.
func between(low, high string) string {
	a, b := decodePosition(low), decodePosition(high)
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	switch {
	case len(a) == 0 && len(b) == 0:
		return encodePosition(nil, 0)
	case len(b) == 0:
		return encodePosition(nil, a[0]+stride)
	case i == len(a):
		return encodePosition(a, b[i]-stride)
	case b[i]-a[i] > 1:
		return encodePosition(a[:i], a[i]+(b[i]-a[i])/2)
	case len(a) > i+1:
		return encodePosition(a[:i+1], a[i+1]+stride)
	default:
		return encodePosition(a, 0)
	}
}

// encodePosition writes each integer as a byte that gives its sign and length, then its low bytes.
//
//nolint:gosec // the conversions keep the low bits on purpose
func encodePosition(prefix []int64, last int64) string {
	var out []byte
	for _, n := range append(slices.Clip(prefix), last) {
		length := (bits.Len64(uint64(max(n, ^n))) + 7) / 8
		if n < 0 {
			out = append(out, byte(0x7f-length))
		} else {
			out = append(out, byte(0x80+length))
		}
		for shift := 8 * (length - 1); shift >= 0; shift -= 8 {
			out = append(out, byte(n>>shift))
		}
	}
	return string(out)
}

func decodePosition(position string) []int64 {
	var list []int64
	for position != "" {
		n, length := int64(0), int(position[0])-0x80
		if length < 0 {
			n, length = -1, -length-1
		}
		for i := range length {
			n = n<<8 | int64(position[1+i])
		}
		list, position = append(list, n), position[1+length:]
	}
	return list
}
