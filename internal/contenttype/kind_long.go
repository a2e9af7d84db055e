package contenttype

import (
	"strconv"
	"strings"
)

// Long is a whole number of 64 bits. It is stored as a string, which every JSON reader keeps exactly.
var Long = &Kind{Name: "Long", key: integerKey, measure: measureNumber, conform: func(_ *Field, item string) (string, error) {
	if n, ok := parseInteger(strings.Trim(item, `"`)); ok {
		return `"` + strconv.FormatInt(n, 10) + `"`, nil
	}
	return "", expected("a whole number of at most 64 bits", item)
}}
