package transfer

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"treecms/internal/transfer/frontmatter"
)

// holdReason says why a page must not be published, or returns "". It knows the marks of Hugo, Jekyll
// and Docusaurus. A mark that cannot be read holds the page back, since a guess could leak it.
func holdReason(file string, fields map[string]any, now time.Time) string {
	if slices.Contains(strings.Split(strings.ToLower(file), "/"), "_drafts") {
		return "it is in _drafts"
	}
	if name := path.Base(file); len(name) > len(time.DateOnly) {
		if day, err := time.Parse(time.DateOnly, name[:len(time.DateOnly)]); err == nil && day.After(now) {
			return "its name starts with a future date"
		}
	}
	return heldByFields(fields, now)
}

func heldByFields(fields map[string]any, now time.Time) string {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if reason := heldByField(key, fields[key], now); reason != "" {
			return reason
		}
	}
	return ""
}

var keySeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// plainKey makes publishDate, publishdate and publish_date one key.
func plainKey(key string) string { return keySeparators.Replace(strings.ToLower(key)) }

func heldByField(key string, value any, now time.Time) string {
	switch plainKey(key) {
	case "draft":
		if text := word(value); text != "" && !slices.Contains(noWords, text) {
			return "it is marked as a draft"
		}
	case "published":
		if text := word(value); slices.Contains(noWords, text) {
			return "it is marked as not published"
		} else if !slices.Contains(yesWords, text) {
			return heldByDate(key, value, now)
		}
	case "date", "publishdate", "pubdate":
		return heldByDate(key, value, now)
	case "cascade":
		rules, ok := value.([]any)
		if !ok {
			rules = []any{value}
		}
		for _, rule := range rules {
			if inherited, ok := rule.(map[string]any); ok && heldByFields(inherited, now) != "" {
				return "its cascade holds pages back"
			}
		}
	}
	return ""
}

var (
	noWords  = []string{"false", "no", "off", "n", "0"}
	yesWords = []string{"true", "yes", "on", "y", "1"}
)

func word(value any) string {
	if value == nil {
		return ""
	}
	return strings.ToLower(strings.TrimSpace(fmt.Sprint(value)))
}

var yearPattern = regexp.MustCompile(`\b(19|20)\d\d\b`)

func heldByDate(key string, value any, now time.Time) string {
	if word(value) == "" {
		return ""
	}
	text := fmt.Sprint(value)
	if _, when, ok := frontmatter.Date(text); ok {
		if when.After(now) {
			return fmt.Sprintf("its %s is in the future", key)
		}
		return ""
	}
	// However day and month are meant, a date in an earlier year has passed.
	if years := yearPattern.FindAllString(text, -1); len(years) > 0 && slices.Max(years) < strconv.Itoa(now.Year()) {
		return ""
	}
	return fmt.Sprintf("its %s may be in the future; write it as year-month-day", key)
}
