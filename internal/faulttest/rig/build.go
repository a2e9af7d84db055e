//go:build linux

package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Root returns the repository's folder.
func Root() (string, error) {
	module, err := output(exec.Command("go", "env", "GOMOD"))
	return filepath.Dir(strings.TrimSpace(module)), err
}

// Program is the path of a built TreeCMS.
type Program string

// Run runs a command of the program, and returns what it printed.
func (p Program) Run(args ...string) (string, error) { return output(exec.Command(string(p), args...)) }

// Mutation replaces a piece of source text, for one build only.
type Mutation struct{ Package, Old, New string }

// Apply returns the one file of the package that has the text, and what it becomes.
func (m Mutation) Apply(root string) (path, mutated string, err error) {
	files, err := filepath.Glob(filepath.Join(root, m.Package, "*.go"))
	if err != nil {
		return "", "", err
	}
	found := 0
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			return "", "", err
		}
		if n := strings.Count(string(source), m.Old); n > 0 && !strings.HasSuffix(file, "_test.go") {
			found, path, mutated = found+n, file, strings.Replace(string(source), m.Old, m.New, 1)
		}
	}
	if found != 1 {
		return "", "", fmt.Errorf("%s has %q %d times, not once: bring the mutation up to date", m.Package, m.Old, found)
	}
	return path, mutated, nil
}

// Build builds the product as the file to, with a mutation unless that is nil.
func Build(root, to string, mutation *Mutation) (Program, error) {
	args := []string{"build", "-buildvcs=false", "-ldflags=-w", "-o", to}
	if mutation != nil {
		path, mutated, err := mutation.Apply(root)
		if err != nil {
			return "", err
		}
		overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{path: to + ".source"}})
		for name, data := range map[string][]byte{to + ".source": []byte(mutated), to + ".json": overlay} {
			if err := os.WriteFile(name, data, 0o600); err != nil {
				return "", err
			}
		}
		// The generated package is compiled again for each mutation, and optimizing it takes long.
		args = append(args, "-overlay", to+".json", "-gcflags=treecms/graph=-N -l")
	}
	command := exec.Command("go", append(args, ".")...)
	command.Dir = root
	_, err := output(command)
	return Program(to), err
}
