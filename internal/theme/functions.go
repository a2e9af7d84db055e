package theme

import (
	"errors"
	"fmt"
	"html/template"
	"reflect"
	"regexp"
	"time"
)

// maxText bounds what a function takes and gives, so that a template cannot grow a text by doubling it.
const maxText = 4096

var (
	errLongText = errors.New("a function may take and give at most 4,096 bytes")
	wideVerb    = regexp.MustCompile(`%[^a-zA-Z%]*(\*|\d{3})`)
)

var functions = template.FuncMap{
	"print":   func(values ...any) (string, error) { return bounded(fmt.Sprint, values) },
	"println": func(values ...any) (string, error) { return bounded(fmt.Sprintln, values) },
	"printf": func(format string, values ...any) (string, error) {
		if len(format) > maxText || wideVerb.MatchString(format) {
			return "", errors.New("a format may have 4,096 bytes, and widths up to 99")
		}
		return bounded(func(values ...any) string { return fmt.Sprintf(format, values...) }, values)
	},
	"date": date,
}

func bounded(format func(...any) string, values []any) (string, error) {
	size := 0
	for _, value := range values {
		switch v := reflect.ValueOf(value); {
		case v.Kind() == reflect.String:
			size += v.Len()
		case v.Kind() != reflect.Invalid && v.Kind() != reflect.Bool && !v.CanInt() && !v.CanFloat():
			return "", errors.New("only text, numbers and booleans can be printed")
		}
	}
	if size <= maxText {
		if text := format(values...); len(text) <= maxText {
			return text, nil
		}
	}
	return "", errLongText
}

// date formats a date or a time in its own zone. Any other text stays as it is.
func date(layout string, value any) (string, error) {
	if len(layout) > 100 {
		return "", errors.New("a date's layout may have 100 bytes")
	}
	text, _ := value.(string)
	for _, stored := range []string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05"} {
		if t, err := time.Parse(stored, text); err == nil {
			return t.Format(layout), nil
		}
	}
	return text, nil
}
