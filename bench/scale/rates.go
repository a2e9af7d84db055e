//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
)

// rates measures one server and three in turn, so that a change in the machine's speed falls on both.
func (s *site) rates(ctx context.Context) error {
	if err := s.restart(maxServers); err != nil {
		return err
	}
	if _, err := load(ctx, s.servers, *clients, 4**span, pages, commit); err != nil { // for the nodes' compilers
		return err
	}
	fmt.Printf("\nCommits a second to one forest, from %d clients\n", *clients)
	var ratios []float64
	for range *rounds {
		alone, err := load(ctx, s.servers[:1], *clients, *span, pages, commit)
		if err != nil {
			return err
		}
		each, err := load(ctx, s.servers, *clients, *span, pages, commit)
		if err != nil {
			return err
		}
		one, three := float64(alone[0]), float64(sum(each))
		ratios = append(ratios, 100*three/one)
		fmt.Printf("  1 server %6.0f   3 servers %6.0f (%3.0f%%)   shares", one/span.Seconds(), three/span.Seconds(), 100*three/one)
		for _, n := range each {
			fmt.Printf(" %3.0f%%", 100*float64(n)/three)
		}
		fmt.Println()
	}
	slices.Sort(ratios)
	fmt.Printf("Three servers reach %.0f%% of one's rate, in the median.\n", ratios[len(ratios)/2])
	return nil
}
