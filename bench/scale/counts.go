//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"sync/atomic"
	"text/tabwriter"
	"time"

	"treecms/internal/faulttest/rig"
)

// sample is how many pages are read, and changed one at a time.
const sample = 120

// operations are the queries that servers have sent to Cassandra, retries apart. They are keyed by call, by
// "call kind", and by "" for all.
type operations map[string]float64

var rowsLine = regexp.MustCompile(`(?m)^treecms_store_rows_total\{call="(\w+)",kind="(\w+)"\} (\S+)$`)

func (s *site) operations() (operations, error) {
	total := operations{}
	for _, server := range s.servers {
		status, metrics, err := server.Get("/metrics")
		if err != nil {
			return nil, err
		}
		lines := rowsLine.FindAllStringSubmatch(string(metrics), -1)
		if lines == nil {
			return nil, fmt.Errorf("/metrics, with status %d, counts no rows", status)
		}
		for _, line := range lines {
			n, err := strconv.ParseFloat(line[3], 64)
			if err != nil {
				return nil, err
			}
			for _, key := range []string{"", line[1], line[1] + " " + line[2]} {
				total[key] += n
			}
		}
	}
	return total, nil
}

// A step is one row of the table. Steps run in order, and each finds the caches as those before left them.
type step struct {
	label     string
	cold      bool // restart the servers first
	perSecond bool // for each server and second, and not for each request
	run       func(do func(request) request) error
}

func (s *site) steps(ctx context.Context) []step {
	type counted = func(request) request
	// inTurn makes requests one at a time, each to the next server.
	inTurn := func(r request, n int, page func(i int) int) func(counted) error {
		return func(count counted) (err error) {
			for i := 0; i < n && err == nil && ctx.Err() == nil; i++ {
				err = count(r)(s.servers[i%len(s.servers)], page(i))
			}
			return err
		}
	}
	atOnce := func(r request, clients, few int) func(counted) error {
		return func(count counted) error {
			_, err := load(ctx, s.servers, clients, 1500*time.Millisecond, few, count(r))
			return err
		}
	}
	n := len(s.servers)
	own, shared := func(i int) int { return i }, func(i int) int { return i / n }
	return []step{
		{label: "published read: a server's first", cold: true, run: inTurn(readPublished, n, shared)},
		{label: "published read: a page new to the server", run: inTurn(readPublished, n*sample, shared)},
		{label: "published read: warm, 24 clients", run: atOnce(readPublished, 24, sample)},
		{label: "a second of warm published reads, 3 clients", perSecond: true, run: atOnce(readPublished, 3, sample)},
		{label: "a second of warm published reads, 24 clients", perSecond: true, run: atOnce(readPublished, 24, sample)},
		{label: "a second of no requests", perSecond: true, run: func(counted) error { time.Sleep(2 * time.Second); return nil }},
		{label: "draft read: warm, one at a time", run: inTurn(readDraft, sample, own)},
		{label: "draft read: warm, 24 clients", run: atOnce(readDraft, 24, sample)},
		{label: "commit: a server's first", cold: true, run: inTurn(commit, n, own)},
		{label: "commit: a page new to the server", run: inTurn(commit, n*sample/4, func(i int) int { return n + i })},
		{label: "commit: warm, one at a time", run: inTurn(commit, n*sample/4, func(i int) int { return n + i })},
		{label: fmt.Sprintf("commit: any page, %d clients", *clients), run: atOnce(commit, *clients, pages)},
	}
}

func (s *site) counts(ctx context.Context) error {
	columns := []string{"", "get", "put", "swap", "latest", "set_latest", "head catalog", "head published", "head draft"}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintf(table, "Cassandra operations, on a site of %d pages\n", pages)
	for n := 1; n <= maxServers; n++ {
		if err := s.restart(n); err != nil {
			return err
		}
		// With equal branches, the published reads also warm the draft.
		if err := mutate(s.servers[0], "", `publish(forest: "f")`, nil); err != nil {
			return err
		}
		fmt.Fprintf(table, "\nservers: %d\trequests\tall\tget\tput\tswap\tget node_id\tput node_id\tcatalogue\tpublished\tdraft\n", n)
		for _, step := range s.steps(ctx) {
			used, requests, divisor, err := s.measure(step)
			if err != nil {
				return fmt.Errorf("%s: %w", step.label, err)
			} else if ctx.Err() != nil {
				return ctx.Err()
			}
			fmt.Fprintf(table, "%s\t%d", step.label, requests)
			for _, column := range columns {
				fmt.Fprintf(table, "\t%.3g", used[column]/divisor)
			}
			fmt.Fprintln(table)
		}
	}
	return nil
}

func (s *site) measure(step step) (used operations, requests int64, divisor float64, err error) {
	if step.cold {
		if err := s.restart(len(s.servers)); err != nil {
			return nil, 0, 0, err
		}
	}
	began := time.Now()
	before, err := s.operations()
	if err != nil {
		return nil, 0, 0, err
	}
	var made atomic.Int64
	err = step.run(func(r request) request {
		return func(server *rig.Server, page int) error {
			made.Add(1)
			return r(server, page)
		}
	})
	if err == nil {
		used, err = s.operations()
	}
	for key := range used {
		used[key] -= before[key]
	}
	if divisor = float64(made.Load()); step.perSecond {
		divisor = time.Since(began).Seconds() * float64(len(s.servers))
	}
	return used, made.Load(), divisor, err
}
