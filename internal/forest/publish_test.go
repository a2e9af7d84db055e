package forest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store/memory"
)

// publishSome makes a random partial publish or unpublish, and checks what it did to the published model.
func publishSome(f site, a author) {
	t, before := f.t, read(f.t, f.view(published).Snapshot)
	id, subtree := a.any(), a.IntN(2) == 0
	if len(before) > 0 && a.IntN(3) == 0 {
		id = author{a.Rand, before, 0}.any() // perhaps one that the draft no longer has
	}
	if a.IntN(6) == 0 {
		after := read(t, must(f.session().Unpublish(t.Context(), "f", []tree.Ref{{UUID: id}}, "")).View.Snapshot)
		for other := range before {
			same(t, "is still published", after[other].Name != "", !before.under(other, id))
		}
		return
	}
	result, err := f.publish(forest.PublishRequest{Nodes: []tree.Ref{{UUID: id}}, Subtree: subtree})
	if fault.Is(err, fault.ParentUnpublished) {
		same(t, "the branch after a refusal", read(t, f.view(published).Snapshot), before)
		return
	}
	after := read(t, must(result, err).View.Snapshot)
	for _, other := range append(append(a.model.ids(), before.ids()...), id) {
		_, drafted := a.model[other]
		switch got := after[other]; {
		case subtree && drafted && a.model.under(other, id):
			same(t, "a node in the published subtree", got, a.model[other])
		case other == id:
			want := a.model[id]
			got.Children, want.Children = nil, nil
			same(t, "the published node", got, want)
		case drafted || got.Name != "":
			same(t, "the content of another node", got.Attrs, before[other].Attrs)
			same(t, "whether another node is published", got.Name != "", before[other].Name != "")
		}
	}
}

func TestPartialPublishesKeepAValidTreeAndEverythingEqualsTheDraft(t *testing.T) {
	for seed := range uint64(40) {
		f := newSite(t, memory.New())
		a := grown(f, seed, 4, 20)
		must(f.publish(forest.PublishRequest{}))
		for range 25 {
			f.edit(a.edits(2)...)
			publishSome(f, a)
		}
		f.check()
		same(t, "everything", read(t, must(f.publish(forest.PublishRequest{})).View.Snapshot), a.model)
	}
}

// replica is a syncing client's copy.
type replica struct {
	nodes map[uuid.UUID]string
	token string
}

func (r *replica) page(f site, limit int) (more bool) {
	view := must(must(f.service.Session(f.t.Context(), "")).View(f.t.Context(), "f", published, ""))
	page := must(view.Sync(f.t.Context(), r.token, limit))
	for _, n := range page.Nodes {
		if now := must(view.Snapshot.Find(f.t.Context(), n.UUID)); now == nil || now.ID != n.ID {
			f.t.Fatalf("sync shows %s, which is not published", n.ID)
		}
		var parent uuid.UUID
		if n.Parent() != nil {
			parent = n.Parent().UUID
		}
		content := must(n.Content(f.t.Context()))
		r.nodes[n.UUID] = fmt.Sprintf("%s %q %q %d %v", parent, n.Name, n.Key(), content.Number, content.Attrs)
	}
	for _, id := range page.Removed {
		delete(r.nodes, id)
	}
	r.token = page.Token
	return page.HasMore
}

func TestAClientThatAppliesSyncPagesEqualsAFreshSync(t *testing.T) {
	for seed := range uint64(40) {
		f := newSite(t, memory.New())
		a := grown(f, seed, 6, 30)
		must(f.publish(forest.PublishRequest{}))
		client := &replica{nodes: map[uuid.UUID]string{}}
		for round := range 30 {
			switch a.IntN(4) {
			case 0:
				f.edit(a.edits(3)...)
			case 1:
				must(f.publish(forest.PublishRequest{}))
			default:
				publishSome(f, a)
			}
			if client.page(f, 1+a.IntN(4)); round%10 < 9 {
				continue
			}
			for client.page(f, 3) {
			}
			fresh := &replica{nodes: map[uuid.UUID]string{}}
			same(t, "more after one large page", fresh.page(f, 1000), false)
			same(t, fmt.Sprint("seed ", seed, ": the client's copy"), client.nodes, fresh.nodes)
		}
	}
}

func TestEveryFormerPathLeadsToANodeThatHadIt(t *testing.T) {
	for seed := range uint64(20) {
		f := newSite(t, memory.New())
		a := grown(f, seed, 1000, 20)
		had := map[string]uuid.UUID{}
		for range 25 {
			must(f.publish(forest.PublishRequest{}))
			for id := range a.model {
				had[a.model.path(id)] = id
			}
			f.edit(a.edits(2)...)
		}
		must(f.publish(forest.PublishRequest{}))
		for id := range a.model {
			had[a.model.path(id)] = id // a new page at an old path wins
		}
		for _, at := range []forest.At{draft, published} {
			for old, id := range had {
				if _, alive := a.model[id]; alive {
					if got := must(f.node(at, "/").Redirect(t.Context(), old)); got == nil || got.UUID != id {
						t.Fatalf("seed %d: %q leads to %v, want %s", seed, old, got, id)
					}
				}
			}
		}
	}
}

func TestANameThatWasNeverPublishedDoesNotRedirect(t *testing.T) {
	f := newSite(t, memory.New())
	f.edit(add("/", "codename"))
	f.edit(tree.Move{Node: path("/codename"), Name: new("launch")})
	must(f.publish(forest.PublishRequest{}))
	same(t, "on the draft", must(f.node(draft, "/").Redirect(t.Context(), "/codename")).Name, "launch")
	if n := must(f.node(published, "/").Redirect(t.Context(), "/codename")); n != nil {
		t.Errorf("the published branch knows the draft's name of %s", n.Path())
	}
}

func TestARedirectThroughALoopOfFormerNamesEnds(t *testing.T) {
	f := newSite(t, memory.New())
	f.edit(add("/", "a"), add("/a", "b"))
	f.edit(tree.Move{Node: path("/a/b"), Parent: new(path("/"))}, tree.Move{Node: path("/a"), Parent: new(path("/b"))})
	if n := must(f.node(draft, "/").Redirect(t.Context(), strings.Repeat("/a/b", 1_500_000))); n != nil {
		t.Errorf("it leads to %s", n.Path())
	}
}

func TestPublishingFromARevisionOlderThanTheNodeIsRefused(t *testing.T) {
	f := newSite(t, memory.New())
	early := f.view(draft).Revision().ID
	f.edit(add("/", "late"))
	must(f.publish(forest.PublishRequest{}))
	if _, err := f.publish(forest.PublishRequest{Revision: early, Nodes: []tree.Ref{path("/late")}}); !fault.Is(err, fault.NotFound) {
		t.Errorf("got %v", err)
	}
}
