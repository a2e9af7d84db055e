package httpapi

import (
	"bytes"
	"html/template"
	"net/http"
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

// playgroundPage serves gqlgen's GraphiQL page, opening on the examples.
func playgroundPage(examples []Example) http.Handler {
	page := playground.Handler("TreeCMS playground", graphqlPath, playground.WithStoragePrefix("treecms:"))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'")
		held := &heldWriter{ResponseWriter: w}
		page(held, r)
		body := held.body.Bytes()
		if at := bytes.LastIndex(body, []byte("<script>")); at >= 0 && len(examples) > 0 {
			var script bytes.Buffer
			if err := tabsScript.Execute(&script, examples); err != nil {
				sendText(w, http.StatusInternalServerError, "the playground's examples cannot be shown\n")
				return
			}
			body = slices.Concat(body[:at], script.Bytes(), body[at:])
		}
		sendBody(w, http.StatusOK, body)
	})
}

// heldWriter keeps a handler's body back.
type heldWriter struct {
	http.ResponseWriter
	body bytes.Buffer
}

func (w *heldWriter) Write(body []byte) (int, error) { return w.body.Write(body) }
