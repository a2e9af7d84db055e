package forest

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/theme"
	"treecms/internal/tree"
	"treecms/store"
)

// templateSetting starts the name of each setting that holds a template.
const templateSetting = "template:"

// A bound on the length would make the compiled pattern take megabytes.
var templateName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)

const maxTemplateName = 100 // characters

// Template is one of a forest's own page templates.
type Template struct{ Name, Source string }

func isTemplate(setting tree.Attr) bool { return strings.HasPrefix(setting.Name, templateSetting) }

func templateOf(setting tree.Attr) Template {
	source, _ := tree.Unquote(setting.Value)
	return Template{strings.TrimPrefix(setting.Name, templateSetting), source}
}

// splitSettings returns a snapshot's templates, and its other settings.
func splitSettings(ctx context.Context, s *tree.Snapshot) (templates, others []tree.Attr, err error) {
	settings, err := s.Root().Content(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, setting := range settings.Attrs {
		if isTemplate(setting) {
			templates = append(templates, setting)
		} else {
			others = append(others, setting)
		}
	}
	return templates, others, nil
}

// Templates lists the view's templates by name. It needs preview rights.
func (v *View) Templates(ctx context.Context) ([]Template, error) {
	if err := v.needPreview(); err != nil {
		return nil, err
	}
	settings, _, err := splitSettings(ctx, v.Snapshot)
	list := make([]Template, len(settings))
	for i, setting := range settings {
		list[i] = templateOf(setting)
	}
	return list, err
}

// Template returns the source of a template to render the view with, or "".
func (v *View) Template(ctx context.Context, name string) (string, error) {
	settings, err := v.Snapshot.Root().Content(ctx)
	if err != nil {
		return "", err
	}
	source, _ := tree.Unquote(settings.Exact(templateSetting+name, ""))
	return source, nil
}

// SetTemplate sets a template in the draft or in an editor, or removes it if the source is blank.
// If base is set, the template must still be as it was at that revision.
func (s *Session) SetTemplate(ctx context.Context, forest string, editor uuid.UUID, base store.Hash, template Template) (*Result, error) {
	t, err := s.editTarget(ctx, forest, editor)
	if err != nil {
		return nil, err
	} else if !templateName.MatchString(template.Name) || utf8.RuneCountInString(template.Name) > maxTemplateName {
		return nil, fault.At(fault.New(fault.Invalid, "%.120q cannot name a template: give a content type's name, %q or %q",
			template.Name, theme.Default, theme.Layout), "name")
	}
	setting, message := tree.Attr{Name: templateSetting + template.Name}, "Remove the template "
	if strings.TrimSpace(template.Source) != "" {
		// Checking here keeps a bad template from holding up the commit queue.
		if _, err := theme.Compile(template.Name, template.Source); err != nil {
			return nil, fault.At(err, "source")
		}
		setting.Value, message = tree.Quote(template.Source), "Change the template "
	}
	return s.commit(ctx, t, &job{message: message + strconv.Quote(template.Name), build: func(ctx context.Context, c *commit) error {
		change := tree.Configure{Set: []tree.Attr{setting}}
		if err := s.service.unchangedSince(ctx, c, base, change); err != nil {
			return err
		}
		_, err := s.service.edit(ctx, c, change)
		return err
	}})
}

// checkTemplates refuses new settings with a template that does not compile, as a merge by lines can make one.
func (w *writer) checkTemplates(ctx context.Context, settings tree.Fields) error {
	known, _, err := splitSettings(ctx, w.base)
	for i := 0; i < len(settings.Attrs) && err == nil; i++ {
		if setting := settings.Attrs[i]; isTemplate(setting) && !slices.Contains(known, setting) {
			template := templateOf(setting)
			_, err = theme.Compile(template.Name, template.Source)
		}
	}
	return err
}

// sameTemplates reports whether two snapshots have the same templates.
func sameTemplates(ctx context.Context, a, b *tree.Snapshot) (bool, error) {
	first, _, err := splitSettings(ctx, a)
	if err != nil {
		return false, err
	}
	second, _, err := splitSettings(ctx, b)
	return slices.Equal(first, second), err
}

// graftSettings takes the source's types, its templates, both or neither.
func (w *writer) graftSettings(ctx context.Context, source *tree.Snapshot, withTypes, withTemplates bool) error {
	oldTemplates, oldTypes, err := splitSettings(ctx, w.base)
	if err != nil {
		return err
	}
	templates, types, err := splitSettings(ctx, source)
	if err != nil {
		return err
	}
	newTemplates, newTypes := !slices.Equal(templates, oldTemplates), !slices.Equal(types, oldTypes)
	switch {
	case (withTypes || !newTypes) && (withTemplates || !newTemplates):
		err = w.txn.GraftSettings(ctx, source)
	case withTypes && newTypes:
		_, err = w.txn.Apply(ctx, replacing(oldTypes, types))
	case withTemplates && newTemplates:
		_, err = w.txn.Apply(ctx, replacing(oldTemplates, templates))
	}
	if err != nil {
		return err
	}
	return w.reconfigure(ctx)
}

func replacing(old, wanted []tree.Attr) tree.Configure {
	var change tree.Configure
	for _, setting := range old {
		change.Set = append(change.Set, tree.Attr{Name: setting.Name, Locale: setting.Locale})
	}
	change.Set = append(change.Set, wanted...)
	return change
}

// usesAsset reports whether the view's content or one of its templates has an asset's address.
func (v *View) usesAsset(ctx context.Context, id store.Hash) (bool, error) {
	if used, err := contenttype.UsesAsset(ctx, v.Snapshot, id); used || err != nil {
		return used, err
	}
	templates, _, err := splitSettings(ctx, v.Snapshot)
	address := "/" + id.String()
	return slices.ContainsFunc(templates, func(setting tree.Attr) bool { return strings.Contains(setting.Value, address) }), err
}
