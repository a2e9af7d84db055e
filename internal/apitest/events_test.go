package apitest_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	. "treecms/internal/apitest"
)

// openEvents starts an operation over SSE, and returns a function that gives each event, or "closed".
func openEvents(t *testing.T, c *Client, query string) func() string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+"/graphql", strings.NewReader(Request(query)))
	if err != nil {
		t.Fatal(err)
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"text/event-stream"}}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	reply, err := http.DefaultClient.Do(request) //nolint:bodyclose // it ends with ctx
	if err != nil {
		t.Fatal(err)
	}
	containsAll(t, reply.Header.Get("Content-Type"), "text/event-stream")
	lines := bufio.NewScanner(reply.Body)
	return func() (event string) {
		for lines.Scan() {
			if line := lines.Text(); line == "" && event != "" {
				return event
			} else if !strings.HasPrefix(line, ":") {
				event += line
			}
		}
		return fmt.Sprint("closed ", lines.Err())
	}
}

const fromNow = `subscription { revisions(forest: "f") { id author } }`

func TestAnEventStreamFollowsABranchUntilTheServerStops(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f")
		public := openEvents(t, s.Anonymous, fromNow)
		drafts := openEvents(t, s.Admin, `subscription { revisions(forest: "f", branch: DRAFT) { id } }`)
		for _, page := range []string{"/a", "/b"} {
			id := release(site, page)
			containsAll(t, public(), "event: next", id, `"author":null`)
			containsAll(t, drafts(), site.Revision(Draft))
		}
		for query, want := range map[string]string{
			"{ __typename }": `{"data":{"__typename":"Query"}}`,
			"{ nothing }":    "BAD_REQUEST",
			`subscription { revisions(forest: "none") { id } }`: "NOT_FOUND",
		} {
			next := openEvents(t, s.Anonymous, query)
			containsAll(t, next(), "event: next", want)
			containsAll(t, next(), "event: complete")
		}
		s.Admin.HTTP(http.MethodPost, "/graphql", Request("{ __typename }"), "Accept", "application/json, text/event-stream").Is("__typename", "Query")
		s.Restart()
		containsAll(t, public(), "closed <nil>")
	})
}

func schedulePage(site Site, page string, in time.Duration) string {
	return site.Do(fmt.Sprintf(`mutation { schedulePublish(forest: "f", at: %q, nodes: [%s]) { schedule { id } userErrors { code message } } }`,
		time.Now().Add(in).Format(time.RFC3339Nano), Ref(page))).String("schedulePublish.schedule.id")
}

func awaitStates(t *testing.T, site Site, want string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		got := strings.Join(site.Forest(Draft, "schedules { state }").Strings("schedules.*.state"), " ")
		if got == want {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("the schedules are %s, want %s", got, want)
		}
	}
}

// hookUp adds a webhook, and returns a function that gives the body of each request with a good signature.
func hookUp(t *testing.T, site Site) func() string {
	type request struct {
		header http.Header
		body   []byte
	}
	requests := make(chan request, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- request{r.Header, body}
	}))
	t.Cleanup(receiver.Close)
	verifier, err := standard.NewWebhook(site.Do(fmt.Sprintf(`mutation { createWebhook(forest: "f", url: %q) { secret userErrors { code message } } }`,
		receiver.URL)).String("createWebhook.secret"))
	if err != nil {
		t.Fatal(err)
	}
	return func() string {
		select {
		case r := <-requests:
			if err := verifier.Verify(r.body, r.header); err != nil {
				return err.Error()
			}
			return string(r.body)
		case <-time.After(time.Minute):
			return "no request"
		}
	}
}

func TestSchedulesAndWebhooksSurviveARestart(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f")
		release(site, "/home")
		site.Edit(Add("/a", "{}"), Add("/b", "{}"), Add("/b/c", "{}")).OK()
		delivered := hookUp(t, site)
		site.Do(fmt.Sprintf(`mutation { cancelSchedule(forest: "f", id: %q) { userErrors { code } } }`, schedulePage(site, "/b", time.Hour)))
		schedulePage(site, "/b/c", 0)
		schedulePage(site, "/a", 2*time.Second)
		site = s.Restart().Admin.Site("f")
		awaitStates(t, site, "FAILED DONE CANCELLED")
		site.Forest(Draft, "schedules { errorCode }").Is("schedules.0.errorCode", "PARENT_UNPUBLISHED")
		site.HasPaths(Published, "/home /a")
		containsAll(t, delivered(), site.Revision(Published), `"after":{"path":"/a","tree":"site"},"before":null`)
		site.Unpublish("/a").OK()
		containsAll(t, delivered(), `"after":null,"before":{"path":"/a","tree":"site"}`)
	})
}

func TestTwoServersRunAScheduleOnceAndBothTellOfIt(t *testing.T) {
	one, two := twoServers(t)
	site := one.Admin.NewSite("f")
	delivered, events := hookUp(t, site), openEvents(t, two.Admin, fromNow)
	for i := range 5 {
		id := release([]*Server{one, two}[i%2].Admin.Site("f"), fmt.Sprint("/", i))
		containsAll(t, events(), id)
		containsAll(t, delivered(), `"revision":"`+id)
	}
	site.Edit(Add("/news", "{}")).OK()
	schedulePage(site, "/news", 1500*time.Millisecond)
	awaitStates(t, two.Admin.Site("f"), "DONE")
	for _, id := range []string{site.Forest(Draft, "schedules { result }").String("schedules.0.result"), release(site, "/last")} {
		containsAll(t, events(), id)
		containsAll(t, delivered(), `"revision":"`+id)
	}
}
