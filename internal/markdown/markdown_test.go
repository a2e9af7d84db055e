package markdown_test

import (
	"strings"
	"testing"

	"treecms/internal/markdown"
)

func TestGitHubFlavoredMarkdownIsRendered(t *testing.T) {
	r := markdown.New(1 << 20)
	for text, want := range map[string]string{
		"# Café & co":                       `>Café &amp; co</h1>`,
		"## Next steps":                     `<h2 id="next-steps">`,
		"~~old~~ www.example.org":           `<del>old</del> <a href="http://www.example.org">`,
		"| a |\n|--:|\n| 1 |":               `<td align="right">1</td>`,
		"- [x] done":                        `<input checked="" disabled="" type="checkbox"> done`,
		"3. third":                          `<ol start="3">`,
		"```c++\n<b>\n```":                  `<code class="language-c++">&lt;b&gt;`,
		`![Why: this?](/assets/f/1 "A: b")`: `<img src="/assets/f/1" alt="Why: this?" title="A: b">`,
		"a <kbd>b</kbd>\r\n\r\n[c](../d#e)": "<kbd>b</kbd></p>\n<p><a href=\"../d#e\">",
	} {
		if got := r.HTML(text); !strings.Contains(got, want) || r.HTML(text) != got {
			t.Errorf("%q gives %q, which lacks %q", text, got, want)
		}
	}
}

func TestNoScriptSurvives(t *testing.T) {
	r := markdown.New(0)
	for _, text := range []string{
		"<script>run()</script>", "<img src=a onerror=run()>", "[a](javascript:run())", "[a](JaVa&#115;cript:run())",
		`<iframe srcdoc="run()"></iframe>`, "<svg onload=run()>", `<p style="background:url(run())">`,
		`<form action="/run"><button>b</button></form>`, "![a](data:text/html,run())", "<style>run{}</style>",
	} {
		if got := r.HTML(text + "\n\nkept"); strings.Contains(got, "run") || !strings.Contains(got, "kept") {
			t.Errorf("%q gives %q", text, got)
		}
	}
}
