package tree

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"treecms/internal/fault"
)

// Limits on names and paths.
const (
	MaxName  = 255 // bytes
	MaxDepth = 256 // levels below a tree's root
)

// CheckName says why a text cannot name a node, tree or forest.
func CheckName(name string) error {
	switch {
	case len(name) > MaxName:
		return fault.New(fault.LimitExceeded, "a name has %d bytes; the limit is %d", len(name), MaxName)
	case name == "" || name == "." || name == "..":
		return fault.New(fault.Invalid, "%q cannot be a name", name)
	case !utf8.ValidString(name):
		return fault.New(fault.Invalid, "the name %q is not UTF-8", name)
	case strings.Contains(name, "/"):
		return fault.New(fault.Invalid, "the name %q contains a slash", name)
	case strings.ContainsFunc(name, unicode.IsControl):
		return fault.New(fault.Invalid, "the name %q contains a control character", name)
	}
	return nil
}

// Fold returns the form in which names are compared: case-folded and in NFC.
func Fold(name string) string {
	for i := range len(name) {
		if name[i] >= utf8.RuneSelf {
			return norm.NFC.String(cases.Fold().String(norm.NFD.String(name)))
		}
	}
	return strings.ToLower(name)
}

// SplitPath returns a path's names. Leading, trailing and doubled slashes mean nothing.
func SplitPath(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

// Ref names a node by UUID or, if Tree is set, by its path in that tree.
type Ref struct {
	UUID uuid.UUID
	Tree string
	Path string
}

// ParseRef reads a path with its tree's name, such as "site:/blog/hello".
func ParseRef(text string) (Ref, error) {
	first, path, _ := strings.Cut(text, "/")
	tree, ok := strings.CutSuffix(first, ":")
	if !ok || tree == "" {
		return Ref{}, fault.New(fault.Invalid, "the path %.300q must start with its tree's name, as in \"site:/blog/hello\"", text)
	}
	return Ref{Tree: tree, Path: "/" + path}, nil
}

func (r Ref) String() string {
	if r.Tree == "" {
		return r.UUID.String()
	}
	return r.Tree + ":" + r.Path
}

// NotFound returns the error for a reference that names nothing.
func (r Ref) NotFound() error {
	return fault.New(fault.NotFound, "there is no node %.600q", r.String())
}
