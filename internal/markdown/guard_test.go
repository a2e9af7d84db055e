package markdown_test

import (
	"strings"
	"testing"

	"treecms/internal/markdown"
)

func TestOnlyTextsThatWouldCostTooMuchAreShownAsWritten(t *testing.T) {
	repeat := strings.Repeat
	for name, c := range map[string]struct {
		text  string
		plain bool
	}{
		"a padded table":  {repeat("|a", 5000) + "|\n" + repeat("|-", 5000) + "|\n" + repeat("a\n", 5000), true},
		"one reference":   {"[a]: https://example.invalid/" + repeat("x", 20_000) + "\n\n" + repeat("[a]\n", 3000), true},
		"open emphasis":   {repeat("*a_\n", 100_000), true},
		"open links":      {repeat("[a](", 100_000), true},
		"nested quotes":   {repeat(">", 100_000) + " <script>", true},
		"a long table":    {"|a|b|\n|-|-|\n" + repeat("|*x*|`y`|\n", 3000), false},
		"a long document": {repeat("Some *text* with [a link](/a_b) and `code`.\n\n> - one\n>   - two\n\n", 2000), false},
	} {
		for _, html := range []string{markdown.New(0).HTML(c.text), markdown.NewPageRenderer(0).Page(c.text).HTML} {
			if strings.HasPrefix(html, "<pre>") != c.plain || strings.Contains(html, "<script") {
				t.Errorf("%s gave %.60q", name, html)
			}
		}
	}
}
