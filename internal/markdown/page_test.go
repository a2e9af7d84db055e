package markdown_test

import (
	"strings"
	"testing"

	"treecms/internal/markdown"
)

func TestAPageHasWhatSiteGeneratorsAdd(t *testing.T) {
	r := markdown.NewPageRenderer(1 << 20)
	for text, want := range map[string]string{
		"## はじめに (1)":                                   `<h2 id="はじめに-1">`,
		"## The `a_b` [key](/k)":                        `<h2 id="the-a_b-key">`,
		"## A\n## A\n## A 1\n## A":                      `<h2 id="a-1-1">A 1</h2>` + "\n" + `<h2 id="a-2">`,
		"## Own {#mine}":                                `<h2 id="mine">Own</h2>`,
		"```go {file=a}\nfunc a() // <b>\n```":          `<span class="hl-keyword">func</span> <span class="hl-name">a</span>() <span class="hl-comment">// &lt;b&gt;`,
		"```unheard-of\n<b>\n```":                       "&lt;b&gt;\n</code>",
		"> [!WARNING]\n> Hot":                           `<blockquote class="alert-warning"><p><strong>Warning</strong>`,
		"term\n: meaning":                               `<dt id="term">term</dt>`,
		`{{< figure src="a b.png" alt="A" >}}`:          `<img src="a%20b.png" alt="A">`,
		"{{< highlight go >}}\nvar\n{{< /highlight >}}": `<span class="hl-keyword">var</span>`,
		"{{% note %}}\n*kept*\n{{% /note %}}":           "<p><em>kept</em></p>",
		"{{< new-in 0.1 />}}":                           `<span class="shortcode">new-in 0.1</span>`,
		"{{< x a=\"<b>*c*\"\n d=e >}}":                  `x &lt;b&gt;*c* e</span>`,
		"`{{< x >}}` `{{</* y */>}}`":                   "<code>{{&lt; x &gt;}}</code> <code>{{&lt; y &gt;}}</code>",
	} {
		got := r.Page(text).HTML
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %q, which lacks %q", text, got, want)
		}
		if saved := r.Page("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")).HTML; saved != got {
			t.Errorf("%q with CRLF and a BOM gives %q", text, saved)
		}
	}
}

func TestOnlyRealAddressesAreLinks(t *testing.T) {
	page := markdown.NewPageRenderer(0).Page("[a](b?c&d) <img src='e'> ` href=\"f\"` ![ src=\"g\"](h)")
	var found []string
	for _, link := range page.Links {
		found = append(found, link.Address, page.HTML[link.Start:link.End])
	}
	if got := strings.Join(found, " "); got != "b?c&d b?c&amp;d e e h h" {
		t.Errorf("got %s in %s", got, page.HTML)
	}
}

func TestNoScriptSurvivesInAPage(t *testing.T) {
	r := markdown.NewPageRenderer(0)
	for _, text := range []string{
		"# A {onclick=run}", "```\"><script>run()</script>\n```", `{{< figure src="javascript:run()" >}}`,
		`[a]({{< ref "javascript:run()" >}})`, `{{< card title="a" link="javascript:run()" >}}`, "> [!NOTE] <script>run()</script>",
	} {
		if got := r.Page(text + "\n\nkept").HTML; strings.Contains(got, "run") || !strings.Contains(got, "kept") {
			t.Errorf("%q gives %q", text, got)
		}
	}
}
