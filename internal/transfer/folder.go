package transfer

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"treecms/internal/asset"
	"treecms/internal/fault"
	"treecms/internal/tree"
)

type entryKind uint8

const (
	folderEntry entryKind = iota
	pageEntry
	fileEntry
	categoryEntry // describes its folder, for Docusaurus
)

type entry struct {
	name string
	kind entryKind
	size int64 // of a fileEntry
}

// list reads the listings of a folder and all below it. in is the mounted folder that it lies in, if any.
func (r *folderReader) list(ctx context.Context, dir string, in *folder) error {
	entries, err := fs.ReadDir(r.files, dir)
	if err != nil {
		return unreadable(dir, err)
	}
	if r.mounted[dir] {
		in = r.root.find(dir)
	}
	list := make([]entry, 0, len(entries))
	for _, found := range entries {
		e, reason := r.classify(dir, found, in)
		if reason != "" {
			r.skip(path.Join(dir, e.name), reason)
			continue
		} else if e.kind == folderEntry {
			err = r.list(ctx, path.Join(dir, e.name), in)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		list = append(list, e)
	}
	r.entries[dir] = list
	return nil
}

func (m *mount) find(dir string) *folder {
	if i := slices.IndexFunc(m.folders, func(f folder) bool { return f.path == dir }); i >= 0 {
		return &m.folders[i]
	}
	for _, below := range m.below {
		if f := below.find(dir); f != nil {
			return f
		}
	}
	return nil
}

var (
	markdownEndings = []string{".md", ".markdown", ".mdx", ".mdown", ".mkd", ".mkdn"}
	otherMarkup     = []string{".adoc", ".asciidoc", ".ad", ".rst", ".org", ".pandoc", ".pdc", ".textile"}
	codeEndings     = []string{".js", ".jsx", ".ts", ".tsx", ".css", ".scss"}
)

func ending(name string) string { return strings.ToLower(path.Ext(name)) }

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// classify says what a folder's entry is, or why it is skipped.
func (r *folderReader) classify(dir string, found fs.DirEntry, in *folder) (e entry, reason string) {
	const notContent = "part of the site's project, not of its content"
	e.name = found.Name()
	switch end := ending(e.name); {
	case strings.HasPrefix(e.name, ".") || strings.EqualFold(e.name, "Thumbs.db") || strings.EqualFold(e.name, "desktop.ini"):
		return e, "hidden"
	case e.name == "node_modules" || e.name == "__MACOSX":
		return e, "a tool's own folder"
	case !found.IsDir() && !found.Type().IsRegular():
		return e, "a link or a special file"
	case in == nil && !r.leadsToMount(path.Join(dir, e.name)), r.generator == jekyll && r.notContent(path.Join(dir, e.name), found.IsDir()):
		return e, notContent
	case found.IsDir():
		return e, ""
	case in == nil || in.pagesOnly && slices.Contains(codeEndings, end):
		return e, notContent
	case in.static:
	case slices.Contains(markdownEndings, end):
		e.kind, r.docusaurusMarks = pageEntry, r.docusaurusMarks || end == ".mdx"
		return e, ""
	case r.generator == treecms:
	case (end == ".html" || end == ".htm") && r.hasFrontMatter(path.Join(dir, e.name)):
		e.kind = pageEntry
		return e, ""
	case slices.Contains(otherMarkup, end):
		return e, "a page in a markup other than Markdown"
	case stem(e.name) == "_category_" && slices.Contains([]string{".json", ".yml", ".yaml"}, end):
		e.kind, r.docusaurusMarks = categoryEntry, true
		return e, ""
	}
	info, err := found.Info()
	switch {
	case err != nil:
		return e, "it went away while the folder was read"
	case info.Size() == 0:
		return e, "an empty file, which cannot be an asset"
	case asset.CheckSize(info.Size()) != nil:
		return e, "larger than the limit on assets"
	}
	e.kind, e.size = fileEntry, info.Size()
	return e, ""
}

func (r *folderReader) leadsToMount(dir string) bool {
	for mounted := range r.mounted {
		if strings.HasPrefix(mounted+"/", dir+"/") {
			return true
		}
	}
	return false
}

// hasFrontMatter leaves a file that cannot be read for its upload to report.
func (r *folderReader) hasFrontMatter(name string) bool {
	file, err := r.files.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 64))
	start = bytes.TrimLeft(start, "\uFEFF \t\r\n")
	return bytes.HasPrefix(start, []byte("---")) || bytes.HasPrefix(start, []byte("+++"))
}

