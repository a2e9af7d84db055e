package frontmatter

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"
)

// number spells a YAML or TOML number as JSON does. What JSON cannot hold, such as infinity, stays text.
func number(text string) any {
	digits := strings.TrimPrefix(strings.ReplaceAll(text, "_", ""), "+")
	if before, after, found := strings.Cut(digits, "."); found && strings.Trim(before, "-") == "" {
		digits = before + "0." + after
	}
	if json.Valid([]byte(digits)) {
		return json.Number(digits)
	}
	if integer, ok := new(big.Int).SetString(digits, 0); ok {
		return json.Number(integer.String())
	}
	return text
}

var datePattern = regexp.MustCompile(`(?i)^(\d{4})-(\d\d?)-(\d\d?)` +
	`(?:(?:T| +)(\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)? *(?:(Z|UTC|GMT)|([+-])(\d\d?):?(\d\d)?)?)?$`)

// isoDate gives the year-first dates of YAML, TOML and Jekyll one spelling, and leaves other text alone.
func isoDate(text string) string {
	if len(text) < 8 || text[4] != '-' || isISO(text) { // most text is no date or is spelled so already, and the pattern is slow
		return text
	}
	m := datePattern.FindStringSubmatch(text)
	if m == nil {
		return text
	}
	date := fmt.Sprintf("%s-%02s-%02s", m[1], m[2], m[3])
	if m[4] != "" {
		date += fmt.Sprintf("T%02s:%s:%s%s", m[4], m[5], cmp.Or(m[6], "00"), m[7])
	}
	if m[8] != "" {
		date += "Z"
	} else if m[9] != "" {
		date += fmt.Sprintf("%s%02s:%s", m[9], m[10], cmp.Or(m[11], "00"))
	}
	return date
}

// isISO reports whether text has one of the usual shapes that isoDate gives.
func isISO(text string) bool {
	var shape [len(time.RFC3339)]byte
	if len(text) > len(shape) {
		return false
	}
	for i := range len(text) {
		if shape[i] = text[i]; text[i] >= '0' && text[i] <= '9' {
			shape[i] = '0'
		}
	}
	switch string(shape[:len(text)]) {
	case "0000-00-00", "0000-00-00T00:00:00", "0000-00-00T00:00:00Z", "0000-00-00T00:00:00+00:00", "0000-00-00T00:00:00-00:00":
		return true
	}
	return false
}

var dayLayouts = []string{
	"2006/1/2", "2006.1.2", "2.1.2006", "2/1/2006", "1/2/2006", "January 2, 2006", "Jan 2, 2006", "2 January 2006", "2 Jan 2006",
}

// Date reads a date in any common spelling that can mean only one day, and spells it as ISO 8601 does.
// The instant of a date without a zone is taken in UTC.
func Date(text string) (iso string, when time.Time, ok bool) {
	iso = isoDate(strings.TrimSpace(text))
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if when, err := time.Parse(layout, iso); err == nil {
			return iso, when, true
		}
	}
	if when, err := time.Parse(time.RFC1123Z, iso); err == nil {
		return when.Format(time.RFC3339), when, true
	}
	for _, layout := range dayLayouts {
		if day, err := time.Parse(layout, iso); err == nil {
			if ok && !day.Equal(when) {
				return "", time.Time{}, false
			}
			when, ok = day, true
		}
	}
	return when.Format(time.DateOnly), when, ok
}
