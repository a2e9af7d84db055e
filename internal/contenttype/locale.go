package contenttype

import (
	"regexp"
	"slices"
	"strings"

	"treecms/internal/fault"
)

// MaxLocales is the most locales that a forest may have.
const MaxLocales = 100

var localeSyntax = regexp.MustCompile(`^[A-Za-z]{2,8}([-_][A-Za-z0-9]{1,8}){0,4}$`)

// Locales is a forest's locales, as they were typed. The first is the default.
type Locales []string

// Check says why the list cannot be a forest's locales.
func (l Locales) Check() error {
	if len(l) == 0 {
		return fault.New(fault.Invalid, "a forest needs at least one locale")
	} else if len(l) > MaxLocales {
		return fault.New(fault.LimitExceeded, "%d locales were given; the limit is %d", len(l), MaxLocales)
	}
	for i, locale := range l {
		if !localeSyntax.MatchString(locale) {
			return notALocale(fault.Invalid, locale)
		}
		if l.index(locale) != i {
			return fault.New(fault.Invalid, "the locale %q is given twice", locale)
		}
	}
	return nil
}

func notALocale(code fault.Code, text string) error {
	return fault.New(code, "%.60q is not a locale: write a language tag such as \"en\" or \"de-CH\"", text)
}

func foldLocale(locale string) string { return strings.ToLower(strings.ReplaceAll(locale, "_", "-")) }

func (l Locales) index(locale string) int {
	locale = foldLocale(locale)
	return slices.IndexFunc(l, func(own string) bool { return foldLocale(own) == locale })
}

// Stored returns the form in which attributes carry a locale: "" for the default, and otherwise as the forest spells it.
func (l Locales) Stored(locale string) (string, error) {
	switch i := l.index(locale); {
	case locale == "" || i == 0:
		return "", nil
	case i < 0:
		return "", fault.New(fault.Invalid, "the forest has no locale %.60q; it has %s", locale, strings.Join(l, ", "))
	default:
		return l[i], nil
	}
}

// Chain returns the locales to try for a reader's locale, as tree.Fields.Get takes them: the forest's
// locales that the tag falls back to, most specific first, without the default.
func (l Locales) Chain(locale string) ([]string, error) {
	if locale == "" {
		return nil, nil
	} else if !localeSyntax.MatchString(locale) {
		return nil, notALocale(fault.BadRequest, locale)
	}
	var chain []string
	for tag := foldLocale(locale); tag != ""; tag = tag[:max(strings.LastIndexByte(tag, '-'), 0)] {
		if i := l.index(tag); i == 0 {
			break
		} else if i > 0 {
			chain = append(chain, l[i])
		}
	}
	return chain, nil
}
