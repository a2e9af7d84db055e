// Package demo holds a small sample site, and playground queries that work against it.
package demo

import (
	"context"
	"embed"
	"io/fs"
	"time"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/transfer"
)

const forestName = "demo"

//go:embed all:site queries
var files embed.FS

// Install adds the sample site as a public, published forest. It leaves an existing forest of that name alone.
func Install(ctx context.Context, service *forest.Service) error {
	session, err := service.Operator(ctx, "Editorial team")
	if err != nil {
		return err
	}
	if _, err := session.View(ctx, forestName, forest.At{}, ""); !fault.Is(err, fault.NotFound) {
		return err
	}
	site, err := fs.Sub(files, "site")
	if err != nil {
		return err
	}
	folder, err := transfer.Markdown{Files: site, Now: time.Now()}.Read(ctx)
	if err != nil {
		return err
	}
	defer folder.Close()
	_, err = transfer.Import(ctx, session, folder.Pages, transfer.Options{Forest: forestName, Tree: "site", Publish: true, Public: true})
	if fault.Is(err, fault.NameTaken) { // another server, starting at the same time, is adding it
		return nil
	}
	return err
}

// Queries returns the examples, in the order in which to try them.
func Queries() []string {
	entries, _ := files.ReadDir("queries") // embedded files cannot fail
	queries := make([]string, len(entries))
	for i, entry := range entries {
		text, _ := files.ReadFile("queries/" + entry.Name())
		queries[i] = string(text)
	}
	return queries
}
