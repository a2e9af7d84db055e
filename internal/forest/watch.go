package forest

import (
	"context"
	"time"

	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/store"
)

// Watch is one subscriber's place in the history of a branch. It is not safe for concurrent use.
type Watch struct {
	service *Service
	token   *auth.Token
	info    *Info
	branch  Branch
	head    *head
	last    uint64 // the Seq that the subscriber has reached
}

// Watch follows a branch until ctx ends, from just after a revision or, if that is zero, from now.
//
// A caller without preview rights is given only the current revision. To them every `after` but the current one
// is the same, so that they cannot test whether an ID is in the history.
func (s *Session) Watch(ctx context.Context, forest string, branch Branch, after store.Hash) (*Watch, error) {
	info, err := s.open(ctx, forest, branch.readRole())
	if err != nil {
		return nil, fault.At(err, "forest")
	}
	h := s.service.head(info.ID, branch.head())
	start, err := h.fresh(ctx) // `after` may come from a server that is ahead of this one's lease
	if err != nil {
		return nil, err
	}
	w := &Watch{service: s.service, token: s.token, info: info, branch: branch, head: h, last: start.Seq}
	switch {
	case after.IsZero() || after == start.ID:
	case s.role(info) < auth.Preview:
		w.last--
	default:
		if start, err = s.service.ancestor(ctx, h.loader, start, after); err != nil {
			return nil, fault.At(err, "after")
		}
		w.last = start.Seq
	}
	h.follow(ctx, watchPace)
	s.service.catalog.follow(ctx, catalogPace)
	return w, nil
}

func (b Branch) readRole() auth.Role {
	if b == Draft {
		return auth.Preview
	}
	return auth.Read
}

// Next waits until a read on any server is sure to see the next revision, and returns its view, in a new session.
// It fails as soon as the caller may no longer read the branch.
func (w *Watch) Next(ctx context.Context) (*View, error) {
	var expired <-chan time.Time
	for {
		rights, known := w.service.catalog.feed.news.Load(), w.head.feed.news.Load()
		session, err := w.session(ctx)
		if err != nil {
			return nil, err
		} else if known.Seq > w.last {
			return w.advance(ctx, session, known)
		}
		if w.token != nil && !w.token.Expires.IsZero() {
			expired = time.After(time.Until(w.token.Expires))
		}
		select {
		case <-known.outdated:
		case <-rights.outdated:
		case <-expired:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-w.service.lifetime.Done():
			return nil, fault.New(fault.Unavailable, "the server is shutting down")
		}
	}
}

// session checks the subscriber's rights as they are now.
func (w *Watch) session(ctx context.Context) (*Session, error) {
	session, err := w.service.sessionAs(ctx, w.token)
	if err == nil && w.token != nil && w.token.Hash != "" { // an operator has no secret
		err = session.authenticate(ctx, w.token.ID, w.token.Hash)
	}
	if err != nil {
		return nil, err
	}
	info, err := session.open(ctx, w.info.Name, w.branch.readRole())
	if err == nil && info.ID != w.info.ID {
		err = fault.New(fault.NotFound, "the forest %q has been replaced by another", info.Name)
	}
	return session, err
}

func (w *Watch) advance(ctx context.Context, session *Session, known *news) (*View, error) {
	view, err := session.View(ctx, w.info.Name, At{Branch: w.branch}, "")
	if err != nil {
		return nil, err
	}
	if view.previews() && view.Seq() > w.last+1 {
		if f, err := view.floor(ctx); err != nil {
			return nil, err
		} else if w.last+1 < f.first(w.head.name) {
			return nil, fault.New(fault.NotFound, "the revisions that the subscriber has yet to get have been pruned")
		}
		next, err := known.atSeq(ctx, w.head.loader, w.last+1)
		if err != nil {
			return nil, err
		}
		if view, err = session.view(ctx, view.Info, At{Revision: next.ID}, next, ""); err != nil {
			return nil, err
		}
	}
	// The branch has moved again since the news, and the caller may see only where it is now.
	if view.Seq() > known.Seq && !w.head.outlastLease(ctx) {
		return nil, ctx.Err()
	}
	w.last = view.Seq()
	return view, nil
}
