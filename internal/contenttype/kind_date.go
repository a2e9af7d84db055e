package contenttype

import "time"

// Date is a day of the calendar. It has no time zone, and never passes through one.
var Date = &Kind{
	Name: "Date",
	key:  func(out []byte, item string) []byte { return append(out, item...) },
	conform: func(_ *Field, item string) (string, error) {
		if _, err := time.Parse(`"`+time.DateOnly+`"`, item); err != nil {
			return "", expected(`a date such as "2026-03-01"`, item)
		}
		return item, nil
	},
}
