//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	fewestPages = 30
	mostRanked  = 40_000 // a list without an index reads them all, and a request may read only so many nodes
	edited      = 30     // versions of the first page
	fields      = " benchRank: Int @index benchPlain: Int benchLink: Page benchNote: String @localized "
)

var (
	draft, published = vars{"branch": "DRAFT"}, vars{"branch": "PUBLISHED"}
	pageType         = regexp.MustCompile(`type Page\b[^{]*\{`)
)

// setup runs whichever features are chosen. It gives any folder's pages the fields that the others rely on.
var setup = []feature{
	{"import", 1, func(s *site) {
		s.store = s.newStore("store")
		folder := s.shape.write(filepath.Join(s.folder, "files"))
		wantIn(s.command(s.store, "import", folder, "--forest", "f", "--infer-types", "--publish", "--public"), "for anyone to read")
	}},
	{"sync, all, from empty caches", 1, func(s *site) {
		s.timed(func() {
			for _, node := range s.sync(draft, nil, "uuid path type") {
				if s.paths[node.one("path")] = true; node.one("type") == "Page" {
					s.pages = append(s.pages, page{node.one("uuid"), node.one("path")})
				}
			}
		})
		s.releaseHeld()
		want(s.query(`forest(name: "f", at: $at) { trees { root { descendants(first: 0) { totalCount } } } }`, draft).one("trees.root.descendants.totalCount"), len(s.paths)-1)
		if least := max(fewestPages, s.shape.pages); len(s.pages) < least {
			panic(fmt.Sprintf("the site has %d pages, and needs %d", len(s.pages), least))
		}
		slices.SortFunc(s.pages, func(a, b page) int { return strings.Compare(a.path, b.path) })
		rand.New(rand.NewPCG(3, 4)).Shuffle(len(s.pages), func(i, j int) { s.pages[i], s.pages[j] = s.pages[j], s.pages[i] })
	}},
	{"add a locale", 1, func(s *site) {
		locales := append(s.query(`forest(name: "f", at: $at) { locales }`, draft).all("locales"), "eo")
		s.timeMutation(`setLocales(forest: "f", locales: $locales)`, "", locales)
		want(s.query(`forest(name: "f", at: $at) { locales }`, draft).all("locales"), locales)
	}},
	{"add fields and an index", 1, func(s *site) {
		s.setTypes(pageType.ReplaceAllString(s.query(`forest(name: "f", at: $at) { contentTypes }`, draft).one("contentTypes"), "${0}"+fields), 0)
	}},
	{"edit up to 40,000 pages", 1, func(s *site) {
		s.ranked = min(len(s.pages), mostRanked)
		var edits []vars
		for i, p := range s.pages[:s.ranked] {
			edits = append(edits, update(p, vars{"benchRank": i, "benchPlain": i, "benchLink": s.pages[0].uuid}))
		}
		s.timed(func() {
			for part := range slices.Chunk(edits, 10_000) {
				s.edit(nil, part)
			}
		})
		s.wantField(draft, s.pages[s.ranked-1:s.ranked], "benchRank", s.ranked-1)
	}},
	{"edit one page", edited, func(s *site) {
		note := s.unique()
		s.timed(func() {
			revision := s.edit(nil, []vars{update(s.pages[0], vars{"benchNote": note})})
			s.versions = append(s.versions, version{revision.one("revision.id"), revision.one("revision.time"), note})
		})
		s.wantField(draft, s.pages[:1], "benchNote", note)
	}},
	{"publish all of that", 1, func(s *site) {
		s.timeMutation(`publish(forest: "f")`, "")
		s.wantField(published, s.pages[s.ranked-1:s.ranked], "benchRank", s.ranked-1)
	}},
}

// releaseHeld removes the marks that keep a real site's drafts from being published, since any page may be picked.
func (s *site) releaseHeld() {
	if s.shape.pages > 0 {
		return // a generated site has none
	}
	for part := range slices.Chunk(s.pages, 10_000) {
		edits := make([]vars, len(part))
		for i, p := range part {
			edits[i] = vars{"update": vars{"node": vars{"uuid": p.uuid}, "unset": []string{"_held"}}}
		}
		s.edit(nil, edits)
	}
}

// sync reads all that is new to a token, and keeps the next token.
func (s *site) sync(at vars, token any, selections string) (nodes []answer) {
	for more := true; more; token = s.syncToken {
		a := s.query(`forest(name: "f", at: $at) { sync(token: $token) { nodes { `+selections+` } token hasMore } }`, at, token)
		for _, node := range a.all("sync.nodes") {
			nodes = append(nodes, answer{node})
		}
		s.syncToken, more = a.one("sync.token"), a.one("sync.hasMore") == "true"
	}
	return nodes
}

func (s *site) setTypes(sdl string, rewritten int) {
	want(s.timeMutation(`setContentTypes(forest: "f", sdl: $text)`, "impact { rewritten }", sdl).one("impact.rewritten"), rewritten)
	s.sdl = s.query(`forest(name: "f", at: $at) { contentTypes }`, draft).one("contentTypes")
	want(s.sdl, sdl)
}

func (s *site) unique() string {
	s.counter++
	return fmt.Sprint("mark", s.counter)
}

// some returns n pages other than the first, and others each time.
func (s *site) some(n int) []page {
	s.counter++
	return s.pages[1+s.counter*n%(min(len(s.pages), mostRanked)-n):][:n]
}

func uuids(pages []page) (list []string) {
	for _, p := range pages {
		list = append(list, p.uuid)
	}
	slices.Sort(list)
	return list
}

func update(p page, set vars) vars {
	return vars{"update": vars{"node": vars{"uuid": p.uuid}, "set": set}}
}

// edit commits to an editor, or for nil to the draft.
func (s *site) edit(editor any, edits []vars) answer {
	return s.mutate(`edit(forest: "f", editor: $editor, edits: $edits)`, "revision { id time }", editor, edits)
}

// note gives pages a new note, and returns it and the revision.
func (s *site) note(editor any, pages []page) (note, revision string) {
	note = s.unique()
	var edits []vars
	for _, p := range pages {
		edits = append(edits, update(p, vars{"benchNote": note}))
	}
	return note, s.edit(editor, edits).one("revision.id")
}

func (s *site) publish() string {
	return s.mutate(`publish(forest: "f")`, "revision { id }").one("revision.id")
}

func (s *site) field(at vars, pages []page, name string) answer {
	return s.query(`forest(name: "f", at: $at) { nodes(uuids: $uuids) { attribute(name: $text) } }`, at, uuids(pages), name)
}

func (s *site) wantField(at vars, pages []page, name string, value any) {
	want(s.field(at, pages, name).all("nodes.attribute"), slices.Repeat([]any{value}, len(pages)))
}
