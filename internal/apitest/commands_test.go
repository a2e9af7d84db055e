package apitest_test

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	. "treecms/internal/apitest"
	"treecms/store"
	"treecms/store/storetest"
)

// eachDurable runs test on each back end whose data outlives a command.
func eachDurable(t *testing.T, test func(t *testing.T, at storetest.Location)) {
	for _, at := range storetest.Locations(t) {
		if at.Durable() {
			t.Run(at.Name, func(t *testing.T) { test(t, at) })
		}
	}
}

func TestTokensAreManagedFromTheCommandLine(t *testing.T) {
	manage := func(t *testing.T, run func(...string) Output) (kept, revoked string) {
		kept = strings.TrimSpace(run("token", "create", "Replacement", "--role", "admin").Exits(0).Stdout)
		revoked = strings.TrimSpace(run("token", "create", "Previews", "--role", "PREVIEW", "--expires", "2999-01-01").Exits(0).Stdout)
		run("token", "create", "Stray", "--role", "read", "--forest", "none").Exits(3, "none")
		listed := run("token", "list").Exits(0, "Replacement", "2999-01-01").Stdout
		for line := range strings.Lines(listed) {
			if strings.Contains(line, "Previews") {
				id := strings.Fields(line)[0]
				run("token", "revoke", id).Exits(0)
				run("token", "revoke", id).Exits(3)
			}
		}
		if strings.Contains(listed, kept) {
			t.Errorf("the list shows a secret:\n%s", listed)
		}
		return kept, revoked
	}
	verify := func(t *testing.T, s *Server, kept, revoked string) {
		NewClient(t, s.URL, kept).NewSite("f")
		NewClient(t, s.URL, revoked).Send("{ forests { name } }").Fails("UNAUTHENTICATED")
	}
	t.Run("through a server", func(t *testing.T) {
		Run(t, func(t *testing.T, s *Server) {
			kept, revoked := manage(t, s.Admin.Command)
			verify(t, s, kept, revoked)
			s.Token("t", "PUBLISH", "").Command("token", "list").Exits(4)
		})
	})
	eachDurable(t, func(t *testing.T, at storetest.Location) {
		kept, revoked := manage(t, func(args ...string) Output { return Command(t, append(args, "--store", at.Store)...) })
		verify(t, Start(t, storetest.Open(t, at)), kept, revoked)
	})
}

func TestMistakesOnTheCommandLineHaveTheirOwnExitCodes(t *testing.T) {
	t.Parallel()
	missing, folder, busy := filepath.Join(t.TempDir(), "missing"), sample.Folder(t), t.TempDir()
	stopped := Start(t, storetest.Open(t, storetest.Location{Name: "embedded", Store: busy}))
	stopped.Restart()
	for _, c := range []struct {
		args string
		code int
		text string
	}{
		{"import --help", 0, "TREECMS_DRY_RUN"},
		{"--help", 0, "Exit codes"},
		{"help token create", 0, "--expires"},
		{"--version", 0, runtime.Version()},
		{"improt", 2, `did you mean "import"`},
		{"--nonsense", 2, "--nonsense"},
		{"--cache lots", 2, "256MB"},
		{"import " + folder, 2, "--forest"},
		{"token list --url " + stopped.URL, 2, "--token"},
		{"token list --token t --url " + stopped.URL + " --store " + busy, 2, "not both"},
		{"token create t --role king --store memory:", 2, "king"},
		{"check --store " + stopped.URL, 2, "--url"},
		{"import " + folder + " --forest f --dry-run --store " + missing, 0, "Dry run"},
		{"check --store " + missing, 3, "no store"},
		{"import " + missing + " --forest f --store memory:", 3, "missing"},
		{"import " + t.TempDir() + " --forest f --store memory:", 3, "holds no"},
		{"check --store " + busy, 5, "in use"},
		{"token list --token t --url " + stopped.URL, 5, "cannot reach"},
	} {
		t.Run(c.text, func(t *testing.T) { Command(t, strings.Fields(c.args)...).Exits(c.code, c.text) })
	}
}

// spy remembers where the object that holds some text was written.
type spy struct {
	store.Store
	text  string
	found chan func(store.Store) error
}

func (s spy) Put(ctx context.Context, forest uuid.UUID, objects []store.Object) error {
	for _, object := range objects {
		if at := strings.Index(string(object.Data), s.text); at >= 0 {
			damaged := store.Object{Key: object.Key, Data: slices.Clone(object.Data)}
			damaged.Data[at] ^= 1
			s.found <- func(into store.Store) error {
				return into.Put(context.WithoutCancel(ctx), forest, []store.Object{damaged})
			}
		}
	}
	return s.Store.Put(ctx, forest, objects)
}

func TestCheckFailsOnADamagedRecordEvenInHistory(t *testing.T) {
	t.Parallel()
	eachDurable(t, func(t *testing.T, at storetest.Location) {
		watched := spy{storetest.Open(t, at), "an early title", make(chan func(store.Store) error, 1)}
		site := Start(t, watched).Admin.NewSite("f", "/a")
		site.Edit(Set("/a", `{title: "an early title"}`)).OK()
		early := site.Revision(Draft)
		site.Edit(Set("/a", `{title: "the present title"}`)).OK()
		closeStore := func(s store.Store) {
			if err := s.Close(); err != nil {
				t.Fatal(err)
			}
		}
		closeStore(watched)
		Command(t, "check", "--store", at.Store).Exits(0)

		reopened := storetest.Open(t, at)
		if err := (<-watched.found)(reopened); err != nil {
			t.Fatal(err)
		}
		closeStore(reopened)
		Command(t, "check", "--store", at.Store).Exits(6, "damaged")
		Start(t, storetest.Open(t, at)).Admin.Send(`{ forest(name: "f", at: ` + AtRevision(early) + `) {
			tree(name: "site") { node(path: "/a") { attributes } } } }`).Fails("CORRUPT")
	})
}
