package forest

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"time"

	"github.com/google/uuid"

	"treecms/internal/auth"
	"treecms/internal/codec"
	"treecms/internal/fault"
	"treecms/internal/tree"
	"treecms/store"
)

// MaxPreviewLife is the longest that a preview link can last.
const MaxPreviewLife = 30 * 24 * time.Hour

// previewSecrets holds the one secret that signs every link of a store.
const previewSecrets = table[string]("preview-secret")

const signatureSize = 16

var keyEncoding = base64.RawURLEncoding.Strict()

// PreviewLink opens one view of one forest to whoever has its key. Nothing of it is stored.
type PreviewLink struct {
	Key     string
	Forest  string
	Expires time.Time
}

// grant is what a key says. With neither an editor nor a revision, it is for the draft branch.
type grant struct {
	token   string
	at      At
	expires time.Time
}

func (g grant) encode() []byte {
	var view []byte
	if g.at.Editor != uuid.Nil {
		view = g.at.Editor[:]
	} else if !g.at.Revision.IsZero() {
		view = g.at.Revision[:]
	}
	return codec.Writer{}.Text(g.token).Time(g.expires).Text(string(view))
}

func parseGrant(data []byte) grant {
	r := codec.Read(string(data))
	g := grant{token: r.Text(), expires: r.Time()}
	switch view := []byte(r.Text()); len(view) {
	case len(uuid.Nil):
		g.at.Editor = uuid.UUID(view)
	case len(store.Hash{}):
		g.at.Revision = store.Hash(view)
	default:
		g.at.Branch = Draft
	}
	return g
}

func sign(secret string, forest uuid.UUID, grant []byte) []byte {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(forest[:])
	mac.Write(grant)
	return mac.Sum(nil)[:signatureSize]
}

// CreatePreviewLink makes a link to an editor, a revision or, with neither, the draft branch. It lasts no longer than the
// caller's token.
func (s *Session) CreatePreviewLink(ctx context.Context, forest string, editor uuid.UUID, revision store.Hash, life time.Duration) (*PreviewLink, error) {
	info, err := s.open(ctx, forest, auth.Preview)
	switch {
	case err != nil:
		return nil, err
	case life <= 0 || life > MaxPreviewLife:
		return nil, fault.At(fault.New(fault.Invalid, "a preview link can last from 1 to %d seconds", MaxPreviewLife/time.Second), "seconds")
	case editor != uuid.Nil && !revision.IsZero():
		return nil, fault.At(fault.New(fault.Invalid, "give an editor or a revision, not both"), "revision")
	}
	g := grant{s.token.ID, At{Branch: Draft, Editor: editor, Revision: revision}, time.Now().Add(life).UTC().Truncate(time.Millisecond)}
	if _, err := s.locate(ctx, info, g.at); err != nil {
		return nil, err
	}
	if end := s.token.Expires; !end.IsZero() && end.Before(g.expires) {
		g.expires = end
	}
	secret, err := s.previewSecret(ctx)
	if err != nil {
		return nil, err
	}
	data := g.encode()
	return &PreviewLink{keyEncoding.EncodeToString(append(sign(*secret, info.ID, data), data...)), info.Name, g.expires}, nil
}

// previewSecret returns the store's secret, which the first link makes.
func (s *Session) previewSecret(ctx context.Context) (*string, error) {
	if secret, err := previewSecrets.cached(ctx, s.catalog.Load(), ""); secret != nil || err != nil {
		return secret, err
	}
	var secret *string
	err := s.changeCatalog(ctx, func(ctx context.Context, c *commit) (err error) {
		if secret, err = previewSecrets.get(ctx, c.stored(), ""); secret != nil || err != nil {
			return err
		}
		secret = new(rand.Text())
		return previewSecrets.set(ctx, c, "", secret)
	})
	return secret, err
}

// OpenPreview starts a request with a link's key, and returns the view that it opens. Its holder has a reader's rights in that
// view: no history, no authors, and only the assets that it uses. A key that is not, or no longer, good gives fault.NotFound.
func (s *Service) OpenPreview(ctx context.Context, forest, key, locale string) (*View, error) {
	session, err := s.sessionAs(ctx, nil)
	if err != nil {
		return nil, err
	}
	c := session.catalog.Load()
	refusal := fault.New(fault.NotFound, "this preview link has expired, or is not valid")
	info, err := forests.cached(ctx, c, tree.Fold(forest))
	if err != nil {
		return nil, err
	}
	secret, err := previewSecrets.cached(ctx, c, "")
	if err != nil {
		return nil, err
	}
	data, err := keyEncoding.DecodeString(key)
	if err != nil || info == nil || secret == nil || len(data) < signatureSize ||
		!hmac.Equal(data[:signatureSize], sign(*secret, info.ID, data[signatureSize:])) {
		return nil, refusal
	}
	g := parseGrant(data[signatureSize:])
	if session.token, err = tokens.cached(ctx, c, g.token); err != nil {
		return nil, err
	} else if session.token == nil || !time.Now().Before(g.expires) {
		return nil, refusal
	}
	view, err := session.View(ctx, forest, g.at, locale)
	if fault.Is(err, fault.NotFound) { // its editor is closed
		return nil, refusal
	}
	session.token = &auth.Token{ID: "preview", Role: auth.Read, Forest: info.ID, ForestName: info.Name}
	return view, err
}
