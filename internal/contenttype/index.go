package contenttype

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/loader"
)

// The Index map has five kinds of key. Each ends in the UUID of the node that it comes from, and has no value.
const (
	fieldsPrefix    = "i" // an index's ID, a locale, and the key of a value for each of its fields
	referencePrefix = "r" // the UUID of a node that it refers to
	assetPrefix     = "s" // the ID of an asset that it uses
	aliasPrefix     = "a" // the hash of a folded path that redirects to it
	heldPrefix      = "h" // nothing more: it has the HeldField
)

// AliasesField is the attribute, on a node of any type, that lists other paths in its tree which redirect to it.
const AliasesField = "_aliases"

// HeldField is the attribute, on a node of any type, that says why it is published only when it is named.
const HeldField = "_held"

// maxKey is how many bytes of one value's key an index holds and a list is ordered by.
const maxKey = 256

// The built-in fields that lists can use beside the declared ones.
var (
	parentField = &Field{Name: "_parent", Kind: Reference, builtin: func(n tree.State) string { return quoteUUID(n.Parent) }}
	// UpdatedAt is when a node's own content last changed.
	UpdatedAt = &Field{Name: "_updatedAt", Kind: DateTime, builtin: func(n tree.State) string { return quoteTime(n.Content.Time) }}
)

// QueryField is Field, with _parent and _updatedAt too.
func (t *Type) QueryField(name string) *Field {
	for _, f := range []*Field{parentField, UpdatedAt} {
		if f.Name == name {
			return f
		}
	}
	return t.Field(name)
}

// index orders a type's nodes by some fields, and then by UUID. If any is localized, it does so for each locale,
// by the values that a reader sees there.
type index struct {
	id        string
	fields    []*Field
	localized bool
	unique    bool
}

func (t *Type) addIndex(fields []*Field) *index {
	definition := []byte(t.Name)
	for _, f := range fields {
		definition = append(append(definition, ' '), f.Name...)
	}
	hash := store.Sum(definition)
	id := fieldsPrefix + string(hash[:6])
	if i := slices.IndexFunc(t.indexes, func(other *index) bool { return other.id == id }); i >= 0 {
		return t.indexes[i]
	}
	x := &index{id: id, fields: fields, localized: slices.ContainsFunc(fields, func(f *Field) bool { return f.Localized })}
	t.indexes = append(t.indexes, x)
	return x
}

// prefix returns the start of the index's keys for readers with a chain of locales.
func (x *index) prefix(chain []string) string {
	if x.localized && len(chain) > 0 {
		return x.id + chain[0] + "\x00"
	}
	return x.id + "\x00"
}

// The first byte of a value's key. No value sorts before all values.
const (
	absentTag  = "\x01"
	presentTag = "\x02"
)

// appendKey appends the key of an item, or of no value for "". Only text can be longer than maxKey; cut to
// that length, its key is still no prefix of another.
func (f *Field) appendKey(out []byte, item string) []byte {
	if item == "" {
		return append(out, absentTag...)
	}
	start := len(out)
	out = f.Kind.key(append(out, presentTag...), item)
	return out[:min(len(out), start+maxKey)]
}

// chains returns a chain for each locale that the index is kept in.
func (s *Schema) chains(x *index) [][]string {
	chains := [][]string{nil}
	if x.localized {
		for _, locale := range s.Locales[1:] {
			chain, _ := s.Locales.Chain(locale)
			chains = append(chains, chain)
		}
	}
	return chains
}

// stems returns a node's keys in one locale of an index, without the UUID.
func (x *index) stems(node tree.State, chain []string) []string {
	stems := []string{x.prefix(chain)}
	for _, f := range x.fields {
		items := f.Items(f.Value(node, chain))
		if len(items) == 0 {
			items = []string{""}
		}
		longer := make([]string, 0, len(stems)*len(items))
		for _, stem := range stems {
			for _, item := range items {
				longer = append(longer, string(f.appendKey(append(make([]byte, 0, 64), stem...), item)))
			}
		}
		stems = longer
	}
	return stems
}

