package resolver

import (
	"strconv"

	"github.com/google/uuid"

	"treecms/graph/model"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/tree"
)

func convertEach[In, Out any](argument string, inputs []In, convert func(In) (Out, error)) ([]Out, error) {
	if len(inputs) > forest.MaxEdits {
		return nil, fault.New(fault.LimitExceeded, "the mutation has %d %s; the limit is %d", len(inputs), argument, forest.MaxEdits)
	}
	outputs := make([]Out, len(inputs))
	for i, input := range inputs {
		var err error
		if outputs[i], err = convert(input); err != nil {
			return nil, fault.At(err, argument, strconv.Itoa(i))
		}
	}
	return outputs, nil
}

func refOf(input model.NodeRef) (tree.Ref, error) {
	if input.Path != nil {
		return tree.ParseRef(*input.Path)
	}
	return tree.Ref{UUID: valueOf(input.UUID)}, nil
}

// editOf converts an input, of which exactly one field is set.
func editOf(input model.Edit) (tree.Edit, error) {
	var r editReader
	var edit tree.Edit
	switch {
	case input.Add != nil:
		edit = r.add(input.Add)
	case input.Update != nil:
		edit = r.update(input.Update)
	case input.Move != nil:
		move := input.Move
		edit = tree.Move{Node: *r.ref("node", move.Node), Parent: r.ref("parent", move.Parent), Name: move.Name, Anchor: r.anchor(move.Before, move.After)}
	case input.Copy != nil:
		edit = tree.Copy{Node: *r.ref("node", input.Copy.Node), Parent: *r.ref("parent", input.Copy.Parent), Name: input.Copy.Name}
	case input.Remove != nil:
		edit = tree.Remove{Node: *r.ref("node", input.Remove.Node), EvenIfReferenced: valueOf(input.Remove.EvenIfReferenced)}
	default:
		restore := input.Restore
		edit = tree.Restore{ID: restore.NodeID, Subtree: valueOf(restore.Subtree), Parent: r.ref("parent", restore.Parent), Name: restore.Name}
	}
	return edit, r.err
}

// editReader converts the fields of one edit, and keeps the first problem.
type editReader struct{ err error }

func (r *editReader) note(field string, err error) {
	if r.err == nil {
		r.err = fault.At(err, field)
	}
}

func (r *editReader) add(input *model.AddNode) tree.Add {
	if input.UUID != nil && *input.UUID == uuid.Nil {
		r.note("uuid", fault.New(fault.Invalid, "the nil UUID cannot name a node"))
	}
	return tree.Add{
		Parent: *r.ref("parent", input.Parent),
		Name:   input.Name,
		UUID:   valueOf(input.UUID),
		Fields: tree.Fields{Type: valueOf(input.Type), Attrs: r.attributes("attributes", input.Attributes, input.Locale)},
		Anchor: r.anchor(input.Before, input.After),
	}
}

func (r *editReader) update(input *model.UpdateNode) tree.Update {
	update := tree.Update{Node: *r.ref("node", input.Node), Set: r.attributes("set", input.Set, input.Locale), Type: input.Type}
	set, _ := input.Set.(map[string]any)
	for _, name := range input.Unset {
		if _, both := set[name]; both {
			r.note("unset", fault.New(fault.Invalid, "the attribute %.100q is both set and unset", name))
		}
		update.Set = append(update.Set, tree.Attr{Name: name, Locale: valueOf(input.Locale)})
	}
	return update
}

func (r *editReader) ref(field string, input *model.NodeRef) *tree.Ref {
	if input == nil {
		return nil
	}
	ref, err := refOf(*input)
	r.note(field, err)
	return &ref
}

func (r *editReader) anchor(before, after *model.NodeRef) tree.Anchor {
	return tree.Anchor{Before: r.ref("before", before), After: r.ref("after", after)}
}

func (r *editReader) attributes(field string, value any, locale *string) []tree.Attr {
	object, ok := value.(map[string]any)
	if !ok && value != nil {
		r.note(field, fault.New(fault.Invalid, "%s must be a JSON object", field))
	}
	attrs, err := tree.EncodeAttrs(object, valueOf(locale))
	r.note(field, err)
	return attrs
}
