package transfer

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/transfer/frontmatter"
	"treecms/internal/tree"
)

// What an export adds to a folder of Markdown.
const (
	manifestName = "_treecms.json" // its Settings
	assetsFolder = "_assets"       // the assets that no node stands for, by ID
	exportKey    = "_treecms"      // in front matter, a nodeFacts
)

// nodeFacts is what Markdown has no way to say about a node.
type nodeFacts struct {
	UUID        uuid.UUID         `json:"uuid,omitzero"`
	Type        string            `json:"type,omitempty"`
	Name        string            `json:"name,omitempty"` // if the file cannot have it
	Order       int               `json:"order,omitempty"`
	Unpublished bool              `json:"unpublished,omitempty"`
	NoBody      bool              `json:"noBody,omitempty"` // which an empty one is not
	Raw         map[string]string `json:"raw,omitempty"`    // as JSON text, the attributes that front matter cannot hold
}

// appendMarkdown appends the file for a node's attributes in one locale. Values are JSON, which is YAML too.
func appendMarkdown(out []byte, fields tree.Fields, locale string, facts nodeFacts) []byte {
	out, facts.NoBody = append(out, "---\n"...), true
	var body string
	for _, attr := range fields.Attrs {
		if attr.Locale != locale {
			continue
		}
		if attr.Name == BodyAttribute {
			if text, ok := tree.Unquote(attr.Value); ok && !strings.Contains(text, "\x00") {
				body, facts.NoBody = text, false
				continue
			}
		}
		if attr.Name == exportKey || !frontmatter.PlainKey(attr.Name) || !readsBack(attr.Value) {
			if facts.Raw == nil {
				facts.Raw = map[string]string{}
			}
			facts.Raw[attr.Name] = attr.Value
			continue
		}
		out = appendLine(out, attr.Name, attr.Value)
	}
	text, _ := tree.Encode(facts) // it has only strings and numbers
	return append(append(appendLine(out, exportKey, text), "---\n"...), body...)
}

// readsBack reports whether a YAML reader gives a JSON value back as it is.
func readsBack(value string) bool {
	if value[0] == '"' {
		return true
	} else if value[0] > '9' && value[0] != '[' && value[0] != '{' || len(value) < 10 && value[0] > '0' && !strings.ContainsAny(value, "eE[{") {
		return true
	}
	doc, err := frontmatter.Parse(append(appendLine([]byte("---\n"), "key", value), "---\n"...))
	again, _ := tree.Encode(doc.Fields["key"])
	return err == nil && again == value
}

func appendLine(out []byte, key, value string) []byte {
	out = append(append(out, key...), ": "...)
	if !strings.ContainsFunc(value, frontmatter.NeedsEscape) {
		return append(append(out, value...), '\n')
	}
	for _, r := range value {
		if frontmatter.NeedsEscape(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = append(out, string(r)...)
		}
	}
	return append(out, '\n')
}

// readExported reads what appendMarkdown wrote.
func readExported(it *item, v variant, doc frontmatter.Document) (page Page, err error) {
	var facts nodeFacts
	data, _ := json.Marshal(doc.Fields[exportKey]) // it was JSON
	if err := json.Unmarshal(data, &facts); err != nil {
		return page, fault.New(fault.Invalid, "%q: %s is not as an export writes it: %v", v.file, exportKey, err)
	}
	delete(doc.Fields, exportKey)
	for name, value := range facts.Raw {
		if !json.Valid([]byte(value)) {
			return page, fault.New(fault.Invalid, "%q: the raw value of %s is not JSON", v.file, strconv.Quote(name))
		}
		doc.Fields[name] = tree.Decode(value)
	}
	if _, clash := doc.Fields[BodyAttribute]; !facts.NoBody || strings.TrimSpace(doc.Body) != "" {
		if clash {
			return page, fault.New(fault.Invalid, "%q has both a key called body and text after its front matter", v.file)
		}
		doc.Fields[BodyAttribute] = doc.Body
	}
	if facts.Unpublished {
		it.hold = "it was not published when it was exported"
	}
	it.former, it.rank, it.ranked = facts.Name, float64(facts.Order), facts.Order > 0
	page.UUID, page.Type = facts.UUID, facts.Type
	page.Attrs, err = tree.EncodeAttrs(doc.Fields, v.locale)
	return page, err
}
