// Package cli holds the commands and all wiring.
//
// Results go to standard output; progress, logs and errors go to standard error. Nothing here exits
// the process, and serve restores the collector's settings, so tests call Main and NewApp as the program does.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/alecthomas/kong"

	"treecms/internal/backup"
	"treecms/internal/fault"
)

// Exit codes.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitRefused     = 3
	exitDenied      = 4
	exitUnavailable = 5
	exitDamaged     = 6
	exitInterrupted = 130
)

type commands struct {
	Version kong.VersionFlag `env:"-" help:"Print the version."`

	Serve  serveCommand  `cmd:"" help:"Serve the GraphQL API (the default command)."`
	Import importCommand `cmd:"" help:"Import Markdown, WordPress or an archive, whole or not at all."`
	Export exportCommand `cmd:"" help:"Write a whole forest to an archive, or one tree as Markdown."`
	Prune  pruneCommand  `cmd:"" help:"Drop history older than an age, and unreachable objects."`
	Token  tokenCommand  `cmd:"" help:"Create, list and revoke access tokens."`
	Schema schemaCommand `cmd:"" help:"Print a forest's typed GraphQL schema as SDL."`
	Check  checkCommand  `cmd:"" help:"Verify every stored object and index."`
	Ring   ringCommand   `cmd:"" help:"Show how evenly a Cassandra ring holds the store."`
}

// console is where a command writes.
type console struct{ out, err io.Writer }

func (c console) printf(format string, args ...any) { fmt.Fprintf(c.out, format, args...) }

// Main runs a command until it ends or ctx does, and returns the exit code.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	helped := false
	parser := kong.Must(&commands{},
		kong.Name("treecms"),
		kong.Description(overview),
		kong.DefaultEnvars("TREECMS"),
		kong.Vars{"grace": backup.DefaultGrace.String(), "store": storeHelp, "version": version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.PostBuild(namePlaceholders),
		kong.Writers(stdout, stderr),
		kong.Exit(func(int) { helped = true }),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	command, err := parser.Parse(spelledOut(args))
	switch {
	case helped:
		return exitOK
	case err != nil:
		fmt.Fprintf(stderr, "treecms: %v\nRun with --help for usage.\n", err)
		return exitUsage
	}
	if err = command.Run(console{stdout, stderr}); err == nil {
		return exitOK
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) && !fault.Is(err, fault.OutcomeUnknown) {
		fmt.Fprintln(stderr, "treecms: interrupted")
		return exitInterrupted
	}
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintf(stderr, "treecms: %s\n", printable(strings.TrimSuffix(line, "\n")))
	}
	return exitCode(fault.From(err).Code)
}

func exitCode(code fault.Code) int {
	switch {
	case code == fault.BadRequest:
		return exitUsage
	case code.Mendable() || code == fault.LimitExceeded:
		return exitRefused
	case code == fault.Unauthenticated || code == fault.Forbidden:
		return exitDenied
	case code == fault.Unavailable || code == fault.Overloaded || code == fault.OutcomeUnknown:
		return exitUnavailable
	case code == fault.Corrupt:
		return exitDamaged
	}
	return exitFailed
}

// printable keeps a name from a file or a store from steering the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
