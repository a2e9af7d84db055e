// Package transfer moves content into forests.
//
// A Source, such as a folder of Markdown, is a stream of pages in document order. Import applies one
// to a tree in a single commit, so it lands whole or not at all, and keeps no page's content once it
// has passed. Send and Handler carry the same stream to a running server.
package transfer

import (
	"context"
	"iter"

	"treecms/internal/fault"
	"treecms/internal/tree"
)

// BodyAttribute holds a page's text.
const BodyAttribute = "body"

// Page is the content of one node.
type Page struct {
	Depth      int         // 0 for the tree's root
	Name       string      // empty for the root
	File       string      // where it came from, for messages
	Attributes []tree.Attr // sorted; none for a page that only holds others
	Hold       string      // why it must not be published, if so
}

// check finds what would make any tree refuse the page.
func (p Page) check() error {
	size := 0
	for _, attr := range p.Attributes {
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
