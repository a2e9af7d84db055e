package apitest_test

import (
	"fmt"
	"testing"

	. "treecms/internal/apitest"
)

const (
	pageTypes    = `type Page { title: String @localized  note: String @localized  rank: Int }`
	renamedTypes = `type Page { heading: String @localized @renamed(from: "title")  note: String @localized  rank: Int }`
)

// twoPages returns a published site with pageTypes.
func twoPages(s *Server) Site {
	site := typedSite(s, pageTypes)
	site.Edit(AddTyped("/a", "Page", `{title: "A"}`), AddTyped("/b", "Page", `{title: "B", note: "N"}`), Translate("/a", "de", `{title: "A-de"}`)).OK()
	site.Publish()
	return site
}

// hasStored asserts what a node has in one locale, without fallback.
func hasStored(site Site, at, page, locale, want string) {
	site.Node(at, page, fmt.Sprintf("storedAttributes(locale: %q)", locale)).Has("storedAttributes", want)
}

func TestARenameKeepsValuesAndOldRevisionsKeepTheirTypes(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := twoPages(s)
		old := AtRevision(site.Revision(Draft))
		site.SetTypes(renamedTypes, "").OK().Has("result.impact", `{"rewritten": 2, "lost": 0, "losses": []}`)
		site.SetTypes(renamedTypes, "").OK().Has("result.revision", "null")
		site.Edit(Title("/a", "x")).Fails("INVALID").Says("title")
		site = s.Restart().Admin.Site("f")
		site.HasAttributes(Draft, "/b", `{"heading": "B", "note": "N"}`)
		hasStored(site, Draft, "/a", "de", `{"heading": "A-de"}`)
		for _, at := range []string{old, Published} {
			site.Forest(at, "contentTypes").Is("contentTypes", pageTypes)
			site.HasAttributes(at, "/a", `{"title": "A"}`)
		}
	})
}

func TestAVersionFromBeforeARenameCanBeRestored(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := twoPages(s)
		version := site.Node(Draft, "/a", "nodeID").String("nodeID")
		site.SetTypes(renamedTypes, "").OK()
		site.Edit(Set("/a", `{heading: "A2"}`)).OK()
		site.Edit(fmt.Sprintf("{restore: {nodeID: %q}}", version)).OK()
		site.HasAttributes(Draft, "/a", `{"heading": "A"}`)
	})
}

func TestTypesEnumValuesAndEmbeddedFieldsCanBeRenamed(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := typedSite(s, `type Page { tone: Tone  box: Box  next: Page } enum Tone { LOUD } type Box @embedded { text: String }`)
		site.Edit(AddTyped("/a", "Page", `{tone: "LOUD", box: {text: "T"}}`)).OK()
		site.Edit(AddTyped("/b", "Page", fmt.Sprintf("{next: %q}", site.UUID("/a")))).OK()
		site.SetTypes(`type Article @renamed(from: "Page") { tone: [Tone!]  box: Card  next: Article } enum Tone { BOLD @renamed(from: "LOUD") }
			type Card @embedded @renamed(from: "Box") { words: String @renamed(from: "text") }`, "").OK()
		site.Node(Draft, "/a", "type attributes referrers { nodes { path type } }").Has("", `{"type": "Article",
			"attributes": {"tone": ["BOLD"], "box": {"_type": "Card", "words": "T"}}, "referrers": {"nodes": [{"path": "/b", "type": "Article"}]}}`)
	})
}

func TestAChangeThatLosesValuesIsPreviewedAndNeedsConfirming(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := twoPages(s)
		before := site.Revision(Draft)
		for sdl, losses := range map[string]string{
			`type Page { title: String @localized }`:                              `[{"path": "/b", "field": "note", "locale": null}]`,
			`type Page { title: String @localized  note: Int }`:                   `[{"path": "/b", "field": "note", "locale": null}]`,
			`type Page { title: String  note: String }`:                           `[{"path": "/a", "field": "title", "locale": "de"}]`,
			`type Page { title: String @localized @check(max: 1)  note: String }`: `[{"path": "/a", "field": "title", "locale": "de"}]`,
		} {
			for _, arguments := range []string{"", "dryRun: true"} {
				site.SetTypes(sdl, arguments).Fails("DATA_LOSS").Has("result.impact.losses", losses)
			}
			site.SetTypes(sdl, "dryRun: true, allowDataLoss: true").OK().Has("result.impact.losses", losses).Has("result.revision", "null")
		}
		site.Forest(Draft, "revision { id }").Is("revision.id", before)

		change := site.SetTypes(`type Page { title: String @localized }`, "allowDataLoss: true").OK().Is("result.impact.lost", 1)
		site.HasAttributes(Draft, "/b", `{"title": "B"}`)
		site.HasAttributes(AtRevision(before), "/b", `{"title": "B", "note": "N"}`)
		site.Mutate(`revert(forest: "f", revision: %q) %s`, change.String("result.revision.id"), Merged).Clean()
		site.HasAttributes(Draft, "/b", `{"title": "B", "note": "N"}`)

		site.Edit(Set("/a", `{note: "N"}`)).OK()
		site.SetTypes(`type Page { title: String @localized  note: String @unique }`, "allowDataLoss: true").Fails("INVALID").Says("note", "@unique")
	})
}

