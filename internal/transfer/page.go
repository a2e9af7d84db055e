// Package transfer moves content into forests, and out of them as Markdown.
//
// A Source is a stream of pages in document order. A folder of Markdown or a WordPress export is read once into a
// Site, which keeps the pages in a temporary file and is a Source. Import applies a Source to a tree in a single
// commit, so it lands whole or not at all, and keeps no page's content once it has passed. Send and Handler carry
// the same stream to a running server.
package transfer

import (
	"context"
	"io"
	"iter"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/tree"
)

// Attributes that the rest of the product knows by name.
const (
	BodyAttribute = "body" // a page's text
	FileAttribute = "file" // the address of the asset that a node stands for
)

// Page is the content of one node.
type Page struct {
	Depth int       // 0 for the tree's root
	Name  string    // empty for the root
	File  string    // where it came from, for messages
	UUID  uuid.UUID // by which other pages refer to it, and which its node gets if it is free; or nil
	tree.Fields
	Uploads  []Upload
	Hold     string    // why it must not be published, if so
	Bare     bool      // it only holds others, whatever its attributes
	Settings *Settings // of the whole source; on the root only
}

// Upload is a file that becomes an asset, and the page's FileAttribute in a locale.
type Upload struct {
	Locale string                        `json:"locale,omitempty"`
	Loose  bool                          `json:"loose,omitempty"` // it sets no attribute: some page has its address
	Size   int64                         `json:"size"`
	Open   func() (io.ReadCloser, error) `json:"-"`
}

// Settings is what a source needs of its forest.
type Settings struct {
	Locales []string `json:"locales,omitempty"`      // the first is that of attributes without one
	Guessed bool     `json:"guessed,omitempty"`      // the first locale yields to an existing forest's default
	Types   string   `json:"contentTypes,omitempty"` // SDL
	Forest  string   `json:"forest,omitempty"`       // the one that the pages' asset addresses name

	Movable bool        `json:"movable,omitempty"` // pages keep their UUIDs when they get other names or parents
	Binned  []uuid.UUID `json:"binned,omitempty"`  // pages that were taken down at the source
}

// check finds what would make any tree refuse the page.
func (p Page) check() error {
	size := 0
	for _, attr := range p.Attrs {
		size += len(attr.Name) + len(attr.Value)
	}
	switch {
	case size > tree.MaxContent:
		return fault.New(fault.LimitExceeded, "as JSON its content has %d bytes; the limit is %d", size, tree.MaxContent)
	case p.Depth > tree.MaxDepth:
		return fault.New(fault.LimitExceeded, "it lies deeper than the limit of %d levels", tree.MaxDepth)
	case p.Depth > 0:
		return tree.CheckName(p.Name)
	}
	return nil
}

// blame names the page's file in an error about its content.
func (p Page) blame(err error) error {
	if coded := fault.From(err); coded.Code.Mendable() || coded.Code == fault.LimitExceeded {
		return fault.New(coded.Code, "%q: %s", p.File, coded.Message)
	}
	return err
}

// Source streams pages from the start each time that it is called: the root first, and each page
// followed by its descendants. An error ends the stream.
type Source func(context.Context) iter.Seq2[Page, error]

// Note tells of a file that did not become a page in the plain way.
type Note struct {
	File    string `json:"file"`
	Reason  string `json:"reason"` // the same for all files of a kind
	Skipped bool   `json:"skipped"`
}
