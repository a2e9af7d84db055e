package resolver

import (
	"context"

	"github.com/google/uuid"

	"treecms/graph/model"
	"treecms/internal/asset"
	"treecms/internal/contenttype"
	"treecms/internal/forest"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
	"treecms/store"
)

type forestFields struct{}

func (forestFields) Trees(ctx context.Context, f *model.Forest) ([]model.Tree, error) {
	roots, err := f.View.Snapshot.Root().Children(ctx, ordmap.Range{Limit: forest.MaxNodes + 1})
	if err != nil {
		return nil, err
	}
	return listOf(ctx, f, roots, func(v model.NodeVersion) model.Tree { return model.Tree{Root: asNode(v)} })
}

func (forestFields) Tree(ctx context.Context, f *model.Forest, name string) (*model.Tree, error) {
	root, err := f.View.Snapshot.Root().Child(ctx, name)
	if root == nil {
		return nil, err
	}
	return &model.Tree{Root: *f.Place(root)}, nil
}

func (forestFields) Node(ctx context.Context, f *model.Forest, id uuid.UUID) (*model.Node, error) {
	node, err := f.View.Snapshot.Find(ctx, id)
	return f.Place(node), counted(f, err)
}

func (forestFields) Asset(ctx context.Context, f *model.Forest, id string) (*model.Asset, error) {
	hash, ok := store.ParseHash(id)
	if !ok {
		return nil, nil
	}
	info, err := f.View.Asset(ctx, hash)
	if err = counted(f, err); info == nil || err != nil {
		return nil, err
	}
	return &model.Asset{
		ID: hash.String(), URL: asset.Path(f.Name(), hash), ContentType: info.Type, Size: int(info.Size),
		Width: model.OrNull(info.Width), Height: model.OrNull(info.Height),
	}, nil
}

type treeFields struct{}

func (treeFields) Node(ctx context.Context, t *model.Tree, path string) (*model.Node, error) {
	node, err := t.Root.Stored.At(ctx, path)
	return t.Root.Forest.Place(node), counted(t.Root.Forest, err)
}

func (treeFields) Redirect(ctx context.Context, t *model.Tree, path string) (*model.Node, error) {
	node, err := contenttype.Redirect(ctx, t.Root.Stored, path)
	return t.Root.Forest.Place(node), counted(t.Root.Forest, err)
}

// counted counts a lookup of one node that gave err.
func counted(f *model.Forest, err error) error {
	if err != nil {
		return err
	}
	return f.View.Session().Spend(1)
}

func versionOf(f *model.Forest, node *tree.Node) *model.NodeVersion {
	if node == nil {
		return nil
	}
	return &model.NodeVersion{Forest: f, Stored: node}
}

func (forestFields) NodeVersion(ctx context.Context, f *model.Forest, id tree.ID) (*model.NodeVersion, error) {
	node, err := f.View.Version(ctx, id)
	return versionOf(f, node), counted(f, err)
}

func (forestFields) Latest(ctx context.Context, f *model.Forest, id uuid.UUID) (*model.NodeVersion, error) {
	node, err := f.View.Latest(ctx, id)
	return versionOf(f, node), counted(f, err)
}
