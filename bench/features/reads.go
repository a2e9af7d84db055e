//go:build linux

package main

import (
	"crypto/rand"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const listed = 20

var reads = []feature{
	{"history of a node, 20 versions", 0, func(s *site) {
		a := s.timeQuery(`forest(name: "f", at: $at) { node(uuid: $uuid) { history(first: 20) { nodes { number author time } } } }`, draft, s.pages[0].uuid)
		want(a.all("node.history.nodes.time"), s.latest(func(v version) string { return v.time }))
	}},
	{"history of the forest, 20 revisions", 0, func(s *site) {
		a := s.timeQuery(`forest(name: "f", at: $at) { history(first: 20) { nodes { id time author message } } }`, draft)
		want(a.all("history.nodes.id"), s.latest(func(v version) string { return v.revision }))
	}},
	{"read at a revision", 0, func(s *site) { s.readAt(vars{"revision": s.versions[3].revision}, s.versions[3]) }},
	{"read at a time", 0, func(s *site) { s.readAt(vars{"time": s.versions[3].time}, s.versions[3]) }},
	{"list 20, by an index", 0, func(s *site) {
		s.wantLast(s.timeTyped(`pageList(where: {benchRank: {lt: $n}}, orderBy: [benchRank_DESC], first: 20) { nodes { _path title } }`, s.ranked))
	}},
	{"list 20, filtered without an index", 0, func(s *site) {
		s.wantLast(s.timeTyped(`pageList(where: {benchRank: {gte: 0}, benchPlain: {gte: $n}}, orderBy: [benchPlain_DESC]) { nodes { _path title } }`, s.ranked-listed))
	}},
	{"list 20, sorted without an index", 0, func(s *site) {
		s.wantLast(s.timeTyped(`pageList(where: {benchRank: {gte: 0}}, orderBy: [benchPlain_DESC], first: 20) { nodes { _path title } }`))
	}},
	{"totalCount, by an index", 0, func(s *site) {
		want(s.timeTyped(`pageList(where: {benchRank: {gte: 7}}) { totalCount }`).one("totalCount"), s.ranked-7)
	}},
	{"totalCount, without an index", 0, func(s *site) {
		want(s.timeTyped(`pageList(where: {benchRank: {gte: 0}, benchPlain: {gte: 7}}) { totalCount }`).one("totalCount"), s.ranked-7)
	}},
	{"search that finds nothing", 0, func(s *site) {
		a := s.timeQuery(`forest(name: "f") { search(text: $text) { nodes { path } complete } }`, "no such "+s.unique())
		want(a.all("search.nodes"), "[]")
		want(a.one("search.complete"), len(s.paths) < 20_000)
	}},
	{"search by path", 0, func(s *site) {
		p := s.some(1)[0]
		want(s.timeQuery(`forest(name: "f") { search(text: $text) { nodes { uuid } } }`, p.path).all("search.nodes.uuid")[0], p.uuid)
	}},
	{"20 referrers, fixed schema", 0, func(s *site) {
		a := s.timeQuery(`forest(name: "f") { node(uuid: $uuid) { referrers(first: 20) { totalCount nodes { uuid path } } } }`, s.pages[0].uuid)
		s.wantReferrers(a, "node.referrers", "uuid")
	}},
	{"20 referrers, typed schema", 0, func(s *site) {
		s.wantReferrers(s.timeTyped(`page(uuid: $uuid) { _referrers(first: 20) { totalCount nodes { _uuid _path } } }`, s.pages[0].uuid), "_referrers", "_uuid")
	}},
	{"read in a locale", 0, func(s *site) {
		p, note := s.some(1)[0], s.unique()
		s.edit(nil, []vars{{"update": vars{"node": vars{"uuid": p.uuid}, "set": vars{"benchNote": note}, "locale": "eo"}}})
		s.publish()
		want(s.timeTyped(`page(path: $text, locale: "eo-001") { title benchNote }`, p.path).one("benchNote"), note)
	}},
	{"new Markdown as HTML, typed schema", 0, func(s *site) { s.typedHTML(s.newBody()) }},
	{"the same Markdown again", 0, func(s *site) { s.again(s.typedHTML) }},
	{"new Markdown as HTML, fixed schema", 0, func(s *site) {
		p, end := s.newBody()
		wantIn(s.timeQuery(`forest(name: "f") { node(uuid: $uuid) { html } }`, p.uuid).one("node.html"), end)
	}},
	{"rendered page, new text", 0, func(s *site) { s.rendered(s.newBody()) }},
	{"rendered page, again", 0, func(s *site) { s.again(s.rendered) }},
	{"sitemap, up to 2,000 pages", 0, func(s *site) {
		addresses := sitemapAddress.FindAllStringSubmatch(s.fetch("/sites/f/site/sitemap.xml?part=1"), -1)
		want(len(addresses) >= max(1, min(s.shape.pages, 2000)), true)
		for _, address := range addresses {
			if path := get(url.PathUnescape(html.UnescapeString(address[1]))); !s.paths[path] {
				panic("the sitemap lists " + path)
			}
		}
	}},
	{"asset of 8 MiB, upload", 0, func(s *site) { s.upload() }},
	{"asset of 8 MiB, download", 0, func(s *site) {
		address, data := s.upload()
		s.spent = 0
		want(s.fetch(address) == string(data), true)
	}},
}

var sitemapAddress = regexp.MustCompile(`/sites/f/site(/[^<?]*)`)

// latest lists something of the first page's latest versions, the latest first.
func (s *site) latest(of func(version) string) (list []string) {
	for _, v := range slices.Backward(s.versions[edited-listed:]) {
		list = append(list, of(v))
	}
	return list
}

func (s *site) readAt(at vars, then version) {
	a := s.timeQuery(`forest(name: "f", at: $at) { tree(name: "site") { node(path: $text) { attribute(name: "benchNote") } } }`, at, s.pages[0].path)
	want(a.one("tree.node.attribute"), then.note)
}

// wantLast wants the pages with the highest ranks, the highest first.
func (s *site) wantLast(a answer) {
	var paths []string
	for _, p := range slices.Backward(s.pages[s.ranked-listed : s.ranked]) {
		paths = append(paths, p.path)
	}
	want(a.all("nodes._path"), paths)
}

func (s *site) wantReferrers(a answer, connection, field string) {
	want(a.one(connection+".totalCount"), s.ranked)
	want(a.all(connection+".nodes."+field), uuids(s.pages[:s.ranked])[:listed])
}

// newBody publishes a body that no cache has, and returns the HTML of its new paragraph.
func (s *site) newBody() (p page, end string) {
	pages, mark := s.some(1), s.unique()
	paragraphs := []string{s.field(draft, pages, "body").one("nodes.attribute"), "**" + mark + "**\n"}
	if s.shape.pages == 0 { // a real page may end inside a code block
		slices.Reverse(paragraphs)
	}
	s.edit(nil, []vars{update(pages[0], vars{"body": strings.Join(paragraphs, "\n\n")})})
	s.publish()
	return pages[0], "<strong>" + mark + "</strong>"
}

// again times the second read of a new body.
func (s *site) again(read func(p page, end string)) {
	p, end := s.newBody()
	read(p, end)
	s.spent = 0
	read(p, end)
}

func (s *site) typedHTML(p page, end string) {
	wantIn(s.timeTyped(`page(uuid: $uuid) { body(format: HTML) }`, p.uuid).one("body"), end)
}

func (s *site) rendered(p page, end string) {
	document := s.fetch((&url.URL{Path: "/sites/f/site" + p.path}).EscapedPath())
	wantIn(document, end)
	want(strings.HasSuffix(document, "</html>\n"), true)
}

func (s *site) upload() (address string, data []byte) {
	data = make([]byte, 8<<20)
	get(rand.Read(data))
	s.timed(func() {
		a := parse(s.send(http.MethodPost, "/assets/f", data))
		want(a.one("data.size"), len(data))
		address = a.one("data.url")
	})
	return address, data
}