// siblings is the entries of the folders that make up one node, with each one's translations joined to it.
type siblings struct {
	folders      []string
	mounts       map[string]*mount
	pages, files []*item
	byName       map[entry]*item
}

// fill gives an item the content and the children that a mount has for it.
func (r *folderReader) fill(parent *item, m *mount) error {
	s := &siblings{mounts: map[string]*mount{}, byName: map[entry]*item{}, folders: slices.Sorted(maps.Keys(m.below))}
	maps.Copy(s.mounts, m.below)
	for _, in := range m.folders {
		for _, e := range r.entries[in.path] {
			if err := r.gather(parent, s, in, e); err != nil {
				return err
			}
		}
		delete(r.entries, in.path)
	}
	for _, index := range []string{"_index", "index"} {
		takeIndex(parent, &s.pages, index)
	}
	byName := make(map[string]*item, len(s.folders))
	for _, name := range s.folders {
		child := &item{name: name, file: name}
		if folders := s.mounts[name].folders; len(folders) > 0 {
			child.file = folders[0].path
		}
		if err := r.fill(child, s.mounts[name]); err != nil {
			return err
		} else if len(child.children)+len(child.sources) > 0 {
			parent.children, byName[tree.Fold(name)] = append(parent.children, child), cmp.Or(byName[tree.Fold(name)], child)
		}
	}
	for _, page := range s.pages {
		if beside := byName[tree.Fold(page.name)]; beside != nil && beside.sources == nil {
			beside.file, beside.sources = page.file, page.sources
		} else {
			parent.children = append(parent.children, page)
		}
	}
	for _, file := range s.files {
		if described := s.byName[entry{name: file.name, kind: pageEntry}]; described != nil && r.generator == treecms {
			described.sources = append(described.sources, file.sources...)
		} else {
			parent.children = append(parent.children, file)
		}
	}
	return nil
}

// takeIndex makes the page with a name its folder's content, unless that has some.
func takeIndex(parent *item, pages *[]*item, name string) {
	i := slices.IndexFunc(*pages, func(page *item) bool {
		return !page.isFile && page.children == nil && strings.EqualFold(page.name, name)
	})
	if i >= 0 && parent.sources == nil {
		parent.file, parent.sources = (*pages)[i].file, (*pages)[i].sources
		*pages = slices.Delete(*pages, i, i+1)
	}
}

func (r *folderReader) gather(parent *item, s *siblings, in folder, e entry) error {
	v, name, list := variant{file: e.name, locale: r.stored(in.locale), size: e.size}, e.name, &s.files
	if in.path != "." {
		v.file = in.path + "/" + e.name
	}
	switch {
	case r.generator == treecms && strings.EqualFold(v.file, manifestName):
		return nil
	case r.generator == treecms && v.file == assetsFolder:
		for _, e := range r.entries[v.file] {
			r.loose = append(r.loose, variant{file: v.file + "/" + e.name, size: e.size, loose: true})
		}
		return nil
	case e.kind == folderEntry:
		if in.path = v.file; r.mounted[v.file] {
			return nil
		} else if s.mounts[name] == nil {
			s.folders, s.mounts[name] = append(s.folders, name), &mount{}
		}
		s.mounts[name].folders = append(s.mounts[name].folders, in)
		return nil
	case e.kind == categoryEntry:
		r.categories[parent] = append(r.categories[parent], v)
		return nil
	case e.kind == pageEntry:
		name, list = stem(v.file[len(v.file)-len(name):]), &s.pages
		if bare, locale := r.splitSuffix(name); locale != "" {
			name, v.locale = bare, r.stored(locale)
		}
		r.pageFiles++
	default:
		r.otherFiles++
	}
	key := entry{name: name, kind: e.kind}
	if it := s.byName[key]; it != nil {
		i := slices.IndexFunc(it.sources, func(other variant) bool { return other.locale == v.locale })
		switch {
		case i < 0 && v.locale == "":
			it.file, it.sources = v.file, slices.Insert(it.sources, 0, v)
			return nil
		case i < 0:
			it.sources = append(it.sources, v)
			return nil
		case len(r.Settings.Locales) > 0 && path.Dir(it.sources[i].file) == in.path && !strings.EqualFold(stem(it.sources[i].file), stem(v.file)):
			return fault.New(fault.Invalid, "%q and %q are one page in one locale; if the default locale is not %s, name it with --locales",
				it.sources[i].file, v.file, r.Settings.Locales[0])
		}
	}
	it := &item{name: name, file: v.file, sources: []variant{v}, isFile: e.kind == fileEntry}
	*list, s.byName[key] = append(*list, it), cmp.Or(s.byName[key], it)
	return nil
}
