package tree

import (
	"runtime"

	"treecms/store"
	"treecms/store/cache"
)

const (
	prefetchGroup = 32
	leadingAttrs  = 8
)

// Prefetch is for a loop that reads the content of each node of a list, and has come to index i. It brings what is
// cached of the next nodes into the processor's cache, and changes no result.
func Prefetch(nodes []*Node, i int) {
	if i%prefetchGroup == 0 && len(nodes)-i > 3 && nodes[i] != nil {
		prefetch(nodes[i:min(len(nodes), i+prefetchGroup)])
	}
}

// Each step from a node to its attributes is a read of main memory, and those are most of what a long list costs.
// Taken one step at a time for a group of nodes, the reads overlap.
func prefetch(nodes []*Node) {
	var hashes [prefetchGroup]store.Hash
	for i, n := range nodes {
		if n != nil {
			hashes[i] = n.Version
		}
	}
	var values [prefetchGroup]cache.Value
	nodes[0].snapshot.Loader.Glance(hashes[:len(nodes)], values[:])
	contents, sum := make([]*Content, 0, prefetchGroup), 0
	for _, value := range values[:len(nodes)] {
		if rec, ok := value.(*record); ok && rec.inline != nil {
			contents, sum = append(contents, rec.inline), sum+rec.size
		}
	}
	for _, c := range contents {
		sum += len(c.Attrs) + len(c.encoded)
	}
	for _, c := range contents {
		sum += int(c.encoded[0])
		for i := range min(len(c.Attrs), leadingAttrs) {
			sum += len(c.Attrs[i].Value)
		}
	}
	for _, c := range contents {
		for i := range min(len(c.Attrs), leadingAttrs) {
			if value := c.Attrs[i].Value; value != "" {
				sum += int(value[0])
			}
		}
	}
	runtime.KeepAlive(sum)
}
