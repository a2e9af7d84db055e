package markdown

import (
	"bytes"
	"cmp"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var (
	shortcodeTag      = regexp.MustCompile(`(?s)\{\{[<%](.*?)[>%]\}\}`)
	shortcodeName     = regexp.MustCompile(`^\s*(/?)\s*([\w./-]*\w)`)
	shortcodeArgument = regexp.MustCompile("(?:([\\w-]+)\\s*=\\s*)?(?:\"((?:[^\"\\\\]|\\\\.)*)\"|`([^`]*)`|(\\S+))")
	// codeShortcodes enclose code.
	codeShortcodes = map[string]bool{"highlight": true, "code": true, "code-toggle": true}
)

const fence = "~~~~~~~~~~"

// shortcode is one of Hugo's tags, such as {{< figure src="a.png" >}}.
type shortcode struct {
	name           string
	closing, alone bool              // {{< /name >}} and {{< name />}}
	arguments      map[string]string // by name, or else by position from "0"
	values         []string
}

func parseShortcode(inside string) (s shortcode, ok bool) {
	name := shortcodeName.FindStringSubmatch(inside)
	if name == nil {
		return s, false
	}
	s = shortcode{name: name[2], closing: name[1] != "", arguments: map[string]string{}}
	inside, s.alone = strings.CutSuffix(strings.TrimSpace(inside[len(name[0]):]), "/")
	for i, match := range shortcodeArgument.FindAllStringSubmatch(inside, 32) {
		value := strings.ReplaceAll(match[2], `\"`, `"`) + match[3] + match[4]
		s.arguments[cmp.Or(match[1], strconv.Itoa(i))], s.values = value, append(s.values, value)
	}
	return s, true
}

func (s shortcode) first(names ...string) string {
	for _, name := range names {
		if value := s.arguments[name]; value != "" {
			return value
		}
	}
	return ""
}

// expandShortcodes turns shortcodes into Markdown. Those in code stay as they are, but for Hugo's way of quoting one.
func (r *PageRenderer) expandShortcodes(source []byte) []byte {
	tags := shortcodeTag.FindAllSubmatchIndex(source, -1)
	if tags == nil {
		return source
	}
	inCode, closed := r.codeIn(source), map[string]bool{}
	for _, at := range tags {
		if s, ok := parseShortcode(string(source[at[2]:at[3]])); ok && s.closing && !inCode[at[0]] {
			closed[s.name] = true
		}
	}
	var out []byte
	done := 0
	for _, at := range tags {
		out = append(out, source[done:at[0]]...)
		inside := string(source[at[2]:at[3]])
		s, ok := parseShortcode(inside)
		switch {
		case len(inside) >= 4 && strings.HasPrefix(inside, "/*") && strings.HasSuffix(inside, "*/"):
			out = append(append(append(out, source[at[0]:at[2]]...), inside[2:len(inside)-2]...), source[at[3]:at[1]]...)
		case !ok || inCode[at[0]]:
			out = append(out, source[at[0]:at[1]]...)
		default:
			before := bytes.TrimRight(source[:at[0]], " \t>")
			startsLine := len(before) == 0 || before[len(before)-1] == '\n'
			endsLine := at[1] == len(source) || bytes.HasPrefix(bytes.TrimLeft(source[at[1]:], " \t"), []byte("\n"))
			out = append(out, s.markdown(closed[s.name] && !s.alone, startsLine && endsLine)...)
		}
		done = at[1]
	}
	return append(out, source[done:]...)
}

// codeIn marks the bytes of a text that lie in fenced or inline code.
func (r *PageRenderer) codeIn(source []byte) []bool {
	inCode := make([]bool, len(source))
	mark := func(s text.Segment) {
		for i := s.Start; i < s.Stop; i++ {
			inCode[i] = true
		}
	}
	document := r.markdown.Parser().Parse(text.NewReader(source))
	each(document, func(span *ast.CodeSpan) { each(span, func(t *ast.Text) { mark(t.Segment) }) })
	each(document, func(block *ast.FencedCodeBlock) {
		for i := range block.Lines().Len() {
			mark(block.Lines().At(i))
		}
	})
	return inCode
}

// markdown returns what stands in for the tag. Whatever a pair encloses is kept.
func (s shortcode) markdown(paired, ownLine bool) string {
	title, link := literal(s.first("title", "name", "text", "caption")), s.first("link", "href", "url")
	switch {
	case s.name == "ref" || s.name == "relref":
		return address(s.first("0", "path"))
	case paired && codeShortcodes[s.name] && !ownLine:
		return "``"
	case paired && codeShortcodes[s.name]:
		language, _, _ := strings.Cut(s.first("0", "lang"), "\n")
		return fence + language
	case s.closing || s.name == "icon":
		return ""
	case (s.name == "figure" || s.name == "img" || s.name == "image") && s.first("src") != "":
		return "![" + cmp.Or(literal(s.first("alt")), title) + "](" + address(s.first("src")) + ")" + wrap(" *", title, "*")
	case s.name == "youtube":
		return "[" + cmp.Or(title, "YouTube") + "](https://www.youtube.com/watch?v=" + url.QueryEscape(s.first("0", "id")) + ")"
	case s.name == "include" && s.first("0") != "":
		return "[" + literal(s.first("0")) + "](" + address(s.first("0")) + ")"
	case link != "" && title != "" && ownLine:
		return "- [" + title + "](" + address(link) + ")"
	case link != "" && title != "":
		return "[" + title + "](" + address(link) + ")"
	case paired && (title != "" || s.first("0") == ""):
		return wrap("**", title, "**")
	}
	return `<span class="shortcode">` + literal(s.name+" "+strings.Join(s.values, " ")) + "</span>"
}

func wrap(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}

// literal returns Markdown, and HTML, for exactly this text on one line.
func literal(plain string) string {
	var out strings.Builder
	for _, b := range []byte(strings.Join(strings.Fields(plain), " ")) {
		if util.IsPunct(b) {
			out.WriteString("&#" + strconv.Itoa(int(b)) + ";")
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

// address fits an address into a link of Markdown or HTML.
var address = strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29", `"`, "%22", "<", "%3C", ">", "%3E", "\n", "").Replace
