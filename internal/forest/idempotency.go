package forest

import (
	"context"
	"encoding/json"
	"time"

	"github.com/google/uuid"

	"treecms/internal/codec"
	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/store"
)

// keyLifetime is the least time for which an idempotency key is remembered. It is a day with an hour to
// spare for clocks.
const keyLifetime = 25 * time.Hour

// keyring is a head's idempotency keys, each mapped to the Seq of its revision. Keys commit together with
// what they guard, and expire a whole generation at a time.
type keyring struct {
	recent, older store.Hash
	since         uint64 // when recent began, in Unix seconds
}

// receipt is what a revision with an idempotency key keeps, to answer a repeat.
type receipt struct {
	request store.Hash
	nodes   []uuid.UUID
}

// idempotency is a job's key and the request that it came with. The zero value is no key.
type idempotency struct {
	key, request store.Hash
}

// keyOf scopes a key to its token, so that callers cannot collide.
func (s *Session) keyOf(key string, request ...any) idempotency {
	if key == "" || s.token == nil {
		return idempotency{}
	}
	data, _ := json.Marshal(request) // requests are plain data
	return idempotency{store.Sum([]byte(s.token.ID + "/" + key)), store.Sum(data)}
}

// replay returns the revision that already has the key, or nil. A key that is past its lifetime goes with its
// revision when that is pruned.
func (i idempotency) replay(ctx context.Context, s *Service, c *commit) (*Revision, error) {
	if i.key.IsZero() {
		return nil, nil
	}
	for _, generation := range []store.Hash{c.keys.recent, c.keys.older} {
		value, ok, err := ordmap.Lookup(ctx, c.loader, generation, string(i.key[:]))
		if err != nil {
			return nil, err
		} else if !ok {
			continue
		}
		r := codec.Read(value)
		f, err := s.floorOf(ctx, c.loader.Forest())
		if err != nil {
			return nil, err
		}
		earlier, err := f.atSeq(ctx, c.loader, c.parent, r.Uint())
		if earlier == nil {
			return nil, err
		} else if earlier.receipt.request != i.request {
			return nil, fault.New(fault.BadRequest, "this idempotency key was used for a different request")
		}
		c.nodes = earlier.receipt.nodes
		return earlier, nil
	}
	return nil, nil
}

// record adds the key to the commit, which then gets a revision even if it changes no content.
func (i idempotency) record(ctx context.Context, c *commit) (err error) {
	if i.key.IsZero() {
		return nil
	}
	if now := uint64(c.Time.Unix()); now-c.keys.since > uint64(keyLifetime.Seconds()) {
		c.keys = keyring{older: c.keys.recent, since: now}
	}
	c.receipt = receipt{i.request, c.nodes}
	entry := ordmap.Edit{Key: string(i.key[:]), Value: string(codec.Writer{}.Uint(c.Seq))}
	c.keys.recent, err = ordmap.Update(ctx, c.loader, c.keys.recent, []ordmap.Edit{entry})
	return err
}
