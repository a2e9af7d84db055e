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
	file, err := os.Open(path)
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
	} else if c.Tree != "site" || c.Edited != "stop" || c.InferTypes || c.Locales != nil {
		return fault.New(fault.BadRequest, "an archive is restored whole: --tree, --edited, --infer-types and --locales are for Markdown and WordPress")
	}
	file, err := os.Open(c.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	request, verb := forest.RestoreRequest{Forest: c.Forest, Public: c.Public, DryRun: c.DryRun}, "Restored"
	if c.DryRun {
		verb = "Dry run: nothing was changed. The checksum is right, and this would restore"
	}
	var restored *forest.Restored
	if server != nil {
		restored, err = backup.Restore(ctx, server, file, request)
	} else {
		restored, err = restoreInto(ctx, c.Store, file, request)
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

// restoreInto starts with a dry run, so that a bad archive does not even create the store.
func restoreInto(ctx context.Context, location string, file *os.File, request forest.RestoreRequest) (restored *forest.Restored, err error) {
	run := func(session *forest.Session) (err error) {
		restored, err = session.Restore(ctx, file, request)
		return err
	}
	dry := request.DryRun
	request.DryRun = true
	if err = withSession(ctx, location, pretend, run); err != nil || dry {
		return restored, err
	}
	request.DryRun, request.Verified = false, &restored.Summary
	err = withSession(ctx, location, create, run)
	return restored, err
}
