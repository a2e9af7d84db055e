package transfer

import (
	"cmp"
	"path"
	"regexp"
	"strings"
	"unicode"

	"treecms/internal/transfer/frontmatter"
)

// hugoPermalinks returns the patterns for pages' addresses in a configuration, by folded section.
func hugoPermalinks(config map[string]any) map[string]string {
	given, _ := lookup(config, "permalinks").(map[string]any)
	forPages, _ := lookup(given, "page").(map[string]any)
	patterns := map[string]string{}
	for _, sections := range []map[string]any{given, forPages} {
		for section, pattern := range sections {
			patterns[strings.ToLower(strings.Trim(section, "/"))] = textOf(pattern)
		}
	}
	return patterns
}

var permalinkToken = regexp.MustCompile(`:\w+`)

// hugoAddress returns the address that Hugo's configuration gives a page, or "" if it gives none or needs what the
// page lacks.
func (r *folderReader) hugoAddress(it *item, fields map[string]any) string {
	if len(r.permalinks) == 0 || lookup(fields, "url") != nil {
		return ""
	}
	dir, name := path.Dir(it.file), strings.ToLower(path.Base(it.file))
	if strings.HasPrefix(name, "_index.") {
		return ""
	} else if strings.HasPrefix(name, "index.") && !r.mounted[dir] {
		dir = path.Dir(dir)
	}
	var sections, section string
	for ; !r.mounted[dir] && dir != "."; dir = path.Dir(dir) {
		section = path.Base(dir)
		sections = path.Join(section, sections)
	}
	slug, title := textOf(lookup(fields, "slug")), textOf(lookup(fields, "title"))
	values := map[string]string{
		":section": section, ":sections": sections, ":title": urlize(title), ":slug": cmp.Or(slug, urlize(title)),
		":filename": it.name, ":contentbasename": it.name, ":slugorfilename": cmp.Or(slug, it.name), ":slugorcontentbasename": cmp.Or(slug, it.name),
	}
	if _, when, ok := frontmatter.Date(textOf(lookup(fields, "date"))); ok {
		for token, layout := range map[string]string{":year": "2006", ":month": "01", ":monthname": "January", ":day": "02"} {
			values[token] = when.Format(layout)
		}
	}
	whole := true
	address := permalinkToken.ReplaceAllStringFunc(r.permalinks[strings.ToLower(section)], func(token string) string {
		whole = whole && values[token] != ""
		return strings.ReplaceAll(values[token], " ", "-")
	})
	if !whole || address == "" {
		return ""
	}
	return path.Clean("/" + address)
}

// urlize makes part of an address from a title.
func urlize(title string) string {
	kept := strings.Map(func(c rune) rune {
		if unicode.In(c, unicode.L, unicode.N, unicode.M) || strings.ContainsRune(" -_.~+", c) {
			return unicode.ToLower(c)
		}
		return -1
	}, title)
	return strings.Join(strings.FieldsFunc(kept, func(c rune) bool { return c == ' ' || c == '-' }), "-")
}