func TestAPartialPublishNeverLeavesNodesThatDisagreeWithThePublishedTypes(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := twoPages(s)
		published := func(sdl, a, b string) {
			t.Helper()
			site.Forest(Published, "contentTypes").Is("contentTypes", sdl)
			site.HasAttributes(Published, "/a", a)
			site.HasAttributes(Published, "/b", b)
		}
		const wider = pageTypes + " type Extra { a: Int }"
		site.SetTypes(wider, "").OK()
		site.Edit(Title("/a", "A2"), Title("/b", "B2")).OK()
		site.PublishNodes("", "/a").OK()
		published(pageTypes, `{"title": "A2"}`, `{"title": "B", "note": "N"}`)
		site.PublishNodes("contentTypes: true").OK()
		published(wider, `{"title": "A2"}`, `{"title": "B", "note": "N"}`)

		site.SetTypes(renamedTypes, "").OK()
		site.PublishNodes("", "/a").OK()
		published(renamedTypes, `{"heading": "A2"}`, `{"heading": "B", "note": "N"}`)

		const narrower = `type Page { heading: String @localized  rank: Int! }`
		site.SetTypes(narrower, "allowDataLoss: true").OK()
		site.Edit(Set("/a", "{rank: 1}"), Set("/b", "{rank: 2}")).OK()
		site.PublishNodes("contentTypes: true", "/a").Fails("DATA_LOSS").Says("site:/b", "note")
		site.PublishNodes("contentTypes: true", "/b").Fails("INVALID").Says("site:/a", "rank", "required")
		published(renamedTypes, `{"heading": "A2"}`, `{"heading": "B", "note": "N"}`)
		site.PublishNodes("contentTypes: true", "/a", "/b").OK()
		published(narrower, `{"heading": "A2", "rank": 1}`, `{"heading": "B2", "rank": 2}`)
	})
}

func TestAPartialPublishAfterTwoFieldsSwapNamesKeepsTheirMeaning(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := twoPages(s)
		const swapped = `type Page { note: String @localized @renamed(from: "title")  title: String @localized @renamed(from: "note") }`
		site.SetTypes(swapped, "").OK()
		site.PublishNodes("", "/a").OK()
		site.PublishNodes("contentTypes: true").OK()
		site.HasAttributes(Published, "/a", `{"note": "A"}`)
		site.HasAttributes(Published, "/b", `{"note": "B", "title": "N"}`)
	})
}

func TestAPartialPublishAfterAChangeOfTheDefaultLocaleKeepsTheLanguagesApart(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := twoPages(s)
		site.SetLocales("de en", "").OK()
		site.Edit(Add("/c", `{title: "C-de"}`)).OK()
		site.PublishNodes("", "/c").OK()
		hasStored(site, Published, "/c", "de", `{"title": "C-de"}`)
		hasStored(site, Published, "/a", "en", `{"title": "A"}`)
	})
}

func TestEditsMergeAcrossAChangeOfTypes(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := twoPages(s)
		base := site.Revision(Draft)
		content := site.OpenEditor(Title("/a", "A2"), AddTyped("/c", "Page", `{title: "C"}`))
		late := site.OpenEditor(Set("/a", `{note: "late"}`))
		types := site.OpenEditor()
		site.SetTypes(renamedTypes, fmt.Sprintf("editor: %q", types.ID)).OK()
		site.Forest(Draft, "contentTypes").Is("contentTypes", pageTypes)
		site.Edit(AddTyped("/d", "Page", `{title: "D"}`)).OK()

		types.Commit().Clean()
		content.Commit().Clean()
		site.EditSince(base, Title("/b", "B2")).Clean()
		for page, want := range map[string]string{"/a": `{"heading": "A2"}`, "/b": `{"heading": "B2", "note": "N"}`, "/c": `{"heading": "C"}`, "/d": `{"heading": "D"}`} {
			site.HasAttributes(Draft, page, want)
		}

		// An edit of a field that has gone is not dropped in silence.
		site.SetTypes(`type Page { heading: String @localized @renamed(from: "title") }`, "allowDataLoss: true").OK()
		late.Commit().Fails("INVALID").Says("note", "site:/a")
		late.Edit(Set("/a", "{note: null}")).OK()
		late.Commit().Clean()
	})
}

