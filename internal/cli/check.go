package cli

import (
	"context"
	"strings"

	"github.com/dustin/go-humanize/english"

	"treecms/internal/fault"
	"treecms/internal/forest"
)

type checkCommand struct {
	Store string `help:"${store}" placeholder:"STORE"`
}

func (c *checkCommand) Run(ctx context.Context, to console) error {
	err := withSession(ctx, c.Store, refuse, func(session *forest.Session) error {
		report, err := session.Check(ctx)
		if err != nil {
			return err
		} else if len(report.Problems) > 0 {
			return fault.New(fault.Corrupt, "%s", strings.Join(report.Problems, "\n"))
		}
		to.printf("The store is sound: %s, %s and %d objects verified.\n",
			english.Plural(report.Forests, "forest", ""), english.Plural(report.Revisions, "revision", ""), report.Objects)
		return nil
	})
	if fault.Is(err, fault.Corrupt) {
		return fault.Wrap(err, fault.Corrupt, "the store is damaged")
	}
	return err
}
