package apitest_test

import (
	"fmt"
	"testing"

	. "treecms/internal/apitest"
)

func TestASettingThatChangedSinceTheBaseIsNotOverwritten(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := twoPages(s)
		base := fmt.Sprintf("base: %q", site.Revision(Draft))
		template := func(name, source string) *Response {
			return site.Mutate("setTemplate(forest: %q, name: %q, source: %q, %s) { userErrors { code message path } }", site.Name, name, source, base)
		}
		// Changes to content and to other settings are no obstacle.
		site.Edit(Title("/a", "Later")).OK()
		site.SetTypes(renamedTypes, base).OK()
		site.SetLocales("en de fr", base).OK()
		template("default", "first").OK()
		template("Page", "first").OK()

		head := site.Revision(Draft)
		for _, arguments := range []string{", allowDataLoss: true", ", dryRun: true"} {
			site.SetTypes(pageTypes, base+arguments).Fails("STALE_RESOLUTION")
			site.SetLocales("en de", base+arguments).Fails("STALE_RESOLUTION")
		}
		template("default", "second").Fails("STALE_RESOLUTION")
		site.Forest(Draft, "revision { id }").Is("revision.id", head)
		site.SetLocales("en de", fmt.Sprintf("base: %q", head)).OK()
	})
}
