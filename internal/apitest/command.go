package apitest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"treecms/internal/cli"
)

// Output is what a command printed, and its exit code.
type Output struct {
	t              testing.TB
	Code           int
	Stdout, Stderr string
}

// Command runs the program in this process.
func Command(t testing.TB, args ...string) Output {
	var stdout, stderr strings.Builder
	code := cli.Main(t.Context(), args, &stdout, &stderr)
	return Output{t, code, stdout.String(), stderr.String()}
}

// Command runs the program against the client's server, with its token.
func (c *Client) Command(args ...string) Output {
	return Command(c.t, append(slices.Clip(args), "--url", c.URL, "--token", c.Token)...)
}

// Exits stops the test unless the command ended with the code, and printed each of the texts.
func (o Output) Exits(code int, texts ...string) Output {
	o.t.Helper()
	if o.Code != code {
		o.t.Fatalf("exit code %d, want %d:\n%s%s", o.Code, code, o.Stdout, o.Stderr)
	}
	for _, text := range texts {
		if !strings.Contains(o.Stdout+o.Stderr, text) {
			o.t.Fatalf("%q is missing from:\n%s%s", text, o.Stdout, o.Stderr)
		}
	}
	return o
}

// Files are the contents of files, by their paths.
type Files map[string]string

// Folder writes the files into a new temporary folder, and returns it.
func (f Files) Folder(t testing.TB) string {
	t.Helper()
	folder := t.TempDir()
	for name, text := range f {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}
