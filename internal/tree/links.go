package tree

import (
	"strings"
	"time"

	"github.com/google/uuid"

	"treecms/internal/ordmap"
	"treecms/store"
)

// Part says what an object is to whatever links to it, and so what it links to in turn.
type Part uint8

// The parts of a snapshot.
const (
	MapPart Part = iota // a page of a map whose values name no object
	childrenPart
	pastPart
	recordPart
	contentPart
	// OtherParts is the first number that other packages may give to parts of their own.
	OtherParts
)

// Link leads from one stored object to another.
type Link struct {
	Key  store.Key
	Part Part
	// Weak is for a node's earlier or removed version. That may be missing, and so may anything below it.
	Weak bool

	owner uuid.UUID // the node that a content belongs to
}

// Follow calls visit with a snapshot's first links. Some may have the zero hash.
func (r Roots) Follow(visit func(Link)) {
	visit(Link{Key: store.Key{Hash: r.Past}, Part: pastPart})
	visit(Link{Key: store.Key{Hash: r.Index}})
	visit(Link{Key: store.Key{Hash: r.Places}})
	visit(ID{RootUUID, r.Node}.asLink(false))
}

func (id ID) asLink(weak bool) Link {
	return Link{Key: store.Key{UUID: id.UUID, Hash: id.Version}, Part: recordPart, Weak: weak}
}

// Follow calls visit with the links in the object that k leads to. It leaves out the versions that were replaced or
// removed at a time that is forgotten.
func (k Link) Follow(data string, forgotten func(time.Time) bool, visit func(Link)) error {
	followContent := func(owner uuid.UUID, c *Content) {
		if c != nil && !forgotten(c.Time) {
			visit(ID{owner, c.Previous}.asLink(true))
		}
	}
	switch k.Part {
	case recordPart:
		value, err := decodeRecord(data)
		if err != nil {
			return err
		}
		rec := value.(*record)
		followContent(rec.uuid, rec.inline)
		visit(Link{Key: store.Key{Hash: rec.block}, Part: contentPart, owner: rec.uuid})
		visit(Link{Key: store.Key{Hash: rec.names}})
		followPage(rec.children, childrenPart, forgotten, visit)
		return nil
	case contentPart:
		content, err := parseContent(data)
		followContent(k.owner, content)
		return err
	default:
		page, err := ordmap.ParsePage(data)
		followPage(page, k.Part, forgotten, visit)
		return err
	}
}

func followPage(page *ordmap.Page, part Part, forgotten func(time.Time) bool, visit func(Link)) {
	for hash := range page.Pages() {
		visit(Link{Key: store.Key{Hash: hash}, Part: part})
	}
	if part == MapPart {
		return
	}
	for e := range page.Entries() {
		if part == childrenPart {
			var child link
			child.parse(e)
			visit(child.asLink(false))
		} else if id, isGrave := strings.CutPrefix(e.Key, gravePrefix); isGrave {
			if g := parseGrave(e.Value); !forgotten(g.stamp.Time) {
				visit(ID{uuid.UUID([]byte(id)), g.version}.asLink(true))
			}
		}
	}
}
