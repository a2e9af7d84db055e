package gqlserver_test

import (
	"fmt"
	"strings"
	"testing"

	"treecms/internal/fault"
	"treecms/internal/gqlserver"
)

// numbered joins n copies of the format, in which %[1]d is the copy's number and %[2]d the next.
func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func nested(depth int) string {
	return "{thing" + strings.Repeat("{self", depth-2) + "{name" + strings.Repeat("}", depth)
}

func TestCostlyQueriesAreRefusedBeforeTheyRun(t *testing.T) {
	f := newFixture(t)
	doubled := numbered(200, " fragment F%[1]d on Thing{...F%[2]d ...F%[2]d}") + " fragment F200 on Thing{name}"
	for name, test := range map[string]struct{ query, limit string }{
		"long text":             {"{thing{name}}" + strings.Repeat(" ", gqlserver.MaxQueryBytes), "65536 bytes"},
		"deep":                  {nested(gqlserver.MaxDepth + 1), "32 levels"},
		"very deep":             {nested(5000), "nesting depth"},
		"deep by fragments":     {"{thing{...F0}}" + numbered(40, " fragment F%d on Thing{self{...F%d}}") + " fragment F40 on Thing{name}", "32 levels"},
		"deep literal":          {"{echo(json:" + strings.Repeat("[", 200) + strings.Repeat("]", 200) + ")}", "128 levels"},
		"doubled spreads":       {"{thing{...F0}}" + doubled, "10000 selections"},
		"unused doubling":       {"{thing{name}}" + doubled, "10000 selections"},
		"many operations":       {numbered(500, "query Q%[1]d{...F} ") + "fragment F on Query{echo(json:[" + strings.Repeat("1 ", 1000) + "])}", "elements"},
		"conflicting fields":    {"{" + numbered(1000, "echo(int:%[1]d) ") + "}", "stopped"},
		"unknown fields":        {"{" + numbered(1000, "f%[1]d ") + "}", "20 errors"},
		"wide introspection":    {"{" + numbered(300, "a%[1]d:__schema{types{fields{name type{name}}}}") + "}", "introspection"},
		"looping introspection": {"{__schema{types{fields{type{fields{type{fields{name}}}}}}}}", "introspection"},
	} {
		got := f.query(test.query)
		if !got.refused(fault.LimitExceeded, test.limit) || got.Data != nil || len(got.Errors) > 21 {
			t.Errorf("%s: %d errors: %s", name, len(got.Errors), got)
		}
	}
	if n := f.executor.resolved.Load(); n != 0 {
		t.Errorf("%d fields ran", n)
	}
}

func TestLargeQueriesWithinTheLimitsRun(t *testing.T) {
	f := newFixture(t)
	for name, query := range map[string]string{
		"deep":            nested(gqlserver.MaxDepth),
		"repeated fields": "{thing{" + strings.Repeat("name ", 5000) + "}}",
		"many fragments":  "{thing{" + numbered(500, "...F%[1]d ") + "}}" + numbered(500, " fragment F%[1]d on Thing{name self{name}}"),
	} {
		if got := f.query(query); got.Errors != nil {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestAResponseStopsGrowingAtItsLimits(t *testing.T) {
	for query, limit := range map[string]string{
		"{many(n:10000){" + numbered(101, "a%[1]d:name ") + "}}":           "1000000 fields",
		"{many(n:1000){many(n:1000000){name}}}":                            "1000000 fields",
		"{many(n:10000){" + strings.Repeat("a", 20_000) + ":name}}":        "134217728 bytes",
		fmt.Sprintf("{thing{text(bytes:%d)}}", gqlserver.MaxResponseBytes): "134217728 bytes",
	} {
		f := newFixture(t)
		got := f.query(query)
		if !got.refused(fault.LimitExceeded, limit) || len(got.Errors) > gqlserver.MaxErrors || f.executor.resolved.Load() > 2 {
			t.Errorf("%.40s: %d fields ran: %s", query, f.executor.resolved.Load(), got)
		}
	}
}

func TestAFloodOfErrorsDoesNotHideAnotherKind(t *testing.T) {
	got := newFixture(t).query("{" + numbered(500, `a%[1]d:fail(code:"FORBIDDEN") `) + `fail(code:"UNAVAILABLE")}`)
	if len(got.Errors) != gqlserver.MaxErrors+1 || !got.refused(fault.Unavailable, "") {
		t.Errorf("%d errors: %s", len(got.Errors), got)
	}
}
