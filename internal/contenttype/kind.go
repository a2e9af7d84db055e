package contenttype

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strings"

	"treecms/internal/fault"
)

// Kind is a kind of field. Each is defined in a file of its own.
type Kind struct {
	// Name is the scalar's name, or "" for the kinds whose fields have a Target.
	Name string
	// Textual kinds can be filtered with startsWith and contains.
	Textual bool

	// conform returns one item in its stored form, or says why it is not of the kind.
	conform func(f *Field, item string) (string, error)
	// key appends bytes that sort as the items do, and of which none is a prefix of another. Nil if items have no order.
	key func(out []byte, item string) []byte
	// measure returns what @check's min and max apply to, and its unit. Nil if they do not apply.
	measure func(item string) (*big.Rat, string)
}

// Scalars is the kinds that the SDL names directly.
var Scalars = []*Kind{String, Markdown, Int, Long, Float, Boolean, Date, DateTime, JSON, Asset}

// Comparable reports whether the field can be indexed, and filtered with more than exists.
func (f *Field) Comparable() bool { return f.Kind.key != nil }

// Sortable reports whether lists can be ordered by the field, and filtered with lt, lte, gt and gte if it is a list of such.
func (f *Field) Sortable() bool {
	return f.Comparable() && !f.List && f.Kind != Reference && f.Kind != Asset
}

func invalid(format string, args ...any) error { return fault.New(fault.Invalid, format, args...) }

func expected(what, item string) error {
	if len(item) > 80 {
		item = strings.ToValidUTF8(item[:80], "") + "…"
	}
	return invalid("expected %s, found %s", what, item)
}

// within puts the name of a field, or the index of an item, in front of an error's message and path.
func within(err error, step any) error {
	if err == nil {
		return nil
	}
	problem := *fault.From(err)
	separator := "."
	if len(problem.Path) == 0 {
		separator = ": "
	}
	problem.Message = fmt.Sprint(step, separator, problem.Message)
	return fault.At(&problem, fmt.Sprint(step))
}

func splitList(value string) ([]string, bool) {
	var raw []json.RawMessage
	if !strings.HasPrefix(value, "[") || json.Unmarshal([]byte(value), &raw) != nil {
		return nil, false
	}
	items := make([]string, len(raw))
	for i, item := range raw {
		items[i] = string(item)
	}
	return items, true
}

func joinList(items []string) string { return "[" + strings.Join(items, ",") + "]" }
