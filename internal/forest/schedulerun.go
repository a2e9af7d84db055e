package forest

import (
	"context"
	"fmt"
	"strings"
	"time"

	"treecms/internal/fault"
	"treecms/internal/ordmap"
	"treecms/internal/tree"
)

// clockCheck bounds a wait for a schedule, because timers do not follow changes of the wall clock.
const clockCheck = time.Minute

// runDueSchedule deals with the first entry of the agenda, if its time has come.
//
// Every server works on that same entry, so schedules run in order and a crash leaves nothing locked. Each of the
// three steps takes effect once: the claim and the record are changes of state in the catalogue, and the
// publish has an idempotency key.
func (s *Service) runDueSchedule(ctx context.Context, _ *Revision) (time.Duration, error) {
	plan, err := s.firstOnAgenda(ctx)
	if plan == nil {
		return untilNews, err
	} else if wait := time.Until(plan.due()); wait > 0 {
		return min(wait, clockCheck), nil
	}
	switch plan.State {
	case SchedulePending:
		claimed := *plan
		claimed.State = ScheduleRunning
		return 0, s.advanceSchedule(ctx, plan, &claimed)
	case ScheduleRunning:
		finished, err := s.carryOut(ctx, *plan)
		if err != nil {
			return 0, err
		}
		return 0, s.advanceSchedule(ctx, plan, finished)
	default:
		return 0, s.advanceSchedule(ctx, plan, nil)
	}
}

func (s *Service) firstOnAgenda(ctx context.Context) (*Schedule, error) {
	c, err := s.readCatalog(ctx)
	if err != nil {
		return nil, err
	}
	m, err := ordmap.Open(ctx, c.loader, c.root)
	if err != nil {
		return nil, err
	}
	first := ordmap.Prefix(string(agenda))
	first.Limit = 1
	entries, err := m.List(ctx, first)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	key, err := agenda.decode(entries[0].Value)
	if err != nil {
		return nil, err
	}
	return schedules.get(ctx, c.records, *key)
}

// advanceSchedule replaces a schedule, unless a cancel or another server has changed its state first.
func (s *Service) advanceSchedule(ctx context.Context, from, to *Schedule) error {
	return s.changeCatalog(ctx, func(ctx context.Context, c *commit) error {
		stored, err := schedules.get(ctx, c.stored(), from.key())
		if stored == nil || stored.State != from.State {
			return err
		}
		return replaceSchedule(ctx, c, stored, to)
	})
}

// carryOut runs a claimed schedule and returns it finished. After an error it must be called again.
func (s *Service) carryOut(ctx context.Context, plan Schedule) (*Schedule, error) {
	session, err := s.Operator(ctx, plan.Author)
	if err != nil {
		return nil, err
	}
	if listed, err := schedules.get(ctx, session.catalog.Load().records, plan.key()); listed == nil {
		return nil, err // its forest has been deleted, and another may have the name
	}
	key := "schedule/" + plan.ID.String()
	result, err := session.applySchedule(ctx, &plan, key)
	switch {
	case err == nil:
		plan.State, plan.Result, plan.Finished = ScheduleDone, result.Revision.ID, result.Revision.Time
		return &plan, nil
	case ctx.Err() != nil || fault.Is(err, fault.Unavailable) || fault.Is(err, fault.Overloaded) || fault.Is(err, fault.OutcomeUnknown):
		return nil, err
	}
	problem, sealErr := session.sealFailure(ctx, &plan, key, fault.From(err))
	if sealErr != nil {
		return nil, sealErr
	}
	s.log.Warn("a schedule failed", "forest", plan.ForestName, "schedule", plan.ID, "error", err)
	plan.State, plan.ErrorCode, plan.Error, plan.Finished = ScheduleFailed, problem.Code, problem.Message, storedNow()
	return &plan, nil
}

func (s *Session) applySchedule(ctx context.Context, plan *Schedule, key string) (*Result, error) {
	var refs []tree.Ref
	for _, id := range plan.Nodes {
		refs = append(refs, tree.Ref{UUID: id})
	}
	// A node that has been deleted since must not hold up the others.
	if plan.Action == ActionPublish {
		return s.Publish(ctx, PublishRequest{Forest: plan.ForestName, Nodes: refs, Subtree: plan.Subtree, Revision: plan.Revision, Key: key, skipGone: true})
	}
	return s.changePublished(ctx, plan.ForestName, refs, s.keyOf(key, plan.Action), func(ctx context.Context, c *commit, _ *Revision) error {
		refs, err := present(ctx, refs, c.snapshot())
		if err != nil {
			return err
		}
		return s.service.withdraw(ctx, c, c.snapshot(), refs)
	})
}

// sealFailure uses up a schedule's idempotency key on a revision that changes nothing, so that a slower server
// cannot succeed after the failure is recorded. It returns the problem of whichever server sealed first, and
// fails if one has succeeded.
func (s *Session) sealFailure(ctx context.Context, plan *Schedule, key string, problem *fault.Error) (*fault.Error, error) {
	prefix := fmt.Sprintf("Schedule %s failed: ", plan.ID)
	o, err := s.write(ctx, s.service.head(plan.Forest, publishedHead), &job{
		key:     s.keyOf(key, ScheduleFailed),
		message: fmt.Sprintf("%s%s: %.900s", prefix, problem.Code, problem.Message),
		build:   func(context.Context, *commit) error { return nil },
	})
	if err != nil {
		return nil, err
	}
	code, message, _ := strings.Cut(strings.TrimPrefix(o.written.Message, prefix), ": ")
	return &fault.Error{Code: fault.Code(code), Message: message}, nil
}
