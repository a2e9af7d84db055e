package storetest

import (
	"testing"

	"github.com/google/uuid"

	"treecms/store"
)

// Rows returns all that a store holds of a forest.
func Rows(t testing.TB, s store.Store, forest uuid.UUID) (rows []store.Row) {
	t.Helper()
	err := s.Scan(t.Context(), []uuid.UUID{forest}, func(row store.Row) error {
		rows = append(rows, row)
		return nil
	})
	if err != nil {
		t.Fatalf("scanning the store: %v", err)
	}
	return rows
}
