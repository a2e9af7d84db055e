// Package nodetest runs the tests that need Node.js, the packages of `npm ci`, or Chromium.
//
// Where those are missing such a test is skipped, so that `go test ./...` needs only Go. With TREECMS_TEST_NODE=1 it fails.
package nodetest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

func need(t testing.TB, err error) {
	t.Helper()
	if err != nil && os.Getenv("TREECMS_TEST_NODE") == "1" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("this needs Node.js, `npm ci` and, for a browser test, chromium: %v", err)
	}
}

// Need ends the test unless Node.js and the given packages are installed.
func Need(t testing.TB, packages ...string) {
	t.Helper()
	_, err := exec.LookPath("node")
	need(t, err)
	_, here, _, _ := runtime.Caller(0)
	for _, name := range packages {
		_, err := os.Stat(filepath.Join(here, "../../../node_modules", name))
		need(t, err)
	}
}

// Chromium returns the browser's path, or ends the test.
func Chromium(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath("chromium")
	need(t, err)
	return path
}

// Browse runs a script that uses browser.js, with further variables as NAME=VALUE. The test fails if the script does.
func Browse(t testing.TB, script string, variables ...string) {
	t.Helper()
	Need(t, "playwright-core", "axe-core")
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	node := exec.CommandContext(ctx, "node", script)
	node.Env = append(append(os.Environ(), "CHROMIUM="+Chromium(t)), variables...)
	node.Stdout, node.Stderr, node.WaitDelay = t.Output(), t.Output(), 5*time.Second
	node.Cancel = func() error { return node.Process.Signal(os.Interrupt) } // so that it closes its browser
	if err := node.Run(); err != nil {
		t.Fatalf("%s: %v", script, err)
	}
}
