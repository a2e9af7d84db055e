package delivery

import (
	"treecms/internal/contenttype"
	"treecms/internal/forest"
	"treecms/internal/tree"
)

// itemWriter writes one item of a stored value that is not simply copied.
type itemWriter func(x *execution, f *field, declared *contenttype.Field, view *forest.View, item string) error

// valueResolver returns the resolver of a field of a content type.
func valueResolver(declared *contenttype.Field) resolver {
	copied := func(x *execution, _ *field, from source) error {
		return x.raw(declared.Value(tree.State{Content: from.content}, from.view.Chain))
	}
	switch declared.Kind {
	case contenttype.Reference:
		return eachItem(declared, writeReference)
	case contenttype.Embedded:
		return eachItem(declared, writeEmbedded)
	case contenttype.Asset:
		return eachItem(declared, writeAsset)
	case contenttype.Markdown:
		rendered := eachItem(declared, writeHTML)
		return func(x *execution, f *field, from source) error {
			if format, _ := x.textArgument(f, "format"); format == "HTML" {
				return rendered(x, f, from)
			}
			return copied(x, f, from)
		}
	default:
		return copied
	}
}

func eachItem(declared *contenttype.Field, write itemWriter) resolver {
	return func(x *execution, f *field, from source) error {
		value := declared.Value(tree.State{Content: from.content}, from.view.Chain)
		if x.parsed += len(value); value == "" {
			return errNull
		} else if !declared.List {
			return write(x, f, declared, from.view, value)
		}
		items := declared.Items(value)
		return x.list(f, len(items), func(i int) error { return write(x, f, declared, from.view, items[i]) })
	}
}

func writeReference(x *execution, f *field, declared *contenttype.Field, view *forest.View, item string) error {
	if err := x.spend(1); err != nil {
		return err
	}
	target, err := declared.Follow(x.ctx, view.Snapshot, item)
	if err != nil {
		return err
	}
	return x.node(f.selection, view, target)
}

func writeEmbedded(x *execution, f *field, declared *contenttype.Field, view *forest.View, item string) error {
	t, fields := declared.Open(item)
	if t == nil {
		return errNull
	}
	return x.object(f.selection, t.Name, source{view: view, content: &tree.Content{Fields: fields}})
}

func writeHTML(x *execution, _ *field, _ *contenttype.Field, _ *forest.View, item string) error {
	text, _ := tree.Unquote(item)
	return x.text(x.schema.markdown.HTML(text))
}
