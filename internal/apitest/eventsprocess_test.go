//go:build unix

package apitest_test

import (
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"

	. "treecms/internal/apitest"
)

func TestAGracefulStopClosesStreamsSoThatClientsComeBack(t *testing.T) {
	t.Parallel()
	server := spawn(t, "memory:", "--admin-token", AdminToken)
	site := NewClient(t, server.url, AdminToken).NewSite("f")
	old, current := release(site, "/a"), release(site, "/b")
	ws, events := connect(t, site.Client).subscribe("1", revisionsAfter(old)).expect(current), openEvents(t, site.Client, fromNow)
	if err := server.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	ws.expect("closed 1001")
	containsAll(t, events(), "closed <nil>")
	if err := server.Wait(); err != nil {
		t.Errorf("the server ended with %v", err)
	}
}

func TestALoopbackWebhookNeedsTheOperatorsFlag(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	create := func(flags ...string) *Response {
		server := spawn(t, "memory:", append(flags, "--admin-token", AdminToken)...)
		return NewClient(t, server.url, AdminToken).NewSite("f").Send(
			`mutation($url: String!) { createWebhook(forest: "f", url: $url) { userErrors { code message } } }`, Vars{"url": receiver.URL})
	}
	create().Fails("INVALID")
	create("--webhooks-allow-private").OK()
}
