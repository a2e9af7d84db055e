package editor_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"treecms/internal/cli"
	"treecms/internal/editor"
	"treecms/internal/nodetest"
	"treecms/store/memory"
)

func TestFilesAreServedUnderThePolicyAndRevalidated(t *testing.T) {
	routes := http.NewServeMux()
	editor.Mount(routes)
	get := func(path, etag string) *httptest.ResponseRecorder {
		request, answer := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil), httptest.NewRecorder()
		request.Header.Set("If-None-Match", etag)
		routes.ServeHTTP(answer, request)
		return answer
	}
	for path, mediaType := range map[string]string{"/editor": "text/html", "/editor/": "text/html", "/editor/tree/view.js": "text/javascript"} {
		answer := get(path, "")
		if header := answer.Header(); !strings.HasPrefix(header.Get("Content-Type"), mediaType) || !strings.Contains(header.Get("Content-Security-Policy"), "script-src 'self';") {
			t.Errorf("%s: status %d, %v", path, answer.Code, header)
		}
		if again := get(path, answer.Header().Get("ETag")); again.Code != http.StatusNotModified {
			t.Errorf("%s with its ETag: status %d", path, again.Code)
		}
	}
	if answer := get("/editor/tree/", ""); answer.Code != http.StatusNotFound {
		t.Errorf("a folder: status %d", answer.Code)
	}
}

// TREECMS_TEST_SCENARIO picks scenarios by a regular expression.
func TestTheEditorInABrowser(t *testing.T) {
	nodetest.Chromium(t)
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	app, err := cli.NewApp(t.Context(), memory.New(), cli.Config{Logger: log})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(app.Handler)
	defer app.Close()
	defer server.Close()
	defer app.Streams.Close()
	admin, err := app.Service.Session(t.Context(), app.NewAdminToken)
	if err != nil {
		t.Fatal(err)
	}
	code, err := admin.CreateSignIn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	nodetest.Browse(t, "browser/run.js", "SERVER="+server.URL, "TOKEN="+app.NewAdminToken, "SIGN_IN="+code)
}
