package forest

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/internal/tree"
	"treecms/store/loader"
)

// Limits on one request.
const (
	MaxNodes = 100_000 // read or returned
	MaxPage  = 10_000  // items in one page of a list
	MaxEdits = 10_000  // in one mutation
	MaxText  = 4096    // bytes in a commit message
)

// Session is one request: who is asking, and the one revision that it sees of each head. It is safe for
// concurrent use.
type Session struct {
	service *Service
	token   *auth.Token
	catalog atomic.Pointer[catalog]
	nodes   atomic.Int64
	down    atomic.Pointer[fault.Error]

	mu   sync.Mutex
	pins []pin
	room [1]pin // for pins, as most requests have one
}

type pin struct {
	head     *head
	revision *Revision
}

// Session starts a request for the holder of a secret, or for an anonymous caller if it is "".
func (s *Service) Session(ctx context.Context, secret string) (*Session, error) {
	session, err := s.sessionAs(ctx, nil)
	if err != nil || secret == "" {
		return session, err
	}
	id, hash := auth.Digest(secret)
	if err := session.authenticate(ctx, id, hash); err != nil {
		return nil, err
	}
	return session, nil
}

func (s *Session) authenticate(ctx context.Context, id, hash string) (err error) {
	if s.token, err = tokens.cached(ctx, s.catalog.Load(), id); err == nil && !s.token.Accepts(hash, time.Now()) {
		return fault.New(fault.Unauthenticated, "the token is unknown, revoked or expired")
	}
	return err
}

// Operator starts a request with every right, for someone who has the store itself. What it writes has the given author.
func (s *Service) Operator(ctx context.Context, author string) (*Session, error) {
	return s.sessionAs(ctx, &auth.Token{ID: "operator", Name: author, Role: auth.Admin})
}

func (s *Service) sessionAs(ctx context.Context, token *auth.Token) (*Session, error) {
	c, err := s.readCatalog(ctx)
	if err != nil {
		return nil, err
	}
	session := &Session{service: s, token: token}
	session.pins = session.room[:0]
	session.catalog.Store(c)
	return session, nil
}

// Token returns the caller's token, which is nil for an anonymous caller.
func (s *Session) Token() *auth.Token { return s.token }

// Spend counts nodes that the request reads or returns, and fails once they pass MaxNodes.
func (s *Session) Spend(nodes int) error {
	if s.nodes.Add(int64(nodes)) > MaxNodes {
		return fault.New(fault.LimitExceeded, "the request reads more than the limit of %d nodes: ask for less, in pages", MaxNodes)
	}
	return nil
}

// revision returns the revision of a head that this request sees.
func (s *Session) revision(ctx context.Context, h *head) (*Revision, error) {
	if revision := s.pin(h, nil); revision != nil {
		return revision, nil
	}
	// One request waits for a store that does not answer only once.
	if down := s.down.Load(); down != nil {
		return nil, down
	}
	revision, err := h.current(loader.Blocking(ctx))
	if fault.Is(err, fault.Unavailable) {
		s.down.Store(fault.From(err))
	}
	if err != nil {
		return nil, err
	}
	return s.pin(h, revision), nil
}

// pin returns the revision that is pinned for a head. If there is none, it pins the one offered.
func (s *Session) pin(h *head, offer *Revision) *Revision {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.pins {
		if p.head == h {
			return p.revision
		}
	}
	if offer != nil {
		s.pins = append(s.pins, pin{h, offer})
	}
	return offer
}

// write commits a job in the caller's name. Later reads of the session see it.
func (s *Session) write(ctx context.Context, h *head, j *job) (outcome, error) {
	if len(j.message) > MaxText {
		return outcome{}, fault.New(fault.LimitExceeded, "the message has %d bytes; the limit is %d", len(j.message), MaxText)
	}
	if j.author == "" {
		j.author = s.token.Name
	}
	result, err := h.commit(ctx, j)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pins = nil
	return result, err
}

// open returns a forest in which the caller has a role. To anyone who may not read a forest, it is the same as none.
func (s *Session) open(ctx context.Context, name string, need auth.Role) (*Info, error) {
	info, err := forests.cached(ctx, s.catalog.Load(), tree.Fold(name))
	switch {
	case err != nil:
		return nil, err
	case info != nil && s.role(info) >= need:
		return info, nil
	case need == auth.Read || s.token.RoleIn(uuid.Nil, false) >= need:
		return nil, fault.New(fault.NotFound, "there is no forest %.300q that you may read", name)
	default:
		return nil, s.token.Refusal(need)
	}
}

func (s *Session) role(info *Info) auth.Role { return s.token.RoleIn(info.ID, info.Public) }

// Need fails unless the caller has a role in at least one forest.
func (s *Session) Need(role auth.Role) error {
	if s.token == nil || s.token.Role < role {
		return s.token.Refusal(role)
	}
	return nil
}

// needServerAdmin fails unless the caller has the admin role on every forest.
func (s *Session) needServerAdmin() error {
	if s.token.RoleIn(uuid.Nil, false) < auth.Admin {
		return s.token.Refusal(auth.Admin)
	}
	return nil
}

// stillAuthentic fails if the caller's token was revoked or has expired since the session began.
func (s *Session) stillAuthentic(ctx context.Context) error {
	if s.token.Hash == "" { // the operator has no secret
		return nil
	}
	now, err := s.service.sessionAs(ctx, nil)
	if err != nil {
		return err
	}
	return now.authenticate(ctx, s.token.ID, s.token.Hash)
}
