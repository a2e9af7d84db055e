package httpapi

import (
	"html/template"
	"net/http"
	"net/url"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/gqlserver"
	"treecms/internal/ordmap"
	"treecms/internal/render"
)

// The start page links to no more than this many forests, and trees of each.
const (
	startForests = 24
	startTrees   = 6
)

// notice is a page of the server's own: the start page, or an error.
type notice struct {
	Title, Text string
	Links       []noticeLink
	Start       bool
	Sites       []noticeLink
}

type noticeLink struct{ Title, URL, Text string }

var noticePage = template.Must(template.New("notice").Parse(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{.Title}}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="` + render.StylesheetPath + `">
<main>
<h1>{{.Title}}</h1>
<p class="lead">{{.Text}}</p>
{{template "links" .Links}}
{{if .Start}}<h2>Sites</h2>
{{template "links" .Sites}}
{{if not .Sites}}<p>No public forest has published a tree yet. Each that does is shown at <code>/sites/FOREST/TREE/</code>.</p>{{end}}
{{end}}</main>
</html>
{{define "links"}}{{with .}}<ul class="children">{{range .}}<li><a href="{{.URL}}">{{.Title}}</a><p>{{.Text}}</p></li>{{end}}</ul>{{end}}{{end}}`))

func (n notice) send(w http.ResponseWriter, r *http.Request, status int, headers http.Header) {
	out := takeBuffer()
	defer releaseBuffer(out)
	_ = noticePage.Execute(out, n) // it has only texts, and writes to memory
	(&response{Reply: gqlserver.Reply{Status: status, Body: out.Bytes()}, headers: headers}).send(w, r)
}

func (a *api) start(w http.ResponseWriter, r *http.Request) {
	sites, err := a.publishedSites(r)
	if err != nil {
		a.refusePage(w, r, pageHeaders, nil, err)
		return
	}
	page := notice{Title: "TreeCMS", Text: "Versioned trees of content, served by GraphQL.", Start: true, Sites: sites, Links: []noticeLink{
		{"Editor", "/editor", "Write, review and publish content."},
		{"Playground", "/playground", "Try queries on the API, which is at /graphql."},
	}}
	page.send(w, r, http.StatusOK, withHeader(pageHeaders, "Content-Security-Policy", "default-src 'none'; style-src 'self'; img-src data:"))
}

// readableForests returns a request's session, and the first forests that it may read.
func (a *api) readableForests(r *http.Request) (*forest.Session, []*forest.Info, error) {
	session, err := a.session(r.Context(), r.Header["Authorization"])
	if err != nil {
		return nil, nil, err
	}
	forests, err := session.Forests(r.Context())
	return session, forests[:min(len(forests), startForests)], err
}

func (a *api) publishedSites(r *http.Request) (sites []noticeLink, _ error) {
	session, forests, err := a.readableForests(r)
	if err != nil {
		return nil, err
	}
	for _, info := range forests {
		view, err := session.View(r.Context(), info.Name, forest.At{}, "")
		if fault.Is(err, fault.NotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		roots, err := view.Snapshot.Root().Children(r.Context(), ordmap.Range{Limit: startTrees})
		if err != nil {
			return nil, err
		}
		for _, root := range roots {
			address := render.Base(info.Name, "") + url.PathEscape(root.Name) + "/"
			sites = append(sites, noticeLink{info.Name, address, render.SitesPath + info.Name + "/" + root.Name + "/"})
		}
	}
	return sites, nil
}
