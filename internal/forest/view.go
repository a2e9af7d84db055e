package forest

import (
	"context"
	"time"

	"github.com/google/uuid"

	"treecms/internal/auth"
	"treecms/internal/contenttype"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/loader"
)

// Branch is one of a forest's two lines of history.
type Branch int

// The branches.
const (
	Published Branch = iota
	Draft
)

func (b Branch) head() string {
	if b == Draft {
		return draftHead
	}
	return publishedHead
}

// At chooses a view of a forest by at most one of its fields. The zero At is the published branch.
type At struct {
	Branch   Branch
	Editor   uuid.UUID
	Revision store.Hash
	Time     time.Time // the draft branch as it was then
}

// View is one revision of a forest, in one locale, as one caller may see it. All that its Snapshot reaches by
// path, UUID or walk may be shown to the caller; for versions, authors and history, use the view's methods.
type View struct {
	*Info
	At       At // what was asked for, with a Time turned into its Revision
	Snapshot *tree.Snapshot
	Schema   *contenttype.Schema
	Locale   string   // the forest's locale that is closest to the one asked for
	Chain    []string // the locales to pass to tree.Fields.Get

	session  *Session
	revision *Revision
}

// View opens a forest. It fails with fault.NotFound if there is no such forest, editor or revision.
func (s *Session) View(ctx context.Context, forest string, at At, locale string) (*View, error) {
	need := auth.Preview
	if at == (At{Revision: at.Revision}) {
		need = auth.Read
	}
	info, err := s.open(ctx, forest, need)
	if err != nil {
		return nil, err
	}
	revision, err := s.locate(ctx, info, at)
	if err != nil {
		return nil, err
	}
	if !at.Time.IsZero() {
		at = At{Revision: revision.ID}
	}
	return s.view(ctx, info, at, revision, locale)
}

func (s *Session) locate(ctx context.Context, info *Info, at At) (*Revision, error) {
	switch {
	case at.Editor != uuid.Nil:
		if _, err := s.editorIn(ctx, info, at.Editor); err != nil {
			return nil, err
		}
		return s.revision(ctx, s.service.editorHead(info.ID, at.Editor))
	case !at.Revision.IsZero() && s.role(info) >= auth.Preview:
		return s.findRevision(ctx, info, at.Revision)
	case !at.Time.IsZero():
		return s.draftAt(ctx, info, at.Time)
	}
	revision, err := s.revision(ctx, s.service.head(info.ID, at.Branch.head()))
	if err == nil && !at.Revision.IsZero() && at.Revision != revision.ID {
		return nil, s.token.Refusal(auth.Preview)
	}
	return revision, err
}

func (s *Session) view(ctx context.Context, info *Info, at At, revision *Revision, locale string) (*View, error) {
	return s.viewThrough(ctx, s.service.loader(info.ID), info, at, revision, locale)
}

func (s *Session) viewThrough(ctx context.Context, l *loader.Loader, info *Info, at At, revision *Revision, locale string) (*View, error) {
	v := &View{Info: info, At: at, Snapshot: tree.Open(l, revision.tree), session: s, revision: revision}
	var err error
	if v.Schema, err = s.service.schemaAt(ctx, revision, v.Snapshot); err != nil {
		return nil, err
	}
	return v, v.setLocale(locale)
}

func (v *View) setLocale(locale string) (err error) {
	if v.Chain, err = v.Schema.Locales.Chain(locale); len(v.Chain) > 0 {
		v.Locale = v.Chain[0]
	} else {
		v.Locale = v.Schema.Locales[0]
	}
	return err
}

// In returns the same view in another locale.
func (v *View) In(locale string) (*View, error) {
	other := *v
	return &other, other.setLocale(locale)
}

// Seq returns the place of the view's revision in its head's history, for a cursor to hand to AtLeast.
func (v *View) Seq() uint64 { return v.revision.Seq }

// AtLeast returns the view, unless it is of the published branch and older than a revision that the caller has
// seen on another server. Then it reads the head again, so that a client never goes backwards.
func (v *View) AtLeast(ctx context.Context, seq uint64) (*View, error) {
	if v.At != (At{}) || v.revision.Seq >= seq {
		return v, nil
	}
	revision, err := v.session.service.head(v.ID, publishedHead).fresh(loader.Blocking(ctx))
	if err != nil {
		return nil, err
	}
	return v.session.view(ctx, v.Info, v.At, revision, v.Locale)
}

// Session returns the request that opened the view.
func (v *View) Session() *Session { return v.session }

// Role returns the caller's role in the forest.
func (v *View) Role() auth.Role { return v.session.role(v.Info) }

func (v *View) previews() bool { return v.Role() >= auth.Preview }

func (v *View) needPreview() error {
	if !v.previews() {
		return v.session.token.Refusal(auth.Preview)
	}
	return nil
}

// branch returns the revision of a branch that the request sees.
func (v *View) branch(ctx context.Context, b Branch) (*Revision, error) {
	return v.session.revision(ctx, v.session.service.head(v.ID, b.head()))
}

// Status is how a node stands to the published branch.
type Status int

// The statuses.
const (
	StatusUnpublished Status = iota
	StatusPublished
	StatusChanged
)

// Status compares a node's own fields and place with the published branch or, for a published node, with the
// draft. Callers without preview rights are always told StatusPublished.
func (v *View) Status(ctx context.Context, n *tree.Node) (Status, error) {
	if !v.previews() {
		return StatusPublished, nil
	}
	other, absent := Published, StatusUnpublished
	if v.At == (At{}) {
		other, absent = Draft, StatusChanged
	}
	revision, err := v.branch(ctx, other)
	if err != nil {
		return 0, err
	}
	twin, err := tree.Open(v.Snapshot.Loader, revision.tree).Find(ctx, n.UUID)
	if twin == nil {
		return absent, err
	}
	kinds, err := tree.Pair{Before: twin, After: n}.Kinds(ctx)
	if kinds&tree.Visible != 0 {
		return StatusChanged, err
	}
	return StatusPublished, err
}
