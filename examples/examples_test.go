// Package examples_test runs the examples, and so the clients that people use, against a server.
package examples_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"treecms/internal/apitest"
	"treecms/internal/nodetest"
	"treecms/store/memory"
)

// project copies the examples beside the installed packages, so that generated code stays out of the checkout.
func project(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	modules, err := filepath.Abs("../node_modules")
	if err = errors.Join(err,
		os.CopyFS(filepath.Join(root, "examples"), os.DirFS(".")),
		os.Symlink(modules, filepath.Join(root, "node_modules")),
		os.WriteFile(filepath.Join(root, "package.json"), []byte(`{"type": "module"}`), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestRealClientsWork(t *testing.T) {
	t.Parallel()
	for name, packages := range map[string][]string{
		"audit":   {"graphql-http"},
		"apollo":  {"@apollo/client", "rxjs"},
		"codegen": {"@graphql-codegen/cli", "@graphql-codegen/client-preset", "typescript"},
		"relay":   {"relay-compiler", "relay-runtime", "typescript"},
		"live":    {"graphql-ws", "graphql-sse", "ws"},
		"sync":    {"graphql"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			nodetest.Need(t, packages...)
			server := apitest.Start(t, memory.New())
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
			defer cancel()
			node := exec.CommandContext(ctx, "node", "--test-reporter=spec", "examples/test/"+name+".test.js")
			node.Dir = project(t)
			node.Env = append(os.Environ(), "TREECMS_URL="+server.URL, "TREECMS_TOKEN="+apitest.AdminToken)
			node.Stdout, node.Stderr, node.WaitDelay = t.Output(), t.Output(), 5*time.Second
			if err := node.Run(); err != nil {
				t.Fatal(err)
			}
		})
	}
}
