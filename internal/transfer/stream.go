package transfer

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"math"
	"net/url"
	"strconv"
	"unicode/utf8"

	"github.com/google/uuid"

	"treecms/internal/asset"
	"treecms/internal/fault"
	"treecms/internal/remote"
	"treecms/internal/tree"
)

// On the wire a Source is one JSON page a line, each followed by the bytes of its uploads, and then endLine.
// Without that line the sender failed or was cut off, and nothing is imported.
const (
	streamType   = "application/vnd.treecms.pages"
	endLine      = `{"end":true}`
	maxLineBytes = 8 * maxFileBytes // escaping can make a file six times as long
)

type wirePage struct {
	Depth        int                       `json:"depth"`
	Name         string                    `json:"name"`
	File         string                    `json:"file"`
	UUID         uuid.UUID                 `json:"uuid,omitzero"`
	Type         string                    `json:"type,omitempty"`
	Attributes   map[string]any            `json:"attributes"`
	Translations map[string]map[string]any `json:"translations,omitempty"`
	Uploads      []Upload                  `json:"uploads,omitempty"`
	Hold         string                    `json:"hold,omitempty"`
	Bare         bool                      `json:"bare,omitempty"`
	Settings     *Settings                 `json:"settings,omitempty"`
}

func toWire(p Page) wirePage {
	byLocale := map[string]map[string]any{}
	for _, attr := range p.Attrs {
		if byLocale[attr.Locale] == nil {
			byLocale[attr.Locale] = map[string]any{}
		}
		byLocale[attr.Locale][attr.Name] = json.RawMessage(attr.Value)
	}
	own := byLocale[""]
	delete(byLocale, "")
	return wirePage{p.Depth, p.Name, p.File, p.UUID, p.Type, own, byLocale, p.Uploads, p.Hold, p.Bare, p.Settings}
}

func fromWire(line []byte) (Page, bool) {
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	var w wirePage
	if !utf8.Valid(line) || decoder.Decode(&w) != nil || decoder.InputOffset() != int64(len(line)) {
		return Page{}, false
	}
	attrs, _ := tree.EncodeAttrs(w.Attributes, "") // they were JSON
	for locale, values := range w.Translations {
		translated, _ := tree.EncodeAttrs(values, locale)
		attrs = append(attrs, translated...)
	}
	bare := w.Bare || len(attrs)+len(w.Uploads) == 0
	return Page{w.Depth, w.Name, w.File, w.UUID, tree.Fields{Type: w.Type}.With(attrs...), w.Uploads, w.Hold, bare, w.Settings}, true
}

// Send imports a source through a running server.
func Send(ctx context.Context, server *remote.Server, source Source, options Options) (Result, error) {
	body, sink := io.Pipe()
	sourceErr := make(chan error, 1)
	go func() {
		sourceErr <- writeStream(ctx, sink, source)
		sink.Close()
	}()
	var result Result
	err := server.Post(ctx, "import/"+url.PathEscape(options.Forest), options.query(), streamType, body, &result)
	body.Close()
	if failure := <-sourceErr; failure != nil {
		return Result{}, failure
	}
	return result, err
}

// writeStream returns only the source's errors. A failed write is explained by the server's answer.
func writeStream(ctx context.Context, w io.Writer, source Source) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	for page, err := range source(ctx) {
		if err != nil || encoder.Encode(toWire(page)) != nil {
			return err
		}
		for _, upload := range page.Uploads {
			if err := sendUpload(buffered, page, upload); err != nil {
				return err
			}
		}
	}
	_, _ = buffered.WriteString(endLine + "\n")
	_ = buffered.Flush()
	return nil
}

// sendUpload returns only the file's errors, as writeStream does.
func sendUpload(w *bufio.Writer, page Page, upload Upload) error {
	file, err := upload.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	if n, err := io.Copy(w, file); w.Flush() == nil && n != upload.Size {
		return unreadable(page.File, cmp.Or(err, errors.New("it changed during the import")))
	}
	return nil
}

func readStream(file io.ReaderAt) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		var offset int64
		var lines *bufio.Scanner
		buffer := make([]byte, 64<<10)
		seek := func() {
			lines = bufio.NewScanner(io.NewSectionReader(file, offset, math.MaxInt64-offset))
			lines.Buffer(buffer, maxLineBytes)
			lines.Split(func(data []byte, end bool) (int, []byte, error) {
				n, line, err := bufio.ScanLines(data, end)
				offset += int64(n)
				return n, line, err
			})
		}
		n := 1
		for seek(); lines.Scan(); n++ {
			if string(lines.Bytes()) == endLine {
				if lines.Scan() {
					yield(Page{}, fault.New(fault.BadRequest, "line %d of the stream follows its end", n+1))
				}
				return
			}
			page, ok := fromWire(lines.Bytes())
			for i, upload := range page.Uploads {
				if ok = ok && upload.Size > 0 && asset.CheckSize(upload.Size) == nil; ok {
					start := offset
					page.Uploads[i].Open = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(file, start, upload.Size)), nil }
					offset += upload.Size
					seek()
				}
			}
			if !ok {
				yield(Page{}, fault.New(fault.BadRequest, "line %d of the stream is not a page in JSON", n))
				return
			} else if !yield(page, nil) {
				return
			}
		}
		yield(Page{}, fault.Wrap(lines.Err(), fault.BadRequest, "the stream is cut off or too long at line %d; nothing was imported", n))
	}
}

func (o *Options) switches() map[string]*bool {
	return map[string]*bool{"publish": &o.Publish, "public": &o.Public, "dry-run": &o.DryRun, "infer-types": &o.InferTypes}
}

func (o *Options) query() url.Values {
	query := url.Values{"tree": {o.Tree}, "edited": {string(o.Edited)}}
	for name, on := range o.switches() {
		query.Set(name, strconv.FormatBool(*on))
	}
	return query
}

func parseOptions(forest string, query url.Values) (Options, error) {
	options := Options{Forest: forest, Tree: query.Get("tree"), Edited: Policy(query.Get("edited"))}
	for name := range query {
		var err error
		if on, known := options.switches()[name]; known {
			if *on, err = strconv.ParseBool(query.Get(name)); err != nil {
				return options, fault.New(fault.BadRequest, "%s must be true or false", name)
			}
		} else if name != "tree" && name != "edited" {
			return options, fault.New(fault.BadRequest, "there is no option %q", name)
		}
	}
	return options, nil
}
