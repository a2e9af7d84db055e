// Package rig runs real TreeCMS processes on a real Cassandra ring, on loopback, and makes them fail. It is for the
// fault suite and the scale benchmark, needs Linux, and is no part of the product.
//
// Servers are built from the product's own source. Faults come from outside: signals, and a relay in the network.
package rig
