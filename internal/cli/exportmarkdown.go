package cli

import (
	"context"

	"github.com/dustin/go-humanize/english"

	"treecms/internal/forest"
	"treecms/internal/transfer"
)

type markdownFlags struct {
	Tree      string `help:"For Markdown: the tree, if the forest has several."`
	Published bool   `help:"For Markdown: the published branch, and not the draft."`
}

func (c *exportCommand) markdown(ctx context.Context, to console) error {
	options := transfer.ExportOptions{Forest: c.Forest, Tree: c.Tree, Published: c.Published}
	var result transfer.ExportResult
	server, err := c.server()
	if server != nil {
		result, err = transfer.FetchMarkdown(ctx, server, options, c.Path)
	} else if err == nil {
		err = withSession(ctx, c.Store, refuse, func(session *forest.Session) (err error) {
			result, err = transfer.ExportMarkdown(ctx, session, options, c.Path)
			return err
		})
	}
	if err != nil {
		return err
	}
	to.printf("Exported the tree %s: %s and %s.\n", printable(result.Tree), english.Plural(result.Nodes, "node", ""), english.Plural(result.Assets, "asset", ""))
	printNotes(to, true, result.Notes)
	return nil
}
