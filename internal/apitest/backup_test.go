package apitest_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	. "treecms/internal/apitest"
	"treecms/store/storetest"
)

func archiveAt(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAForestMovesBetweenStoresThroughAnArchive(t *testing.T) {
	t.Parallel()
	source := Start(t, storetest.Open(t, storetest.Location{Name: "embedded", Store: t.TempDir()}))
	site := source.Admin.NewSite("f", "/a", "/a/b")
	site.Upload("a file")
	site.Publish()
	site.OpenEditor(Title("/a", "In an editor"))
	first := filepath.Join(t.TempDir(), "first")
	source.Admin.Command("export", first, "--forest", "f").Exits(0, "1 open editor", site.Revision(Draft))
	source.Admin.Command("export", first, "--forest", "f").Exits(3, "exists already")

	for _, at := range storetest.Locations(t)[1:] {
		Command(t, "import", first, "--forest", "f", "--store", at.Store, "--dry-run").Exits(0, "nothing was changed")
		Command(t, "import", first, "--forest", "f", "--store", at.Store).Exits(0, "Restored", site.Revision(Draft))
		if second := Command(t, "export", "-", "--forest", "f", "--store", at.Store).Exits(0, "Exported"); second.Stdout != string(archiveAt(t, first)) {
			t.Errorf("the archive from %s differs", at.Name)
		}
		Command(t, "check", "--store", at.Store).Exits(0, "sound")
	}
	source.Admin.Command("import", first, "--forest", "copy").Exits(0, "since its ID is in use")
	source.Admin.Site("copy").HasPaths(Published, site.Paths(Published))
}

func TestArchivesAndPruningAreForAdminsAndBadFilesChangeNothing(t *testing.T) {
	t.Parallel()
	s := Start(t, storetest.Open(t, storetest.Location{Name: "memory"}))
	s.Admin.NewSite("f", "/a")
	folder := t.TempDir()
	file, publisher, own := filepath.Join(folder, "f"), s.Token("publisher", "PUBLISH", ""), s.Token("own", "ADMIN", "f")
	s.Anonymous.HTTP("GET", "/archive/f", "").HasStatus(http.StatusUnauthorized)
	publisher.Command("export", file, "--forest", "f").Exits(4)
	s.Admin.Command("export", file, "--forest", "missing").Exits(3, "no forest")
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("a failed export left %v", left)
	}
	own.Command("export", file, "--forest", "f").Exits(0, "1 token for this forest")
	own.Command("import", file, "--forest", "g").Exits(4)
	own.Command("prune", "--older-than", "1d", "--forest", "f").Exits(4)
	s.Admin.Command("import", file, "--forest", "f").Exits(3, "replaces nothing")
	s.Admin.Command("import", file, "--forest", "g", "--publish").Exits(2, "--publish")

	whole := archiveAt(t, file)
	bad := Files{"cut": string(whole[:len(whole)-40]), "changed": string(bytes.Replace(whole, []byte("site"), []byte("sito"), 1))}.Folder(t)
	s.Admin.Command("import", filepath.Join(bad, "cut"), "--forest", "g").Exits(3, "cut short")
	s.Admin.Command("import", filepath.Join(bad, "changed"), "--forest", "g").Exits(3, "checksum")
	s.Admin.Do("{ forests { name } }").Has("forests", `[{"name": "f"}]`)
	Command(t, "import", filepath.Join(bad, "cut"), "--forest", "g", "--store", filepath.Join(bad, "store")).Exits(3, "cut short")
	if _, err := os.Stat(filepath.Join(bad, "store")); err == nil {
		t.Error("a cut archive left a store")
	}

	s.Admin.HTTP("POST", "/prune", "").HasStatus(http.StatusBadRequest)
	s.Admin.Command("prune", "--older-than", "0s", "--grace", "0s", "--dry-run").Exits(0, "Dry run", "2 draft")
}

func TestPruneNeedsAClearAge(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	for _, text := range []string{"one", "two"} {
		Command(t, "import", Files{"a.md": text}.Folder(t), "--forest", "f", "--store", data).Exits(0)
	}
	Command(t, "prune", "--store", data).Exits(2, "--older-than")
	for age, words := range map[string]string{"6m": "months or minutes", "90": "not an age", "-1d": "not an age"} {
		Command(t, "prune", "--older-than="+age, "--store", data).Exits(2, words)
	}
	for _, age := range []string{"90D", "30min", "99999999w"} {
		Command(t, "prune", "--older-than", age, "--store", data).Exits(0, "0 draft")
	}
	Command(t, "prune", "--older-than", "0s", "--store", data).Exits(0)
	Command(t, "check", "--store", data).Exits(0, "sound")
	Start(t, storetest.Open(t, storetest.Location{Name: "embedded", Store: data})).Admin.Site("f").
		Forest(Draft, "history { nodes { parents { id } } }").Has("history.nodes", `[{"parents": []}]`)
}

func TestVisibilityAndTreesCanBeChanged(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/a")
		site.Publish()
		seen := func(want string) {
			t.Helper()
			s.Anonymous.Do("{ forests { trees { name } } }").Has("forests", want)
		}
		s.Admin.Mutate(`setVisibility(forest: "f", public: false) { userErrors { code } }`).OK()
		seen(`[]`)
		s.Admin.Mutate(`setVisibility(forest: "f", public: true) { forest { public } }`).Is("result.forest.public", true)
		s.Admin.Mutate(`renameTree(forest: "f", tree: "site", name: "www") { nodes { name } }`).Has("result.nodes", `[{"name": "www"}]`)
		seen(`[{"trees": [{"name": "site"}]}]`)
		site.Publish()
		seen(`[{"trees": [{"name": "www"}]}]`)
		s.Admin.Send(`mutation { deleteTree(forest: "f", tree: "site") { userErrors { code path } } }`).
			Has("deleteTree.userErrors", `[{"code": "NOT_FOUND", "path": ["tree"]}]`)
		s.Admin.Mutate(`deleteTree(forest: "f", tree: "www") { userErrors { code } }`).OK()
		site.Publish()
		seen(`[{"trees": []}]`)
		s.Admin.Mutate(`deleteForest(forest: "f") { userErrors { code } }`).OK()
		seen(`[]`)
	})
}