func TestTwoChangesOfTheTypesConflictUntilOneIsChosen(t *testing.T) {
	const mine, both = pageTypes + " type Mine { a: Int }", renamedTypes + " type Mine { a: Int }"
	for _, c := range []struct{ name, resolution, types, attributes string }{
		{"theirs", "take: THEIRS", renamedTypes, `{"heading": "A2"}`},
		{"value", fmt.Sprintf("value: %q", both), both, `{"heading": "A2"}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			Run(t, func(t *testing.T, s *Server) {
				site := twoPages(s)
				editor, bare := site.OpenEditor(Title("/a", "A2")), site.OpenEditor()
				site.SetTypes(mine, fmt.Sprintf("editor: %q", bare.ID)).OK()
				site.SetTypes(mine, fmt.Sprintf("editor: %q", editor.ID)).OK()
				site.SetTypes(renamedTypes, "").OK()
				found := editor.Commit().Is("result.conflicts.0.kind", "CONTENT_TYPES")
				key := found.Is("result.conflicts.0.mine", mine).Is("result.conflicts.0.theirs", renamedTypes).String("result.conflicts.0.key")
				editor.Resolve(key, `value: "type {"`).Fails("INVALID").Says("line 1")
				bare.Resolve(bare.Commit().String("result.conflicts.0.key"), "take: MINE").Clean()
				site.HasAttributes(bare.At(), "/a", `{"title": "A"}`) // the rename is undone, and keeps its values
				editor.Resolve(key, c.resolution).Clean()
				editor.Commit().Clean()
				site.Forest(Draft, "contentTypes").Is("contentTypes", c.types)
				site.HasAttributes(Draft, "/a", c.attributes)
			})
		})
	}
}

func TestLocalesFallBackAndMergeEachOnItsOwn(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := twoPages(s)
		site.Edit(Add("/untyped", `{title: "A"}`), Translate("/untyped", "de", `{title: "A-de"}`)).OK()
		for _, page := range []string{"/a", "/untyped"} {
			swiss, german := site.OpenEditor(Translate(page, "de-ch", `{note: "CH"}`)), site.OpenEditor(Translate(page, "de", `{note: "DE"}`))
			rival := site.OpenEditor(Translate(page, "de", `{note: "other"}`))
			site.Edit(Set(page, `{note: "EN", rank: 1}`)).OK()
			swiss.Commit().Clean()
			german.Commit().Clean()
			rival.Commit().Is("result.conflicts.0.field", "note").Is("result.conflicts.0.locale", "de")
			for locale, want := range map[string]string{
				"de-CH": `{"attributes": {"title": "A-de", "note": "CH", "rank": 1}, "storedAttributes": {"note": "CH"}}`,
				"de-AT": `{"attributes": {"title": "A-de", "note": "DE", "rank": 1}, "storedAttributes": {"title": "A-de", "note": "DE"}}`,
				"fr":    `{"attributes": {"title": "A", "note": "EN", "rank": 1}, "storedAttributes": {"title": "A", "note": "EN", "rank": 1}}`,
			} {
				site.Do(fmt.Sprintf(`{ forest(name: "f", at: %s, locale: %q) { node(uuid: %q) { attributes storedAttributes } } }`, Draft, locale, site.UUID(page))).
					Has("forest.node", want)
			}
		}
		hasStored(site, Draft, "/b", "de", "{}")
		site.Send(`{ forest(name: "f") { trees { root { storedAttributes(locale: "fr") } } } }`).Fails("BAD_REQUEST").Says("de-CH")
	})
}

func TestChangingTheLocalesKeepsWhatReadersSee(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := twoPages(s)
		site.SetLocales("", "").Fails("INVALID")
		site.SetLocales("en fr", "").Fails("DATA_LOSS").Has("result.impact.losses", `[{"path": "/a", "field": "title", "locale": "de"}]`)
		site.SetLocales("de en", "").OK()
		site.Forest(Draft, "locales contentTypes").Is("locales", []string{"de", "en"}).Is("contentTypes", pageTypes)
		hasStored(site, Draft, "/a", "de", `{"title": "A-de"}`)
		hasStored(site, Draft, "/a", "en", `{"title": "A"}`)
		site.HasAttributes(Draft, "/b", `{"title": "B", "note": "N"}`)
	})
}

func TestTypesAndAssetsTakeEffectOnEveryServerAtOnce(t *testing.T) {
	one, two := twoServers(t)
	site, other, reader := twoPages(one), two.Admin.Site("f"), two.Anonymous.Site("f")
	other.Edit(Title("/a", "A2")).OK()
	reader.HasAttributes(Published, "/a", `{"title": "A"}`)
	site.SetTypes(renamedTypes, "").OK()
	other.Edit(Title("/a", "A3")).Fails("INVALID").Says("title")
	other.Edit(Set("/a", `{heading: "A3"}`)).OK()
	url := site.Show("/logo", logo)
	reader.Forest(Published, "contentTypes").Is("contentTypes", renamedTypes)
	reader.HasAttributes(Published, "/a", `{"heading": "A3"}`)
	reader.HTTP("GET", url, "").HasStatus(200)
	site.Unpublish("/logo").OK()
	reader.HTTP("GET", url, "").HasStatus(404)
}
