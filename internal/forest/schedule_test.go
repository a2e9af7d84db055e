package forest_test

import (
	"fmt"
	"testing"
	"time"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store"
	"treecms/store/storetest"
)

func (f site) schedule(in time.Duration, action forest.ScheduleAction, paths ...string) *forest.Schedule {
	r := forest.ScheduleRequest{Forest: "f", At: time.Now().Add(in), Action: action}
	for _, p := range paths {
		r.Nodes = append(r.Nodes, path(p))
	}
	return must(f.session().Schedule(f.t.Context(), r))
}

func (f site) schedules() []*forest.Schedule { return must(f.view(draft).Schedules(f.t.Context())) }

func (f site) isPublished(p string) bool { return f.node(published, p) != nil }

func TestAScheduleRunsOnceAtItsTimeWhereverItsNodeHasMoved(t *testing.T) {
	twoServers(t, func(t *testing.T, _ *shared, _ *storetest.Counter, a, b site) {
		a.service.StartBackground(false)
		b.service.StartBackground(false)
		a.release("home")
		a.edit(add("/", "news"), add("/", "other"))
		before := a.view(published).Seq()
		b.schedule(time.Minute, forest.ActionPublish, "/news")
		a.edit(tree.Move{Node: path("/news"), Parent: new(path("/home"))})
		time.Sleep(59 * time.Second)
		same(t, "revisions before the time", a.view(published).Seq(), before)
		time.Sleep(2 * time.Second)
		same(t, "published", []bool{a.isPublished("/home/news"), a.isPublished("/other")}, []bool{true, false})
		done, now := a.schedules()[0], a.view(published)
		same(t, "outcome", []any{done.State, done.Result, now.Seq()}, []any{forest.ScheduleDone, now.Revision().ID, before + 1})
	})
}

func TestOverdueSchedulesRunInOrderAndFinishedOnesAreDropped(t *testing.T) {
	twoServers(t, func(t *testing.T, backend *shared, _ *storetest.Counter, a, b site) {
		a.release("home")
		reviewed := a.edit(add("/", "offer"), add("/", "kept")).Revision.ID
		a.edit(add("/", "unreviewed"), add("/", "gone"))
		a.schedule(2*time.Hour, forest.ActionUnpublish, "/gone", "/offer")
		must(a.session().Schedule(t.Context(), forest.ScheduleRequest{Forest: "f", At: time.Now().Add(time.Hour), Action: forest.ActionPublish, Revision: reviewed}))
		a.edit(tree.Remove{Node: path("/gone")})
		time.Sleep(3 * time.Hour)
		b.service.StartBackground(false)
		time.Sleep(time.Second)
		same(t, "published", []bool{a.isPublished("/kept"), a.isPublished("/offer"), a.isPublished("/unreviewed")}, []bool{true, false, false})
		b.service.Close()

		time.Sleep(forest.ScheduleMemory - time.Minute)
		join(t, backend, 0).service.StartBackground(false)
		time.Sleep(time.Second)
		same(t, "listed", len(a.schedules()), 2)
		time.Sleep(time.Minute)
		same(t, "listed later", len(a.schedules()), 0)
	})
}

func TestACrashAtAnyStepStillRunsAScheduleOnce(t *testing.T) {
	for step := range 3 { // the claim, the publish, the record
		for _, applied := range []bool{false, true} {
			twoServers(t, func(t *testing.T, backend *shared, _ *storetest.Counter, a, b site) {
				a.release("page")
				a.edit(add("/", "news"))
				a.schedule(time.Second, forest.ActionPublish)
				before, swaps, crashed := a.view(published).Seq(), 0, make(chan struct{})
				var crash func(func() error) error
				crash = func(apply func() error) error {
					if swaps++; swaps <= step {
						backend.swap.Store(&crash)
						return apply()
					} else if applied {
						must(0, apply())
					}
					close(crashed)
					return fault.New(fault.Unavailable, "crashed")
				}
				backend.swap.Store(&crash)
				a.service.StartBackground(false)
				<-crashed
				a.service.Close()
				b.edit(add("/", "later"))
				b.service.StartBackground(false)
				time.Sleep(5 * time.Second)
				publishedBefore := step == 2 || step == 1 && applied
				same(t, fmt.Sprint("after a crash at ", step, applied),
					[]any{b.schedules()[0].State, b.view(published).Seq(), b.isPublished("/news"), b.isPublished("/later")},
					[]any{forest.ScheduleDone, before + 1, true, !publishedBefore})
			})
		}
	}
}

