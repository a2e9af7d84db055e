//go:build linux

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"treecms/internal/faulttest/rig"
)

const (
	maxServers      = 3
	sections, pages = 20, 1000
)

type vars = map[string]any

// site is one forest, and the servers on it.
type site struct {
	program rig.Program
	store   string
	servers []*rig.Server
}

func (s *site) stop() {
	for _, server := range s.servers {
		server.Kill()
	}
	s.servers = nil
}

// restart replaces the servers with n whose caches are empty.
func (s *site) restart(n int) error {
	for s.stop(); len(s.servers) < n; {
		server, err := s.program.Serve(s.store, os.Stderr, "--log-level", "warn")
		if err != nil {
			return err
		}
		s.servers = append(s.servers, server)
	}
	return nil
}

func path(page int) string { return fmt.Sprintf("/s%d/p%d", page%sections, page) }
func body(page int) string { return strings.Repeat(fmt.Sprintf("Page %4d. ", page), 150) }

func mutate(server *rig.Server, parameters, field string, variables vars) error {
	return server.Ask(rig.AdminToken, "mutation"+parameters+" { "+field+" { userErrors { code message } } }", variables, nil)
}

func (s *site) create() error {
	var edits []vars
	for section := range sections {
		edits = append(edits, vars{"add": vars{"parent": vars{"path": "site:/"}, "name": fmt.Sprint("s", section)}})
	}
	for page := range pages {
		parent, name, _ := strings.Cut(path(page)[1:], "/")
		edits = append(edits, vars{"add": vars{"parent": vars{"path": "site:/" + parent}, "name": name, "attributes": vars{"title": name, "body": body(page)}}})
	}
	err := s.restart(1)
	for _, step := range [][2]string{
		{"", `createForest(name: "f", public: true)`},
		{"", `createTree(forest: "f", name: "site")`},
		{"($edits: [Edit!]!)", `edit(forest: "f", edits: $edits)`},
		{"", `publish(forest: "f")`},
	} {
		if err == nil {
			err = mutate(s.servers[0], step[0], step[1], vars{"edits": edits})
		}
	}
	return err
}

// request is something that a client does with a page. It fails unless the answer is right.
type request func(server *rig.Server, page int) error

func reader(token, branch string) request {
	query := `query($path: String!) { forest(name: "f", at: {branch: ` + branch + `}) { tree(name: "site") { node(path: $path) { attributes } } } }`
	return func(server *rig.Server, page int) error {
		var answer struct {
			Tree struct {
				Node struct{ Attributes struct{ Body string } }
			}
		}
		err := server.Ask(token, query, vars{"path": path(page)}, &answer)
		if err == nil && answer.Tree.Node.Attributes.Body != body(page) {
			return fmt.Errorf("%s has the wrong body", path(page))
		}
		return err
	}
}

var readPublished, readDraft = reader("", "PUBLISHED"), reader(rig.AdminToken, "DRAFT")

func commit(server *rig.Server, page int) error {
	var answer struct{ Revision struct{ ID string } }
	err := server.Ask(rig.AdminToken, `mutation($path: String!, $set: JSON) {
		edit(forest: "f", edits: [{update: {node: {path: $path}, set: $set}}]) { revision { id } userErrors { code message } } }`,
		vars{"path": "site:" + path(page), "set": vars{"title": fmt.Sprint(rand.Uint64())}}, &answer)
	if err == nil && answer.Revision.ID == "" {
		return fmt.Errorf("an edit of %s made no revision", path(page))
	}
	return err
}

// load has clients, dealt out to the servers, repeat a request on pages drawn from the first few. It returns how many
// each server answered.
func load(ctx context.Context, servers []*rig.Server, clients int, d time.Duration, few int, do request) ([]int, error) {
	answered, end := make([]atomic.Int64, len(servers)), time.Now().Add(d)
	group, ctx := errgroup.WithContext(ctx)
	for client := range clients {
		group.Go(func() error {
			for i := client % len(servers); ctx.Err() == nil && time.Now().Before(end); answered[i].Add(1) {
				if err := do(servers[i], rand.N(few)); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	counts := make([]int, len(servers))
	for i := range counts {
		counts[i] = int(answered[i].Load())
	}
	return counts, err
}

func sum(values []int) (total int) {
	for _, value := range values {
		total += value
	}
	return total
}
