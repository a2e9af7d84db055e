package forest

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"treecms/internal/auth"
	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/tree"
)

// Info is a forest's entry in the catalogue. All else about a forest is in its revisions.
type Info struct {
	ID     uuid.UUID
	Name   string
	Public bool
}

const forests = table[Info]("forest/")

// Forests lists the forests that the caller may read, by name.
func (s *Session) Forests(ctx context.Context) ([]*Info, error) {
	list, err := forests.list(ctx, s.catalog.Load().records, "")
	return slices.DeleteFunc(list, func(info *Info) bool { return info == nil || s.role(info) < auth.Read }), err
}

// CreateForest makes an empty forest and returns its draft. With no locales, its only one is "en".
func (s *Session) CreateForest(ctx context.Context, name string, public bool, locales []string) (*View, error) {
	info, draft, err := s.prepareForest(ctx, name, public, locales)
	if err == nil {
		err = s.changeCatalog(ctx, info.register)
	}
	if err != nil {
		return nil, err
	}
	return s.view(ctx, info, At{Branch: Draft}, draft, "")
}

// prepareForest writes an empty forest that nobody can reach until it is registered, and returns its draft.
func (s *Session) prepareForest(ctx context.Context, name string, public bool, locales []string) (*Info, *Revision, error) {
	if err := s.needServerAdmin(); err != nil {
		return nil, nil, err
	}
	if err := tree.CheckName(name); err != nil {
		return nil, nil, fault.At(err, "name")
	}
	if locales == nil {
		locales = []string{"en"}
	}
	if err := contenttype.Locales(locales).Check(); err != nil {
		return nil, nil, fault.At(err, "locales")
	}
	if err := nameIsFree(ctx, s.catalog.Load().records, name); err != nil {
		return nil, nil, err
	}
	setting, err := tree.Encode(locales)
	if err != nil {
		return nil, nil, err
	}
	// Both branches exist before the catalogue names them, so nobody ever sees half a forest.
	info := &Info{ID: uuid.New(), Name: name, Public: public}
	draft, err := s.write(ctx, s.service.head(info.ID, draftHead), &job{message: "Create the forest", build: func(ctx context.Context, c *commit) error {
		_, err := s.service.edit(ctx, c, tree.Configure{Set: []tree.Attr{{Name: contenttype.LocalesSetting, Value: setting}}})
		return err
	}})
	if err != nil {
		return nil, nil, err
	}
	_, err = s.write(ctx, s.service.head(info.ID, publishedHead), &job{message: "Create the forest", build: func(_ context.Context, c *commit) error {
		c.tree, c.source = draft.head.tree, draft.head.ID
		return nil
	}})
	return info, draft.head, err
}

// register gives a forest its name in the catalogue.
func (info *Info) register(ctx context.Context, c *commit) error {
	if err := nameIsFree(ctx, c.stored(), info.Name); err != nil {
		return err
	}
	return forests.set(ctx, c, tree.Fold(info.Name), info)
}

func nameIsFree(ctx context.Context, r records, name string) error {
	holder, err := forests.get(ctx, r, tree.Fold(name))
	if holder != nil {
		return fault.At(fault.New(fault.NameTaken, "the forest %q exists already", holder.Name), "name")
	}
	return err
}