func TestAnAcknowledgedCancelMeansItNeverRuns(t *testing.T) {
	outcomes := map[bool]int{}
	for early := -6; early <= 6; early++ {
		twoServers(t, func(t *testing.T, _ *shared, _ *storetest.Counter, a, b site) {
			a.release("page")
			a.service.StartBackground(false)
			plan := a.schedule(5*time.Second, forest.ActionUnpublish, "/page")
			time.Sleep(time.Until(plan.At) - time.Duration(early)*time.Millisecond)
			_, err := b.session().CancelSchedule(t.Context(), "f", plan.ID)
			time.Sleep(5 * time.Second)
			same(t, fmt.Sprint("still published after ", err), a.isPublished("/page"), err == nil)
			outcomes[err == nil]++
		})
	}
	same(t, "kinds of outcome", len(outcomes), 2)
}

func TestAFailedScheduleSaysWhyAndHoldsNoOtherUp(t *testing.T) {
	twoServers(t, func(t *testing.T, _ *shared, _ *storetest.Counter, a, b site) {
		a.service.StartBackground(false)
		b.service.StartBackground(false)
		a.release("home")
		a.edit(add("/", "parent"), add("/parent", "child"))
		a.schedule(time.Minute, forest.ActionPublish, "/parent/child")
		a.schedule(time.Minute, forest.ActionPublish, "/parent")
		time.Sleep(2 * time.Minute)
		list := b.schedules()
		same(t, "outcomes", []any{list[0].State, list[0].ErrorCode, list[0].Error, list[1].State, a.isPublished("/parent/child")}, []any{
			forest.ScheduleFailed, fault.ParentUnpublished,
			`this would put "site:/parent/child" under "site:/parent", which is not published: publish that too`, forest.ScheduleDone, false,
		})
	})
}

func TestASlowServerCannotSucceedAfterAFailureIsRecorded(t *testing.T) {
	twoServers(t, func(t *testing.T, backend *shared, _ *storetest.Counter, a, b site) {
		a.release("parent")
		a.edit(add("/parent", "child"))
		a.schedule(time.Second, forest.ActionPublish, "/parent/child")
		backend.swap.Store(new(func(claim func() error) error {
			backend.swap.Store(new(func(publish func() error) error {
				time.Sleep(time.Minute)
				return publish()
			}))
			return claim()
		}))
		a.service.StartBackground(false)
		time.Sleep(5 * time.Second)
		must(b.session().Unpublish(t.Context(), "f", []tree.Ref{path("/parent")}, ""))
		b.service.StartBackground(false)
		time.Sleep(5 * time.Second)
		must(b.publish(forest.PublishRequest{Nodes: []tree.Ref{path("/parent")}}))
		time.Sleep(2 * time.Minute)
		same(t, "outcome", []any{b.schedules()[0].State, b.isPublished("/parent/child")}, []any{forest.ScheduleFailed, false})
	})
}

func TestABadScheduleIsRefusedAndARepeatedOneIsStoredOnce(t *testing.T) {
	twoServers(t, func(t *testing.T, _ *shared, _ *storetest.Counter, a, b site) {
		soon := time.Now().Add(time.Hour)
		for r, want := range map[*forest.ScheduleRequest]string{
			{At: time.Now().Add(-time.Hour)}:                    "INVALID [at]",
			{At: soon, Nodes: []tree.Ref{}}:                     "INVALID [nodes]",
			{At: soon, Nodes: []tree.Ref{path("/"), path("x")}}: "NOT_FOUND [nodes 1]",
			{At: soon, Revision: store.Hash{1}}:                 "NOT_FOUND [revision]",
		} {
			r.Forest, r.Action = "f", forest.ActionPublish
			_, err := a.session().Schedule(t.Context(), *r)
			same(t, "error", fmt.Sprintf("%s %v", fault.From(err).Code, fault.From(err).Path), want)
		}
		r := forest.ScheduleRequest{Forest: "f", At: soon, Action: forest.ActionPublish, Key: "key"}
		first := must(a.session().Schedule(t.Context(), r))
		time.Sleep(2 * time.Hour)
		same(t, "the repeat", must(b.session().Schedule(t.Context(), r)), first)
		same(t, "schedules", len(b.schedules()), 1)
	})
}
