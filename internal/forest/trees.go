package forest

import (
	"context"

	"treecms/internal/fault"
	"treecms/internal/tree"
)

// CreateTree adds an empty tree to the draft branch.
func (s *Session) CreateTree(ctx context.Context, forest, name string) (*Result, error) {
	return s.editTree(ctx, forest, "Create the tree "+name, tree.AddTree{Name: name})
}

// RenameTree renames a tree on the draft branch.
func (s *Session) RenameTree(ctx context.Context, forest, from, to string) (*Result, error) {
	return s.editTree(ctx, forest, "Rename the tree "+from+" to "+to, tree.Move{Node: tree.Ref{Tree: from, Path: "/"}, Name: &to})
}

// DeleteTree removes a tree from the draft branch.
func (s *Session) DeleteTree(ctx context.Context, forest, name string, evenIfReferenced bool) (*Result, error) {
	return s.editTree(ctx, forest, "Delete the tree "+name, tree.Remove{Node: tree.Ref{Tree: name, Path: "/"}, EvenIfReferenced: evenIfReferenced})
}

// editTree commits one edit. An error's path names the argument at fault, not the edit.
func (s *Session) editTree(ctx context.Context, forest, message string, edit tree.Edit) (*Result, error) {
	result, err := s.Edit(ctx, EditRequest{Forest: forest, Edits: []tree.Edit{edit}, Message: message})
	if err == nil {
		return result, nil
	}
	if problem := fault.From(err); len(problem.Path) > 0 && problem.Path[0] == "edits" {
		path := problem.Path[min(2, len(problem.Path)):]
		if len(path) > 0 && path[0] == "node" {
			path = []string{"tree"}
		}
		err = &fault.Error{Code: problem.Code, Message: problem.Message, Path: path, Cause: problem.Cause}
	}
	return nil, err
}
