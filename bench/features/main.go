//go:build linux

// Command features times each feature of TreeCMS that bench/run does not, on sites of several shapes, and prints a table.
//
//	go run ./bench/features
//
// It builds the product, and calls it as users do: through HTTP and the commands, one call at a time, with the response
// cache off. Every answer is checked, and a wrong one makes the exit status 1.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"treecms/internal/faulttest/rig"
)

var (
	shapeNames = flag.String("shapes", "small,large,deep,wide,bodies", "the generated sites, separated by commas")
	content    = flag.String("content", "", "a `folder` of Markdown, to measure as one more site")
	chosen     = flag.String("features", "", "measure only the features whose names match this `expression`")
	size       = flag.Int("size", 100_000, "the pages of the large and the wide site")
	cassandra  = flag.String("store", "", "a cassandra:// `URL`, in which each site gets a new namespace; the default is an embedded store")
	span       = flag.Duration("span", 200*time.Millisecond, "how long each feature is repeated")
	cold       = flag.Bool("cold", false, "restart the server before each timed call, so that its caches are empty")
	given      = flag.String("program", "", "a built TreeCMS, in place of a new build")
	profile    = flag.String("profile", "", "an `address` at which the server gives out Go's profiles")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "features:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	pattern, err := regexp.Compile(*chosen)
	if err != nil {
		return fmt.Errorf("-features: %w", err)
	}
	rows := slices.DeleteFunc(slices.Concat(setup, reads, writes, commands), func(f feature) bool { return !pattern.MatchString(f.name) })
	columns, err := chooseShapes()
	switch {
	case err != nil:
		return err
	case len(rows) == 0:
		return errors.New("-features matches no feature")
	case *size < fewestPages:
		return fmt.Errorf("-size must be at least %d", fewestPages)
	case *cassandra != "" && !strings.HasPrefix(*cassandra, "cassandra://"):
		return errors.New("-store takes a cassandra:// URL")
	}
	folder, err := os.MkdirTemp("", "treecms-features")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	program := rig.Program(*given)
	if program == "" {
		root, err := rig.Root()
		if err != nil {
			return err
		} else if program, err = rig.Build(root, filepath.Join(folder, "treecms"), nil); err != nil {
			return err
		}
	}

	header, cells := "| feature |", map[string]string{}
	var failures error
	for _, shape := range columns {
		s := newSite(ctx, program, shape, filepath.Join(folder, shape.name))
		times, err := s.measure(rows)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", shape.name, err))
		}
		header += fmt.Sprintf(" %s (%d) |", shape.name, len(s.pages))
		for _, f := range rows {
			cells[f.name] += " " + show(times[f.name]) + " |"
		}
	}
	fmt.Printf("%s\n| --- |%s\n", header, strings.Repeat(" --: |", len(columns)))
	for _, f := range rows {
		fmt.Printf("| %s |%s\n", f.name, cells[f.name])
	}
	return failures
}

// feature is a row of the table. It prepares what it needs, has the site time some calls, and checks their answers.
type feature struct {
	name string
	runs int // or 0 for as many as fit in the span
	run  func(*site)
}

// measure sets the site up and returns each feature's median time. It stops at the first failure.
func (s *site) measure(features []feature) (times map[string]time.Duration, err error) {
	times = map[string]time.Duration{}
	var f feature
	defer func() {
		s.stop()
		if reason := recover(); reason != nil {
			err = fmt.Errorf("%s: %.2000v", f.name, reason)
		}
		err = errors.Join(err, os.RemoveAll(s.folder))
	}()
	for _, f = range slices.Concat(setup, features) {
		if _, done := times[f.name]; done {
			continue
		}
		var runs []time.Duration
		for start := time.Now(); len(runs) < max(f.runs, 1) || f.runs == 0 && time.Since(start) < *span; {
			must(s.ctx.Err())
			s.spent = 0
			f.run(s)
			runs = append(runs, s.spent)
		}
		slices.Sort(runs)
		times[f.name] = runs[(len(runs)-1)/2]
		fmt.Fprintf(os.Stderr, "%s: %s: %s\n", s.shape.name, f.name, show(times[f.name]))
	}
	return times, nil
}

func show(d time.Duration) string {
	switch {
	case d == 0:
		return "–"
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
	case d < time.Second:
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}
