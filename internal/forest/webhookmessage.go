package forest

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/google/uuid"

	"treecms/internal/ordmap"
	"treecms/internal/tree"
	"treecms/internal/webhook"
)

// MaxWebhookChanges bounds the list of changes in one message, in bytes. Many receivers refuse a body over 100 kB.
const MaxWebhookChanges = 64 << 10

// message describes a published revision, or returns nil if it changed nothing.
func (c *courier) message(ctx context.Context, revision *Revision) (*webhook.Message, error) {
	l := c.cursor.loader
	previous, err := loadRevision(ctx, l, revision.parent())
	if err != nil || previous.tree.Node == revision.tree.Node {
		return nil, err
	}
	changes := changedPaths{before: tree.Open(l, previous.tree), listed: map[uuid.UUID]bool{}, list: []json.RawMessage{}}
	err = changes.collect(ctx, tree.Open(l, revision.tree))
	truncated := errors.Is(err, errListFull)
	if err != nil && !truncated {
		return nil, err
	}
	body, err := json.Marshal(map[string]any{
		"type":      "revision.published",
		"timestamp": revision.Time,
		"data": map[string]any{
			"forest": c.ForestName, "revision": revision.ID.String(), "previous": previous.ID.String(), "sequence": revision.Seq,
			"changes": changes.list, "truncated": truncated,
		},
	})
	return &webhook.Message{ID: "msg_" + uuid.NewSHA1(c.ID, revision.ID[:]).String(), Body: body}, err
}

var errListFull = errors.New("the list of changes is full")

// changedPaths lists each node that changed or got another path, with where it was and where it is.
type changedPaths struct {
	before *tree.Snapshot
	listed map[uuid.UUID]bool
	list   []json.RawMessage
	bytes  int
}

func (c *changedPaths) collect(ctx context.Context, after *tree.Snapshot) error {
	for change, err := range tree.Diff(ctx, c.before, after, tree.Visible, nil) {
		if err != nil {
			return err
		} else if c.listed[change.UUID()] {
			continue
		}
		if err = c.add(change.Pair); err == nil && change.Kinds&(tree.Moved|tree.Renamed) != 0 {
			err = c.addBelow(ctx, change.After)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addBelow lists the descendants of a node whose path changed, which a diff skips.
func (c *changedPaths) addBelow(ctx context.Context, parent *tree.Node) error {
	const moreThanFit = MaxWebhookChanges / 64
	children, err := parent.Children(ctx, ordmap.Range{Limit: moreThanFit})
	for i := 0; i < len(children) && err == nil; i++ {
		pair := tree.Pair{After: children[i]}
		if pair.Before, err = c.before.Find(ctx, pair.UUID()); err == nil {
			err = c.add(pair)
		}
		if err == nil {
			err = c.addBelow(ctx, pair.After)
		}
	}
	return err
}

func (c *changedPaths) add(p tree.Pair) error {
	place := func(n *tree.Node) map[string]string {
		if n == nil {
			return nil
		}
		return map[string]string{"tree": n.Tree().Name, "path": n.Path()}
	}
	entry, err := json.Marshal(map[string]any{"uuid": p.UUID(), "before": place(p.Before), "after": place(p.After)})
	if err != nil {
		return err
	}
	if c.bytes += len(entry) + len(","); c.bytes > MaxWebhookChanges {
		return errListFull
	}
	c.listed[p.UUID()], c.list = true, append(c.list, entry)
	return nil
}
