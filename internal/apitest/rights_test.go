package apitest_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	. "treecms/internal/apitest"
)

const (
	problems   = "userErrors { code message path }"
	commitDone = "{ revision { ...Rev } nodes { ...Own } conflicts { ...Clash } " + problems + " }"
	typesDone  = "{ impact { rewritten lost losses { uuid tree path field locale reason } } " + problems + " }"
	planDone   = "{ schedule { ...Plan } " + problems + " }"
	editorDone = "{ editor { id } conflicts { ...Clash } " + problems + " }"
)

// writes has every mutation, with the role that it needs on the forest, or on all if forest is empty.
// $N is different each time, $TOKEN, $EDITOR, $SCHEDULE and $WEBHOOK are new ones of the forest, and $REVISION is its last commit.
var writes = []struct{ role, forest, query string }{
	{"ADMIN", "", `mutation { createForest(name: "f$N") { forest { name } ` + problems + ` } }`},
	{"ADMIN", "", `mutation { deleteForest(forest: "$FOREST") { forest { name } ` + problems + ` } }`},
	{"ADMIN", "f", `mutation { setVisibility(forest: "f", public: false) { forest { name } ` + problems + ` } }`},
	{"EDIT", "f", `mutation { renameTree(forest: "f", tree: "$TREE", name: "r$N") ` + commitDone + ` }`},
	{"EDIT", "f", `mutation { deleteTree(forest: "f", tree: "$TREE") ` + commitDone + ` }`},
	{"EDIT", "f", `mutation { createTree(forest: "f", name: "t$N") ` + commitDone + ` }`},
	{"EDIT", "f", `mutation { edit(forest: "f", edits: [` + Add("/p$N", "{}") + `]) ` + commitDone + ` }`},
	{"EDIT", "f", `mutation { edit(forest: "f", editor: "$EDITOR", edits: [` + Add("/p$N", "{}") + `]) ` + commitDone + ` }`},
	{"EDIT", "f", `mutation { setContentTypes(forest: "f", sdl: "type T$N { a: Int }") ` + typesDone + ` }`},
	{"EDIT", "f", `mutation { setTemplate(forest: "f", name: "default", source: "$N") ` + commitDone + ` }`},
	{"ADMIN", "f", `mutation { setLocales(forest: "f", locales: ["en", "de-$N"]) ` + typesDone + ` }`},
	{"EDIT", "f", `mutation { revert(forest: "f", revision: "$REVISION") ` + commitDone + ` }`},
	{"EDIT", "f", `mutation { openEditor(forest: "f") ` + editorDone + ` }`},
	{"EDIT", "f", `mutation { updateEditor(editor: "$EDITOR") ` + editorDone + ` }`},
	{"EDIT", "f", `mutation { mergeEditor(editor: "$EDITOR") ` + editorDone + ` }`},
	{"EDIT", "f", `mutation { commitEditor(editor: "$EDITOR") ` + commitDone + ` }`},
	{"EDIT", "f", `mutation { discardEditor(editor: "$EDITOR") ` + editorDone + ` }`},
	{"PUBLISH", "f", `mutation { publish(forest: "f") ` + commitDone + ` }`},
	{"PUBLISH", "f", `mutation { unpublish(forest: "f", nodes: [` + Ref("/page") + `]) ` + commitDone + ` }`},
	{"ADMIN", "f", `mutation { createToken(name: "t$N", role: READ, forest: "f") { id secret ` + problems + ` } }`},
	{"ADMIN", "", `mutation { createToken(name: "t$N", role: READ) { id secret ` + problems + ` } }`},
	{"ADMIN", "f", `mutation { revokeToken(id: "$TOKEN") { id ` + problems + ` } }`},
	{"PUBLISH", "f", `mutation { schedulePublish(forest: "f", at: "2999-01-01T00:00:00Z") ` + planDone + ` }`},
	{"PUBLISH", "f", `mutation { scheduleUnpublish(forest: "f", at: "2999-01-01T00:00:00Z", nodes: [` + Ref("/page") + `]) ` + planDone + ` }`},
	{"PUBLISH", "f", `mutation { cancelSchedule(forest: "f", id: "$SCHEDULE") ` + planDone + ` }`},
	{"ADMIN", "f", `mutation { createWebhook(forest: "f", url: "$RECEIVER") { webhook { ...Hook } secret ` + problems + ` } }`},
	{"ADMIN", "f", `mutation { deleteWebhook(forest: "f", id: "$WEBHOOK") { ` + problems + ` } }`},
}

