package markdown

import (
	"html"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
)

// Lexers backtrack, so what they get of one text is bounded. The rest of its code stays plain.
const (
	maxHighlightedBlock = 32 << 10
	maxHighlightTime    = 2 * time.Second
)

// lexerByName is a map because lexers.Get tries every file pattern on a name that it does not know.
var lexerByName = sync.OnceValue(func() map[string]chroma.Lexer {
	byName := map[string]chroma.Lexer{}
	for _, lexer := range lexers.GlobalLexerRegistry.Lexers {
		for _, name := range append([]string{lexer.Config().Name}, lexer.Config().Aliases...) {
			byName[strings.ToLower(name)] = lexer
		}
	}
	byName["yml"], byName["jsonc"] = byName["yaml"], byName["json"]
	return byName
})

const markedCode = "marked"

// markCode gives each fenced block its HTML, for the highlighter to write.
func markCode(document ast.Node, source []byte) {
	deadline := time.Now().Add(maxHighlightTime)
	each(document, func(block *ast.FencedCodeBlock) {
		language, _, _ := strings.Cut(strings.ToLower(string(block.Language(source))), "{")
		code := highlight(string(block.Lines().Value(source)), lexerByName()[language], deadline)
		block.SetAttributeString(markedCode, `<pre><code class="language-`+html.EscapeString(language)+`">`+code+"</code></pre>\n")
	})
}

func highlight(code string, lexer chroma.Lexer, deadline time.Time) string {
	if lexer == nil || len(code) > maxHighlightedBlock || time.Now().After(deadline) {
		return html.EscapeString(code)
	}
	next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, code)
	if err != nil {
		return html.EscapeString(code)
	}
	var out strings.Builder
	// Only the code's own bytes are written, whatever the lexer makes of them.
	for token := next(); token != chroma.EOF && strings.HasPrefix(code, token.Value) && time.Now().Before(deadline); token = next() {
		if class := classOf(token.Type); class != "" {
			out.WriteString(`<span class="hl-` + class + `">` + html.EscapeString(token.Value) + "</span>")
		} else {
			out.WriteString(html.EscapeString(token.Value))
		}
		code = code[len(token.Value):]
	}
	return out.String() + html.EscapeString(code)
}

func classOf(t chroma.TokenType) string {
	switch {
	case t.InCategory(chroma.Keyword), t == chroma.NameTag, t == chroma.CommentPreproc:
		return "keyword"
	case t.InCategory(chroma.Comment):
		return "comment"
	case t.InSubCategory(chroma.LiteralString), t == chroma.GenericInserted:
		return "string"
	case t.InCategory(chroma.Literal):
		return "number"
	case t == chroma.GenericDeleted:
		return "removed"
	case t.InCategory(chroma.Name) && t != chroma.Name && t != chroma.NameOther, t == chroma.GenericHeading, t == chroma.GenericSubheading:
		return "name"
	}
	return ""
}

// highlighter writes what markCode made.
type highlighter struct{}

func (highlighter) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindFencedCodeBlock, func(w util.BufWriter, _ []byte, node ast.Node, entering bool) (_ ast.WalkStatus, err error) {
		if marked, _ := node.AttributeString(markedCode); entering {
			_, err = w.WriteString(marked.(string))
		}
		return ast.WalkContinue, err
	})
}
