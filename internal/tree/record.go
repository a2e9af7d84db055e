package tree

import (
	"context"
	"strings"

	"github.com/google/uuid"

	"treecms/internal/codec"
	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/store"
	"treecms/store/cache"
	"treecms/store/loader"
)

// inlineContent is the largest content that a node with children holds in its own record. Larger content
// gets a block, so that editing a descendant does not copy it. A leaf always holds its content.
const inlineContent = 256

// ID is a NodeID: one version of one node, and so of its whole subtree.
type ID struct {
	UUID    uuid.UUID
	Version store.Hash
}

// ParseID reads what ID.String writes.
func ParseID(text string) (ID, error) {
	left, right, _ := strings.Cut(text, "@")
	id, err := uuid.Parse(left)
	version, ok := store.ParseHash(right)
	if err != nil || !ok {
		return ID{}, fault.New(fault.BadRequest, "a NodeID is a UUID, then @, then a version of 40 hexadecimal digits")
	}
	return ID{id, version}, nil
}

func (id ID) String() string { return id.UUID.String() + "@" + id.Version.String() }

// record is a row of the node table.
type record struct {
	uuid     uuid.UUID
	size     int          // nodes in the subtree, this one included
	heights  []int        // how many children have each height, so that depth is known without a walk
	children *ordmap.Page // order key -> link
	names    store.Hash   // folded name -> order key
	block    store.Hash   // the content, unless it is inline
	inline   *Content
}

var emptyRoot = &record{uuid: RootUUID, size: 1, inline: newContent(Fields{}, Stamp{}, 0, store.Hash{}, 0)}

func (r *record) Weight() int {
	weight := 128 + 8*len(r.heights) + r.children.Weight()
	if r.inline != nil {
		weight += r.inline.Weight()
	}
	return weight
}

func (r *record) encode() []byte {
	var inline string
	if r.inline != nil {
		inline = r.inline.encoded
	}
	w := codec.Begin(codec.Node, 80+len(inline)+len(r.children.Encoded())).UUID(r.uuid).Int(r.size).Int(len(r.heights))
	for _, n := range r.heights {
		w = w.Int(n)
	}
	return w.Text(r.children.Encoded()).Hash(r.names).Hash(r.block).Text(inline)
}

func decodeRecord(data string) (cache.Value, error) {
	r, err := codec.Open(codec.Node, data)
	if err != nil {
		return nil, err
	}
	rec := &record{uuid: r.UUID(), size: r.Int(), heights: make([]int, r.Count())}
	for i := range rec.heights {
		rec.heights[i] = r.Int()
	}
	if rec.children, err = ordmap.ParsePage(r.Text()); err != nil {
		return nil, err
	}
	rec.names, rec.block = r.Hash(), r.Hash()
	if inline := r.Text(); rec.block.IsZero() {
		if rec.inline, err = parseContent(inline); err != nil {
			return nil, err
		}
	}
	return rec, r.Close()
}

func loadRecord(ctx context.Context, l *loader.Loader, id ID) (*record, error) {
	if id == (ID{UUID: RootUUID}) {
		return emptyRoot, nil
	}
	rec, err := loader.Load[*record](ctx, l, store.Key{UUID: id.UUID, Hash: id.Version}, decodeRecord)
	if err == nil && rec.uuid != id.UUID {
		return nil, loader.Missing(id.Version)
	}
	return rec, err
}

func (r *record) content(ctx context.Context, l *loader.Loader) (*Content, error) {
	if r.inline != nil {
		return r.inline, nil
	}
	return loader.Load[*Content](ctx, l, store.Key{Hash: r.block}, func(data string) (cache.Value, error) { return parseContent(data) })
}

// link is a parent's entry for one child.
type link struct {
	ID
	Name   string
	key    string // the position, a zero byte and the UUID
	size   int
	height int
}

func orderKey(position string, id uuid.UUID) string { return position + "\x00" + string(id[:]) }

func splitKey(key string) (position string, id uuid.UUID) {
	cut := len(key) - len(id)
	copy(id[:], key[cut:])
	return key[:cut-1], id
}

func (k *link) position() string {
	position, _ := splitKey(k.key)
	return position
}

func (k *link) value() string {
	return string(make(codec.Writer, 0, 32+len(k.Name)).Hash(k.Version).Int(k.size).Int(k.height).Raw(k.Name))
}

// hasName reports whether a parent's entry has exactly a name.
func hasName(e ordmap.Entry, name string) bool {
	if !strings.HasSuffix(e.Value, name) {
		return false
	}
	var k link
	k.parse(e)
	return k.Name == name
}

func (k *link) parse(e ordmap.Entry) {
	r := codec.Read(e.Value)
	k.key = e.Key
	_, k.UUID = splitKey(e.Key)
	k.Version, k.size, k.height = r.Hash(), r.Int(), r.Int()
	k.Name = r.Rest()
}
