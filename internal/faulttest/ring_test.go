//go:build linux

package faulttest

import "strings"

// awaitAllUp waits until each node takes every other for up.
func (r *run) awaitAllUp(nodes int) {
	for node := range nodes {
		r.await("the ring to be whole", func() bool {
			status, err := r.ring.Nodetool(node, "status", "system_auth")
			return err == nil && strings.Count(status, "\nUN ") == nodes
		})
	}
}

func (r *run) grow() {}
