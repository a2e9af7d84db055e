package transfer

import (
	"cmp"
	"context"
	"strings"

	"github.com/google/uuid"

	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store/memory"
)

// Policy says what becomes of a page that was changed in the CMS since it was imported.
type Policy string

// The policies. Stop, which is also the zero Policy, is Keep unless the page's file has changed too.
const (
	Stop      Policy = "stop"
	Keep      Policy = "keep"
	Overwrite Policy = "overwrite"
)

// Options say where an import goes, and how.
type Options struct {
	Forest, Tree            string
	Publish, Public, DryRun bool
	InferTypes              bool
	Edited                  Policy
}

// Result counts the pages of an import by what became of them.
type Result struct {
	Added     int      `json:"added"`
	Updated   int      `json:"updated"`
	Unchanged int      `json:"unchanged"`
	Kept      int      `json:"kept"`    // as they are in the CMS
	Held      int      `json:"held"`    // of all these, the ones that Publish leaves out, or would
	Public    bool     `json:"public"`  // of the forest
	Locales   []string `json:"locales"` // of the forest
	Notes     []Note   `json:"notes"`
}

// importAuthor ends the author of what an import writes, which is how the next one knows its own work.
const importAuthor = " (import)"

func byImport(author string) bool { return strings.HasSuffix(author, importAuthor) }

// Import applies a source to a tree in one commit, and then publishes if asked to.
func Import(ctx context.Context, session *forest.Session, source Source, options Options) (Result, error) {
	published, err := admit(ctx, session, options)
	if err != nil {
		return Result{}, err
	}
	p := &planner{Options: options, release: release{withheld: map[uuid.UUID]bool{}}}
	if options.InferTypes {
		if p.inferred, err = inferTypes(ctx, source); err != nil {
			return Result{}, err
		}
	}
	request := forest.BulkRequest{
		Forest: options.Forest, Message: "Import into " + options.Tree, Author: session.Token().Name + importAuthor, DryRun: options.DryRun, Dangling: true,
	}
	if published != nil {
		p.release.published, p.liveSchema = published.Snapshot, published.Schema
	} else if request.Create = (&forest.NewForest{Public: options.Public, Locales: localesOf(ctx, source)}); options.DryRun {
		scratch := forest.New(memory.New(), forest.Options{})
		defer scratch.Close()
		if session, err = scratch.Operator(ctx, session.Token().Name); err != nil {
			return Result{}, err
		}
		if _, err = session.CreateForest(ctx, options.Forest, options.Public, request.Create.Locales); err != nil {
			return Result{}, err
		}
		request.Create = nil
	}
	var planned *tree.Snapshot
	committed, err := session.Bulk(ctx, request, func(bulk *forest.Bulk) (err error) {
		p.release.published = cmp.Or(p.release.published, bulk.Base.Snapshot)
		if err = p.run(ctx, bulk, source); err == nil {
			planned, err = bulk.Snapshot(ctx)
		}
		return err
	})
	if err != nil {
		return Result{}, err
	} else if len(committed.Conflicts) > 0 {
		var conflicts faultList
		for _, conflict := range committed.Conflicts {
			conflicts.add("%q", conflict.Node)
		}
		return Result{}, conflicts.err(fault.DataLoss, "these were changed in the CMS while it ran; run it again")
	}
	p.result.Public, p.result.Locales = committed.View.Public, p.schema.Locales
	if options.Publish && !options.DryRun {
		if err := publish(ctx, committed.View, planned, p); err != nil {
			cause := fault.From(err)
			return Result{}, fault.Wrap(cause.Cause, cause.Code, "the pages are on the draft branch, but publishing failed: %s; run the import again", cause.Message)
		}
	}
	return p.result, nil
}

// localesOf leaves a source's errors for the import to meet.
func localesOf(ctx context.Context, source Source) []string {
	for root, err := range source(ctx) {
		if err == nil && root.Settings != nil && len(root.Settings.Locales) > 0 {
			return root.Settings.Locales
		}
		break
	}
	return nil
}

// publish releases the imported tree, unless edits that nobody screened were merged into it.
func publish(ctx context.Context, committed *forest.View, planned *tree.Snapshot, p *planner) error {
	root := tree.Ref{UUID: p.parents[0].id}
	want, err := planned.Resolve(ctx, root)
	if err != nil {
		return err
	}
	if got, err := committed.Snapshot.Resolve(ctx, root); err != nil {
		return err
	} else if got == nil || got.Version != want.Version {
		return fault.New(fault.Overloaded, "the tree was edited meanwhile")
	}
	_, err = committed.Session().Publish(ctx, forest.PublishRequest{
		Forest: committed.Name, Revision: committed.Revision().ID, Nodes: []tree.Ref{root}, Subtree: true,
		Except: p.release.except(), ContentTypes: p.withTypes,
	})
	return err
}

// admit refuses at once an import that its options or the caller's rights would stop later. It returns the
// forest's published view, or nil if the forest has to be created.
func admit(ctx context.Context, session *forest.Session, options Options) (*forest.View, error) {
	for _, name := range []string{options.Forest, options.Tree} {
		if err := tree.CheckName(name); err != nil {
			return nil, fault.New(fault.BadRequest, "the forest and the tree need valid names: %v", err)
		}
	}
	if edited := options.Edited; edited != "" && edited != Stop && edited != Keep && edited != Overwrite {
		return nil, fault.New(fault.BadRequest, "edited must be %s, %s or %s", Stop, Keep, Overwrite)
	}
	need, token := auth.Edit, session.Token()
	if options.Publish {
		need = auth.Publish
	}
	view, err := session.View(ctx, options.Forest, forest.At{}, "")
	switch {
	case fault.Is(err, fault.NotFound) && token.RoleIn(uuid.Nil, false) >= auth.Admin:
		return nil, nil
	case fault.Is(err, fault.NotFound) && token.RoleIn(uuid.Nil, false) >= need:
		return nil, fault.New(fault.Forbidden, "there is no forest %q, and creating one needs the %s role", options.Forest, auth.Admin)
	case err != nil && !fault.Is(err, fault.NotFound):
		return nil, err
	case err != nil || view.Role() < need:
		return nil, token.Refusal(need)
	case options.Public && !view.Public:
		return nil, fault.New(fault.Invalid, "the forest %q exists and is private; --public is for a new forest", view.Name)
	}
	return view, nil
}
