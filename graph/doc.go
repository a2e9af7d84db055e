// Package graph is the executor that gqlgen generates from schema.graphqls. Only this file is written by hand.
package graph

//go:generate go tool gqlgen generate
