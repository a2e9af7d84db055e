package markdown

import (
	"bytes"
	"context"
	"html"
	"strings"

	"github.com/maypok86/otter/v2"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// A short text can make goldmark take quadratic time or memory, and goldmark cannot be stopped. So hooks count what
// a text costs, and panic past a limit. They count steps, not seconds, so that a text always gives the same HTML.

const (
	maxSteps   = 500_000_000 // under a second
	maxNesting = 100
	freeCells  = 100_000 // of tables, beyond two for each byte of the text
	freeOutput = 64 << 10
	maxOutput  = 32 << 20
)

type tooCostly struct{}

// cost is what one parse has used.
type cost struct {
	steps, cells int
	block        ast.Node
	marks        int // in block
}

var costKey = parser.NewContextKey()

func costOf(pc parser.Context) *cost {
	return pc.ComputeIfAbsent(costKey, func() any { return &cost{} }).(*cost)
}

func withGuards() goldmark.Option {
	return goldmark.WithParserOptions(
		parser.WithInlineParsers(util.Prioritized(inlineGuard{}, -1)),
		parser.WithBlockParsers(util.Prioritized(blockGuard{}, -1)),
		parser.WithParagraphTransformers(util.Prioritized(tableGuard{}, -1)),
	)
}

// inlineGuard charges for marks, each of which may be matched against the rest of its line and all before it.
type inlineGuard struct{}

func (inlineGuard) Trigger() []byte { return []byte("*_~[]<`") }

func (inlineGuard) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	c := costOf(pc)
	if c.marks++; c.block != parent {
		c.block, c.marks = parent, 1
	}
	line, _ := block.PeekLine()
	if c.steps += len(line) + 4*c.marks; c.steps > maxSteps {
		panic(tooCostly{})
	}
	return nil
}

// blockGuard limits the nesting of quotes and lists.
type blockGuard struct{ parser.BlockParser }

func (blockGuard) Trigger() []byte             { return []byte(">-*+0123456789") }
func (blockGuard) CanInterruptParagraph() bool { return true }
func (blockGuard) CanAcceptIndentedLine() bool { return false }

func (blockGuard) Open(parent ast.Node, _ text.Reader, _ parser.Context) (ast.Node, parser.State) {
	for depth := 0; parent != nil; parent, depth = parent.Parent(), depth+1 {
		if depth > maxNesting {
			panic(tooCostly{})
		}
	}
	return nil, parser.NoChildren
}

// tableGuard charges for cells, since short rows are padded to the width of the header.
type tableGuard struct{}

func (tableGuard) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	widest, lines := 0, paragraph.Lines()
	for i := range lines.Len() {
		line := lines.At(i)
		widest = max(widest, bytes.Count(line.Value(reader.Source()), []byte("|")))
	}
	c := costOf(pc)
	if c.cells += widest * lines.Len(); c.cells > freeCells+2*len(reader.Source()) {
		panic(tooCostly{})
	}
}

// output is a buffer that takes only so much for a text, since a reference can be written out many times.
type output struct {
	buffer bytes.Buffer
	room   int
}

func outputFor(source string) *output {
	return &output{room: min(freeOutput+64*len(source), maxOutput)}
}

func (o *output) Write(data []byte) (int, error) {
	if o.room -= len(data); o.room < 0 {
		panic(tooCostly{}) // goldmark carries on after an error
	}
	return o.buffer.Write(data)
}

// renderOnce returns what a cache has for a text, or renders it, once for all who wait. A text that costs too much
// is shown as it was written.
func renderOnce[T any](cache *otter.Cache[string, T], source string, render func(string) T, plain func(html string) T) T {
	if rendered, ok := cache.GetIfPresent(source); ok {
		return rendered
	}
	// The text may be a slice of something much larger, which the cache must not keep alive.
	rendered, _ := cache.Get(context.Background(), strings.Clone(source), otter.LoaderFunc[string, T](func(_ context.Context, source string) (result T, _ error) {
		defer func() {
			if reason := recover(); reason == (tooCostly{}) {
				result = plain("<pre>" + html.EscapeString(source) + "</pre>\n")
			} else if reason != nil {
				panic(reason)
			}
		}()
		return render(source), nil
	}))
	return rendered
}
