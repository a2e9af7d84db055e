package forest

import (
	"context"

	"github.com/google/uuid"

	"treecms/internal/auth"
	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/tree"
	"treecms/store"
)

// TypesRequest changes a forest's content types, its locales, or both.
type TypesRequest struct {
	Forest        string
	Editor        uuid.UUID  // nil for the draft branch
	Base          store.Hash // if set, what the request changes must still be as it was at this revision
	SDL           string
	KeepSDL       bool     // ignore SDL
	Locales       []string // nil to keep them
	DryRun        bool     // work everything out, and write nothing
	AllowDataLoss bool
}

// SetContentTypes changes the settings and carries the content along, in one commit. It returns what that does to
// existing content, also when it fails with fault.DataLoss.
func (s *Session) SetContentTypes(ctx context.Context, r TypesRequest) (*Result, *contenttype.Impact, error) {
	t, err := s.editTarget(ctx, r.Forest, r.Editor)
	if err != nil {
		return nil, nil, err
	}
	var change tree.Configure
	message := "Change the locales"
	if r.Locales != nil {
		if _, err := s.open(ctx, r.Forest, auth.Admin); err != nil {
			return nil, nil, err
		}
		value, _ := tree.Encode(r.Locales) // strings can always be encoded
		change.Set = append(change.Set, tree.Attr{Name: contenttype.LocalesSetting, Value: value})
	}
	if !r.KeepSDL {
		message = "Change the content types"
		change.Set = append(change.Set, tree.Attr{Name: contenttype.TypesSetting, Value: tree.Quote(r.SDL)})
	}
	var impact *contenttype.Impact
	build := func(ctx context.Context, c *commit) error {
		if err := s.service.unchangedSince(ctx, c, r.Base, change); err != nil {
			return err
		}
		w, err := s.service.begin(ctx, c.snapshot(), c.Stamp)
		if err != nil {
			return err
		}
		w.AllowLoss, w.Spill, impact = r.AllowDataLoss, !r.DryRun, &w.Impact
		if _, err := w.apply(ctx, []tree.Edit{change}); err != nil {
			return err
		}
		return w.commit(ctx, c)
	}
	var result *Result
	if r.DryRun {
		result, err = s.rehearse(ctx, t, build)
	} else {
		result, err = s.commit(ctx, t, &job{message: message, build: build})
	}
	if err != nil && !fault.Is(err, fault.DataLoss) {
		return nil, nil, err
	}
	return result, impact, err
}

// unchangedSince refuses a change that would overwrite a setting which somebody has changed since a revision, if one is given.
func (s *Service) unchangedSince(ctx context.Context, c *commit, id store.Hash, change tree.Configure) error {
	if id.IsZero() {
		return nil
	}
	base, err := s.namedBase(ctx, c, id)
	if err != nil {
		return err
	}
	then, err := tree.Open(c.loader, base.tree).Root().Content(ctx)
	if err != nil {
		return err
	}
	now, err := c.snapshot().Root().Content(ctx)
	if err != nil {
		return err
	}
	for _, setting := range change.Set {
		if then.Exact(setting.Name, "") != now.Exact(setting.Name, "") {
			return fault.At(fault.New(fault.StaleResolution,
				"somebody has changed the setting %q meanwhile, so nothing was saved: start again from what it is now", setting.Name), "base")
		}
	}
	return nil
}
