package apitest

import (
	"fmt"
	"strings"
)

// Conflicts selects all of a list of conflicts.
const Conflicts = "conflicts { key kind uuid tree path field locale base mine theirs }"

// Merged selects what tests read of a commit that may have conflicts.
const Merged = "{ revision { id } nodes { path } " + Conflicts + " userErrors { code message path } }"

// Mutate sends one mutation field, which may fail. Paths into the response start at its payload, as "result".
func (c *Client) Mutate(field string, args ...any) *Response {
	c.t.Helper()
	return c.Send("mutation { result: " + fmt.Sprintf(field, args...) + " }")
}

// Clean stops the test if a response from Mutate has an error or a conflict.
func (r *Response) Clean() *Response {
	r.t.Helper()
	if len(r.OK().Strings("result.conflicts")) > 0 {
		r.t.Fatalf("want no conflicts, got %.2000s", r.Body)
	}
	return r
}

// EditSince sends edits that are based on a revision.
func (s Site) EditSince(base string, edits ...string) *Response {
	s.t.Helper()
	return s.Mutate("edit(forest: %q, base: %q, edits: [%s]) %s", s.Name, base, strings.Join(edits, ","), Merged)
}

// Editor is shorthand for a client's requests to one editor.
type Editor struct {
	Site Site
	ID   string
}

// OpenEditor opens an editor, and makes edits in it.
func (s Site) OpenEditor(edits ...string) Editor {
	s.t.Helper()
	opened := s.Mutate("openEditor(forest: %q) { editor { id } userErrors { code message } }", s.Name).OK()
	editor := Editor{s, opened.String("result.editor.id")}
	if len(edits) > 0 {
		editor.Edit(edits...).OK()
	}
	return editor
}

// At is the editor's view, as a value of the argument "at".
func (e Editor) At() string { return fmt.Sprintf("{editor: %q}", e.ID) }

// Edit sends edits to the editor.
func (e Editor) Edit(edits ...string) *Response {
	e.Site.t.Helper()
	return e.Site.Send(e.Site.EditMutation(fmt.Sprintf("editor: %q", e.ID), edits...))
}

// Read selects fields of the editor. Paths into the response start at the editor.
func (e Editor) Read(fields string) *Response {
	e.Site.t.Helper()
	response := e.Site.Do(fmt.Sprintf("{ editor(id: %q) { %s } }", e.ID, fields))
	response.Data = response.Get("editor")
	return response
}

// Call sends one of the mutations that return an EditorPayload, with further arguments.
func (e Editor) Call(mutation, arguments string) *Response {
	e.Site.t.Helper()
	return e.Site.Mutate("%s(editor: %q %s) { editor { id base { id } } %s userErrors { code message path } }", mutation, e.ID, arguments, Conflicts)
}

// Resolve merges the draft into the editor with one resolution, such as "take: MINE".
func (e Editor) Resolve(key, resolution string) *Response {
	e.Site.t.Helper()
	return e.Call("mergeEditor", fmt.Sprintf("resolutions: [{conflict: %q, %s}]", key, resolution))
}

// Commit commits the editor.
func (e Editor) Commit() *Response {
	e.Site.t.Helper()
	return e.Site.Mutate("commitEditor(editor: %q) %s", e.ID, Merged)
}

// HasPages asserts a view's paths in document order, each with "=TITLE" unless it is titled as its path.
func (s Site) HasPages(at, want string) {
	s.t.Helper()
	nodes := s.Node(at, "/", `descendants(first: 10000) { nodes { path attribute(name: "title") } }`)
	pages := nodes.Strings("descendants.nodes.*.path")
	for i, title := range nodes.Strings("descendants.nodes.*.attribute") {
		if title != pages[i] {
			pages[i] += "=" + title
		}
	}
	if got := strings.Join(pages, " "); got != want {
		s.t.Errorf("pages at %s:\n got %s\nwant %s", at, got, want)
	}
}

// Rename is the edit that gives a page another name.
func Rename(nodePath, name string) string {
	return fmt.Sprintf("{move: {node: %s, name: %s}}", Ref(nodePath), encode(name))
}

// Title is the edit that sets a page's title.
func Title(nodePath, title string) string { return Set(nodePath, "{title: "+encode(title)+"}") }

// PublishNodes publishes the nodes at some paths, and may fail.
func (s Site) PublishNodes(arguments string, paths ...string) *Response {
	s.t.Helper()
	refs := make([]string, len(paths))
	for i, p := range paths {
		refs[i] = Ref(p)
	}
	return s.Mutate("publish(forest: %q, nodes: [%s] %s) %s", s.Name, strings.Join(refs, ","), arguments, Commit)
}
