package httpapi

import (
	"context"
	"maps"
	"net/http"
	"strings"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/gqlserver"
	"treecms/internal/render"
	"treecms/internal/theme"
)

// pagePolicy lets a page run no script, and gives it an origin of its own, so that whatever its author wrote cannot reach the
// editor's storage. A link may open another site in a new tab, which is then not sandboxed.
const pagePolicy = "sandbox allow-popups allow-popups-to-escape-sandbox allow-downloads; default-src 'none'; " +
	"img-src * data:; media-src *; font-src * data:; style-src * 'unsafe-inline'; base-uri 'none'; form-action 'none'"

var (
	pageHeaders    = http.Header{"Content-Type": {"text/html; charset=utf-8"}, "Content-Security-Policy": {pagePolicy}}
	previewHeaders = withHeader(withHeader(pageHeaders, "Referrer-Policy", "no-referrer"), "X-Robots-Tag", "noindex")
)

func withHeader(header http.Header, name, value string) http.Header {
	header = maps.Clone(header)
	header[name] = []string{value}
	return header
}

// routeSites adds the routes of rendered sites, published and previewed.
func (a *api) routeSites(routes *http.ServeMux) {
	routes.HandleFunc("GET "+render.SitesPath+"{forest}/{path...}", a.page)
	routes.HandleFunc("GET "+render.PreviewPath+"{key}/{forest}/{path...}", a.page)
	// A page's origin is opaque, so it may use a font only if any origin may.
	file := withCORS(nil, http.HandlerFunc(a.previewAsset))
	routes.Handle("GET "+render.PreviewAssetsPath+"{key}/{forest}/{id}/{name...}", file)
	routes.Handle("GET "+render.PreviewAssetsPath+"{key}/{forest}/{id}", file)
	routes.HandleFunc("GET "+render.StylesheetPath, fixedFile("text/css", theme.Style, "public, max-age=31536000, immutable"))
}

// fixedFile serves a text that is part of the program.
func fixedFile(mediaType, text, caching string) http.HandlerFunc {
	file := &response{
		Reply:   gqlserver.Reply{Status: http.StatusOK, Body: []byte(text), Reusable: true},
		headers: http.Header{"Content-Type": {mediaType + "; charset=utf-8"}, "Cache-Control": {caching}},
	}
	return file.send
}

// reader authenticates a request for a page or an asset. open gives the view that it is for: a preview link's, or else the published one.
func (a *api) reader(r *http.Request) (_ *forest.Session, open func() (*forest.View, error), _ error) {
	if key := r.PathValue("key"); key != "" {
		view, err := a.service.OpenPreview(r.Context(), r.PathValue("forest"), key, "")
		if err != nil {
			return nil, nil, err
		}
		return view.Session(), func() (*forest.View, error) { return view, nil }, nil
	}
	session, err := a.session(r.Context(), r.Header["Authorization"])
	return session, func() (*forest.View, error) { return session.View(r.Context(), r.PathValue("forest"), forest.At{}, "") }, err
}

// readerView is reader and open.
func (a *api) readerView(r *http.Request) (*forest.View, error) {
	_, open, err := a.reader(r)
	if err != nil {
		return nil, err
	}
	return open()
}

func (a *api) page(w http.ResponseWriter, r *http.Request) {
	headers, key := pageHeaders, r.PathValue("key")
	if key != "" {
		headers = previewHeaders
	}
	session, open, err := a.reader(r)
	if err != nil {
		a.refusePage(w, r, headers, nil, err)
		return
	}
	// Only a sitemap names its origin, so no other answer is kept once for each Host.
	var origin string
	if strings.HasSuffix(r.URL.Path, ".xml") {
		origin = originOf(r)
	}
	// An escaped slash can make two forests' paths decode alike.
	q, payload := questionOf(r, gqlserver.Request{}, session), []byte(origin+r.URL.RawPath)
	if cached := a.responses.get(r.Context(), q, payload, session); cached != nil {
		cached.send(w, r)
		return
	}
	view, err := open()
	if err != nil {
		a.refusePage(w, r, headers, nil, err)
		return
	}
	out := takeBuffer()
	defer releaseBuffer(out)
	var answer render.Answer
	err = a.admitted(r, session, "render", func(ctx context.Context) (err error) {
		request := render.Request{PreviewKey: key, Path: r.PathValue("path"), Query: r.URL.Query(), Origin: origin}
		if request.View, err = view.In(request.Query.Get("locale")); err == nil {
			answer, err = a.engine.Render(ctx, request, out)
		}
		return err
	})
	switch {
	case err != nil:
		a.refusePage(w, r, headers, view, err)
		return
	case answer.Location != "": // not reusable: a browser would keep a 301 for ever, though a new page can take the path
		headers = withHeader(headers, "Location", answer.Location)
	case answer.XML:
		headers = withHeader(headers, "Content-Type", "application/xml; charset=utf-8")
	}
	page := &response{Reply: gqlserver.Reply{Status: answer.Status, Body: out.Bytes(), Reusable: answer.Location == ""}, headers: headers}
	a.responses.keep(q, payload, session, page)
	page.send(w, r)
}

func originOf(r *http.Request) string {
	if r.TLS != nil || strings.HasPrefix(r.Header.Get("X-Forwarded-Proto"), "https") {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

// refusePage shows an error as a page that no cache keeps. view is nil if it could not be opened.
func (a *api) refusePage(w http.ResponseWriter, r *http.Request, headers http.Header, view *forest.View, err error) {
	buffer := takeBuffer()
	defer releaseBuffer(buffer)
	status, problem, key := a.server.Refuse(r.Context(), gqlserver.Request{}, err, buffer).Status, fault.From(err), r.PathValue("key")
	shown := notice{Text: problem.Message}
	if problem.Code == fault.Invalid || problem.Code == fault.LimitExceeded { // the site's fault, not the visitor's
		if status = http.StatusInternalServerError; key == "" {
			a.log.WarnContext(r.Context(), "a page cannot be rendered", "path", r.URL.Path, "error", err)
			shown.Text = "this page cannot be rendered; its preview says why"
		}
	}
	shown.Title, shown.Text = http.StatusText(status), strings.ToUpper(shown.Text[:1])+shown.Text[1:]+"."
	if view != nil {
		shown.Links = []noticeLink{{Title: view.Name, URL: render.Base(view.Name, key), Text: "Go to the front page."}}
	}
	shown.send(w, r, status, headers)
}

// previewAsset is download, for the holder of a preview link.
func (a *api) previewAsset(w http.ResponseWriter, r *http.Request) {
	for _, name := range []string{"Referrer-Policy", "X-Robots-Tag"} {
		w.Header()[name] = previewHeaders[name]
	}
	a.download(w, r)
}

// loggedPath is a request's path without the key of a preview link.
func loggedPath(r *http.Request) string {
	for _, prefix := range []string{render.PreviewPath, render.PreviewAssetsPath} {
		if rest, ok := strings.CutPrefix(r.URL.Path, prefix); ok {
			_, rest, _ = strings.Cut(rest, "/")
			return prefix + "-/" + rest
		}
	}
	return r.URL.Path
}
