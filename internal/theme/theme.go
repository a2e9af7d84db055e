// Package theme compiles and runs page templates, a forest's own and the built-in ones.
//
// A template is untrusted. Compile refuses one that could recurse or be slow to check, and Run stops one that takes too many
// steps, too long or writes too much. Each template stands alone, so no change to one can break another.
package theme

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"html/template"
	"strings"
	"time"

	"treecms/internal/fault"
	"treecms/store/loader"
)

// The names of the two templates that are not for one content type.
const (
	Layout  = "layout"  // the frame around every page
	Default = "default" // a page whose type has no template
)

// Limits on a template, and on one run of it.
const (
	MaxSource = 128 << 10 // bytes
	MaxOutput = 16 << 20  // bytes
	MaxSteps  = 500_000
	MaxTime   = 2 * time.Second
)

// Style is the built-in style sheet.
//
//go:embed style.css
var Style string

var (
	//go:embed parts.html
	parts string
	//go:embed layout.html
	layoutSource string
	//go:embed default.html
	defaultSource string
)

// BuiltIn holds the templates of a forest that has none, by name.
var BuiltIn = map[string]*Template{
	Layout:  {parsed: template.Must(parseSource(Layout, layoutSource))},
	Default: {parsed: template.Must(parseSource(Default, defaultSource))},
}

// Template is a compiled template, and is safe for concurrent use.
type Template struct {
	parsed *template.Template
	timed  bool
}

func parseSource(name, source string) (*template.Template, error) {
	t := template.New(name).Funcs(functions)
	template.Must(t.New("built-in parts").Parse(parts))
	return t.Parse(source)
}

// Compile checks a template, and says what is wrong with it.
func Compile(name, source string) (*Template, error) {
	if len(source) > MaxSource {
		return nil, fault.New(fault.LimitExceeded, "the template %q has %d bytes; the limit is %d", name, len(source), MaxSource)
	}
	parsed, err := parseSource(name, strings.TrimPrefix(source, "\ufeff"))
	if err == nil {
		err = inspect(parsed)
	}
	if err == nil {
		for _, t := range parsed.Templates() {
			addSteps(t.Tree.Root)
		}
		// The first run works out the escaping. This one ends at its first step.
		if err = parsed.Execute(&meter{ctx: context.Background(), steps: MaxSteps}, nil); errors.Is(err, errSteps) {
			return &Template{parsed: parsed, timed: true}, nil
		}
	}
	return nil, fault.New(fault.Invalid, "%.600v", err)
}

// Run appends a template's output to a buffer. A failure that is not the data's own has the code fault.Invalid.
func (t *Template) Run(ctx context.Context, out *bytes.Buffer, data any) error {
	m := &meter{ctx: ctx, out: out}
	if t.timed {
		m.deadline = time.Now().Add(MaxTime - loader.Waited(ctx))
	}
	err := t.parsed.Execute(m, data)
	if _, coded := errors.AsType[*fault.Error](err); err == nil || coded || ctx.Err() != nil {
		return err
	}
	return fault.New(fault.Invalid, "the template %q failed: %.600v", t.parsed.Name(), err)
}

var (
	errSteps  = errors.New("it takes more than the limit of 500,000 steps")
	errTime   = errors.New("it takes longer than the limit of 2 seconds")
	errOutput = errors.New("it writes more than the limit of 16 MiB")
)

// meter is a template's output. Every step writes to it, if only nothing, so that it can stop any run.
type meter struct {
	ctx      context.Context
	out      *bytes.Buffer
	steps    int
	deadline time.Time // but for the time spent waiting for the store
}

func (m *meter) Write(text []byte) (int, error) {
	switch m.steps++; {
	case m.steps > MaxSteps:
		return 0, errSteps
	case m.out.Len()+len(text) > MaxOutput:
		return 0, errOutput
	case !m.deadline.IsZero() && time.Since(m.deadline) > loader.Waited(m.ctx):
		return 0, errTime
	case m.ctx.Err() != nil:
		return 0, m.ctx.Err()
	}
	return m.out.Write(text)
}
