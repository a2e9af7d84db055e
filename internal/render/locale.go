package render

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// Locale is one of the forest's locales, with the page's address in it.
type Locale struct {
	Lang, Dir, Name, URL string
	Current              bool
}

var (
	rightToLeft = strings.Fields("Adlm Arab Hebr Mand Nkoo Rohg Samr Syrc Thaa")
	described   sync.Map // a locale of some forest -> Locale
)

func describe(locale string) Locale {
	if known, ok := described.Load(locale); ok {
		return known.(Locale)
	}
	tag := language.Make(locale)
	l := Locale{Lang: strings.ReplaceAll(locale, "_", "-"), Dir: "ltr", Name: cmp.Or(display.Self.Name(tag), locale)}
	if script, _ := tag.Script(); slices.Contains(rightToLeft, script.String()) {
		l.Dir = "rtl"
	}
	described.Store(strings.Clone(locale), l)
	return l
}

func (p *Page) in(locale string) Locale {
	l := describe(locale)
	l.URL, l.Current = p.site.address(p.node, locale), locale == p.site.view.Locale
	return l
}

// Locale returns the locale that the site is shown in.
func (p *Page) Locale() Locale { return p.in(p.site.view.Locale) }

// Locales returns all the forest's locales.
func (p *Page) Locales() []Locale {
	var list []Locale
	for _, locale := range p.site.view.Schema.Locales {
		l := p.in(locale)
		if slices.ContainsFunc(list, func(other Locale) bool { return other.Name == l.Name }) {
			l.Name += " (" + l.Lang + ")"
		}
		list = append(list, l)
	}
	return list
}

// written returns the locale that the page's text is in, which is another than the site's if it is not translated.
func (p *Page) written() Locale {
	name := append(p.bodyNames(), "title")[0]
	for _, locale := range p.site.view.Chain {
		if p.content.Exact(name, locale) != "" {
			return describe(locale)
		}
	}
	if p.value(name) == "" {
		return describe(p.site.view.Locale)
	}
	return describe(p.site.view.Schema.Locales[0])
}

func (p *Page) Lang() string { return p.written().Lang }
func (p *Page) Dir() string  { return p.written().Dir }
