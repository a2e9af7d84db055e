package theme

import (
	"errors"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"text/template/parse"
	"unicode"
)

// Names are all the fields that a template's data has, apart from the keys of attributes.
var Names = strings.Fields(`Ancestors Attributes Body Children Content Current Depth Description Dir Fields Follow Forest HasHeading
	Headings Home HTML ID Items Lang Level LinkTitle Locale Locales Name Navigation Next Page Parent Path Previous Preview Stylesheet
	Text Title Type Updated URL UUID Value Asset`)

const (
	maxNesting = 64  // of blocks and calls
	maxAction  = 200 // words in one action
	// maxWork bounds the escaper, which may go twice through each loop and each called template.
	maxWork = 2_000_000
)

// inspector goes through a template as if each call were written out.
type inspector struct {
	set     *template.Template
	calling []string
	work    int
	words   int
}

func inspect(t *template.Template) error {
	if t.Tree == nil {
		return fmt.Errorf("template: %s: it is empty", t.Name())
	}
	in := inspector{set: t}
	return in.call(t.Name(), 1, 0)
}

func (in *inspector) call(name string, weight, depth int) error {
	called := in.set.Lookup(name)
	if called == nil || called.Tree == nil {
		return fmt.Errorf("there is no template %q to call", name)
	} else if slices.Contains(in.calling, name) {
		return fmt.Errorf("%q calls itself, and templates may not recurse", name)
	}
	in.calling = append(in.calling, name)
	defer func() { in.calling = in.calling[:len(in.calling)-1] }()
	return in.list(called.Tree.Root, weight, depth)
}

func (in *inspector) list(list *parse.ListNode, weight, depth int) error {
	if list == nil {
		return nil
	}
	for _, node := range list.Nodes {
		err := in.node(node, weight, depth)
		if _, placed := errors.AsType[placedError](err); placed {
			return err
		} else if err != nil {
			place, _ := in.set.Tree.ErrorContext(node)
			return placedError{fmt.Errorf("template: %s: %w", place, err)}
		}
	}
	return nil
}

// placedError is an error that names its line.
type placedError struct{ error }

func (in *inspector) node(node parse.Node, weight, depth int) error {
	in.words = 0
	if in.work += weight; in.work > maxWork || depth > maxNesting {
		return errors.New("its blocks and calls are nested too deeply")
	}
	switch node := node.(type) {
	case *parse.TextNode:
		in.work += weight * (len(node.Text) / 32)
	case *parse.ActionNode:
		return in.word(node.Pipe)
	case *parse.TemplateNode:
		if err := in.word(node.Pipe); err != nil {
			return err
		}
		return in.call(node.Name, 2*weight, depth+1)
	case *parse.RangeNode:
		weight *= 2
	}
	branch := branchOf(node)
	if branch == nil {
		return nil
	}
	if err := in.word(branch.Pipe); err != nil {
		return err
	}
	if err := in.list(branch.List, weight, depth+1); err != nil {
		return err
	}
	return in.list(branch.ElseList, weight, depth+1)
}

func (in *inspector) word(node parse.Node) error {
	if in.words++; in.words > maxAction {
		return fmt.Errorf("an action has more than %d words", maxAction)
	}
	switch node := node.(type) {
	case *parse.PipeNode:
		for i := 0; node != nil && i < len(node.Cmds); i++ {
			for _, argument := range node.Cmds[i].Args {
				if err := in.word(argument); err != nil {
					return err
				}
			}
		}
	case *parse.IdentifierNode:
		if slices.Contains([]string{"html", "js", "urlquery", "call"}, node.Ident) {
			return fmt.Errorf("the function %q is not available; values are escaped without it", node.Ident)
		}
	case *parse.FieldNode:
		return checkNames(node.Ident)
	case *parse.VariableNode:
		return checkNames(node.Ident[1:])
	case *parse.ChainNode:
		return errors.Join(in.word(node.Node), checkNames(node.Field))
	}
	return nil
}

// checkNames catches a misspelt field before any page does. A name in lower case is taken for an attribute's.
func checkNames(names []string) error {
	for _, name := range names {
		if name == "Attributes" || !unicode.IsUpper([]rune(name)[0]) {
			break
		} else if !slices.Contains(Names, name) {
			return fmt.Errorf("there is no field %s; for an attribute, write .Attributes.%[1]s", name)
		}
	}
	return nil
}

func branchOf(node parse.Node) *parse.BranchNode {
	switch node := node.(type) {
	case *parse.IfNode:
		return &node.BranchNode
	case *parse.RangeNode:
		return &node.BranchNode
	case *parse.WithNode:
		return &node.BranchNode
	}
	return nil
}

// addSteps puts an empty text at the start of every list and after every action, so that nothing runs unseen by the meter.
func addSteps(list *parse.ListNode) {
	if list == nil {
		return
	}
	nodes := []parse.Node{&parse.TextNode{NodeType: parse.NodeText}}
	for _, node := range list.Nodes {
		nodes = append(nodes, node)
		if branch := branchOf(node); branch != nil {
			addSteps(branch.List)
			addSteps(branch.ElseList)
		}
		if node.Type() != parse.NodeText {
			nodes = append(nodes, &parse.TextNode{NodeType: parse.NodeText})
		}
	}
	list.Nodes = nodes
}
