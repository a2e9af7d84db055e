package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"treecms/internal/archive"
	"treecms/internal/backup"
	"treecms/internal/fault"
	"treecms/internal/forest"
)

type exportCommand struct {
	Path   string `arg:"" help:"The file to write, which must be new, or - for standard output. For Markdown, a new or empty folder."`
	Forest string `required:"" help:"The forest."`
	Format string `default:"archive" enum:"archive,markdown" help:"What to write: archive, or markdown for one tree as a folder."`
	markdownFlags
	target
}

func (*exportCommand) Help() string {
	return `An archive is the backup, and the way to another store. Writes may go on meanwhile. Examples:

    treecms export docs.treecms --forest docs --url http://127.0.0.1:8080 --token "$TOKEN"
    treecms import docs.treecms --forest docs --store cassandra://127.0.0.1/treecms`
}

func (c *exportCommand) Run(ctx context.Context, to console) error {
	if c.Format == "markdown" {
		return c.markdown(ctx, to)
	} else if c.Published || c.Tree != "" {
		return fault.New(fault.BadRequest, "an archive holds every tree and both branches; --tree and --published are for --format markdown")
	}
	server, err := c.server()
	if err != nil {
		return err
	}
	var summary *archive.Summary
	write := func(out io.Writer) (err error) {
		if server != nil {
			summary, err = backup.Export(ctx, server, c.Forest, out)
			return err
		}
		return withSession(ctx, c.Store, refuse, func(session *forest.Session) error {
			summary, err = session.Export(ctx, c.Forest, out)
			return err
		})
	}
	if c.Path == "-" {
		err = write(to.out)
		to.out = to.err
	} else {
		err = writeNewFile(c.Path, write)
	}
	if err == nil {
		summarizeArchive(to, "Exported", summary)
	}
	return err
}

// writeNewFile gives a file its name only once it is whole and on the disk. Only its owner may read it.
func writeNewFile(path string, write func(io.Writer) error) error {
	if _, err := os.Lstat(path); err == nil {
		return fault.New(fault.NameTaken, "%s exists already, and an export replaces nothing: name a new file", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".treecms-export-")
	if err != nil {
		return fault.Wrap(errors.Unwrap(err), fault.Invalid, "cannot write %s", path)
	}
	defer os.Remove(file.Name())
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func summarizeArchive(to console, verb string, s *archive.Summary) {
	visibility := "private"
	if s.Public {
		visibility = "public"
	}
	to.printf("%s the %s forest %s: %s, %s, %s.\n", verb, visibility, printable(s.Forest),
		english.Plural(s.Objects, "object", ""), humanize.IBytes(uint64(s.Bytes)), english.Plural(len(s.Editors), "open editor", ""))
	to.printf("Draft revision %s, published revision %s.\n", printable(s.Heads["draft"]), printable(s.Heads["published"]))
	if n := s.Omitted; n != (archive.Omitted{}) {
		to.printf("Not in the archive, so make them again after a restore: %s, %s and %s.\n", english.Plural(n.Schedules, "pending schedule", ""),
			english.Plural(n.Webhooks, "webhook", ""), english.Plural(n.Tokens, "token for this forest", "tokens for this forest"))
	}
}
