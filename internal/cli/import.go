package cli

import (
	"context"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/transfer"
)

type importCommand struct {
	Path       string   `arg:"" help:"A folder of Markdown, a WordPress export or an archive."`
	Forest     string   `required:"" help:"The forest, which is created if needed."`
	Tree       string   `default:"site" help:"The tree, which is created if needed."`
	Publish    bool     `help:"Publish the tree, without drafts and future-dated pages."`
	Public     bool     `help:"Let anyone read a new forest's published pages."`
	DryRun     bool     `help:"Say what would happen, and change nothing."`
	Edited     string   `default:"stop" enum:"stop,keep,overwrite" help:"For a page changed both in its file and in the CMS: stop, keep or overwrite."`
	InferTypes bool     `help:"Write content types that fit the pages, for the typed schema."`
	Locales    []string `help:"The site's locales, the default first, if they are not to be found from its files."`
	Verbose    bool     `help:"List every skipped file, not only the first few of each kind."`
	target
}

func (c *importCommand) Run(ctx context.Context, to console) error {
	if isArchive(c.Path) {
		return c.restore(ctx, to)
	}
	server, err := c.server()
	if err != nil {
		return err
	}
	bar := progressBar(to)
	site, err := c.read(ctx, bar)
	if _ = bar.Clear(); err != nil {
		return err
	}
	defer site.Close()
	bar.ChangeMax(site.Count)
	bar.Describe("Importing")
	source := func(ctx context.Context) iter.Seq2[transfer.Page, error] {
		return func(yield func(transfer.Page, error) bool) {
			done := 0
			for page, err := range site.Pages(ctx) {
				if done++; done%256 == 0 {
					_ = bar.Set(done - 1)
				}
				if !yield(page, err) {
					return
				}
			}
		}
	}
	options := transfer.Options{
		Forest: c.Forest, Tree: c.Tree, Publish: c.Publish, Public: c.Public, DryRun: c.DryRun, InferTypes: c.InferTypes, Edited: transfer.Policy(c.Edited),
	}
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
	c.summarize(to, result, site.Summary)
	printNotes(to, c.Verbose, site.Notes, result.Notes)
	return nil
}

// read takes a folder for Markdown, and a file for a WordPress export.
func (c *importCommand) read(ctx context.Context, bar *progressbar.ProgressBar) (*transfer.Site, error) {
	file, err := os.Open(c.Path)
	if err != nil {
		return nil, fault.Wrap(err, fault.NotFound, "cannot read the folder or file")
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.IsDir() {
		return transfer.WordPress{File: file, Name: c.Path, Now: time.Now(), Locales: c.Locales}.Read(ctx)
	}
	var sized sync.Once
	return transfer.Markdown{Files: transfer.Folder(c.Path), Now: time.Now(), Locales: c.Locales, Progress: func(done, total int) {
		sized.Do(func() { bar.ChangeMax(total) })
		_ = bar.Set(done)
	}}.Read(ctx)
}

func progressBar(to console) *progressbar.ProgressBar {
	file, ok := to.err.(*os.File)
	return progressbar.NewOptions(1,
		progressbar.OptionSetVisibility(ok && term.IsTerminal(int(file.Fd()))),
		progressbar.OptionSetWriter(to.err),
		progressbar.OptionSetDescription("Reading"),
		progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)
}

func (c *importCommand) summarize(to console, result transfer.Result, read string) {
	if c.DryRun {
		to.printf("Dry run: nothing was changed. This is what would happen.\n")
	}
	to.printf("Read %s.\n", read)
	if len(result.Locales) > 1 {
		to.printf("Locales, the default first: %s.\n", strings.Join(result.Locales, ", "))
	}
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
	if result.Held > 0 {
		to.printf("Held back: %s, listed below. To publish one, name it in a publish.\n", english.Plural(result.Held, "page", ""))
	}
}

const filesPerKind = 5

// printNotes lists the files of each kind of note: all of them, or the first few.
func printNotes(to console, all bool, lists ...[]transfer.Note) {
	files := map[string][]string{}
	for _, note := range slices.Concat(lists...) {
		kind := "Note: " + note.Reason
		if note.Skipped {
			kind = "Skipped: " + note.Reason
		}
		files[kind] = append(files[kind], note.File)
	}
	for _, kind := range slices.Sorted(maps.Keys(files)) {
		to.printf("%s (%d)\n", printable(kind), len(files[kind]))
		for i, file := range files[kind] {
			if i == filesPerKind && !all {
				to.printf("  and %d more; --verbose lists them\n", len(files[kind])-i)
				break
			}
			to.printf("  %s\n", printable(file))
		}
	}
}
