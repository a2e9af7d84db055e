package httpapi

import (
	"bytes"
	_ "embed"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"slices"

	"github.com/99designs/gqlgen/graphql/playground"

	"treecms/internal/tree"
)

// Example is a tab of the playground. The operation's name is the tab's title.
type Example struct {
	Query     string `json:"query"`
	Variables string `json:"variables,omitempty"` // JSON text
}

var (
	//go:embed playground.js
	playgroundScript string
	//go:embed playground.html
	playgroundSource string
	playgroundParts  = template.Must(template.New("playground").Parse(playgroundSource))
)

// choice is the schema that the playground's address asks for.
type choice struct {
	Forest, At, Endpoint string    `json:"-"`
	Storage              string    `json:"storage"`
	Tabs                 []Example `json:"tabs"`
}

func choiceOf(parameters url.Values) choice {
	c := choice{Forest: parameters.Get("forest"), Endpoint: graphqlPath, Storage: "treecms:"}
	if c.Forest == "" {
		return c
	}
	// Each forest has its own tabs, which all its views share.
	c.Endpoint += "/" + url.PathEscape(c.Forest)
	c.Storage += c.Endpoint + ":"
	if c.At = parameters.Get("at"); c.At != "" {
		c.Endpoint += "?at=" + url.QueryEscape(c.At)
	}
	return c
}

const (
	typedExample = `# The book icon lists this forest's types. Each has a field for one node, and one for a list.
query Root {
  content(tree: "site", path: "/") {
    __typename
    _children { nodes { __typename _path } }
  }
}
`
	forestsExample = `# The forests that you may read. For more than the public ones, set the headers to
# {"Authorization": "Bearer TOKEN"}.
query Forests {
  forests {
    name
    trees { name }
  }
}
`
	watchExample = `# Run this, and then publish something from another window.
subscription Watch($forest: String!) {
  revisions(forest: $forest) {
    id
    time
  }
}
`
)

func (a *api) routePlayground(routes *http.ServeMux, examples []Example) {
	routes.HandleFunc("GET /playground.js", fixedFile("text/javascript", playgroundScript, "no-cache"))
	routes.HandleFunc("GET /playground", func(w http.ResponseWriter, r *http.Request) {
		chosen := choiceOf(r.URL.Query())
		if chosen.Tabs = []Example{{Query: typedExample}}; chosen.Forest == "" {
			chosen.Tabs = slices.Concat(examples, []Example{{Query: forestsExample}, a.watchExample(r)})
		}
		servePlayground(w, r, chosen)
	})
}

func (a *api) watchExample(r *http.Request) Example {
	name := "the name of a forest"
	if _, forests, err := a.readableForests(r); err == nil && len(forests) > 0 {
		name = forests[0].Name
	}
	return Example{Query: watchExample, Variables: `{"forest": ` + tree.Quote(name) + `}`}
}

// servePlayground serves gqlgen's GraphiQL page, with a bar to choose the schema.
func servePlayground(w http.ResponseWriter, r *http.Request, chosen choice) {
	w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'")
	held := &heldWriter{ResponseWriter: w}
	playground.Handler("TreeCMS playground", chosen.Endpoint, playground.WithStoragePrefix(chosen.Storage))(held, r)
	// The body starts before the CDN's first script, so that a CDN which never answers cannot keep the page blank.
	page := bytes.Replace(held.body.Bytes(), []byte("</head>\n  <body>"), nil, 1)
	page = bytes.Replace(page, []byte("<html>"), []byte(`<html lang="en">`), 1)
	page, err := insert(page, bytes.LastIndex(page, []byte("<script>")), "script", chosen)
	if err == nil {
		page, err = insert(page, bytes.Index(page, []byte("<script")), "top", chosen)
	}
	if err != nil {
		sendText(w, http.StatusInternalServerError, "the playground cannot be shown\n")
		return
	}
	sendBody(w, http.StatusOK, page)
}

// insert renders one of the playground's parts into a page.
func insert(page []byte, at int, part string, chosen choice) ([]byte, error) {
	if at < 0 {
		return nil, errors.New("the page has no place for " + part)
	}
	var rendered bytes.Buffer
	err := playgroundParts.ExecuteTemplate(&rendered, part, chosen)
	return slices.Concat(page[:at], rendered.Bytes(), page[at:]), err
}

// heldWriter keeps a handler's body back.
type heldWriter struct {
	http.ResponseWriter
	body bytes.Buffer
}

func (w *heldWriter) Write(body []byte) (int, error) { return w.body.Write(body) }
