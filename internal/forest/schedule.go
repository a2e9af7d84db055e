package forest

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/loader"
)

// Limits on schedules.
const (
	MaxSchedules     = 5000               // in one forest, with the finished ones that are still listed
	MaxScheduleNodes = 1000               // named by one schedule
	ScheduleMemory   = 7 * 24 * time.Hour // how long a finished one is listed

	clockSlack = time.Minute // how far in the past a new schedule may be
)

// ScheduleAction is what a schedule does.
type ScheduleAction string

// The actions.
const (
	ActionPublish   ScheduleAction = "PUBLISH"
	ActionUnpublish ScheduleAction = "UNPUBLISH"
)

// ScheduleState is how far a schedule has come.
type ScheduleState string

// The states. A running schedule can no longer be cancelled, and the last three are final.
const (
	SchedulePending   ScheduleState = "PENDING"
	ScheduleRunning   ScheduleState = "RUNNING"
	ScheduleDone      ScheduleState = "DONE"
	ScheduleFailed    ScheduleState = "FAILED"
	ScheduleCancelled ScheduleState = "CANCELLED"
)

// Schedule is a publish or an unpublish at a set time, and what became of it.
type Schedule struct {
	ID         uuid.UUID
	Forest     uuid.UUID
	ForestName string
	At         time.Time
	Action     ScheduleAction
	Nodes      []uuid.UUID // nil for everything
	Subtree    bool
	Revision   store.Hash `json:",omitzero"` // the draft revision to publish from, or zero for the latest at that time
	Author     string
	Created    time.Time

	State     ScheduleState
	Finished  time.Time
	Result    store.Hash `json:",omitzero"` // the published revision, once it is done
	Error     string
	ErrorCode fault.Code
}

const (
	schedules = table[Schedule]("schedule/")
	// agenda has each schedule's key under the time when it must next be run or dropped, so that finding work
	// reads one entry.
	agenda = table[string]("agenda/")
)

func (p *Schedule) key() string { return keyIn(p.Forest, p.ID) }

func (p *Schedule) due() time.Time {
	if p.Finished.IsZero() {
		return p.At
	}
	return p.Finished.Add(ScheduleMemory)
}

// agendaKey puts schedules for the same time in the order in which they were made.
func (p *Schedule) agendaKey() string {
	return fmt.Sprintf("%016x%016x%s", p.due().UnixMicro(), p.Created.UnixMicro(), p.ID)
}

// replaceSchedule stores a change. Before is nil for a new schedule, and after for one that is dropped.
func replaceSchedule(ctx context.Context, c *commit, before, after *Schedule) error {
	if before != nil {
		if err := agenda.set(ctx, c, before.agendaKey(), nil); err != nil {
			return err
		} else if after == nil {
			return schedules.set(ctx, c, before.key(), nil)
		}
	}
	if err := agenda.set(ctx, c, after.agendaKey(), new(after.key())); err != nil {
		return err
	}
	return schedules.set(ctx, c, after.key(), after)
}

// ScheduleRequest describes a new schedule.
type ScheduleRequest struct {
	Forest   string
	At       time.Time
	Action   ScheduleAction
	Nodes    []tree.Ref // nil publishes everything; a path means the node that has it now
	Subtree  bool
	Revision store.Hash // for a publish: the draft revision that was reviewed
	Key      string     // for idempotency
}

// Schedule stores a schedule. It runs once, in the caller's name, even if their token has ended by then.
func (s *Session) Schedule(ctx context.Context, r ScheduleRequest) (*Schedule, error) {
	t, err := s.branchTarget(ctx, r.Forest, Published)
	if err != nil {
		return nil, err
	}
	r.At = r.At.UTC().Truncate(time.Microsecond)
	plan := Schedule{
		ID: uuid.New(), Forest: t.info.ID, ForestName: t.info.Name, At: r.At, Action: r.Action,
		Subtree: r.Subtree, Revision: r.Revision, Author: s.token.Name, State: SchedulePending,
	}
	// A problem is raised only inside the job: a repeated request gets its first answer, whatever has changed since.
	problem := r.check()
	if problem == nil {
		plan.Nodes, problem = s.scheduledNodes(ctx, t, r)
	}
	if fault.Is(problem, fault.Unavailable) {
		return nil, problem
	}
	o, err := s.write(ctx, s.service.catalog, &job{key: s.keyOf(r.Key, "schedule", r), build: func(ctx context.Context, c *commit) error {
		if problem != nil {
			return problem
		}
		if err := t.info.stillListed(ctx, c.stored()); err != nil {
			return err
		}
		if err := schedules.haveRoom(ctx, c.stored(), plan.Forest, MaxSchedules, "schedules"); err != nil {
			return err
		}
		plan.Created, c.nodes = c.Time, []uuid.UUID{plan.ID}
		return replaceSchedule(ctx, c, nil, &plan)
	}})
	if err != nil {
		return nil, err
	}
	c, err := s.service.readCatalog(ctx)
	if err != nil {
		return nil, errUnknown(err)
	}
	s.catalog.Store(c)
	return schedules.get(ctx, records{c.loader, o.written.records}, keyIn(plan.Forest, o.nodes[0]))
}

