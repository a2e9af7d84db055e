package apitest_test

import (
	"fmt"
	"net/http/httptest"
	"testing"

	. "treecms/internal/apitest"
	"treecms/internal/cli"
	"treecms/internal/nodetest"
	"treecms/store/memory"
)

func TestRenderedPagesAreAccessibleAndRunNoScriptInABrowser(t *testing.T) {
	const script = `<script>localStorage.ran = "yes"; document.documentElement.dataset.ran = "yes"</script><img src=x onerror='localStorage.ran = "yes"'>`
	s := Start(t, memory.New())
	site := s.Admin.NewSite("f", "/guide", "/guide/step")
	drawing := site.Upload(`<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20"><script>localStorage.ran = "yes"</script></svg>`).String("url")
	hostile := fmt.Sprintf("{title: %q, description: %[1]q, note: %[1]q, body: %[1]q}", script)
	site.Edit(Add("/drawing.svg", fmt.Sprintf("{file: %q}", drawing)), Add("/guide/<svg onload=alert(1)>", "{}"),
		AddTyped("/templated", "Hostile", "{}"), Add("/written", hostile),
		Set("/guide", withBody("## One\n\n[Next](step.md) ![A drawing](../drawing.svg)\n\n## Two\n\n> [!NOTE]\n> Mind this.\n\n- [x] done\n\n"+
			"## Three\n\n```go\nfunc a() { return \"b\" + 1 } // c\n```\n\n| a |\n|---|\n| b |\n\n{{< badge new >}}"))).OK()
	setTemplate(site, nil, "Hostile", "<h1>Templated</h1>"+script+`<a href="javascript:localStorage.ran='yes'">Press</a><iframe src="/editor"></iframe>`).OK()
	site.Publish()
	site.Edit(Add("/new", withBody("![New]("+site.Upload(picture).String("url")+") [Away](/guide)"))).OK()
	nodetest.Browse(t, "browser/sites.js", "SERVER="+s.URL, "DRAWING="+drawing, "PREVIEW="+previewOf(site, ""))
}

func TestThePlaygroundRunsItsExamplesInABrowser(t *testing.T) {
	nodetest.Need(t, "graphiql", "react", "react-dom")
	app, err := cli.NewApp(t.Context(), memory.New(), cli.Config{AdminToken: AdminToken, Demo: true})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(app.Handler)
	defer server.Close()
	defer app.Close()
	nodetest.Browse(t, "browser/playground.js", "SERVER="+server.URL, "TOKEN="+AdminToken)
}
