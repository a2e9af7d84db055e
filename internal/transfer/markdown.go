package transfer

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"runtime"
	"slices"
	"sync"
	"time"

	"treecms/internal/fault"
	"treecms/internal/transfer/frontmatter"
	"treecms/internal/tree"
)

const (
	readAhead    = 64 // files parsed ahead of the importer
	maxReported  = 20 // faulty files named by one error
	maxFileBytes = tree.MaxContent
)

// Markdown is a folder of Markdown files.
type Markdown struct {
	Files fs.FS
	Now   time.Time  // pages dated after it are held back
	Note  func(Note) // optional; never called concurrently
}

// Count returns the number of pages and of Markdown files, from the folder listings alone.
func (m Markdown) Count(ctx context.Context) (pages, files int, err error) {
	for at, err := range walk(m.Files, func(Note) {}) {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return 0, 0, err
		}
		if pages++; at.file != "" {
			files++
		}
	}
	return pages, files, nil
}

// Pages is the folder's Source. After a faulty file it reads on, so that one error names several.
func (m Markdown) Pages(ctx context.Context) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		var faults []error
		for r := range m.readAll(ctx) {
			if r.err != nil {
				if faults = append(faults, r.err); len(faults) == maxReported {
					break
				}
			} else if len(faults) == 0 && !yield(r.page, nil) {
				return
			}
		}
		if err := ctx.Err(); err != nil {
			yield(Page{}, err)
		} else if len(faults) > 0 {
			yield(Page{}, fault.New(fault.From(faults[0]).Code, "%v", errors.Join(faults...)))
		}
	}
}

// reading is one place on its way from the walk, through a worker, to the consumer.
type reading struct {
	at   place
	page Page
	err  error
	done chan struct{}
}

// readAll parses files on every core and yields them in the walk's order.
func (m Markdown) readAll(ctx context.Context) iter.Seq[*reading] {
	return func(yield func(*reading) bool) {
		var running sync.WaitGroup
		defer running.Wait()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		var noting sync.Mutex
		note := func(n Note) {
			noting.Lock()
			defer noting.Unlock()
			if m.Note != nil {
				m.Note(n)
			}
		}
		work, ordered := make(chan *reading, readAhead), make(chan *reading, readAhead)
		for range runtime.GOMAXPROCS(0) {
			running.Go(func() {
				var buffer bytes.Buffer
				for r := range work {
					if r.err == nil {
						r.page, r.err = m.read(r.at, &buffer, note)
					}
					close(r.done)
				}
			})
		}
		running.Go(func() {
			defer close(work)
			defer close(ordered)
			for at, err := range walk(m.Files, note) {
				r := &reading{at: at, err: err, done: make(chan struct{})}
				select {
				case ordered <- r:
					work <- r
				case <-ctx.Done():
					return
				}
			}
		})
		for r := range ordered {
			if <-r.done; !yield(r) {
				return
			}
		}
	}
}

func (m Markdown) read(at place, buffer *bytes.Buffer, note func(Note)) (Page, error) {
	page := Page{Depth: at.depth, Name: at.name, File: at.origin()}
	if err := page.check(); err != nil {
		return page, page.blame(err)
	}
	if at.file == "" {
		return page, nil
	}
	if err := readBounded(m.Files, at.file, buffer); err != nil {
		return page, err
	}
	doc, err := frontmatter.Parse(buffer.Bytes())
	if err != nil {
		return page, fault.New(fault.Invalid, "%q, %v", at.file, err)
	}
	if !respellDates(doc.Fields) {
		note(Note{File: at.file, Reason: "a date is unreadable or has two readings, so it was kept as text; write it as year-month-day"})
	}
	page.Hold = holdReason(at.file, doc.Fields, m.Now)
	if value, clash := doc.Fields[BodyAttribute]; clash {
		key := BodyAttribute
		for ; clash; _, clash = doc.Fields[key] {
			key += "_"
		}
		doc.Fields[key] = value
		note(Note{File: at.file, Reason: "front-matter key body kept as " + key})
	}
	doc.Fields[BodyAttribute] = doc.Body
	page.Attributes, err = tree.EncodeAttrs(doc.Fields, "")
	return page, err
}

var dateKeys = []string{"date", "publishdate", "pubdate", "expirydate", "lastmod", "lastmodifiedat"}

// respellDates writes the fields that are known to be dates in ISO 8601, and reports whether it could read all.
func respellDates(fields map[string]any) bool {
	all := true
	for key, value := range fields {
		if text, _ := value.(string); text != "" && slices.Contains(dateKeys, plainKey(key)) {
			if iso, _, ok := frontmatter.Date(text); ok {
				fields[key] = iso
			} else {
				all = false
			}
		}
	}
	return all
}

func readBounded(files fs.FS, name string, into *bytes.Buffer) error {
	file, err := files.Open(name)
	if err != nil {
		return unreadable(name, err)
	}
	defer file.Close()
	into.Reset()
	if _, err := into.ReadFrom(io.LimitReader(file, maxFileBytes+1)); err != nil {
		return unreadable(name, err)
	}
	if into.Len() > maxFileBytes {
		return fault.New(fault.LimitExceeded, "%q is larger than the limit on node content, %d MiB", name, maxFileBytes>>20)
	}
	return nil
}