// stems returns all of a node's keys without its UUID, sorted.
func (s *Schema) stems(node tree.State) []string {
	if node.Content == nil {
		return nil
	}
	var stems []string
	for _, attr := range node.Content.Attrs {
		for id := range linkedAssets(attr.Value) {
			stems = append(stems, assetPrefix+string(id[:]))
		}
		if attr.Name == HeldField && attr.Value != "null" {
			stems = append(stems, heldPrefix)
		}
		if attr.Name == AliasesField {
			items, _ := splitList(attr.Value)
			for _, item := range items {
				if path, ok := tree.Unquote(item); ok {
					stems = append(stems, aliasStem(path))
				}
			}
		}
	}
	if t := s.NodeType(node.Content.Type); t != nil {
		stems = s.appendStems(stems, t.indexes, node)
		_ = t.links(node.Content.Fields, func(f *Field, item string) error { // this never fails
			stems = append(stems, f.linkStem(item))
			return nil
		})
	}
	return sorted(stems)
}

func sorted(stems []string) []string {
	slices.Sort(stems)
	return slices.Compact(stems)
}

func (s *Schema) appendStems(stems []string, indexes []*index, node tree.State) []string {
	for _, x := range indexes {
		for _, chain := range s.chains(x) {
			stems = append(stems, x.stems(node, chain)...)
		}
	}
	return stems
}

// indexesNotIn returns the indexes of a type that another schema, which has the type too, lacks or keeps in other locales.
func (s *Schema) indexesNotIn(other *Schema, name string) []*index {
	return slices.DeleteFunc(slices.Clone(s.Type(name).indexes), func(x *index) bool {
		return slices.ContainsFunc(other.Type(name).indexes, func(theirs *index) bool { return theirs.id == x.id }) &&
			(!x.localized || slices.Equal(s.Locales, other.Locales))
	})
}

// sameStems reports whether an edit has surely left a node's keys alone, which is quicker to see than the keys are to make.
func (s *Schema) sameStems(before, after tree.State) bool {
	if before.Content == nil || after.Content == nil || before.Parent != after.Parent ||
		before.Content.Type != after.Content.Type || len(before.Content.Attrs) != len(after.Content.Attrs) {
		return false
	}
	t := s.NodeType(after.Content.Type)
	keyed := func(f *Field) bool {
		return f != nil && (f.Kind == Reference || f.Kind == Asset || f.Kind == Embedded ||
			slices.ContainsFunc(t.indexes, func(x *index) bool { return slices.Contains(x.fields, f) }))
	}
	for i, old := range before.Content.Attrs {
		if now := after.Content.Attrs[i]; now != old && (now.Name != old.Name || now.Name == AliasesField || now.Name == HeldField || t != nil && keyed(t.Field(now.Name)) ||
			strings.Contains(old.Value, assetRoute) || strings.Contains(now.Value, assetRoute)) {
			return false
		}
	}
	return t == nil || !keyed(UpdatedAt)
}

