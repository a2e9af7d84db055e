package forest_test

import (
	"testing"

	"treecms/internal/fault"
	"treecms/store/memory"
)

func TestAGivenAdminTokenEndsWhenAnExistingOneIsGivenInItsPlace(t *testing.T) {
	service := join(t, memory.New(), 0).service
	first := must(service.EnsureAdmin(t.Context(), ""))
	must(service.EnsureAdmin(t.Context(), "given"))
	must(service.EnsureAdmin(t.Context(), first))
	must(service.Session(t.Context(), first))
	_, err := service.Session(t.Context(), "given")
	same(t, "the old token is refused", fault.Is(err, fault.Unauthenticated), true)
}
