package transfer

import (
	"cmp"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"treecms/internal/fault"
	"treecms/internal/tree"
)

// place is where a file or a folder goes in the tree.
type place struct {
	depth  int
	name   string
	file   string // the Markdown file with its content, if any
	folder string // the folder with its children, if any
}

func (p place) origin() string { return cmp.Or(p.file, p.folder) }

// walk lists the places of a folder in document order, without opening a file.
func walk(files fs.FS, note func(Note)) iter.Seq2[place, error] {
	return func(yield func(place, error) bool) {
		var visit func(place) bool
		visit = func(at place) bool {
			if at.folder == "" {
				return yield(at, nil)
			}
			children, err := arrange(files, &at, note)
			if !yield(at, err) || err != nil {
				return false
			}
			for _, child := range children {
				if !visit(child) {
					return false
				}
			}
			return true
		}
		visit(place{folder: "."})
	}
}

// arrange finds the content of a folder's own node, and names its children.
func arrange(files fs.FS, parent *place, note func(Note)) ([]place, error) {
	entries, err := fs.ReadDir(files, parent.folder)
	if err != nil {
		return nil, unreadable(parent.folder, err)
	}
	var folders, pages []place
	for _, entry := range entries {
		name, full := entry.Name(), path.Join(parent.folder, entry.Name())
		switch reason := skipReason(entry); {
		case reason != "":
			note(Note{File: full, Reason: reason, Skipped: true})
		case entry.IsDir():
			folders = append(folders, place{depth: parent.depth + 1, name: name, folder: full})
		default:
			pages = append(pages, place{depth: parent.depth + 1, name: stem(name), file: full})
		}
	}
	for _, index := range indexNames {
		i := slices.IndexFunc(pages, func(p place) bool { return strings.EqualFold(p.name, index) })
		if i >= 0 && parent.file == "" {
			parent.file = pages[i].file
			pages = slices.Delete(pages, i, i+1)
		}
	}
	children := nameApart(joinFolders(files, folders, pages), note)
	slices.SortFunc(children, func(a, b place) int { return strings.Compare(a.name, b.name) })
	return children, nil
}

// indexNames are the files that hold their folder's content, best first.
var indexNames = []string{"_index", "index"}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

func skipReason(entry fs.DirEntry) string {
	switch name := entry.Name(); {
	case strings.HasPrefix(name, "."):
		return "hidden"
	case name == "node_modules" || name == "__MACOSX":
		return "a tool's own folder"
	case entry.IsDir():
		return ""
	case !entry.Type().IsRegular():
		return "a link or a special file"
	case !slices.Contains([]string{".md", ".markdown", ".mdx"}, strings.ToLower(path.Ext(name))):
		return "not Markdown"
	}
	return ""
}

// joinFolders makes a file the content of the folder of the same name, unless that has an index.
func joinFolders(files fs.FS, folders, pages []place) []place {
	byName := make(map[string]int, len(folders))
	for i, folder := range slices.Backward(folders) {
		byName[tree.Fold(folder.name)] = i
	}
	all := folders
	for _, page := range pages {
		if i, ok := byName[tree.Fold(page.name)]; ok && all[i].file == "" && !hasIndex(files, all[i].folder) {
			all[i].file = page.file
		} else {
			all = append(all, page)
		}
	}
	return all
}

// hasIndex leaves a folder that cannot be read for the walk to report.
func hasIndex(files fs.FS, folder string) bool {
	entries, _ := fs.ReadDir(files, folder)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return !entry.IsDir() && skipReason(entry) == "" && slices.Contains(indexNames, strings.ToLower(stem(entry.Name())))
	})
}

// nameApart leaves each name to the first that has it, and numbers the others.
func nameApart(places []place, note func(Note)) []place {
	taken := make(map[string]bool, len(places))
	var clashing []*place
	for i := range places {
		key := tree.Fold(places[i].name)
		if taken[key] {
			clashing = append(clashing, &places[i])
		}
		taken[key] = true
	}
	for _, p := range clashing {
		wanted := p.name
		for n := 2; taken[tree.Fold(p.name)]; n++ {
			p.name = fmt.Sprintf("%s-%d", wanted, n)
		}
		taken[tree.Fold(p.name)] = true
		note(Note{File: p.origin(), Reason: "name taken by a sibling, so a number was added"})
	}
	return places
}

func unreadable(name string, err error) error {
	return fault.New(fault.Invalid, "cannot read %q: %v", name, err)
}
