package transfer

import (
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/formatter"
	"github.com/vektah/gqlparser/v2/parser"

	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/tree"
)

// extend returns a forest's settings with what a source needs added. It changes and removes nothing.
func (s *Settings) extend(has *contenttype.Schema, inferred string) (tree.Fields, error) {
	locales := slices.Clone(has.Locales)
	for i, locale := range s.Locales {
		stored, err := locales.Stored(locale)
		switch chain, _ := locales.Chain(locale); {
		case i == 0 && !s.Guessed && (len(chain) > 0 || !sameLanguage(locale, locales[0])):
			return tree.Fields{}, fault.New(fault.Invalid, "the site's default locale is %s, but the forest's is %s; name the locales with --locales, or import into a new forest", locale, locales[0])
		case i > 0 && err != nil:
			locales = append(locales, locale)
		case i > 0 && stored == "":
			return tree.Fields{}, fault.New(fault.Invalid, "the site has translations into %s, which is the forest's default locale; name the locales with --locales", locale)
		}
	}
	sdl, err := extendTypes(has.SDL, s.Types)
	if err == nil {
		sdl, err = extendTypes(sdl, inferred)
	}
	list, _ := tree.Encode(locales) // strings can always be encoded
	settings := tree.Fields{}.With(tree.Attr{Name: contenttype.LocalesSetting, Value: list})
	if sdl != "" {
		settings = settings.With(tree.Attr{Name: contenttype.TypesSetting, Value: tree.Quote(sdl)})
	}
	return settings, err
}

// screenTypes keeps a publish from taking along changes to the settings that the source does not ask for.
func (p *planner) screenTypes(source *Settings) error {
	live := p.liveSchema
	if !p.Publish || !p.withTypes || live == nil || len(live.Types) == 0 || live.Same(p.bulk.Base.Schema) {
		return nil
	}
	settings, err := source.extend(live, p.inferred)
	var needed *contenttype.Schema
	if err == nil {
		needed, err = contenttype.Compile(settings)
	}
	if err != nil || !needed.Same(live) && !needed.Same(p.schema) {
		return fault.New(fault.Invalid, "--publish would also publish the draft's other changes to content types or locales; publish or undo them first, or import without it")
	}
	p.withTypes = !needed.Same(live)
	return nil
}

func sameLanguage(a, b string) bool {
	a, _, _ = strings.Cut(foldLocale(a), "-")
	b, _, _ = strings.Cut(foldLocale(b), "-")
	return a == b
}

// extendTypes adds to SDL the types, fields and @localized marks that only wanted has.
func extendTypes(sdl, wanted string) (string, error) {
	if strings.TrimSpace(sdl) == "" && wanted != "" {
		return wanted, nil
	} else if wanted == "" {
		return sdl, nil
	}
	var docs [2]*ast.SchemaDocument
	for i, text := range []string{sdl, wanted} {
		var err error
		if docs[i], err = parser.ParseSchema(&ast.Source{Input: text}); err != nil {
			return "", fault.New(fault.Invalid, "the content types cannot be read: %v", err)
		}
	}
	has, changed := docs[0], false
	for _, want := range docs[1].Definitions {
		own := has.Definitions.ForName(want.Name)
		if own == nil {
			has.Definitions, changed = append(has.Definitions, want), true
			continue
		}
		for _, field := range want.Fields {
			switch same, mark := own.Fields.ForName(field.Name), field.Directives.ForName("localized"); {
			case same == nil:
				own.Fields, changed = append(own.Fields, field), true
			case mark != nil && same.Directives.ForName("localized") == nil:
				same.Directives, changed = append(same.Directives, mark), true
			}
		}
	}
	if !changed {
		return sdl, nil
	}
	var out strings.Builder
	formatter.NewFormatter(&out, formatter.WithIndent("  "), formatter.WithComments()).FormatSchemaDocument(has)
	return out.String(), nil
}
