package apitest_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "treecms/internal/apitest"
)

const signInMutation = `mutation { signIn(code: %q) { id secret ` + problems + ` } }`

func TestTheFirstStartPrintsALinkThatSignsInOnce(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	first := spawn(t, folder)
	code, ok := strings.CutPrefix(first.printedLink, first.url+"/editor#signin=")
	if !ok {
		t.Fatalf("the link is %q", first.printedLink)
	}
	NewClient(t, first.url, code).Send("{ viewer { role } }").Fails("UNAUTHENTICATED")
	first.kill()

	second := spawn(t, folder)
	if second.printedLink != "" {
		t.Errorf("the second start printed %s", second.printedLink)
	}
	var admitted atomic.Int32
	var tries sync.WaitGroup
	for range 8 {
		tries.Go(func() {
			if answer := NewClient(t, second.url, "").Send(fmt.Sprintf(signInMutation, code)); !strings.Contains(answer.Body, "NOT_FOUND") {
				admitted.Add(1)
				if role := NewClient(t, second.url, answer.String("signIn.secret")).Do("{ viewer { role } }").String("viewer.role"); role != "ADMIN" {
					t.Errorf("the role is %s", role)
				}
			}
		})
	}
	if tries.Wait(); admitted.Load() != 1 {
		t.Errorf("the code worked %d times", admitted.Load())
	}
}
