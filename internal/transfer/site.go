package transfer

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"

	"treecms/internal/codec"
	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/spool"
	"treecms/internal/tree"
)

// Site is a source that has been read and found sound. Close it.
type Site struct {
	Settings Settings
	Count    int    // of pages
	Summary  string // of what was read
	Notes    []Note

	files   fs.FS // holds the uploads
	spool   *spool.File
	outline string // a record for each page, in document order

	mu     sync.Mutex
	writer *bufio.Writer
	size   int
}

// item is a page while its site is read. Its content is in the spool.
type item struct {
	name       string
	former     string // the name of its file, if a convention gave it another
	file       string
	hold       string
	rank       float64 // orders it before the siblings that have none
	ranked     bool
	bare       bool
	isFile     bool
	at, length int
	sources    []variant
	aliases    []string // paths in the tree, or from its parent
	uses       []*fileUse
	children   []*item
}

// variant is a file with an item's content in one locale.
type variant struct {
	file, locale string
	size         int64 // of a file to upload; 0 for a page
	loose        bool
}

func newSite(files fs.FS) (*Site, error) {
	file, err := spool.New()
	if err != nil {
		return nil, err
	}
	return &Site{files: files, spool: file, writer: bufio.NewWriterSize(file, 1<<20)}, nil
}

// Close frees the temporary file.
func (s *Site) Close() { s.spool.Close() }

func (s *Site) note(file, reason string) { s.addNote(Note{File: file, Reason: reason}) }

func (s *Site) skip(file, reason string) { s.addNote(Note{File: file, Reason: reason, Skipped: true}) }

func (s *Site) addNote(n Note) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Notes = append(s.Notes, n)
}

