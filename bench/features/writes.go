//go:build linux

package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const changed = 10

var writes = []feature{
	{"diff of 10 pages", 0, func(s *site) {
		pages := s.some(changed)
		_, before := s.note(nil, pages)
		note, _ := s.note(nil, pages)
		a := s.timeQuery(`forest(name: "f", at: $at) { diff(from: $from) { nodes { uuid kinds after { path } fields { after } } } }`, draft, vars{"revision": before})
		want(a.sorted("diff.nodes.uuid"), uuids(pages))
		want(a.all("diff.nodes.fields.after")[changed-1], note)
	}},
	{"editor of 10 pages, check", 0, func(s *site) {
		s.diverge(func(editor string, _ func(vars)) {
			a := s.timeQuery(`editor(id: $id) { check { upToDate conflicts { key } userErrors { message } } }`, editor)
			want(a.one("check"), vars{"upToDate": false, "conflicts": []any{}, "userErrors": []any{}})
		})
	}},
	{"editor of 10 pages, merge", 0, func(s *site) {
		s.diverge(func(editor string, wantBoth func(vars)) {
			s.timeMutation(`mergeEditor(editor: $id)`, "", editor)
			wantBoth(vars{"editor": editor})
		})
	}},
	{"editor of 10 pages, commit", 0, func(s *site) {
		s.diverge(func(editor string, wantBoth func(vars)) {
			s.timeMutation(`commitEditor(editor: $id)`, "", editor)
			wantBoth(draft)
		})
	}},
	{"merge of one body, by line", 0, func(s *site) {
		pages := s.some(1)
		text := "\n\n" + s.field(draft, pages, "body").one("nodes.attribute") + "\n\n" + s.unique()
		set := func(body string) []vars { return []vars{update(pages[0], vars{"body": body})} }
		base := s.edit(nil, set("a"+text+"a")).one("revision.id")
		s.edit(nil, set("b"+text+"a"))
		s.timeMutation(`edit(forest: "f", base: $id, edits: $edits)`, "", base, set("a"+text+"b"))
		s.wantField(draft, pages, "body", "b"+text+"b")
	}},
	{"revert of 10 pages", 0, func(s *site) {
		pages := s.some(changed)
		note, _ := s.note(nil, pages)
		_, revision := s.note(nil, pages)
		s.timeMutation(`revert(forest: "f", revision: $id)`, "", revision)
		s.wantField(draft, pages, "benchNote", note)
	}},
	{"publish one page", 0, func(s *site) {
		pages := s.some(1)
		s.timePublish(pages, []vars{{"uuid": pages[0].uuid}}, false)
	}},
	{"publish a subtree, 10 changes", 0, func(s *site) { s.timePublish(s.some(changed), []vars{{"path": "site:/"}}, true) }},
	{"publish all, 10 changes", 0, func(s *site) { s.timePublish(s.some(changed), nil, false) }},
	{"sync, 10 changes", 0, func(s *site) {
		s.sync(draft, s.syncToken, "uuid")
		note, _ := s.note(nil, s.some(changed))
		s.timed(func() {
			nodes := s.sync(draft, s.syncToken, `uuid name position parent { uuid } attribute(name: "benchNote")`)
			want(len(nodes), changed)
			want(nodes[changed-1].one("attribute"), note)
		})
	}},
	{"new index", 1, func(s *site) {
		s.setTypes(strings.Replace(s.sdl, "benchPlain: Int", "benchPlain: Int @index", 1), 0)
		want(s.graphql("/graphql/f?at=draft", "query", `pageList(where: {benchPlain: {gte: 7}}) { totalCount }`, nil).one("totalCount"), s.ranked-7)
	}},
	{"rename a field of up to 40,000 pages", 1, func(s *site) {
		s.setTypes(strings.Replace(s.sdl, "benchLink: Page", `benchOther: Page @renamed(from: "benchLink")`, 1), s.ranked)
		s.wantField(draft, s.some(changed), "benchOther", s.pages[0].uuid)
	}},
}

// diverge opens an editor, and changes some pages in it and others in the draft. wantBoth wants a view to have all those changes.
func (s *site) diverge(use func(editor string, wantBoth func(at vars))) {
	editor, pages := s.mutate(`openEditor(forest: "f")`, "editor { id }").one("editor.id"), s.some(2*changed)
	mine, _ := s.note(editor, pages[:changed])
	theirs, _ := s.note(nil, pages[changed:])
	use(editor, func(at vars) {
		s.wantField(at, pages[:changed], "benchNote", mine)
		s.wantField(at, pages[changed:], "benchNote", theirs)
	})
	s.mutate(`discardEditor(editor: $id)`, "", editor)
}

func (s *site) timePublish(pages []page, nodes []vars, subtree bool) {
	s.publish()
	note, _ := s.note(nil, pages)
	s.timeMutation(`publish(forest: "f", nodes: $nodes, subtree: $subtree)`, "", nodes, subtree)
	s.wantField(published, pages, "benchNote", note)
}

// commands work on the store with the history that the chosen features have left.
var commands = []feature{
	{"export Markdown", 1, func(s *site) {
		folder, files := filepath.Join(s.folder, "exported"), 0
		s.command(s.store, "export", folder, "--forest", "f", "--format", "markdown")
		must(fs.WalkDir(os.DirFS(folder), ".", func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".md") {
				files++
			}
			return err
		}))
		want(files >= len(s.pages), true)
	}},
	{"export an archive", 1, func(s *site) {
		archive := s.archive()
		wantIn(get(s.program.Run("import", archive, "--forest", "g", "--dry-run", "--store", "memory:")), "The checksum is right")
	}},
	{"import an archive", 1, func(s *site) {
		archive, original, copied := s.archive(), s.store, s.newStore("copy")
		s.spent = 0
		s.command(copied, "import", archive, "--forest", "f")
		s.store = copied
		s.wantField(draft, s.pages[:1], "benchNote", s.versions[edited-1].note)
		s.stop()
		s.store = original
	}},
	{"check", 1, func(s *site) { wantIn(s.command(s.store, "check"), "The store is sound") }},
	{"prune", 1, func(s *site) {
		s.command(s.store, "prune", "--older-than", "0s", "--grace", "0s")
		want(len(s.query(`forest(name: "f", at: $at) { history { nodes { id } } }`, draft).all("history.nodes")), 1)
		s.wantField(draft, s.pages[:1], "benchNote", s.versions[edited-1].note)
	}},
}

// archive exports the forest, unless it has been.
func (s *site) archive() string {
	file := filepath.Join(s.folder, "archive")
	if _, err := os.Stat(file); err != nil {
		s.command(s.store, "export", file, "--forest", "f")
	}
	return file
}
