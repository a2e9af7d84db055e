package transfer_test

import (
	"context"
	"iter"
	"testing"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/transfer"
	"treecms/internal/tree"
	"treecms/store/memory"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAnEditDuringAnImportIsNeitherLostNorPublished(t *testing.T) {
	for edited, want := range map[string]struct {
		code fault.Code
		a    string
	}{
		"/a": {fault.DataLoss, "meanwhile"},
		"/b": {fault.Overloaded, "second"},
	} {
		t.Run(edited, func(t *testing.T) {
			ctx, service := t.Context(), forest.New(memory.New(), forest.Options{})
			defer service.Close()
			session := func() *forest.Session { return must(service.Operator(ctx, "Editorial team")) }
			hasBody := func(branch forest.Branch, path, want string) {
				t.Helper()
				node := must(must(session().View(ctx, "f", forest.At{Branch: branch}, "")).Snapshot.At(ctx, "site", path))
				if got := must(node.Content(ctx)).Get("body", nil); got != tree.Quote(want) {
					t.Errorf("%s has the body %s, want %q", path, got, want)
				}
			}
			options := transfer.Options{Forest: "f", Tree: "site", Publish: true}
			must(transfer.Import(ctx, session(), files{"a.md": "first", "b.md": "first"}.site(t).Pages, options))

			_, err := transfer.Import(ctx, session(), func(ctx context.Context) iter.Seq2[transfer.Page, error] {
				edit := tree.Update{Node: tree.Ref{Tree: "site", Path: edited}, Set: []tree.Attr{{Name: "body", Value: `"meanwhile"`}}}
				must(session().Edit(ctx, forest.EditRequest{Forest: "f", Edits: []tree.Edit{edit}}))
				return files{"a.md": "second", "b.md": "first"}.site(t).Pages(ctx)
			}, options)
			if !fault.Is(err, want.code) {
				t.Errorf("got %v, want %s", err, want.code)
			}
			hasBody(forest.Draft, "/a", want.a)
			hasBody(forest.Draft, edited, "meanwhile")
			hasBody(forest.Published, edited, "first")
		})
	}
}
