package transfer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize/english"

	"treecms/internal/fault"
	"treecms/internal/transfer/frontmatter"
	"treecms/internal/tree"
)

const (
	maxReported  = 20                     // faulty files named by one error
	maxFileBytes = tree.MaxContent + 4096 // an export adds a line to a node's content
)

// Markdown is a folder of Markdown files, or the project of a site generator.
type Markdown struct {
	Files    fs.FS
	Now      time.Time             // pages dated after it are held back
	Locales  []string              // the default first; nil to find them
	Progress func(done, total int) // optional; called concurrently
}

// folderReader turns a folder into a Site.
type folderReader struct {
	*Site
	*layout
	now        time.Time
	entries    map[string][]entry // by folder
	categories map[*item][]variant
	loose      []variant
	usage      usage

	docusaurusMarks       bool
	sidebarKeys           atomic.Bool
	pageFiles, otherFiles int
}

// Read parses every file once. After a faulty one it reads on, so that one error names several.
func (m Markdown) Read(ctx context.Context) (*Site, error) {
	layout, err := detectLayout(m.Files, m.Now)
	if err != nil {
		return nil, err
	}
	site, err := newSite(m.Files)
	if err != nil {
		return nil, err
	}
	site.Settings = layout.settings
	r := &folderReader{Site: site, layout: layout, now: m.Now, entries: map[string][]entry{}, categories: map[*item][]variant{}}
	if err := r.read(ctx, m); err != nil {
		site.Close()
		return nil, err
	}
	return site, nil
}

func (r *folderReader) read(ctx context.Context, m Markdown) error {
	root := &item{file: "."}
	if err := r.list(ctx, ".", nil); err != nil {
		return err
	} else if err := r.findLocales(m.Locales); err != nil {
		return err
	} else if err := r.fill(root, &r.root); err != nil {
		return err
	} else if r.pageFiles == 0 {
		return fault.New(fault.Invalid, "the folder holds no .md, .markdown or .mdx file")
	}
	r.usage = usage{byPath: map[string]*fileUse{}, byName: map[string]*fileUse{}, endings: map[string]bool{}, roots: []string{"."}}
	r.root.each(func(f folder) { r.usage.roots = append(r.usage.roots, tree.Fold(f.path)) })
	if r.generator == plain && r.docusaurusMarks {
		r.generator = docusaurus
	}
	var jobs []job
	r.plan(job{item: root}, &jobs)
	if err := r.parseAll(ctx, jobs, m.Progress); err != nil {
		return err
	}
	if r.generator == plain && r.sidebarKeys.Load() {
		r.generator = docusaurus
	}
	bare := 0
	for _, j := range jobs {
		r.rename(j)
		bare += bit(j.item.bare)
	}
	markUses(root, false)
	r.usage.holdFiles(root, false)
	root.sources = append(root.sources, r.loose...)
	r.Summary = fmt.Sprintf("%s, %s and %s without content", english.Plural(r.pageFiles, "Markdown file", ""),
		english.Plural(r.otherFiles+len(r.loose), "other file", ""), english.Plural(bare, "folder", ""))
	return r.finish(root)
}

// job is a page or a folder to read.
type job struct {
	item, parent *item
	base         string // what a Docusaurus slug that starts with a slash is below
}

func (r *folderReader) plan(j job, jobs *[]job) {
	it := j.item
	if it.isFile {
		for _, v := range it.sources {
			r.usage.add(v.file)
		}
		return
	}
	if r.generator == docusaurus || r.generator == jekyll {
		takeIndex(it, &it.children, "readme")
	}
	if r.generator == docusaurus {
		takeIndex(it, &it.children, it.name)
	}
	*jobs = append(*jobs, j)
	if m := r.root.at(j.base + "/" + it.name); m != nil && j.parent != nil && (j.base == "") == (j.parent.name == "") {
		j.base += "/" + it.name
	}
	for _, child := range it.children {
		r.plan(job{child, it, j.base}, jobs)
	}
}

func (m *mount) at(path string) *mount {
	for name := range strings.SplitSeq(path[1:], "/") {
		if m = m.below[name]; m == nil {
			break
		}
	}
	return m
}

