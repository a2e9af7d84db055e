package gqlserver

import (
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/lexer"
	"github.com/vektah/gqlparser/v2/parser"

	"treecms/internal/fault"
)

// document is a query text that is within the limits and valid for one schema.
type document struct {
	ast        *ast.QueryDocument
	operations map[*ast.OperationDefinition]*operation
	constants  map[string]any // see literals
	bytes      int
}

type operation struct {
	definition *ast.OperationDefinition
	nonNull    map[string]bool // variables used where null is not allowed
	plan       any
}

// elementBytes is about what one element of a syntax tree holds, with its positions and its parent's link.
const elementBytes = 320

// document returns the cached document for the text, or builds it. Failures are not cached.
func (e *Endpoint) document(query string) (*document, error) {
	if doc, ok := e.server.documents.GetIfPresent(documentKey{e.id, query}); ok {
		return doc, nil
	}
	// The text may be a slice of a much larger URL, which the cache must not keep alive.
	query = strings.Clone(query)
	doc, err := e.build(query)
	if err != nil {
		return nil, err
	}
	e.server.documents.Set(documentKey{e.id, query}, doc)
	return doc, nil
}

func (e *Endpoint) build(query string) (*document, error) {
	parsed, err := parse(query)
	if err != nil {
		return nil, err
	}
	elements, err := measure(parsed)
	if err != nil {
		return nil, err
	}
	doc := &document{
		ast:        parsed,
		operations: make(map[*ast.OperationDefinition]*operation, len(parsed.Operations)),
		// Each comment is a node of the tree too.
		bytes: 2*len(query) + (elements+len(parsed.Operations)+len(parsed.Fragments)+strings.Count(query, "#"))*elementBytes,
	}
	for _, definition := range parsed.Operations {
		doc.operations[definition] = &operation{definition: definition, nonNull: map[string]bool{}}
	}
	if err := validate(e.schema, doc); err != nil {
		return nil, err
	}
	if planner, ok := e.executor.(Planner); ok {
		for _, op := range doc.operations {
			var bytes int
			if op.plan, bytes, err = planner.Plan(parsed, op.definition); err != nil {
				return nil, err
			}
			doc.bytes += bytes
		}
	}
	return doc, nil
}

func parse(query string) (*ast.QueryDocument, error) {
	parsed, err := parser.ParseQuery(&ast.Source{Input: query})
	if err != nil {
		syntax := gqlerror.WrapIfUnwrapped(err)
		if strings.Contains(syntax.Message, "maximum nesting depth") {
			return nil, coded(syntax, fault.LimitExceeded)
		}
		return nil, coded(syntax, fault.BadRequest)
	}
	if len(parsed.Operations) == 0 {
		return nil, fault.New(fault.BadRequest, "the query has no operation")
	}
	return parsed, checkEscapes(query)
}

// checkEscapes refuses a string with half of a surrogate pair, which the parser reads as U+FFFD.
func checkEscapes(query string) error {
	if !strings.Contains(query, `\u`) {
		return nil
	}
	tokens, runes := lexer.New(&ast.Source{Input: query}), []rune(query)
	for {
		token, err := tokens.ReadToken()
		if err != nil || token.Kind == lexer.EOF {
			return err
		}
		if token.Kind != lexer.String {
			continue
		}
		if _, whole := endOfString([]byte(string(runes[token.Pos.Start:token.Pos.End])), 1); !whole {
			return fault.New(fault.BadRequest, "the string on line %d has half of a surrogate pair", token.Pos.Line)
		}
	}
}

func (d *document) operation(name string) (*operation, error) {
	if name == "" && len(d.ast.Operations) > 1 {
		return nil, fault.New(fault.BadRequest, "the query has several operations: choose one with operationName")
	}
	definition := d.ast.Operations.ForName(name)
	if definition == nil {
		return nil, fault.New(fault.BadRequest, "the query has no operation named %.100q", name)
	}
	return d.operations[definition], nil
}
