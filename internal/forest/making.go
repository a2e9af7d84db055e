package forest

import (
	"context"
	"time"

	"treecms/internal/fault"
)

// An import or a restore fills a new forest before the catalogue lists it. An erasure stands for the forest
// meanwhile, so that its rows go even if the process is killed.

// makingTime is how long that may take before it is taken to have crashed.
const makingTime = 24 * time.Hour

var errOutlasted = fault.New(fault.Overloaded, "the write took longer than the grace period of a prune that ran meanwhile, and was not applied: repeat it")

// making runs work, which ends by calling enlist in a commit. If it fails, the forest's rows are erased.
func (s *Session) making(ctx context.Context, info *Info, work func() error) error {
	err := s.changeCatalog(ctx, func(ctx context.Context, c *commit) error {
		return erasures.set(ctx, c, info.ID.String(), &erasure{Forest: info.ID, Due: c.Time.Add(makingTime), Begun: c.Time})
	})
	if err == nil {
		err = work()
	}
	if err == nil {
		return nil
	}
	overtaken, failure := s.service.abandon(context.WithoutCancel(ctx), info)
	if failure != nil {
		s.service.log.Warn("the rows of a forest that was not created will be erased later", "forest", info.ID, "error", failure)
	}
	if overtaken { // whatever the work ran into, that is the cause
		return errOutlasted
	}
	return err
}

// enlist gives a forest in the making its name.
func (info *Info) enlist(ctx context.Context, c *commit) error {
	switch e, err := erasures.get(ctx, c.stored(), info.ID.String()); {
	case err != nil:
		return err
	case e == nil || e.Overtaken || !e.Due.Equal(e.Begun.Add(makingTime)) || c.Time.After(e.Due.Add(-clockDrift)):
		return fault.New(fault.LimitExceeded, "making the forest took longer than the limit of %s", makingTime-clockDrift)
	}
	if err := erasures.set(ctx, c, info.ID.String(), nil); err != nil {
		return err
	}
	return info.register(ctx, c)
}

// abandon erases a forest in the making, unless the catalogue has come to list it after all.
func (s *Service) abandon(ctx context.Context, info *Info) (overtaken bool, err error) {
	err = s.changeCatalog(ctx, func(ctx context.Context, c *commit) error {
		if err := info.stillListed(ctx, c.stored()); !fault.Is(err, fault.NotFound) {
			return err
		}
		e, err := erasures.get(ctx, c.stored(), info.ID.String())
		if overtaken = e != nil && e.Overtaken; err != nil {
			return err
		}
		return erasures.set(ctx, c, info.ID.String(), &erasure{Forest: info.ID})
	})
	if err == nil {
		_, err = s.eraseDue(ctx, nil)
	}
	return overtaken, err
}

// overtake makes the erasure due of each forest whose making began before a time. The makers may still be writing,
// so each is erased once more when its time is up.
func overtake(ctx context.Context, c *commit, before time.Time) error {
	list, err := erasures.list(ctx, c.stored(), "")
	for i := 0; i < len(list) && err == nil; i++ {
		if e := list[i]; !e.Begun.IsZero() && !e.Overtaken && e.Begun.Before(before) {
			e.Due, e.Last, e.Overtaken = time.Time{}, e.Due, true
			err = erasures.set(ctx, c, e.Forest.String(), e)
		}
	}
	return err
}
