package apitest_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// streams are the routes that are subscriptions. Each resumes from an old revision, so its first event comes at once.
var streams = []route{
	{`subscription { revisions(forest: "$FOREST", after: "$OLD_PUBLISHED") { ...Rev parents { ...Rev } } }`, "author-name"},
	{`subscription { revisions(forest: "$FOREST", branch: DRAFT, after: "$OLD_REVISION") { ...Rev parents { ...Rev } } }`, "commit-message"},
}

func tryStream(t *testing.T, c caller, f fixture, r route, forbidden []string) {
	t.Helper()
	event := openEvents(t, c.Client, withFragments(f.values.Replace(r.query)))()
	for _, secret := range forbidden {
		// An error may repeat the forest's name, which the caller sent.
		if strings.Contains(event, secret) && (secret != f.name || strings.Contains(event, `"time"`)) {
			t.Errorf("%v saw %q by %s:\n%.1000s", c, secret, r.query, event)
		}
	}
	if c.has("PREVIEW", f.name) && !strings.Contains(event, f.name+"-"+r.shows) {
		t.Errorf("%v did not see %s of %s by %s:\n%.1000s", c, r.shows, f.name, r.query, event)
	}
}

// idleReceiver returns the URL of a server for webhooks whose deliveries do not matter.
func idleReceiver(t *testing.T) string {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	return receiver.URL
}
