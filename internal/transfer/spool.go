package transfer

import (
	"fmt"
	"os"
)

// spool is a temporary file.
type spool struct {
	*os.File
	linked bool
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "treecms-import-")
	if err != nil {
		return nil, spoolError(err)
	}
	// Where an open file can be unlinked, even a crash leaves nothing.
	return &spool{file, os.Remove(file.Name()) != nil}, nil
}

func (s *spool) close() {
	if _ = s.Close(); s.linked {
		_ = os.Remove(s.Name())
	}
}

func spoolError(err error) error {
	if err != nil {
		return fmt.Errorf("an import needs room for its text in the folder for temporary files: %w", err)
	}
	return nil
}
