package transfer

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"iter"
	"net/url"
	"strconv"
	"unicode/utf8"

	"treecms/internal/fault"
	"treecms/internal/remote"
	"treecms/internal/tree"
)

// On the wire a Source is one JSON page a line, then endLine. Without that line the sender failed or
// was cut off, and nothing is imported.
const (
	streamType   = "application/x-ndjson"
	endLine      = `{"end":true}`
	maxLineBytes = 8 * maxFileBytes // escaping can make a file six times as long
)

type wirePage struct {
	Depth      int            `json:"depth"`
	Name       string         `json:"name"`
	File       string         `json:"file"`
	Attributes map[string]any `json:"attributes"`
	Hold       string         `json:"hold,omitempty"`
}

func toWire(page Page) wirePage {
	attributes := make(map[string]any, len(page.Attributes))
	for _, attr := range page.Attributes {
		attributes[attr.Name] = json.RawMessage(attr.Value)
	}
	return wirePage{page.Depth, page.Name, page.File, attributes, page.Hold}
}

func fromWire(line []byte) (Page, bool) {
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	var wire wirePage
	if !utf8.Valid(line) || decoder.Decode(&wire) != nil || decoder.InputOffset() != int64(len(line)) {
		return Page{}, false
	}
	attributes, err := tree.EncodeAttrs(wire.Attributes, "")
	return Page{wire.Depth, wire.Name, wire.File, attributes, wire.Hold}, err == nil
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
	}
	_, _ = buffered.WriteString(endLine + "\n")
	_ = buffered.Flush()
	return nil
}

func readStream(r io.Reader) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(make([]byte, 64<<10), maxLineBytes)
		n := 1
		for ; lines.Scan(); n++ {
			if string(lines.Bytes()) == endLine {
				if lines.Scan() {
					yield(Page{}, fault.New(fault.BadRequest, "line %d of the stream follows its end", n+1))
				}
				return
			}
			page, ok := fromWire(lines.Bytes())
			if !ok {
				yield(Page{}, fault.New(fault.BadRequest, "line %d of the stream is not a page in JSON", n))
				return
			}
			if !yield(page, nil) {
				return
			}
		}
		yield(Page{}, fault.Wrap(lines.Err(), fault.BadRequest, "the stream is cut off or too long at line %d; nothing was imported", n))
	}
}

func (o *Options) switches() map[string]*bool {
	return map[string]*bool{"publish": &o.Publish, "public": &o.Public, "dry-run": &o.DryRun}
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
