package apitest_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "treecms/internal/apitest"
	"treecms/internal/nodetest"
	"treecms/store/memory"
)

// documentAt returns a page's document after Chromium has loaded it.
func documentAt(t *testing.T, url string) string {
	t.Helper()
	browser := nodetest.Chromium(t)
	profile, err := os.MkdirTemp("", "treecms-browser-") //nolint:usetesting // the browser's children write on for a moment, which would fail the removal
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(profile)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir=" + profile, "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	document, err := exec.CommandContext(ctx, browser, append(args, url)...).Output()
	if err != nil {
		t.Fatalf("chromium: %v", err)
	}
	return string(document)
}

func TestAnUploadedFileRunsNoScriptInABrowserButStillShows(t *testing.T) {
	const script = `<script>document.documentElement.setAttribute("data-" + "ran", "yes")</script>`
	s := Start(t, memory.New())
	site := s.Admin.NewSite("blog")
	drawing := s.URL + site.Show("/drawing", `<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20">`+script+`</svg>`)
	for _, url := range []string{drawing, s.URL + site.Show("/page", "<!doctype html><p>Hello</p>"+script)} {
		if document := documentAt(t, url); !strings.Contains(document, "setAttribute") || strings.Contains(document, "data-ran") {
			t.Errorf("the file did not load, or its script ran: %s", document)
		}
	}

	sheet, code := s.URL+site.Show("/sheet", "body { order: 7 }"), s.URL+site.Show("/code", "window.loaded = true")
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><link rel=stylesheet href=%q><script src=%q></script><img src=%q>%s
			<script>onload = () => document.title = [document.images[0].naturalWidth, getComputedStyle(document.body).order, !!window.loaded]</script>`,
			sheet, code, drawing, script)
	}))
	defer elsewhere.Close()
	if document := documentAt(t, elsewhere.URL); !strings.Contains(document, "<title>30,7,false</title>") || !strings.Contains(document, "data-ran") {
		t.Errorf("want the image and the style sheet to work, and the script not to: %s", document)
	}
}
