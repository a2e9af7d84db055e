package cli

import (
	"context"
	"os"

	"treecms/internal/archive"
	"treecms/internal/backup"
	"treecms/internal/fault"
	"treecms/internal/forest"
)

// isArchive goes by a file's first bytes, whatever its name.
func isArchive(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path) //nolint:gosec // the user names the file
	if err != nil {
		return false
	}
	defer file.Close()
	return archive.Recognize(file)
}

func (c *importCommand) restore(ctx context.Context, to console) error {
	server, err := c.server()
	if err != nil {
		return err
	} else if c.Publish {
		return fault.New(fault.BadRequest, "--publish is not for an archive, which brings its own published branch")
	}
	file, err := os.Open(c.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	request, verb, missing := forest.RestoreRequest{Forest: c.Forest, Public: c.Public, DryRun: c.DryRun}, "Restored", create
	if c.DryRun {
		verb, missing = "Dry run: nothing was changed. The checksum is right, and this would restore", pretend
	}
	var restored *forest.Restored
	if server != nil {
		restored, err = backup.Restore(ctx, server, file, request)
	} else {
		err = withSession(ctx, c.Store, missing, func(session *forest.Session) (err error) {
			restored, err = session.Restore(ctx, file, request)
			return err
		})
	}
	if err != nil {
		return err
	}
	summarizeArchive(to, verb, &restored.Summary)
	for _, editor := range restored.Editors {
		if id, changed := restored.NewEditors[editor.ID]; changed {
			to.printf("The editor %s is %s in this forest, since its ID is in use in the store.\n", editor.ID, id)
		}
	}
	return nil
}
