//go:build linux

// Command scale measures what decides how TreeCMS scales out: the Cassandra operations that reads and commits cost
// with one, two and three servers, and the commit rate of three servers on one forest against that of one.
//
//	go run ./bench/scale
//
// It starts a ring of three nodes, and needs what scripts/cassandra does. Counts come from the servers' /metrics, and
// hold on a busy machine; rates need a quiet one.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"treecms/internal/faulttest/rig"
)

var (
	only    = flag.String("only", "", "measure only counts or only rates")
	clients = flag.Int("clients", 32, "concurrent writers")
	rounds  = flag.Int("rounds", 3, "how many times each rate is measured")
	span    = flag.Duration("span", 5*time.Second, "how long each rate is measured")
	first   = flag.Int("first", 51, "the ring takes three addresses from 127.0.0.`N`")
	given   = flag.String("store", "", "an empty cassandra:// store to use, in place of a new ring")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "scale:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	if *only != "" && *only != "counts" && *only != "rates" || *clients < maxServers || *rounds < 1 || *span <= 0 {
		return errors.New("-only takes counts or rates, -clients at least 3, and -rounds and -span more than 0")
	}
	root, err := rig.Root()
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "treecms-scale")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	s := &site{store: *given}
	var starting errgroup.Group
	if s.store == "" {
		ring := rig.Ring{Root: root, Data: folder, First: *first, Heap: "1G"}
		defer func() { err = errors.Join(err, ring.Do("stop", 0, 1, 2)) }()
		s.store = ring.Store(rand.Text())
		starting.Go(func() error { return ring.Up(0, 1, 2) })
	}
	s.program, err = rig.Build(root, filepath.Join(folder, "treecms"), nil)
	if err = errors.Join(err, starting.Wait(), ctx.Err()); err != nil {
		return err
	}
	defer s.stop()
	if err := s.create(); err != nil {
		return err
	}
	if *only != "rates" {
		if err := s.counts(ctx); err != nil {
			return err
		}
	}
	if *only != "counts" {
		return s.rates(ctx)
	}
	return nil
}
