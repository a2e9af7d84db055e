package transfer

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"treecms/internal/asset"
	"treecms/internal/contenttype"
	"treecms/internal/tree"
	"treecms/store"
)

var quotedUUID = regexp.MustCompile(`"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"`)

// prepare uploads a page's files, and gives it the fields that its node would store. node is nil for a new page.
func (p *planner) prepare(ctx context.Context, page *Page, node *tree.Node) (err error) {
	page.Attrs = slices.Clone(page.Attrs)
	for i := range page.Attrs {
		page.Attrs[i].Value = p.readdress(page.Attrs[i].Value)
	}
	for _, upload := range page.Uploads {
		address, err := p.upload(ctx, upload)
		if err != nil {
			return err
		} else if !upload.Loose {
			page.Fields = page.With(tree.Attr{Name: FileAttribute, Locale: upload.Locale, Value: tree.Quote(address)})
		}
	}
	if len(p.schema.Locales) > 1 {
		for i := range page.Attrs {
			if page.Attrs[i].Locale, err = p.schema.Locales.Stored(page.Attrs[i].Locale); err != nil {
				return err
			}
		}
		page.Fields = tree.Fields{Type: page.Type}.With(page.Attrs...)
	}
	if page.Type == "" && node != nil {
		content, err := node.Content(ctx)
		if err != nil {
			return err
		}
		page.Type = content.Type
	}
	if p.typed {
		if name := page.inferredType(); p.schema.NodeType(name) != nil {
			page.Type = name
		}
	}
	if t := p.schema.NodeType(page.Type); t != nil {
		page.Fields, err = p.fit(*page, t)
	} else {
		page.Fields, err = p.schema.Conform(page.Fields)
	}
	return err
}

// readdress makes a value name the forest's own assets, and the nodes that pages became under other UUIDs.
func (p *planner) readdress(value string) string {
	if p.assetsFrom != "" {
		value = strings.ReplaceAll(value, p.assetsFrom, assetsOf(p.bulk.Base.Name))
	}
	if len(p.renumbered) == 0 {
		return value
	}
	return quotedUUID.ReplaceAllStringFunc(value, func(text string) string {
		if id, ok := p.renumbered[uuid.MustParse(text[1:len(text)-1])]; ok {
			return tree.Quote(id.String())
		}
		return text
	})
}

// assetsOf returns what the addresses of a forest's assets start with.
func assetsOf(forest string) string {
	return strings.TrimSuffix(asset.Path(forest, store.Hash{}), store.Hash{}.String())
}

func (p *planner) upload(ctx context.Context, upload Upload) (string, error) {
	file, err := upload.Open()
	if err != nil {
		return "", err
	}
	defer file.Close()
	if p.DryRun && p.draft.Places.IsZero() { // an empty forest has nothing to compare the address with
		return asset.Path(p.Forest, store.Hash{}), nil
	}
	return p.bulk.Upload(ctx, file)
}

// fit gives a page's values the names and the kinds of a type's fields. What has no place goes into otherFields,
// if the type has that, and is an error otherwise.
func (p *planner) fit(page Page, t *contenttype.Type) (tree.Fields, error) {
	fitted := tree.Fields{Type: t.Name, Attrs: make([]tree.Attr, 0, len(page.Attrs))}
	others, spare := map[string]map[string]json.RawMessage{}, t.Field(otherFields)
	if spare != nil && spare.Kind != contenttype.JSON {
		spare = nil
	}
	for _, attr := range page.Attrs {
		renamed := attr
		field := t.Field(attr.Name)
		if field == nil || field == spare && !p.exported {
			field = t.Field(fieldName(attr.Name))
		}
		if field != nil && !strings.HasPrefix(attr.Name, "_") {
			renamed.Name, renamed.Value = field.Name, widen(field, attr.Value)
			if attr.Locale != "" && !field.Localized && attr.Value == page.Exact(attr.Name, "") {
				continue
			}
		}
		one, err := p.schema.Conform(tree.Fields{Type: t.Name, Attrs: []tree.Attr{renamed}})
		taken := renamed.Name != attr.Name && (page.Exact(renamed.Name, attr.Locale) != "" ||
			slices.ContainsFunc(fitted.Attrs, func(a tree.Attr) bool { return a.Name == renamed.Name && a.Locale == attr.Locale }))
		switch {
		case err == nil && !taken && (field != nil || spare == nil || attr.Name != otherFields):
			fitted.Attrs = append(fitted.Attrs, one.Attrs...)
		case spare == nil:
			return p.schema.Conform(page.Fields)
		case others[attr.Locale] == nil:
			others[attr.Locale] = map[string]json.RawMessage{}
			fallthrough
		default:
			others[attr.Locale][attr.Name] = json.RawMessage(attr.Value)
		}
	}
	for locale, values := range others {
		value, _ := tree.Encode(values) // they are JSON
		fitted.Attrs = append(fitted.Attrs, tree.Attr{Name: otherFields, Locale: locale, Value: value})
	}
	if len(others) > 0 {
		p.note(page, "values that no field of its type can hold are in "+otherFields, false)
	}
	return tree.Fields{Type: t.Name}.With(fitted.Attrs...), nil
}

// widen makes a number text, as it was written, and a value a list of one, where a field wants that.
func widen(field *contenttype.Field, value string) string {
	text := func(item string) string {
		if field.Kind == contenttype.String && (item[0] == '-' || item[0] >= '0' && item[0] <= '9') {
			return `"` + item + `"`
		}
		return item
	}
	switch {
	case !field.List || value == "null":
		return text(value)
	case value[0] != '[':
		return "[" + text(value) + "]"
	}
	items := field.Items(value)
	for i := range items {
		items[i] = text(items[i])
	}
	return "[" + strings.Join(items, ",") + "]"
}
