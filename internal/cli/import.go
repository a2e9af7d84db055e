package cli

import (
	"context"
	"iter"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/transfer"
)

type importCommand struct {
	Path    string `arg:"" help:"The folder to import."`
	Forest  string `required:"" help:"The forest, which is created if needed."`
	Tree    string `default:"site" help:"The tree, which is created if needed."`
	Publish bool   `help:"Publish the tree, without drafts and future-dated pages."`
	Public  bool   `help:"Let anyone read a new forest's published pages."`
	DryRun  bool   `help:"Say what would happen, and change nothing."`
	Edited  string `default:"stop" enum:"stop,keep,overwrite" help:"For a page changed both in its file and in the CMS: stop, keep or overwrite."`
	Verbose bool   `help:"List every skipped file, not only the first few of each kind."`
	target
}

func (c *importCommand) Run(ctx context.Context, to console) error {
	server, err := c.server()
	if err != nil {
		return err
	}
	if info, err := os.Stat(c.Path); err != nil {
		return fault.Wrap(err, fault.NotFound, "cannot read the folder")
	} else if !info.IsDir() {
		return fault.New(fault.Invalid, "%s is a file; give the folder that holds the Markdown files", c.Path)
	}
	var notes noteList
	folder := transfer.Markdown{Files: os.DirFS(c.Path), Now: time.Now(), Note: func(n transfer.Note) { notes.add(n, c.Verbose) }}
	pages, files, err := folder.Count(ctx)
	if err != nil {
		return err
	} else if files == 0 {
		return fault.New(fault.Invalid, "%s holds no .md, .markdown or .mdx file", c.Path)
	}

	bar := progressBar(to, pages)
	source := func(ctx context.Context) iter.Seq2[transfer.Page, error] {
		return func(yield func(transfer.Page, error) bool) {
			notes = noteList{}
			bar.Reset()
			for page, err := range folder.Pages(ctx) {
				if _ = bar.Add(1); !yield(page, err) {
					return
				}
			}
		}
	}
	options := transfer.Options{Forest: c.Forest, Tree: c.Tree, Publish: c.Publish, Public: c.Public, DryRun: c.DryRun, Edited: transfer.Policy(c.Edited)}
	var result transfer.Result
	if server != nil {
		result, err = transfer.Send(ctx, server, source, options)
	} else {
		missing := create
		if c.DryRun {
			missing = pretend
		}
		err = withSession(ctx, c.Store, missing, func(session *forest.Session) (err error) {
			result, err = transfer.Import(ctx, session, source, options)
			return err
		})
	}
	_ = bar.Clear()
	if err != nil {
		return err
	}
	for _, note := range result.Notes {
		notes.add(note, c.Verbose)
	}
	c.summarize(to, result, files, pages-files)
	notes.print(to)
	return nil
}

func progressBar(to console, pages int) *progressbar.ProgressBar {
	file, ok := to.err.(*os.File)
	return progressbar.NewOptions(pages,
		progressbar.OptionSetVisibility(ok && term.IsTerminal(int(file.Fd()))),
		progressbar.OptionSetWriter(to.err),
		progressbar.OptionSetDescription("Importing"),
		progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)
}

func (c *importCommand) summarize(to console, result transfer.Result, files, bareFolders int) {
	if c.DryRun {
		to.printf("Dry run: nothing was changed. This is what would happen.\n")
	}
	to.printf("Read %s and %s without content.\n", english.Plural(files, "Markdown file", ""), english.Plural(bareFolders, "folder", ""))
	to.printf("Forest %s, tree %s: %d added, %d updated, %d unchanged, %d kept as edited in the CMS.\n",
		c.Forest, c.Tree, result.Added, result.Updated, result.Unchanged, result.Kept)
	published := "Published"
	if result.Held > 0 {
		published += " all but " + english.Plural(result.Held, "page", "")
	}
	switch {
	case !c.Publish:
		to.printf("Not published: the pages are on the draft branch.\n")
	case result.Public:
		to.printf("%s, for anyone to read.\n", published)
	default:
		to.printf("%s. The forest is private, so reading it takes a token.\n", published)
	}
}

// noteList counts notes by kind, and keeps the first few files of each.
type noteList struct {
	counts map[string]int
	files  map[string][]string
}

const filesPerKind = 5

func (l *noteList) add(note transfer.Note, all bool) {
	if l.counts == nil {
		l.counts, l.files = map[string]int{}, map[string][]string{}
	}
	kind := "Note: " + note.Reason
	if note.Skipped {
		kind = "Skipped: " + note.Reason
	}
	if l.counts[kind]++; all || l.counts[kind] <= filesPerKind {
		l.files[kind] = append(l.files[kind], note.File)
	}
}

func (l *noteList) print(to console) {
	for _, kind := range slices.Sorted(maps.Keys(l.counts)) {
		to.printf("%s (%d)\n", printable(kind), l.counts[kind])
		for _, file := range l.files[kind] {
			to.printf("  %s\n", printable(file))
		}
		if more := l.counts[kind] - len(l.files[kind]); more > 0 {
			to.printf("  and %d more; --verbose lists them\n", more)
		}
	}
}
