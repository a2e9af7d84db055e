package httpapi

import (
	"bytes"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"slices"

	"github.com/99designs/gqlgen/graphql/playground"
)

// Example is a tab of the playground. The operation's name is the tab's title.
type Example struct {
	Query     string `json:"query"`
	Variables string `json:"variables,omitempty"` // JSON text
}

// gqlgen's page has no option for GraphiQL's defaultTabs, so this script goes before the one that renders
// GraphiQL and supplies the property. Tabs that a visitor has saved take precedence over it.
var tabsScript = template.Must(template.New("tabs").Parse(`<script>
      if (window.GraphiQL) {
        const Explorer = GraphiQL;
        window.GraphiQL = Object.assign((props) => React.createElement(Explorer, { ...props, defaultTabs: {{.}} }), Explorer);
      }
    </script>
    `))

// chooser is a bar above GraphiQL. It suggests the forests that the token in GraphiQL's headers, or else anyone, may read.
var chooser = template.Must(template.New("chooser").Parse(`<style>
      #schema { height: 40px; box-sizing: border-box; display: flex; gap: 12px; align-items: center; padding: 0 16px; font: 14px system-ui, sans-serif; }
      #schema code { margin-left: auto; }
      #graphiql { height: calc(100vh - 40px); }
    </style>
    <form id="schema">
      <label>Typed schema of <input name="forest" list="forests" value="{{.Forest}}" placeholder="a forest" autocomplete="off"></label>
      <label>at <input name="at" list="views" value="{{.At}}" placeholder="published" autocomplete="off"></label>
      <datalist id="forests"></datalist>
      <datalist id="views"><option>published</option><option>draft</option></datalist>
      <button>Open</button>
      {{if .Forest}}<a href="/playground">Fixed schema</a>{{end}}
      <code>{{.Endpoint}}</code>
    </form>
    <script>
      async function suggestForests() {
        let saved;
        try { saved = JSON.parse(localStorage.getItem({{.Storage}} + 'graphiql:headers')); } catch { /* they are being typed */ }
        const headers = { ...saved, 'Content-Type': 'application/json' };
        const reply = await fetch('/graphql', { method: 'POST', headers, body: '{"query": "{ forests { name } }"}' });
        const forests = (await reply.json()).data?.forests ?? [];
        document.getElementById('forests').replaceChildren(...forests.map(({ name }) => new Option(name)));
      }
      suggestForests();
      document.querySelector('[name=forest]').addEventListener('focus', suggestForests);
    </script>
    `))

// choice is the schema that the playground's address asks for.
type choice struct{ Forest, At, Endpoint, Storage string }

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

var typedExamples = []Example{{Query: `# The book icon lists this forest's types. Each has a field for one node, and one for a list.
query Root {
  content(tree: "site", path: "/") {
    __typename
    _children { nodes { __typename _path } }
  }
}
`}}

// playgroundPage serves gqlgen's GraphiQL page: on the fixed schema and the examples or, with ?forest=, on a typed schema.
func playgroundPage(examples []Example) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'")
		chosen, tabs := choiceOf(r.URL.Query()), examples
		if chosen.Forest != "" {
			tabs = typedExamples
		}
		held := &heldWriter{ResponseWriter: w}
		playground.Handler("TreeCMS playground", chosen.Endpoint, playground.WithStoragePrefix(chosen.Storage))(held, r)
		body, err := insert(held.body.Bytes(), `<div id="graphiql">`, chooser, chosen)
		if err == nil && len(tabs) > 0 {
			body, err = insert(body, "<script>", tabsScript, tabs)
		}
		if err != nil {
			sendText(w, http.StatusInternalServerError, "the playground cannot be shown\n")
			return
		}
		sendBody(w, http.StatusOK, body)
	})
}

// insert renders a template before the last of some tag in a page.
func insert(page []byte, tag string, addition *template.Template, data any) ([]byte, error) {
	at := bytes.LastIndex(page, []byte(tag))
	if at < 0 {
		return nil, errors.New("the page has no " + tag)
	}
	var rendered bytes.Buffer
	err := addition.Execute(&rendered, data)
	return slices.Concat(page[:at], rendered.Bytes(), page[at:]), err
}

// heldWriter keeps a handler's body back.
type heldWriter struct {
	http.ResponseWriter
	body bytes.Buffer
}

func (w *heldWriter) Write(body []byte) (int, error) { return w.body.Write(body) }