// prepareWrite makes only what a row of writes needs, and returns the row's query and editor.
func prepareWrite(site Site, query string, n int, receiver string) (_, editor string) {
	fill := func(name string, create func() string) (id string) {
		if strings.Contains(query, name) {
			id = create()
			query = strings.ReplaceAll(query, name, id)
		}
		return id
	}
	if strings.Contains(query, "unpublish(") {
		site.Publish()
	}
	editor = fill("$EDITOR", func() string { return site.OpenEditor(Set("/page", fmt.Sprintf("{inEditor: %d}", n))).ID })
	revision := site.Edit(Set("/page", fmt.Sprintf("{n: %d}", n))).OK().String("edit.revision.id")
	fill("$REVISION", func() string { return revision })
	fill("$FOREST", func() string {
		return site.Mutate(`createForest(name: "spare%d") { forest { name } }`, n).String("result.forest.name")
	})
	fill("$TREE", func() string {
		return site.Mutate(`createTree(forest: "f", name: "spare%d") { nodes { name } }`, n).String("result.nodes.0.name")
	})
	if strings.Contains(query, "setVisibility(") {
		site.Mutate(`setVisibility(forest: "f", public: true) { forest { name } }`).OK()
	}
	fill("$TOKEN", func() string {
		return site.Mutate(`createToken(name: "spare", role: READ, forest: "f") { id }`).String("result.id")
	})
	fill("$SCHEDULE", func() string {
		return site.Mutate(`schedulePublish(forest: "f", at: "2999-01-01T00:00:00Z") { schedule { id } }`).String("result.schedule.id")
	})
	fill("$WEBHOOK", func() string {
		return site.Mutate(`createWebhook(forest: "f", url: %q) { webhook { id } }`, receiver).String("result.webhook.id")
	})
	return query, editor
}

func TestEachWriteNeedsItsRole(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("f", "/page")
		s.Admin.NewSite("other")
		all, n := callers(s, "f", "other"), 0
		receiver := idleReceiver(t)
		var editor string
		state := func() string {
			return site.Do(`query($e: ID!) { forests { name public revision { id } } tokens { id } editor(id: $e) { forest { revision { id } } }
				forest(name: "f", at: {branch: DRAFT}) { revision { id } editors { id } schedules { id state } webhooks { id } } }`, Vars{"e": editor}).Body
		}
		for _, w := range writes {
			var query string
			for _, c := range all {
				if n++; query == "" { // a write has landed: give the next something to change
					query, editor = prepareWrite(site, w.query, n, receiver)
				}
				before := state()
				response := c.Send(withFragments(strings.NewReplacer("$N", fmt.Sprint(n), "$RECEIVER", receiver).Replace(query)))
				allowed, codes, changed := c.has(w.role, w.forest), response.Codes(), state() != before
				refused := len(codes) == 1 && slices.Contains([]string{"UNAUTHENTICATED", "FORBIDDEN", "NOT_FOUND"}, codes[0])
				if changed != allowed || allowed && len(codes) > 0 || !allowed && !refused {
					t.Errorf("%v, allowed %t, changed %t: %s\n%.500s", c, allowed, changed, w.query, response.Body)
				}
				if changed {
					query = ""
				}
			}
		}
	})
}

func TestARevokedTokenStopsAtOnceAndForGood(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		s.Admin.NewSite("f", "/a")
		created := s.Admin.Do(`mutation { createToken(name: "Previews", role: PREVIEW, forest: "f", expires: "2999-01-01T00:00:00Z") { id secret } }`)
		secret := created.String("createToken.secret")
		NewClient(t, s.URL, secret).Site("f").HasPaths(Draft, "/a")
		if listed := s.Admin.Do("{ tokens { id name role forest expires } }").Body; !strings.Contains(listed, "Previews") || strings.Contains(listed, secret) {
			t.Errorf("tokens: %s", listed)
		}

		s.Admin.Do(fmt.Sprintf("mutation { revokeToken(id: %q) { userErrors { code } } }", created.String("createToken.id")))
		NewClient(t, s.URL, secret).Send("{ forests { name } }").Fails("UNAUTHENTICATED")
		NewClient(t, s.Restart().URL, secret).Send("{ forests { name } }").Fails("UNAUTHENTICATED")
	})
}

func TestAnUnknownTokenIsRefusedNotTreatedAsAnonymous(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		if got := NewClient(t, s.URL, AdminToken+"x").Send("{ forests { name } }").Fails("UNAUTHENTICATED"); got.Status != http.StatusUnauthorized {
			t.Errorf("status %d", got.Status)
		}
	})
}
