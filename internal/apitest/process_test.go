//go:build unix

package apitest_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	. "treecms/internal/apitest"
	"treecms/internal/cli"
	"treecms/internal/demo"
	"treecms/store/storetest"
)

const childVariable = "APITEST_RUN_PROGRAM"

// TestMain lets the test binary stand in for the program, so that a test can kill a real process.
func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		os.Exit(cli.Main(ctx, os.Args[1:], os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

type process struct {
	*exec.Cmd
	url, printedToken, printedLink string
}

func spawn(t *testing.T, store string, flags ...string) process {
	t.Helper()
	p := process{Cmd: exec.Command(os.Args[0], flags...)}
	p.Env = append(os.Environ(), childVariable+"=1", "TREECMS_LISTEN=127.0.0.1:0", "TREECMS_STORE="+store)
	p.Stderr = t.Output()
	stdout, err := p.StdoutPipe()
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.kill)
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		label, value, _ := strings.Cut(lines.Text(), ": ")
		if strings.HasPrefix(label, "Admin token") {
			p.printedToken = value
		} else if strings.HasPrefix(label, "Sign in") {
			p.printedLink = value
		} else if label == "Playground" {
			p.url = strings.TrimSuffix(value, "/playground")
			return p
		}
	}
	t.Fatal("the server ended before it listened")
	return p
}

func (p process) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

func TestKillNineLosesNoAcknowledgedCommit(t *testing.T) {
	t.Parallel()
	eachDurable(t, func(t *testing.T, at storetest.Location) {
		var acknowledged []string
		for round := range 3 {
			server := spawn(t, at.Store, "--admin-token", AdminToken)
			site := NewClient(t, server.url, AdminToken).Site("f")
			if round == 0 {
				site.NewSite("f")
			}
			acknowledged = append(acknowledged, writeUntilKilled(t, site, server, round)...)
			Command(t, "check", "--store", at.Store).Exits(0)
		}
		site := Start(t, storetest.Open(t, at)).Admin.Site("f")
		paths := strings.Fields(site.Paths(Draft))
		for _, path := range acknowledged {
			if !slices.Contains(paths, path) {
				t.Fatalf("%s was acknowledged and is lost", path)
			}
		}
		pages := site.Node(Draft, "/", "children(first: 10000) { nodes { path uuid nodeID } }")
		for i, path := range pages.Strings("children.nodes.*.path") {
			if !slices.Contains(paths, path+"/twin") {
				t.Errorf("half of the commit of %s is visible", path)
			}
			page := fmt.Sprint("children.nodes.", i)
			site.Forest(Draft, "latest(uuid: %q) { nodeID }", pages.String(page+".uuid")).Is("latest.nodeID", pages.Get(page+".nodeID"))
		}
	})
}

// writeUntilKilled kills the server while several clients write, and returns the paths that it acknowledged.
func writeUntilKilled(t *testing.T, site Site, server process, round int) []string {
	landed := make(chan string)
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			for i := 0; ; i++ {
				path := fmt.Sprintf("/p%d-%d-%d", round, writer, i)
				response, err := site.Try("POST", "/graphql", Request(site.EditMutation("", Add(path, "{}"), Add(path+"/twin", "{}"))))
				if err != nil || len(response.Codes()) > 0 {
					return
				}
				landed <- path
			}
		})
	}
	go func() { writers.Wait(); close(landed) }()
	var paths []string
	enough := 30 + 17*round
	for path := range landed {
		if paths = append(paths, path); len(paths) == enough {
			server.kill()
		}
	}
	if len(paths) < enough {
		t.Fatalf("writes failed after %d, before the kill", len(paths))
	}
	return paths
}

func TestTheFirstStartAlonePrintsATokenAndAddsTheDemo(t *testing.T) {
	t.Parallel()
	eachDurable(t, func(t *testing.T, at storetest.Location) {
		first := spawn(t, at.Store, "serve", "--demo")
		admin := NewClient(t, first.url, first.printedToken)
		for _, query := range demo.Queries() {
			client := admin
			if !strings.Contains(query, "mutation") && !strings.Contains(query, "DRAFT") {
				client = NewClient(t, first.url, "")
			}
			if body := client.Do(query).Body; strings.Contains(body, "null") {
				t.Errorf("%s\ngave %s", query, body)
			}
		}
		if page := admin.HTTP("GET", "/playground", ""); !strings.Contains(page.Body, "SiteMap") {
			t.Errorf("the playground has no examples:\n%s", page.Body)
		}
		site := admin.Site("demo")
		site.Edit(Remove("/blog")).OK()
		draft, published := site.Revision(Draft), site.Revision(Published)
		first.kill()

		second := spawn(t, at.Store, "--demo")
		if second.printedToken != "" {
			t.Error("the second start printed a token")
		}
		site = NewClient(t, second.url, first.printedToken).Site("demo")
		site.Forest(Draft, "revision { id }").Is("revision.id", draft)
		site.Forest(Published, "revision { id }").Is("revision.id", published)
	})
}

func TestShutdownLetsARequestFinish(t *testing.T) {
	t.Parallel()
	server := spawn(t, t.TempDir(), "--admin-token", AdminToken)
	if server.printedToken != "" {
		t.Error("a token was made although one was given")
	}
	body, sink := io.Pipe()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.url+"/graphql", body)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + AdminToken}, "Expect": {"100-continue"}}
	go func() {
		_, _ = io.WriteString(sink, " ") // returns once the handler has asked for the body
		_ = server.Process.Signal(syscall.SIGTERM)
		for probe, err := NewClient(t, server.url, ""), error(nil); err == nil; {
			_, err = probe.Try("GET", "/healthz", "")
		}
		_, _ = io.WriteString(sink, Request(`mutation { createForest(name: "late") { forest { name } } }`))
		sink.Close()
	}()
	request.ContentLength = int64(1 + len(Request(`mutation { createForest(name: "late") { forest { name } } }`)))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if reply, _ := io.ReadAll(response.Body); !strings.Contains(string(reply), `"late"`) {
		t.Errorf("got %s", reply)
	}
	if err := server.Wait(); err != nil {
		t.Errorf("the server ended with %v", err)
	}
}
