package delivery

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/gqlserver"
	"treecms/internal/tree"
	"treecms/store/loader"
)

// resolver appends a field's value to x.out. After any error, what it has appended is thrown away.
type resolver func(x *execution, f *field, from source) error

// source is the object that a field belongs to.
type source struct {
	view    *forest.View
	node    *tree.Node
	content *tree.Content // of the node, or of an embedded object
	other   any           // any other kind of object
}

// What a resolver can return beside loader.ErrPending and errors for the client. These are never wrapped.
var (
	errNull    = errors.New("the value is null")
	errBubbled = errors.New("a non-null field inside the value has failed, and its error is listed")
	errStopped = errors.New("the request has been stopped")
)

// checkInterval is how many fields are written between looks at whether the client is still there.
const checkInterval = 4096

// execution is one request.
type execution struct {
	ctx       context.Context // that of loader.Each, below a root field
	schema    *schema
	variables map[string]any
	view      *forest.View
	latest    *forest.View // the published branch as read again for a cursor
	idView    *forest.View
	idPrefix  []byte // of the ids in idView

	progress
	pending bool  // something was not in memory, so this pass will be run again
	stopped error // why there is no data at all
}

// progress is what a pass that is run again takes back.
type progress struct {
	out       []byte
	errs      gqlerror.List // with their paths backwards, growing as the calls return
	fields    int
	nextCheck int
	parsed    int // bytes of stored values that were taken apart
	nodes     int // not yet reported to the session
}

func (s *schema) execute(ctx context.Context) *graphql.Response {
	r := ctx.Value(requestKey{}).(*request)
	x := &execution{ctx: ctx, schema: s, variables: graphql.GetOperationContext(ctx).Variables, view: r.view}
	x.out, x.nextCheck = r.scratch.AvailableBuffer(), checkInterval
	root := gqlserver.PlanOf(ctx).(*plan).rootFor(x.variables)
	if err := x.object(root, "Query", source{view: r.view}); err != nil {
		x.out = append(x.out[:0], "null"...)
	}
	for _, err := range x.errs {
		slices.Reverse(err.Path)
	}
	if x.stopped != nil {
		x.errs = gqlerror.List{gqlerror.Wrap(x.stopped)}
	}
	*r.scratch = *bytes.NewBuffer(x.out) // so that the owner keeps the room that it has grown to
	return &graphql.Response{Data: x.out, Errors: x.errs}
}

// together writes the value of a root field. What it needs from the store is fetched level by level.
func (x *execution) together(write func() error) (result error) {
	outer, start := x.ctx, x.progress
	err := loader.Each(outer, 1, func(ctx context.Context, _ int) error {
		start.out = x.out[:len(start.out)]
		x.ctx, x.progress, x.pending = ctx, start, false
		if result = write(); x.stopped == nil && (x.pending || loader.Pending(result)) {
			return loader.ErrPending
		}
		return nil
	})
	x.ctx = outer
	if err != nil {
		x.errs = start.errs
		return err
	} else if x.stopped != nil {
		return errStopped
	} else if err := x.report(); err != nil {
		return err
	}
	return result
}

// spend counts nodes. They reach the session only when their pass has turned out to be the last, or are too many.
func (x *execution) spend(nodes int) error {
	if x.nodes += nodes; x.nodes > forest.MaxNodes {
		return x.report()
	}
	return nil
}

func (x *execution) report() error {
	err := x.view.Session().Spend(x.nodes)
	x.nodes = 0
	return x.stop(err)
}

// stop ends the request, unless err is nil.
func (x *execution) stop(err error) error {
	if err == nil {
		return nil
	}
	x.stopped = err
	return errStopped
}

func (x *execution) exceed(limit int, unit string) error {
	return x.stop(gqlserver.Exceeded("the response", limit, unit))
}

// work counts fields, and other steps that cost about as much.
func (x *execution) work(fields int) error {
	if x.fields += fields; x.fields <= x.nextCheck {
		return nil
	} else if x.fields > gqlserver.MaxResponseFields {
		return x.exceed(gqlserver.MaxResponseFields, "fields")
	}
	x.nextCheck = min(x.fields+checkInterval, gqlserver.MaxResponseFields)
	return x.stop(x.ctx.Err())
}

// object writes an object of a concrete type.
func (x *execution) object(s *selection, object string, from source) error {
	known := s.compiled(object)
	if known == nil {
		var steps int
		known, steps = s.compile(object)
		x.fields += steps
	}
	return x.write(known, from)
}

func (x *execution) write(s *shape, from source) error {
	if err := x.work(max(len(s.fields), 1)); err != nil {
		return err
	}
	x.out = append(x.out, '{')
	for i := range s.fields {
		f := &s.fields[i]
		x.out = append(x.out, f.key...)
		start, listed := len(x.out), len(x.errs)
		if err := f.resolve(x, f, from); err != nil || len(x.errs) > listed {
			err = x.settle(f, err, start, f.typ.NonNull)
			if x.locate(listed, f, -1); err != nil {
				return err
			}
		}
		if len(x.out)+x.parsed > gqlserver.MaxResponseBytes {
			return x.exceed(gqlserver.MaxResponseBytes, "bytes")
		}
	}
	x.out = append(x.out, '}')
	return nil
}

// list writes a list whose items cannot be null. It leaves out those for which item returns errNull.
func (x *execution) list(f *field, length int, item func(i int) error) error {
	x.out = append(x.out, '[')
	written := 0
	for i := range length {
		start, listed := len(x.out), len(x.errs)
		if written > 0 {
			x.out = append(x.out, ',')
		}
		if err := item(i); err == errNull { //nolint:errorlint // never wrapped
			x.out = x.out[:start]
			continue
		} else if err != nil || len(x.errs) > listed {
			err = x.settle(f, err, start, true)
			if x.locate(listed, f, written); err != nil {
				return err
			}
		}
		written++
	}
	x.out = append(x.out, ']')
	return nil
}

// settle deals with the outcome of a value that begins at start. It returns an error if the value's parent fails too.
func (x *execution) settle(f *field, err error, start int, nonNull bool) error {
	//nolint:errorlint // never wrapped
	switch err {
	case nil, errStopped:
		return err
	case loader.ErrPending:
		x.pending = true
		return nil
	case errBubbled:
	case errNull:
		if nonNull {
			x.fail(f, fault.New(fault.Corrupt, "%s is required, but has no value", f.written[0].Name))
		}
	default:
		x.fail(f, err)
	}
	if nonNull {
		return errBubbled
	}
	x.out = append(x.out[:start], "null"...)
	return nil
}

// fail lists an error, unless there are so many that the client would not be shown it.
func (x *execution) fail(f *field, err error) {
	if code := fault.From(err).Code; len(x.errs) >= gqlserver.MaxErrors &&
		slices.ContainsFunc(x.errs, func(listed *gqlerror.Error) bool { return fault.Is(listed.Err, code) }) {
		return
	}
	located := gqlerror.Wrap(err)
	for _, written := range f.written {
		located.Locations = append(located.Locations, gqlerror.Location{Line: written.Position.Line, Column: written.Position.Column})
	}
	x.errs = append(x.errs, located)
}

// locate adds a step to the paths of the errors past the first few: the index of an item, or if that is -1, a field's key.
func (x *execution) locate(listed int, f *field, index int) {
	for _, err := range x.errs[listed:] {
		if index < 0 {
			err.Path = append(err.Path, ast.PathName(f.written[0].Alias))
		} else {
			err.Path = append(err.Path, ast.PathIndex(index))
		}
	}
}
