package transfer

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"treecms/internal/contenttype"
	"treecms/internal/transfer/frontmatter"
)

// holdReason says why a page must not be published, or returns "". It knows the marks of Hugo, Jekyll
// and Docusaurus. A mark that cannot be read holds the page back, since a guess could leak it.
func holdReason(file string, fields map[string]any, now time.Time) string {
	if inFolder(file, "_drafts") {
		return "it is in _drafts"
	} else if fields[contenttype.HeldField] != nil {
		return "it is marked as held"
	}
	name := stem(path.Base(file))
	if bare, _, _ := strings.Cut(name, "."); isIndex(bare) {
		name = path.Base(path.Dir(file))
	}
	if day, _, dated := cutDate(name + "-."); dated && day > now.UTC().Format(time.DateOnly) {
		return "its name starts with a future date"
	}
	return heldByFields(fields, now)
}

func heldByFields(fields map[string]any, now time.Time) (reason string) {
	for key, value := range fields {
		reason = max(reason, heldByField(key, value, now)) // any, but always the same
	}
	return reason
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
	case "expirydate", "unpublishdate":
		if expired(value, now) {
			return fmt.Sprintf("its %s has passed", key)
		}
		text := word(value)
		years := yearPattern.FindAllString(text, -1)
		if _, _, ok := frontmatter.Date(textOf(value)); !ok && text != "" && (len(years) == 0 || slices.Min(years) <= strconv.Itoa(now.Year())) {
			return fmt.Sprintf("its %s may have passed; write it as year-month-day", key)
		}
	case "headless":
		if slices.Contains(yesWords, word(value)) {
			return "it is marked as headless"
		}
	case "build":
		options, _ := value.(map[string]any)
		render, list := word(lookup(options, "render")), word(lookup(options, "list"))
		shownElsewhere := list == "local" || list == "always" // as the terms of a glossary are
		if !shownElsewhere && (render == "never" || render == "link" || slices.Contains(noWords, render)) {
			return "its build options say not to render it"
		}
	case "cascade":
		if len(holdingRules(value, now)) > 0 {
			return "its cascade holds pages back"
		}
	}
	return ""
}

// holdingRules returns those rules of a Hugo cascade that hold pages back.
func holdingRules(cascade any, now time.Time) (holding []map[string]any) {
	rules, ok := cascade.([]any)
	if !ok {
		rules = []any{cascade}
	}
	for _, rule := range rules {
		if inherited, ok := rule.(map[string]any); ok && heldByFields(inherited, now) != "" {
			holding = append(holding, inherited)
		}
	}
	return holding
}

var draftLine = regexp.MustCompile(`(?i)^(draft\s*[:=]\s*["']?true|published\s*[:=]\s*["']?false)`)

// hasStrayMark reports whether a text without front matter starts with what was meant as a draft's.
func hasStrayMark(text string) bool {
	const reach = 20 // lines
	seen, inCode := 0, false
	for line := range strings.Lines(text) {
		if seen++; seen > reach {
			break
		} else if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			inCode = !inCode
		} else if !inCode && draftLine.MatchString(line) {
			return true
		}
	}
	return false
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