func (r ScheduleRequest) check() error {
	switch {
	case r.Action != ActionPublish && r.Action != ActionUnpublish:
		return fault.New(fault.BadRequest, "%.60q is not something that can be scheduled", r.Action)
	case r.At.Before(time.Now().Add(-clockSlack)):
		return fault.At(fault.New(fault.Invalid, "%s has passed already", r.At.Format(time.RFC3339)), "at")
	case r.At.Year() > 9999:
		return fault.At(fault.New(fault.Invalid, "the time must be before the year 10000"), "at")
	case len(r.Nodes) > MaxScheduleNodes:
		return fault.New(fault.LimitExceeded, "the schedule names %d nodes; the limit is %d", len(r.Nodes), MaxScheduleNodes)
	case len(r.Nodes) == 0 && (r.Nodes != nil || r.Action == ActionUnpublish):
		return fault.At(fault.New(fault.Invalid, "the schedule names no node, so it would do nothing"), "nodes")
	case r.Action == ActionUnpublish && !r.Revision.IsZero():
		return fault.At(fault.New(fault.Invalid, "only a publish can be pinned to a revision"), "revision")
	default:
		return nil
	}
}

// scheduledNodes finds the nodes that a request names, as Publish or Unpublish would now.
func (s *Session) scheduledNodes(ctx context.Context, t target, r ScheduleRequest) ([]uuid.UUID, error) {
	draft, err := s.revision(ctx, s.service.head(t.forest, draftHead))
	if err != nil {
		return nil, err
	}
	if !r.Revision.IsZero() {
		if draft, err = s.service.ancestor(ctx, t.loader, draft, r.Revision); err != nil {
			return nil, fault.At(err, "revision")
		}
	}
	published, err := s.revision(ctx, t.head)
	if err != nil || r.Nodes == nil {
		return nil, err
	}
	sources := []*tree.Snapshot{tree.Open(t.loader, draft.tree), tree.Open(t.loader, published.tree)}
	if r.Action == ActionUnpublish {
		slices.Reverse(sources)
	}
	ids := make([]uuid.UUID, len(r.Nodes))
	return ids, loader.Each(ctx, len(ids), func(ctx context.Context, i int) error {
		n, err := tree.ResolveIn(ctx, r.Nodes[i], sources...)
		if n != nil {
			ids[i] = n.UUID
		} else if err == nil {
			return fault.At(r.Nodes[i].NotFound(), "nodes", strconv.Itoa(i))
		}
		return err
	})
}

// CancelSchedule stops a schedule that has not started. Once it returns, the schedule never runs.
func (s *Session) CancelSchedule(ctx context.Context, forest string, id uuid.UUID) (*Schedule, error) {
	t, err := s.branchTarget(ctx, forest, Published)
	if err != nil {
		return nil, err
	}
	var cancelled Schedule
	err = s.changeCatalog(ctx, func(ctx context.Context, c *commit) error {
		stored, err := schedules.get(ctx, c.stored(), keyIn(t.forest, id))
		switch {
		case err != nil:
			return err
		case stored == nil:
			return fault.At(fault.New(fault.NotFound, "the forest has no schedule %s", id), "id")
		case stored.State == ScheduleCancelled:
			cancelled = *stored
			return nil
		case stored.State != SchedulePending:
			return fault.At(fault.New(fault.Invalid, "it is too late to cancel: the schedule is %s", stored.State), "id")
		}
		cancelled = *stored
		cancelled.State, cancelled.Finished = ScheduleCancelled, c.Time
		return replaceSchedule(ctx, c, stored, &cancelled)
	})
	if err != nil {
		return nil, err
	}
	return &cancelled, nil
}

// Schedules lists the forest's schedules by their time, with those that finished lately. It needs preview rights.
func (v *View) Schedules(ctx context.Context) ([]*Schedule, error) {
	if err := v.needPreview(); err != nil {
		return nil, err
	}
	list, err := schedules.list(ctx, v.session.catalog.Load().records, v.ID.String())
	if err != nil {
		return nil, err
	}
	slices.SortFunc(list, func(a, b *Schedule) int { return a.Created.Compare(b.Created) })
	slices.SortStableFunc(list, func(a, b *Schedule) int { return a.At.Compare(b.At) })
	return list, v.session.Spend(len(list))
}
