package resolver

import (
	"context"
	"time"

	"treecms/graph/model"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/store"
)

func (forestFields) Schedules(ctx context.Context, f *model.Forest) ([]model.Schedule, error) {
	stored, err := f.View.Schedules(ctx)
	if err != nil {
		return nil, err
	}
	schedules := make([]model.Schedule, len(stored))
	for i, schedule := range stored {
		schedules[i] = *scheduleOf(schedule)
	}
	return schedules, nil
}

func (mutation) SchedulePublish(
	ctx context.Context, forestName string, at time.Time, nodes []model.NodeRef, subtree *bool, revision, key *string,
) (*model.SchedulePayload, error) {
	r, err := publishRequest(forestName, nodes, subtree, revision, key)
	if err != nil {
		return schedulePayload(nil, err)
	}
	return schedulePayload(sessionOf(ctx).Schedule(ctx, forest.ScheduleRequest{
		Forest: r.Forest, At: at, Action: forest.ActionPublish, Nodes: r.Nodes, Subtree: r.Subtree, Revision: r.Revision, Key: r.Key,
	}))
}

func (mutation) ScheduleUnpublish(ctx context.Context, forestName string, at time.Time, nodes []model.NodeRef, key *string) (*model.SchedulePayload, error) {
	refs, err := convertEach("nodes", nodes, refOf)
	if err != nil {
		return schedulePayload(nil, err)
	}
	return schedulePayload(sessionOf(ctx).Schedule(ctx, forest.ScheduleRequest{
		Forest: forestName, At: at, Action: forest.ActionUnpublish, Nodes: refs, Key: valueOf(key),
	}))
}

func (mutation) CancelSchedule(ctx context.Context, forestName, id string) (*model.SchedulePayload, error) {
	parsed, err := uuidOf("schedule", &id)
	if err != nil {
		return schedulePayload(nil, fault.At(err, "id"))
	}
	return schedulePayload(sessionOf(ctx).CancelSchedule(ctx, forestName, parsed))
}

func schedulePayload(schedule *forest.Schedule, err error) (*model.SchedulePayload, error) {
	if err != nil {
		problems, err := userErrors(err)
		return &model.SchedulePayload{UserErrors: problems}, err
	}
	return &model.SchedulePayload{Schedule: scheduleOf(schedule)}, nil
}

func scheduleOf(s *forest.Schedule) *model.Schedule {
	return &model.Schedule{
		ID: s.ID.String(), At: s.At, Action: model.ScheduleAction(s.Action), Nodes: s.Nodes, Subtree: s.Subtree, Revision: idOrNull(s.Revision),
		Author: s.Author, Created: s.Created, State: model.ScheduleState(s.State), Finished: timeOrNull(s.Finished), Result: idOrNull(s.Result),
		Error: model.OrNull(s.Error), ErrorCode: model.OrNull(string(s.ErrorCode)),
	}
}

func idOrNull(revision store.Hash) *string {
	if revision.IsZero() {
		return nil
	}
	return new(revision.String())
}

func timeOrNull(instant time.Time) *time.Time {
	if instant.IsZero() {
		return nil
	}
	return &instant
}
