// Package editor serves the web editor: static files, built into the program, that are an ordinary client of /graphql.
//
// The page may load and contact nothing but its own origin, and the browser refuses it every way of turning a
// string into script or markup but one, the inert parser of the Markdown preview.
package editor

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"
)

// Path is where the editor is. Its files are below it.
const Path = "/editor"

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types markdown"

//go:embed static
var static embed.FS

// The system's own table may call a module text/plain, which no browser runs.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Mount adds the editor's routes.
func Mount(routes *http.ServeMux) {
	page := serveFile("static/index.html")
	routes.Handle("GET "+Path, page)
	routes.Handle("GET "+Path+"/{$}", page)
	_ = fs.WalkDir(static, "static", func(name string, entry fs.DirEntry, _ error) error { // embedded files cannot fail
		if !entry.IsDir() {
			routes.Handle("GET "+Path+strings.TrimPrefix(name, "static"), serveFile(name))
		}
		return nil
	})
}

func serveFile(name string) http.HandlerFunc {
	content, _ := static.ReadFile(name)
	etag := fmt.Sprintf(`"%.12x"`, sha256.Sum256(content))
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Type", mediaTypes[path.Ext(name)])
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-cache") // so that modules of two releases never meet
		header.Set("ETag", etag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}
