package backup_test

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"treecms/internal/auth"
	"treecms/internal/backup"
	"treecms/internal/forest"
	"treecms/internal/remote"
	"treecms/store/memory"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAPruneOverHTTPWaitsForCommitsAndDropsOnlyOldHistory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, service, routes := t.Context(), forest.New(memory.New(), forest.Options{}), http.NewServeMux()
		defer service.Close()
		backup.Mount(routes, service, slog.Default())
		session := must(service.Operator(ctx, "Operations"))
		must(session.CreateForest(ctx, "f", false, nil))
		for _, name := range []string{"a", "b", "c"} {
			time.Sleep(2 * time.Hour)
			must(must(service.Operator(ctx, "Operations")).CreateTree(ctx, "f", name))
		}
		_, secret, err := session.CreateToken(ctx, forest.TokenRequest{Name: "Operations", Role: auth.Admin})
		if err != nil {
			t.Fatal(err)
		}
		request, response, began := httptest.NewRequestWithContext(ctx, http.MethodPost, "/prune?olderThan=0s", nil), httptest.NewRecorder(), time.Now()
		request.Header.Set("Authorization", "Bearer "+secret)
		routes.ServeHTTP(response, request)

		var report forest.PruneReport
		if err := json.Unmarshal(response.Body.Bytes(), &remote.Reply{Data: &report}); err != nil || len(report.Forests) != 1 {
			t.Fatal(response.Body, err)
		}
		// The default grace period keeps the state of an hour ago, and the revision after it.
		if report.Forests[0].Draft != 2 || report.Objects == 0 || time.Since(began) < forest.PruneWait {
			t.Errorf("%+v after %s", report, time.Since(began))
		}
		if problems := must(must(service.Operator(ctx, "Operations")).Check(ctx)).Problems; len(problems) > 0 {
			t.Error(problems)
		}
	})
}
