package tree

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"treecms/internal/codec"
	"treecms/internal/fault"
	"treecms/store"
)

// MaxContent is the most bytes that one node's type and attributes may take.
const MaxContent = 4 << 20

// Attr is one attribute in one locale.
type Attr struct {
	Name   string
	Locale string // "" for the forest's default locale, and for values that are not translated
	Value  string // JSON, as Encode writes it
}

func compareAttrs(a, b Attr) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Locale, b.Locale))
}

// Encode writes a value as canonical JSON: compact, with sorted keys and with every digit of a json.Number.
func Encode(value any) (string, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return "", fault.New(fault.Invalid, "the value is not JSON: %v", err)
	}
	return string(out.Bytes()[:out.Len()-1]), nil
}

// Quote is Encode for a string.
func Quote(text string) string {
	value, _ := Encode(text) // every string can be encoded
	return value
}

// Unquote returns the text of a JSON string, and false for any other value.
func Unquote(value string) (string, bool) {
	if len(value) < 2 || value[0] != '"' {
		return "", false
	}
	if !strings.Contains(value, `\`) {
		return value[1 : len(value)-1], true
	}
	var text strings.Builder
	text.Grow(len(value))
	for rest := value[1 : len(value)-1]; ; {
		plain, escape, more := strings.Cut(rest, `\`)
		if text.WriteString(plain); !more {
			return text.String(), true
		}
		i := strings.Index(`n"\trbf/`, escape[:min(1, len(escape))])
		if i < 0 || escape == "" { // a \u, which is rare in canonical JSON
			var whole string
			err := json.Unmarshal([]byte(value), &whole)
			return whole, err == nil
		}
		text.WriteByte("\n\"\\\t\r\b\f/"[i])
		rest = escape[1:]
	}
}

// Decode reads what Encode wrote, with numbers as json.Number. It returns nil for "".
func Decode(value string) any {
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.UseNumber()
	var decoded any
	_ = decoder.Decode(&decoded) // stored values are valid
	return decoded
}

// EncodeAttrs turns a JSON object into attributes of one locale.
func EncodeAttrs(values map[string]any, locale string) ([]Attr, error) {
	attrs := make([]Attr, 0, len(values))
	for name, value := range values {
		encoded, err := Encode(value)
		if err != nil {
			return nil, fault.At(err, name)
		}
		attrs = append(attrs, Attr{name, locale, encoded})
	}
	slices.SortFunc(attrs, compareAttrs)
	return attrs, nil
}

// Fields is what an author writes in a node. Never change Attrs in place: it is shared.
type Fields struct {
	Type  string
	Attrs []Attr // sorted by name, then locale
}

// Equal reports whether the types and all attributes are the same.
func (f Fields) Equal(other Fields) bool {
	return f.Type == other.Type && slices.Equal(f.Attrs, other.Attrs)
}

// Exact returns an attribute's value in exactly one locale, or "".
func (f Fields) Exact(name, locale string) string {
	if len(f.Attrs) <= 16 { // names mostly differ in length, which makes a scan the faster
		for i := range f.Attrs {
			if attr := &f.Attrs[i]; attr.Name == name && attr.Locale == locale {
				return attr.Value
			}
		}
		return ""
	}
	if i, ok := slices.BinarySearchFunc(f.Attrs, Attr{Name: name, Locale: locale}, compareAttrs); ok {
		return f.Attrs[i].Value
	}
	return ""
}

// Get returns an attribute's value in the first of the locales that has one, or else in the default locale, or else "".
func (f Fields) Get(name string, locales []string) string {
	for _, locale := range locales {
		if value := f.Exact(name, locale); value != "" {
			return value
		}
	}
	return f.Exact(name, "")
}

// AppendJSON appends the object of all attributes as Get gives them.
func (f Fields) AppendJSON(out []byte, locales []string) []byte {
	out = append(out, '{')
	start := len(out)
	for i, attr := range f.Attrs {
		if i > 0 && f.Attrs[i-1].Name == attr.Name {
			continue
		}
		if value := f.Get(attr.Name, locales); value != "" {
			if len(out) > start {
				out = append(out, ',')
			}
			out = append(append(append(out, Quote(attr.Name)...), ':'), value...)
		}
	}
	return append(out, '}')
}

// With returns the fields with attributes set, or removed where their Value is "". The last change of one counts.
func (f Fields) With(changes ...Attr) Fields {
	changes = slices.Clone(changes)
	slices.SortStableFunc(changes, compareAttrs)
	attrs, rest := make([]Attr, 0, len(f.Attrs)+len(changes)), f.Attrs
	for i, change := range changes {
		n, replaces := slices.BinarySearchFunc(rest, change, compareAttrs)
		if attrs, rest = append(attrs, rest[:n]...), rest[n:]; replaces {
			rest = rest[1:]
		}
		if change.Value != "" && (i+1 == len(changes) || compareAttrs(change, changes[i+1]) != 0) {
			attrs = append(attrs, change)
		}
	}
	return Fields{f.Type, append(attrs, rest...)}
}

func (f Fields) size() int {
	size := len(f.Type)
	for _, attr := range f.Attrs {
		size += len(attr.Name) + len(attr.Locale) + len(attr.Value) + 3
	}
	return size
}

// Stamp says who made a change, and when.
type Stamp struct {
	Author string
	Time   time.Time
}

// Content is a node's fields and their provenance, apart from its place and its children.
type Content struct {
	Fields
	Stamp
	Number   int        // counts edits of the fields, from 1
	Previous store.Hash // the node's version just before this edit
	Rules    uint64     // names the settings that it was written under, as Txn.Rules did
	encoded  string
}

// Weight implements cache.Value.
func (c *Content) Weight() int { return 144 + len(c.encoded) + 48*len(c.Attrs) }

func newContent(f Fields, stamp Stamp, number int, previous store.Hash, rules uint64) *Content {
	w := codec.Begin(codec.Content, f.size()+len(stamp.Author)+56).
		Text(f.Type).Text(stamp.Author).Time(stamp.Time).Int(number).Hash(previous).Uint(rules).Int(len(f.Attrs))
	for _, attr := range f.Attrs {
		w = w.Text(attr.Name).Text(attr.Locale).Text(attr.Value)
	}
	// Parsing makes the content hold its own bytes only, not those of the request or of older versions.
	content, _ := parseContent(w.Done())
	return content
}

func parseContent(data string) (*Content, error) {
	r, err := codec.Open(codec.Content, data)
	if err != nil {
		return nil, err
	}
	c := &Content{encoded: data}
	c.Type, c.Author, c.Time, c.Number, c.Previous, c.Rules = r.Text(), r.Text(), r.Time(), r.Int(), r.Hash(), r.Uint()
	c.Attrs = make([]Attr, r.Count())
	for i := range c.Attrs {
		c.Attrs[i] = Attr{r.Text(), r.Text(), r.Text()}
	}
	return c, r.Close()
}
