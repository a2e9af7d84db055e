package balance

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/cassandra"
)

const cacheBytes = 64 << 20

// recorder notes the token of every object that is read through it.
type recorder struct {
	*cassandra.Store
	mu     sync.Mutex
	tokens map[int64]bool
}

func (r *recorder) Get(ctx context.Context, forest uuid.UUID, keys []store.Key) ([][]byte, error) {
	for _, key := range keys {
		r.note(r.ObjectPartition(forest, key))
	}
	return r.Store.Get(ctx, forest, keys)
}

// note returns how many tokens there are now.
func (r *recorder) note(p cassandra.Partition) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tokens[p.Token] = true
	return len(r.tokens)
}

func withForests(ctx context.Context, data store.Store, do func(*forest.Session, []*forest.Info) error) error {
	service := forest.New(data, forest.Options{CacheSize: cacheBytes})
	defer service.Close()
	session, err := service.Operator(ctx, "")
	if err != nil {
		return err
	}
	forests, err := session.Forests(ctx)
	if err != nil {
		return err
	}
	return do(session, forests)
}

// Sample returns the tokens of about size keys, or of fewer if the drafts have no more: node versions, their node_id
// rows, and the blocks on the way to them. Tokens are hashes, so the first nodes of a walk are as good as any.
func Sample(ctx context.Context, data *cassandra.Store, size int) ([]int64, error) {
	r := &recorder{Store: data, tokens: map[int64]bool{}}
	err := withForests(ctx, r, func(session *forest.Session, forests []*forest.Info) error {
		for _, info := range forests {
			view, err := session.View(ctx, info.Name, forest.At{Branch: forest.Draft}, "")
			if err != nil {
				return err
			}
			err = view.Snapshot.Root().Walk(ctx, func(n *tree.Node, _ *tree.Content) error {
				if r.note(data.LatestPartition(info.ID, n.UUID)) >= size {
					return errEnough
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	return slices.Collect(maps.Keys(r.tokens)), nil
}

var errEnough = errors.New("the sample is complete")

// Row is where one row of a node is.
type Row struct {
	Forest   string   `json:"forest"`
	Table    string   `json:"table"`
	Key      string   `json:"key"`
	Token    int64    `json:"token,string"`
	Replicas []string `json:"replicas"`
}

// Locate returns the node_id row and the latest version's row of a node, in every forest that has or had it.
func Locate(ctx context.Context, data *cassandra.Store, ring *cassandra.Ring, node uuid.UUID) (rows []Row, err error) {
	err = withForests(ctx, data, func(_ *forest.Session, forests []*forest.Info) error {
		for _, info := range forests {
			latest, err := data.Latest(ctx, info.ID, node)
			if err != nil {
				return err
			} else if latest.Seq == 0 {
				continue
			}
			version := store.Key{UUID: node, Hash: latest.Version}
			for _, p := range []cassandra.Partition{data.LatestPartition(info.ID, node), data.ObjectPartition(info.ID, version)} {
				row := Row{Forest: info.Name, Table: p.Table, Key: p.Key, Token: p.Token}
				for _, i := range ring.Replicas(p.Token) {
					row.Replicas = append(row.Replicas, ring.Members[i].Address)
				}
				rows = append(rows, row)
			}
		}
		return nil
	})
	if err == nil && rows == nil {
		err = fault.New(fault.NotFound, "no forest has had the node %s in its draft", node)
	}
	return rows, err
}
