package contenttype

import (
	"iter"
	"strings"

	"treecms/internal/tree"
	"treecms/store"
)

// Asset is an uploaded file, stored as its ID. It can be written as its address too.
var Asset = &Kind{Name: "Asset", key: textKey, conform: func(_ *Field, item string) (string, error) {
	id, ok := AssetOf(item)
	for id = range linkedAssets(item) {
		ok = true
	}
	if !ok {
		return "", expected("the ID of an uploaded asset", item)
	}
	return `"` + id.String() + `"`, nil
}}

// AssetOf reads a stored item of the Asset kind.
func AssetOf(item string) (store.Hash, bool) {
	text, _ := tree.Unquote(item)
	return store.ParseHash(text)
}

const assetRoute = "/assets/"

// linkedAssets yields the assets whose address, /assets/FOREST/ID, stands anywhere in a text.
func linkedAssets(text string) iter.Seq[store.Hash] {
	const digits = 2 * len(store.Hash{})
	return func(yield func(store.Hash) bool) {
		for {
			var found bool
			if _, text, found = strings.Cut(text, assetRoute); !found {
				return
			}
			_, rest, _ := strings.Cut(text[:min(len(text), 3*tree.MaxName+1+digits)], "/")
			if id, ok := store.ParseHash(rest[:min(len(rest), digits)]); ok && !yield(id) {
				return
			}
		}
	}
}

// Assets returns the assets that a node's fields use, some perhaps twice.
func (s *Schema) Assets(fields tree.Fields) (ids []store.Hash) {
	for _, attr := range fields.Attrs {
		for id := range linkedAssets(attr.Value) {
			ids = append(ids, id)
		}
	}
	if t := s.NodeType(fields.Type); t != nil {
		_ = t.links(fields, func(f *Field, item string) error { // this never fails
			if id, ok := AssetOf(item); ok && f.Kind == Asset {
				ids = append(ids, id)
			}
			return nil
		})
	}
	return ids
}
