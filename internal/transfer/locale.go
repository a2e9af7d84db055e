package transfer

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"treecms/internal/contenttype"
)

var localePattern = regexp.MustCompile(`(?i)^([a-z]{2})([-_][a-z]{4})?([-_]([a-z]{2}|\d{3}))?$`)

// looksLikeLocale leaves out the languages whose codes far more often end the names of programs.
func looksLikeLocale(text string) bool {
	if len(text) < 2 || len(text) > 2 && text[2] != '-' && text[2] != '_' || !localePattern.MatchString(text) {
		return false
	}
	_, err := language.Parse(text)
	return err == nil && !slices.Contains([]string{"ts", "sh", "so"}, strings.ToLower(text))
}

func foldLocale(locale string) string { return strings.ToLower(strings.ReplaceAll(locale, "_", "-")) }

func sameLocale(a, b string) bool { return foldLocale(a) == foldLocale(b) }

func (r *folderReader) knows(locale string) bool {
	return slices.ContainsFunc(r.Settings.Locales, func(own string) bool { return sameLocale(own, locale) })
}

// stored returns one of the site's locales as attributes carry it.
func (r *folderReader) stored(locale string) string {
	stored, _ := contenttype.Locales(r.Settings.Locales).Stored(locale) // only known ones are asked for
	return stored
}

// splitSuffix cuts one of the site's locales off a page's name.
func (r *folderReader) splitSuffix(name string) (bare, locale string) {
	if suffix := path.Ext(name); len(suffix) > 2 && suffix != name && r.knows(suffix[1:]) {
		return stem(name), suffix[1:]
	}
	return name, ""
}

// findLocales settles the site's locales, and mounts the top folders that are named for them.
// A name such as "it" or "hr" alone is no proof: some page must exist in two languages.
func (r *folderReader) findLocales(given []string) error {
	found := map[string]string{} // by folded locale
	r.root.each(func(f folder) {
		if f.locale != "" {
			found[foldLocale(f.locale)] = f.locale
		}
	})
	if r.Settings.Locales = slices.Clone(given); given == nil {
		r.Settings.Locales = slices.Clone(r.locales)
	}
	if given == nil && r.generator != treecms {
		r.suffixLocales(found)
		r.folderLocales(found)
	}
	if len(r.Settings.Locales) == 0 && len(found) > 0 {
		first := cmp.Or(found["en"], found["en-us"], found["en-gb"])
		r.Settings.Locales, r.Settings.Guessed = []string{cmp.Or(first, "en")}, first == ""
		if first == "" && !r.hasUnmarkedPage(found) {
			r.Settings.Locales[0], r.Settings.Guessed = found[slices.Min(slices.Collect(maps.Keys(found)))], false
		}
	}
	for _, key := range slices.Sorted(maps.Keys(found)) {
		if !r.knows(key) {
			r.Settings.Locales = append(r.Settings.Locales, found[key])
		}
	}
	if len(r.Settings.Locales) == 0 {
		return nil
	}
	r.eachTopFolder(func(full, name string) {
		if r.generator != treecms && r.knows(name) {
			r.add("", folder{path: full, locale: name})
		}
	})
	return contenttype.Locales(r.Settings.Locales).Check()
}

func (m *mount) each(visit func(folder)) {
	for _, f := range m.folders {
		visit(f)
	}
	for _, below := range m.below {
		below.each(visit)
	}
}

func (r *folderReader) eachTopFolder(visit func(full, name string)) {
	for _, top := range slices.Clone(r.root.folders) {
		for _, e := range r.entries[top.path] {
			if full := path.Join(top.path, e.name); e.kind == folderEntry && !top.static && top.locale == "" && !r.mounted[full] {
				visit(full, e.name)
			}
		}
	}
}

func suffixOf(e entry) string {
	if suffix := path.Ext(stem(e.name)); e.kind == pageEntry && suffix != "" && looksLikeLocale(suffix[1:]) {
		return suffix[1:]
	}
	return ""
}

func isIndex(name string) bool {
	return strings.EqualFold(strings.TrimPrefix(name, "_"), "index") || strings.EqualFold(name, "readme")
}

func (r *folderReader) suffixLocales(found map[string]string) {
	for _, entries := range r.entries {
		if !slices.ContainsFunc(entries, func(e entry) bool { return suffixOf(e) != "" }) {
			continue
		}
		versions := map[string]int{}
		for _, e := range entries {
			if e.kind == pageEntry {
				versions[strings.TrimSuffix(stem(e.name), "."+suffixOf(e))]++
			}
		}
		for _, e := range entries {
			if locale, bare := suffixOf(e), stem(stem(e.name)); locale != "" && (versions[bare] > 1 || isIndex(bare) || sameLocale(locale, "en")) {
				found[foldLocale(locale)] = min(locale, cmp.Or(found[foldLocale(locale)], locale))
			}
		}
	}
}

func (r *folderReader) folderLocales(found map[string]string) {
	candidates, others, proven := map[string]string{}, []string{}, false
	for _, top := range r.root.folders {
		others = append(others, top.path)
	}
	r.eachTopFolder(func(full, name string) {
		if looksLikeLocale(name) && r.anyPage(full, func(string, entry) bool { return true }) {
			candidates[full], others = name, append(others, full)
			proven = proven || sameLocale(name[:2], "en") || r.knows(name)
		}
	})
	for full, name := range candidates {
		if proven || slices.ContainsFunc(others, func(other string) bool { return other != full && r.mirrors(full, other) }) {
			found[foldLocale(name)] = name
		}
	}
}

// mirrors reports whether two folders have a page, other than their own, at the same path.
func (r *folderReader) mirrors(one, other string) bool {
	return r.anyPage(one, func(dir string, e entry) bool {
		_, both := slices.BinarySearchFunc(r.entries[path.Join(other, dir[len(one):])], e.name, func(e entry, name string) int { return strings.Compare(e.name, name) })
		return both && (dir != one || !isIndex(stem(e.name)))
	})
}

func (r *folderReader) anyPage(dir string, test func(dir string, e entry) bool) bool {
	return slices.ContainsFunc(r.entries[dir], func(e entry) bool {
		return e.kind == pageEntry && test(dir, e) || e.kind == folderEntry && r.anyPage(path.Join(dir, e.name), test)
	})
}

// hasUnmarkedPage reports whether some page's path names none of the locales.
func (r *folderReader) hasUnmarkedPage(found map[string]string) bool {
	return r.anyPage(".", func(dir string, e entry) bool {
		return !slices.ContainsFunc(append(strings.Split(dir, "/"), suffixOf(e)), func(part string) bool { return found[foldLocale(part)] != "" })
	})
}
