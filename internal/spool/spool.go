// Package spool makes the temporary files that keep an import's text out of memory.
//
// Where an open file can be unlinked, not even a crash leaves one behind.
package spool

import (
	"fmt"
	"os"
)

// File is a temporary file, which goes when it is closed.
type File struct {
	*os.File
	linked bool
}

// New returns an empty file.
func New() (*File, error) {
	file, err := os.CreateTemp("", "treecms-import-")
	if err != nil {
		return nil, Explain(err)
	}
	return &File{file, os.Remove(file.Name()) != nil}, nil
}

// Close removes the file.
func (f *File) Close() {
	if _ = f.File.Close(); f.linked {
		_ = os.Remove(f.Name())
	}
}

// Explain tells the user what a failure of a temporary file means. It returns nil for nil.
func Explain(err error) error {
	if err != nil {
		return fmt.Errorf("an import needs room for its text in the folder for temporary files: %w", err)
	}
	return nil
}