// parseAll reads the files on every core.
func (r *folderReader) parseAll(ctx context.Context, jobs []job, progress func(done, total int)) error {
	var running sync.WaitGroup
	var next, failures atomic.Int64
	var faults []error
	for range fileWorkers() {
		running.Go(func() {
			var buffer bytes.Buffer
			for failures.Load() < maxReported && ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= len(jobs) {
					return
				} else if err := r.parse(jobs[i], &buffer); err != nil {
					failures.Add(1)
					r.mu.Lock()
					faults = append(faults, err)
					r.mu.Unlock()
				}
				if progress != nil && i%256 == 0 {
					progress(i, len(jobs))
				}
			}
		})
	}
	if running.Wait(); ctx.Err() != nil || len(faults) == 0 {
		return ctx.Err()
	}
	slices.SortFunc(faults, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	list := faults[:min(len(faults), maxReported)]
	return fault.New(fault.From(list[0]).Code, "%v", errors.Join(list...))
}

// parse stores an item's content. A translation that is held back becomes a node of its own beside a page
// that is not, since a node is published in all its locales or in none.
func (r *folderReader) parse(j job, buffer *bytes.Buffer) error {
	it := j.item
	var page Page
	for i, v := range it.sources {
		if v.size > 0 {
			continue
		}
		own := &item{name: it.name, file: v.file}
		read, err := r.parseFile(own, v, j.base, buffer)
		if err != nil {
			return err
		}
		switch {
		case i == 0:
			it.hold, it.rank, it.ranked, it.former, page = own.hold, own.rank, own.ranked, own.former, read
		case own.hold == "" || it.hold != "" || r.generator == treecms:
			it.hold, page.Fields = cmp.Or(it.hold, own.hold), page.With(read.Attrs...)
		default:
			own.name, own.aliases = cmp.Or(it.name, "_index")+"."+v.locale, nil
			r.note(v.file, "a translation that is held back, so it is a node of its own beside its page")
			if err := r.put(own, read); err != nil {
				return err
			}
			r.mu.Lock()
			owner := cmp.Or(j.parent, it)
			owner.children = append(owner.children, own)
			r.mu.Unlock()
			continue
		}
		it.aliases, it.uses = append(it.aliases, own.aliases...), append(it.uses, own.uses...)
	}
	it.bare = len(it.sources) == 0
	for _, v := range r.categories[it] {
		if err := r.describeCategory(it, v, &page); err != nil {
			return err
		}
	}
	return r.put(it, page)
}

func (r *folderReader) parseFile(it *item, v variant, base string, buffer *bytes.Buffer) (page Page, err error) {
	if err := readBounded(r.files, v.file, buffer); err != nil {
		return page, err
	}
	doc, err := frontmatter.Parse(buffer.Bytes())
	if err != nil {
		return page, fault.New(fault.Invalid, "%q, %v", v.file, err)
	}
	file, exempt := v.file, slices.Contains(yesWords, word(doc.Fields["published"]))
	if r.generator == hugo {
		file, exempt = strings.ToLower(file), false
	}
	switch it.hold = holdReason(v.file, doc.Fields, r.now); {
	case it.hold != "":
	case matches(r.unpublished, file) && !exempt:
		it.hold = "the site's configuration does not publish it"
	case len(doc.Fields) == 0 && hasStrayMark(doc.Body):
		it.hold = "it has a draft's mark outside front matter, which must come first, between --- lines"
	}
	if len(r.usage.byPath) > 0 {
		it.uses = r.usage.scan(v.file, doc.Text)
	}
	if _, exported := doc.Fields[exportKey]; exported && r.generator == treecms {
		return readExported(it, v, doc)
	}
	r.applyConventions(it, base, doc.Fields)
	for _, reserved := range []string{BodyAttribute, tree.TypeField} {
		if value, clash := doc.Fields[reserved]; clash {
			key := reserved
			for ; clash; _, clash = doc.Fields[key] {
				key += "_"
			}
			delete(doc.Fields, reserved)
			doc.Fields[key] = value
			r.note(v.file, "front-matter key "+reserved+" kept as "+key)
		}
	}
	doc.Fields[BodyAttribute] = doc.Body
	page.Attrs, err = tree.EncodeAttrs(doc.Fields, v.locale)
	return page, err
}

func readBounded(files fs.FS, name string, into *bytes.Buffer) error {
	file, err := openFile(files, name)
	if err != nil {
		return err
	}
	defer file.Close()
	into.Reset()
	if _, err := into.ReadFrom(io.LimitReader(file, maxFileBytes+1)); err != nil {
		return unreadable(name, err)
	}
	if into.Len() > maxFileBytes {
		return fault.New(fault.LimitExceeded, "%q is larger than the limit on node content, %d MiB", name, tree.MaxContent>>20)
	}
	return nil
}
