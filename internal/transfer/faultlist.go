package transfer

import (
	"fmt"
	"strings"

	"treecms/internal/fault"
)

// faultList counts faults, and keeps the first few for a message.
type faultList struct {
	count int
	first []string
}

func (l *faultList) add(format string, args ...any) {
	if l.count++; l.count <= maxReported {
		l.first = append(l.first, fmt.Sprintf(format, args...))
	}
}

func (l *faultList) err(code fault.Code, heading string) error {
	list := strings.Join(l.first, "\n  ")
	if more := l.count - len(l.first); more > 0 {
		list += fmt.Sprintf("\n  and %d more", more)
	}
	return fault.New(code, "nothing was imported: %s:\n  %s", heading, list)
}
