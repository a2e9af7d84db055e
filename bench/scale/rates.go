//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// rates measures one server and three in turn, so that a change in the machine's speed falls on both. Three servers
// first have as many clients each as the one has, and then share that number.
func (s *site) rates(ctx context.Context) error {
	if err := s.restart(maxServers); err != nil {
		return err
	}
	if _, err := load(ctx, s.servers, *clients, 2**span, pages, commit); err != nil { // for the nodes' compilers
		return err
	}
	rate := func(servers, clients int) (float64, error) {
		began := time.Now()
		each, err := load(ctx, s.servers[:servers], clients, *span, pages, commit)
		perSecond := float64(sum(each)) / time.Since(began).Seconds()
		fmt.Printf("  servers %d, clients %3d: %5.0f a second, of %v\n", servers, clients, perSecond, each)
		return perSecond, err
	}
	fmt.Println("\nCommits to one forest")
	ratios := map[int][]float64{}
	crowds := []int{maxServers * *clients, *clients}
	for range *rounds {
		one, err := rate(1, *clients)
		for i := 0; i < len(crowds) && err == nil; i++ {
			var three float64
			three, err = rate(maxServers, crowds[i])
			ratios[crowds[i]] = append(ratios[crowds[i]], 100*three/one)
		}
		if err != nil {
			return err
		}
	}
	for _, crowd := range crowds {
		slices.Sort(ratios[crowd])
		fmt.Printf("Three servers with %d clients reach %.0f%% of one with %d, in the median.\n", crowd, ratios[crowd][*rounds/2], *clients)
	}
	return nil
}
