package transfer

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"treecms/internal/tree"
)

// fileUse says which pages name a file, or some file of one name.
type fileUse struct {
	public, private bool
	files           int
}

// usage finds the files that a page's text names, in links, HTML, shortcodes, front matter or anywhere else.
type usage struct {
	byPath, byName map[string]*fileUse // folded
	endings        map[string]bool
	roots          []string // the folders that an absolute address may start from
}

func (u *usage) add(file string) {
	key := tree.Fold(file)
	name := path.Base(key)
	if u.byName[name] == nil {
		u.byName[name] = &fileUse{}
	}
	u.byName[name].files++
	u.byPath[key], u.endings[strings.TrimPrefix(path.Ext(name), ".")] = &fileUse{}, true
}

func isAlphanumeric(c byte) bool { return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }

// scan returns the uses in the text of a page's file.
func (u *usage) scan(file, text string) (uses []*fileUse) {
	const longestEnding, longestAddress = 10, 600
	for end := 0; len(u.byPath) > 0; {
		dot := strings.IndexByte(text[end:], '.')
		if dot < 0 {
			break
		}
		dot += end
		for end = dot + 1; end < len(text) && end <= dot+longestEnding && isAlphanumeric(text[end]); {
			end++
		}
		if end == dot+1 || !u.endings[strings.ToLower(text[dot+1:end])] {
			continue
		}
		// An address may have spaces and brackets in it, so each place where it may start is tried.
		var found, guess *fileUse
		for start := dot - 1; found == nil && start >= max(dot-longestAddress, -1); start-- {
			if start >= 0 && !strings.ContainsRune(" \t\r\n\"'`(<[{=,|:", rune(text[start])) {
				continue
			}
			var named *fileUse
			if found, named = u.resolve(file, text[start+1:end]); named != nil {
				guess = named
			}
			if start < 0 || strings.ContainsRune("\n\"<", rune(text[start])) {
				break
			}
		}
		if found == nil {
			found = guess
		}
		if found != nil && (uses == nil || uses[len(uses)-1] != found) {
			uses = append(uses, found)
		}
	}
	return uses
}

// resolve returns the file that an address in a page leads to, and all that have its name.
func (u *usage) resolve(page, address string) (file, named *fileUse) {
	if plain, err := url.PathUnescape(address); err == nil {
		address = plain
	}
	address, page = tree.Fold(strings.TrimPrefix(address, "@site")), tree.Fold(page)
	if named = u.byName[path.Base(address)]; named == nil {
		return nil, nil
	}
	folders := u.roots
	if !strings.HasPrefix(address, "/") {
		folders = append([]string{path.Dir(page), stem(page)}, folders...)
	}
	for _, folder := range folders {
		if file = u.byPath[path.Join(folder, address)]; file != nil {
			break
		}
	}
	return file, named
}

// shownEndings are the kinds of file that a site shows without naming each, as a gallery or a theme does.
var shownEndings = strings.Fields(".png .jpg .jpeg .gif .webp .avif .svg .ico .bmp .mp4 .webm .mov .mp3 .m4a .ogg .wav .pdf .css .woff .woff2 .ttf .otf")

// hold says why a file must not be published, once every page has marked its uses. inDrafts is whether all
// the pages beside the file, or beside the nearest folder that has some, are held back.
func (u *usage) hold(file string, inDrafts bool) string {
	key := tree.Fold(file)
	switch own, named := u.byPath[key], u.byName[path.Base(key)]; {
	case own.public || named.public && named.files == 1:
		return ""
	case own.private || named.private:
		return "only pages that are held back name this file"
	case inDrafts:
		return "no published page names this file, and the pages beside it are held back"
	case !slices.Contains(shownEndings, ending(file)):
		return "no published page names this file, and it is not an image or the like"
	}
	return ""
}

// markUses tells the files who names them.
func markUses(it *item, held bool) {
	held = held || it.hold != ""
	for _, use := range it.uses {
		use.public, use.private = use.public || !held, use.private || held
	}
	for _, child := range it.children {
		markUses(child, held)
	}
}

// holdFiles holds back the files below an item that no published page needs.
func (u *usage) holdFiles(it *item, inDrafts bool) {
	isPage := func(child *item) bool { return !child.isFile && child.sources != nil }
	if isPage(it) || slices.ContainsFunc(it.children, isPage) {
		inDrafts = !slices.ContainsFunc(append(slices.Clip(it.children), it), func(page *item) bool { return isPage(page) && page.hold == "" })
	}
	for _, child := range it.children {
		if !child.isFile {
			u.holdFiles(child, inDrafts)
			continue
		}
		all := child.sources
		child.hold, child.sources = u.hold(all[0].file, inDrafts), all[:1:1]
		for _, v := range all[1:] {
			if hold := u.hold(v.file, inDrafts); (hold == "") == (child.hold == "") {
				child.sources = append(child.sources, v)
			} else {
				it.children = append(it.children, &item{name: child.name + "." + v.locale, file: v.file, hold: hold, isFile: true, sources: []variant{v}})
			}
		}
	}
}
