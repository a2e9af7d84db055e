package contenttype

import (
	"encoding/binary"
	"strings"
	"time"
)

// DateTime is an instant. It keeps the offset that it was written with, and sorts by the instant.
var DateTime = &Kind{Name: "DateTime", conform: conformDateTime, key: dateTimeKey}

// ParseDateTime reads RFC 3339, in either letter case, and with a space for the T.
func ParseDateTime(text string) (time.Time, error) {
	return time.Parse(time.RFC3339Nano, strings.ToUpper(strings.Replace(text, " ", "T", 1)))
}

func parseDateTime(item string) (time.Time, error) { return ParseDateTime(strings.Trim(item, `"`)) }

func quoteTime(t time.Time) string { return `"` + t.Format(time.RFC3339Nano) + `"` }

func conformDateTime(_ *Field, item string) (string, error) {
	instant, err := parseDateTime(item)
	if _, offset := instant.Zone(); err != nil || max(offset, -offset) >= 24*60*60 {
		return "", expected(`a date, a time and an offset, such as "2026-03-01T09:30:00Z"`, item)
	}
	return quoteTime(instant), nil
}

func dateTimeKey(out []byte, item string) []byte {
	instant, _ := parseDateTime(item)
	return binary.BigEndian.AppendUint32(appendInt(out, instant.Unix()), uint32(instant.Nanosecond()))
}
