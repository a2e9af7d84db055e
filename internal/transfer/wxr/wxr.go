// Package wxr streams the records of a WordPress export. It holds one record at a time, and fetches nothing.
package wxr

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxDepth = 32

// Element is an XML element. Names are in lower case, without their namespaces; an item's two
// elements called encoded are "content" and "excerpt".
type Element struct {
	Name, Text string
	Line       int
	Attrs      map[string]string
	Children   []*Element
}

// Raw returns the text of the first child with a name, or "".
func (e *Element) Raw(name string) string {
	for _, child := range e.Children {
		if child.Name == name {
			return child.Text
		}
	}
	return ""
}

// Get is Raw without surrounding space.
func (e *Element) Get(name string) string { return strings.TrimSpace(e.Raw(name)) }

// Records yields the children of the export's channel. An error names its line, and ends the stream.
func Records(file io.Reader) iter.Seq2[*Element, error] {
	return func(yield func(*Element, error) bool) {
		decoder := xml.NewDecoder(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
		decoder.Entity = xml.HTMLEntity
		decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
			if strings.HasPrefix(strings.ToLower(label), "utf-16") { // the byte-order mark has seen to that
				return input, nil
			}
			return charset.NewReaderLabel(label, input)
		}
		if err := records(decoder, yield); err != nil {
			line, _ := decoder.InputPos()
			if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
				err = errors.New("the XML is faulty or cut off: " + syntax.Msg)
			}
			yield(nil, fmt.Errorf("line %d: %w", line, err))
		}
	}
}

var errNoExport = errors.New("it is neither a WordPress export nor a TreeCMS archive (which must be a whole, uncompressed file, not a pipe); to import Markdown, give the folder that holds the files")

func records(decoder *xml.Decoder, yield func(*Element, error) bool) error {
	for depth, versioned := 0, false; ; {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && versioned:
			return nil
		case errors.Is(err, io.EOF):
			return errNoExport
		case err != nil && depth == 0 && !versioned:
			return fmt.Errorf("%w (%s)", errNoExport, err.Error())
		case err != nil:
			return err
		}
		switch token := token.(type) {
		case xml.EndElement:
			depth--
		case xml.StartElement:
			if depth < 2 {
				if depth++; depth == 1 && !strings.EqualFold(token.Name.Local, "rss") {
					return errNoExport
				}
				continue
			}
			record, err := element(decoder, token, 0)
			if err != nil || !yield(record, nil) {
				return err
			}
			versioned = versioned || record.Name == "wxr_version"
		}
	}
}

func element(decoder *xml.Decoder, start xml.StartElement, depth int) (*Element, error) {
	e := &Element{Name: strings.ToLower(start.Name.Local)}
	if e.Line, _ = decoder.InputPos(); depth > maxDepth {
		return nil, fmt.Errorf("elements are nested more than %d deep", maxDepth)
	}
	if e.Name == "encoded" {
		if e.Name = "content"; strings.Contains(strings.ToLower(start.Name.Space), "excerpt") {
			e.Name = "excerpt"
		}
	}
	if len(start.Attr) > 0 {
		e.Attrs = map[string]string{}
	}
	for _, attr := range start.Attr {
		e.Attrs[strings.ToLower(attr.Name.Local)] = attr.Value
	}
	for text := []byte(nil); ; {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.CharData:
			text = append(text, token...)
		case xml.EndElement:
			e.Text = string(text)
			return e, nil
		case xml.StartElement:
			child, err := element(decoder, token, depth+1)
			if err != nil {
				return nil, err
			}
			e.Children = append(e.Children, child)
		}
	}
}
