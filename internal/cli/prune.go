package cli

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"treecms/internal/backup"
	"treecms/internal/forest"
)

type pruneCommand struct {
	OlderThan age    `required:"" placeholder:"AGE" help:"Drop the history from before this long ago, such as 90d, 2w or 12h."`
	Forest    string `help:"Prune only this forest."`
	Grace     age    `default:"${grace}" placeholder:"AGE" help:"Beside servers, keep all that is younger than this (${grace}), for imports and uploads under way."`
	DryRun    bool   `help:"Say what would be dropped, and change nothing."`
	target
}

func (*pruneCommand) Help() string {
	return `What is dropped cannot be had back, so export first. Servers may keep running. Example:

    treecms prune --older-than 90d --dry-run --url http://127.0.0.1:8080 --token "$TOKEN"`
}

// age is a duration that may also be given in days or weeks.
type age time.Duration

func (a *age) UnmarshalText(raw []byte) error {
	text := strings.ToLower(strings.TrimSpace(string(raw)))
	d, err := time.ParseDuration(strings.Replace(text, "min", "m", 1))
	for suffix, unit := range map[string]time.Duration{"d": 24 * time.Hour, "w": 7 * 24 * time.Hour} {
		if number, ok := strings.CutSuffix(text, suffix); ok {
			var n int64
			n, err = strconv.ParseInt(number, 10, 64)
			d = time.Duration(min(max(n, -1), int64(math.MaxInt64/unit))) * unit
		}
	}
	switch {
	case err != nil || d < 0:
		return fmt.Errorf("%q is not an age: give a number and a unit, such as 90d, 2w, 12h or 30min", raw)
	case strings.HasSuffix(text, "m") && !strings.Contains(text, "h"):
		return fmt.Errorf("%q could be months or minutes: write days, such as 180d, or minutes, such as 30min", raw)
	}
	*a = age(d)
	return nil
}

func (c *pruneCommand) Run(ctx context.Context, to console) error {
	server, err := c.server()
	if err != nil {
		return err
	}
	request := forest.PruneRequest{Forest: c.Forest, OlderThan: time.Duration(c.OlderThan), Grace: time.Duration(c.Grace), DryRun: c.DryRun, Wait: forest.PruneWait}
	warn := func() {
		if !c.DryRun {
			fmt.Fprintf(to.err, "This starts by waiting %s for commits under way.\n", request.Wait)
		}
	}
	var report *forest.PruneReport
	if server != nil {
		warn()
		report, err = backup.Prune(ctx, server, request)
	} else {
		err = withSession(ctx, c.Store, refuse, func(session *forest.Session) (err error) {
			if session.SharesStore() {
				warn()
			} else {
				request.Grace, request.Wait = 0, 0 // nobody else has the store
			}
			report, err = session.Prune(ctx, request)
			return err
		})
	}
	if err == nil {
		c.summarize(to, report)
	}
	return err
}

func (c *pruneCommand) summarize(to console, report *forest.PruneReport) {
	if c.DryRun {
		to.printf("Dry run: nothing was changed. This is what would happen.\n")
	}
	to.printf("Pruned the history before %s.\n", report.Before.Format(time.RFC3339))
	for _, f := range report.Forests {
		to.printf("Forest %s: %d draft and %d published revisions dropped.\n", printable(f.Name), f.Draft, f.Published)
		for _, holder := range f.Holders {
			to.printf("  Older history stays for %s.\n", printable(holder))
		}
	}
	to.printf("%s deleted, %d kept.\n", english.Plural(report.Objects, "object", ""), report.Kept)
}
