package theme_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"treecms/internal/fault"
	"treecms/internal/theme"
)

// chain returns templates of which each calls the next.
func chain(length int) string {
	source := `{{template "0"}}`
	for i := range length {
		source += fmt.Sprintf(`{{define "%d"}}{{template "%d"}}{{end}}`, i, i+1)
	}
	return source + fmt.Sprintf(`{{define "%d"}}<a href="{{end}}`, length)
}

func TestAnUnsoundTemplateIsRefusedWithItsCause(t *testing.T) {
	for source, cause := range map[string]string{
		"\n{{if .Title}}":       "page:2",
		"\n\n{{.Home.Titel}}":   "page:3:2: there is no field Titel",
		`<a href="{{.URL}}`:     "non-text context",
		`{{template "absent"}}`: `no template "absent"`,
		`{{template "page" .}}`: "may not recurse",
		`{{define "a"}}{{template "b"}}{{end}}{{define "b"}}{{template "a"}}{{end}}{{template "a"}}`: "may not recurse",
		strings.Repeat("{{range 1}}", 40) + strings.Repeat("{{end}}", 40):                            "too deeply",
		chain(40): "too deeply",
		"{{eq 1" + strings.Repeat(" 2", 300) + "}}": "200 words",
		"{{js .Title}}":                        "not available",
		strings.Repeat("a", theme.MaxSource+1): "the limit is",
	} {
		if _, err := theme.Compile("page", source); err == nil || !strings.Contains(fault.From(err).Message, cause) {
			t.Errorf("%.80q: want %q, got %v", source, cause, err)
		}
	}
}

type slow struct{ Title string }

func (slow) Body() string { time.Sleep(theme.MaxTime / 20); return "" }

func TestARunawayTemplateIsStopped(t *testing.T) {
	for source, cause := range map[string]string{
		"{{range 1000000000000}}{{end}}":                           "takes",
		"{{range 1000000000000}}{{continue}}{{end}}":               "takes",
		"{{range 100}}{{$x := $.Body}}{{end}}":                     "2 seconds",
		"{{range 1000}}" + strings.Repeat("a", 50_000) + "{{end}}": "16 MiB",
		`{{$x := "ab"}}{{range 50}}{{$x = print $x $x}}{{end}}`:    "4,096 bytes",
		`{{printf "%999999d" 1}}`:                                  "widths",
		`{{printf "%#v" .}}`:                                       "only text",
	} {
		compiled, err := theme.Compile("page", source)
		if err == nil {
			err = compiled.Run(t.Context(), new(bytes.Buffer), slow{})
		}
		if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.80q: want %q, got %v", source, cause, err)
		}
	}
}

func TestCountingStepsLeavesOutputAndEscapingAlone(t *testing.T) {
	compiled, err := theme.Compile("page", "\ufeff"+`{{define "fields"}}{{range 2}}{{$.Title}}{{end}}{{end}}<a href="/?q={{.Title}}">{{template "fields" .}}</a>`)
	var out bytes.Buffer
	if err == nil {
		err = compiled.Run(t.Context(), &out, slow{"<&"})
	}
	if want := `<a href="/?q=%3c%26">&lt;&amp;&lt;&amp;</a>`; err != nil || out.String() != want {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