// links calls each for every reference and every item of an Asset field, embedded ones too.
func (t *Type) links(fields tree.Fields, each func(f *Field, item string) error) error {
	return t.visit(fields, func(f *Field, value string) error {
		if f.Kind == Reference || f.Kind == Asset {
			for _, item := range f.Items(value) {
				if err := each(f, item); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (f *Field) linkStem(item string) string {
	if f.Kind == Asset {
		id, _ := AssetOf(item)
		return assetPrefix + string(id[:])
	}
	return referenceStem(referenceOf(item))
}

func referenceStem(target uuid.UUID) string { return referencePrefix + string(target[:]) }

func aliasStem(path string) string {
	hash := store.Sum([]byte(tree.Fold(strings.Join(tree.SplitPath(path), "/"))))
	return aliasPrefix + string(hash[:])
}

func owner(key string) uuid.UUID { return uuid.UUID([]byte(key[len(key)-len(uuid.Nil):])) }

func openIndex(ctx context.Context, s *tree.Snapshot) (ordmap.Map, error) {
	return ordmap.Open(ctx, s.Loader, s.Index)
}

// nodesIn returns the nodes that a range of keys comes from.
func nodesIn(ctx context.Context, s *tree.Snapshot, r ordmap.Range) ([]*tree.Node, error) {
	m, err := openIndex(ctx, s)
	if err != nil {
		return nil, err
	}
	entries, err := m.List(ctx, r)
	if err != nil {
		return nil, err
	}
	return locate(ctx, s, entries)
}

// findAll returns the node that each entry comes from, or nil where the snapshot lacks it.
func findAll(ctx context.Context, s *tree.Snapshot, entries []ordmap.Entry) ([]*tree.Node, error) {
	return loader.Map(ctx, entries, func(ctx context.Context, e ordmap.Entry) (*tree.Node, error) { return s.Find(ctx, owner(e.Key)) })
}

// locate is findAll for entries of the snapshot's own index.
func locate(ctx context.Context, s *tree.Snapshot, entries []ordmap.Entry) ([]*tree.Node, error) {
	nodes, err := findAll(ctx, s, entries)
	if i := slices.Index(nodes, nil); i >= 0 {
		return nil, errStaleIndex(owner(entries[i].Key))
	}
	return nodes, err
}

// isShare reports whether so many nodes are more than one in every few of a snapshot. A walk of it all then beats finding each
// by its UUID, which jumps about two maps.
func isShare(ctx context.Context, s *tree.Snapshot, nodes, few int) (bool, error) {
	places, err := ordmap.Open(ctx, s.Loader, s.Places)
	return few*nodes > places.Len(), err
}

// sweep calls visit with groups of the nodes that a range of the index comes from, until it returns false. It finds them by
// a walk, which reads no leaf.
func sweep(ctx context.Context, s *tree.Snapshot, m ordmap.Map, r ordmap.Range, visit func([]*tree.Node) (bool, error)) error {
	const group = 2048
	entries, err := m.List(ctx, r)
	wanted := make(map[uuid.UUID]bool, len(entries))
	for _, e := range entries {
		wanted[owner(e.Key)] = true
	}
	for after, left, more := tree.Trail(nil), len(wanted), true; err == nil && more && left > 0; {
		var nodes []*tree.Node
		if nodes, err = s.Root().Descendants(ctx, 0, after, group); err != nil {
			return err
		} else if len(nodes) == 0 {
			return fault.New(fault.Corrupt, "the index names %d nodes that the forest lacks", left)
		}
		after = nodes[len(nodes)-1].TrailFrom(s.Root())
		nodes = slices.DeleteFunc(nodes, func(n *tree.Node) bool { return !wanted[n.UUID] })
		left -= len(nodes)
		more, err = visit(nodes)
	}
	return err
}

func countIn(ctx context.Context, s *tree.Snapshot, r ordmap.Range) (int, error) {
	m, err := openIndex(ctx, s)
	if err != nil {
		return 0, err
	}
	return m.Count(ctx, r)
}

// Referrers returns up to limit nodes that refer to a node, in order of UUID, from just after one or from the nil UUID.
func Referrers(ctx context.Context, n *tree.Node, after uuid.UUID, limit int) ([]*tree.Node, error) {
	r := ordmap.Prefix(referenceStem(n.UUID))
	r.From, r.Limit = ordmap.After(r.From+string(after[:])), limit
	return nodesIn(ctx, n.Snapshot(), r)
}

// CountReferrers returns how many nodes refer to a node.
func CountReferrers(ctx context.Context, n *tree.Node) (int, error) {
	return countIn(ctx, n.Snapshot(), ordmap.Prefix(referenceStem(n.UUID)))
}

// UsesAsset reports whether a node of the snapshot has the asset in a field, or its address in any attribute.
func UsesAsset(ctx context.Context, s *tree.Snapshot, id store.Hash) (bool, error) {
	count, err := countIn(ctx, s, ordmap.Prefix(assetPrefix+string(id[:])))
	return count > 0, err
}

// Redirect returns the node of a tree that has or once had a path, or else the first that lists it as an alias.
func Redirect(ctx context.Context, root *tree.Node, path string) (*tree.Node, error) {
	if n, err := root.Redirect(ctx, path); n != nil || err != nil {
		return n, err
	}
	r := ordmap.Prefix(aliasStem(path))
	r.Limit = 1000
	nodes, err := nodesIn(ctx, root.Snapshot(), r)
	for _, n := range nodes {
		if n.Tree().UUID == root.UUID {
			return n, nil
		}
	}
	return nil, err
}

// everyNode is the range of keys that has one for each node of the type.
func (t *Type) everyNode() ordmap.Range { return ordmap.Prefix(t.indexes[0].id) }

func errStaleIndex(id uuid.UUID) error {
	return fault.New(fault.Corrupt, "the index disagrees with node %s", id)
}