// put keeps a page's UUID and fields as an item's content. It is safe for concurrent use.
func (s *Site) put(it *item, page Page) error {
	if page.File = it.file; page.check() != nil {
		return page.blame(page.check())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	w := codec.Writer(s.writer.AvailableBuffer()).UUID(page.UUID).Text(page.Type).Int(len(page.Attrs))
	for _, attr := range page.Attrs {
		w = w.Text(attr.Name).Text(attr.Locale).Text(attr.Value)
	}
	it.at, it.length = s.size, len(w)
	s.size += len(w)
	_, err := s.writer.Write(w)
	return spool.Explain(err)
}

// finish names and orders the items, and keeps them in a form that the collector need not look into.
func (s *Site) finish(root *item) error {
	f := &flattener{site: s, claims: map[string]string{}}
	if err := f.add(root, 0, "/", "/"); err != nil {
		return err
	}
	s.outline = string(f.out)
	slices.SortStableFunc(s.Notes, func(a, b Note) int { return strings.Compare(a.File, b.File) })
	return spool.Explain(s.writer.Flush())
}

type flattener struct {
	site   *Site
	out    codec.Writer
	claims map[string]string // the file that first gave each alias
}

// add takes an item at a path. former is where it would be if no convention had renamed anything.
func (f *flattener) add(it *item, depth int, at, former string) error {
	page := Page{Depth: depth, Name: it.name, File: it.file}
	if err := page.check(); err != nil {
		return page.blame(err)
	}
	if former != at || it.former == it.name && depth > 0 { // by which the next import knows it
		it.aliases = append(it.aliases, former)
	}
	f.site.Count++
	f.out = f.out.Int(depth).Text(it.name).Text(it.file).Text(it.hold).Int(bit(it.bare)).Int(it.at).Int(it.length).Text(f.aliases(it, at))
	for _, v := range it.sources {
		if v.size > 0 {
			f.out = f.out.Int(int(v.size)).Text(v.file).Text(v.locale).Int(bit(v.loose))
		}
	}
	f.out = f.out.Int(0)
	f.site.nameApart(it.children)
	slices.SortStableFunc(it.children, func(a, b *item) int {
		return cmp.Or(bit(b.ranked)-bit(a.ranked), cmp.Compare(a.rank, b.rank), strings.Compare(cmp.Or(a.former, a.name), cmp.Or(b.former, b.name)))
	})
	at, former = strings.TrimSuffix(at, "/")+"/", strings.TrimSuffix(former, "/")+"/"
	for i, child := range it.children {
		if err := f.add(child, depth+1, at+child.name, former+cmp.Or(child.former, child.name)); err != nil {
			return err
		}
		it.children[i] = nil
	}
	return nil
}

// aliases returns an item's other paths as JSON, or "".
func (f *flattener) aliases(it *item, at string) string {
	var list []string
	for _, alias := range it.aliases {
		if !strings.HasPrefix(alias, "/") {
			alias = path.Dir(at) + "/" + alias
		}
		alias = path.Clean(alias)
		key := tree.Fold(alias)
		switch first, taken := f.claims[key]; {
		case key == tree.Fold(at) || alias == "/" || first == at:
			continue
		case taken:
			f.site.note(it.file, "an earlier page has one of its aliases too; a redirect goes to the first")
		}
		f.claims[key], list = at, append(list, alias)
	}
	if list == nil {
		return ""
	}
	value, _ := tree.Encode(list) // strings can always be encoded
	return value
}

func bit(on bool) int {
	if on {
		return 1
	}
	return 0
}

// nameApart leaves each name to the first that has it, and gives the others numbers. A short name that several
// want goes to none of them: which came first could change from one import to the next.
func (s *Site) nameApart(items []*item) {
	taken := make(map[string]bool, len(items))
	var clashing []*item
	wanting := make(map[string]int, len(items))
	for _, it := range items {
		wanting[tree.Fold(it.name)]++
	}
	for _, renamed := range []bool{false, true} {
		for _, it := range items {
			if (it.former != "") != renamed {
				continue
			}
			key := tree.Fold(it.name)
			if taken[key] || renamed && wanting[key] > 1 {
				clashing = append(clashing, it)
			}
			taken[key] = true
		}
	}
	last := map[string]int{}
	for _, it := range clashing {
		if it.former != "" {
			it.name = it.former
			s.note(it.file, "a sibling has its short name too, so it keeps its file's name")
		}
		wanted := it.name
		for key := tree.Fold(wanted); taken[tree.Fold(it.name)]; {
			last[key]++
			it.name = fmt.Sprintf("%s-%d", wanted, last[key]+1)
		}
		if taken[tree.Fold(it.name)] = true; it.name != wanted {
			s.note(it.file, "name taken by a sibling, so a number was added")
		}
	}
}

// Pages is the site's Source.
func (s *Site) Pages(context.Context) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		var buffer []byte
		for r := codec.Read(s.outline); r.Rest() != ""; {
			page := Page{Depth: r.Int(), Name: r.Text(), File: r.Text(), Hold: r.Text(), Bare: r.Int() == 1}
			at, length, aliases := r.Int(), r.Int(), r.Text()
			for size := r.Int(); size > 0; size = r.Int() {
				file := r.Text()
				open := func() (io.ReadCloser, error) { return openFile(s.files, file) }
				page.Uploads = append(page.Uploads, Upload{Size: int64(size), Open: open, Locale: r.Text(), Loose: r.Int() == 1})
			}
			buffer = slices.Grow(buffer[:0], length)[:length]
			if _, err := s.spool.ReadAt(buffer, int64(at)); err != nil {
				yield(Page{}, spool.Explain(err))
				return
			} else if length > 0 {
				page.decode(string(buffer))
			}
			if aliases != "" {
				page.Fields = page.With(tree.Attr{Name: contenttype.AliasesField, Value: aliases})
			}
			if page.Depth == 0 {
				page.Settings = &s.Settings
			}
			if !yield(page, nil) {
				return
			}
		}
	}
}

func (p *Page) decode(content string) {
	r := codec.Read(content)
	p.UUID, p.Type, p.Attrs = r.UUID(), r.Text(), make([]tree.Attr, r.Int())
	for i := range p.Attrs {
		p.Attrs[i] = tree.Attr{Name: r.Text(), Locale: r.Text(), Value: r.Text()}
	}
}

func openFile(files fs.FS, name string) (io.ReadCloser, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, unreadable(name, err)
	}
	return file, nil
}

func unreadable(name string, err error) error {
	return fault.New(fault.Invalid, "cannot read %q: %v", name, err)
}
