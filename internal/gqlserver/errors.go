package gqlserver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/vektah/gqlparser/v2/gqlerror"

	"treecms/internal/fault"
)

// coded marks an error as fit to show.
func coded(err *gqlerror.Error, code fault.Code) *gqlerror.Error {
	err.Extensions = map[string]any{"code": string(code)}
	return err
}

func codeOf(err *gqlerror.Error) fault.Code {
	code, _ := err.Extensions["code"].(string)
	return fault.Code(code)
}

// shown returns the part of a fault that callers may see.
func shown(problem *fault.Error) *gqlerror.Error {
	err := coded(&gqlerror.Error{Message: problem.Message}, problem.Code)
	if len(problem.Path) > 0 {
		err.Extensions["input"] = problem.Path
	}
	return err
}

func recovered(_ context.Context, reason any) error {
	return fmt.Errorf("panic: %v\n%s", reason, debug.Stack())
}

// presenter turns the errors of one response into what the caller sees.
type presenter struct {
	log *slog.Logger

	mu     sync.Mutex
	count  int
	listed []fault.Code
	logged []fault.Code
}

// present returns nil for an error that is left out. One outage fails many fields alike, so only the
// first cause of each code is logged.
func (p *presenter) present(ctx context.Context, err error) *gqlerror.Error {
	located, _ := errors.AsType[*gqlerror.Error](err)
	if located != nil && codeOf(located) != "" {
		return located
	}
	problem := classify(err)
	p.mu.Lock()
	p.count++
	list := addCode(&p.listed, problem.Code) || p.count <= MaxErrors
	log := problem.Cause != nil && addCode(&p.logged, problem.Code)
	p.mu.Unlock()
	if log {
		p.log.Log(ctx, levelOf(problem), "request failed", "code", problem.Code, "error", err.Error())
	}
	if !list {
		return nil
	}
	visible := shown(problem)
	if located != nil {
		visible.Path, visible.Locations = located.Path, located.Locations
	}
	return visible
}

// list presents an error that stopped a whole request.
func (p *presenter) list(ctx context.Context, err error) gqlerror.List {
	errs, ok := errors.AsType[gqlerror.List](err)
	if !ok {
		return gqlerror.List{p.present(ctx, err)}
	}
	var visible gqlerror.List
	for _, one := range errs {
		if one = p.present(ctx, one); one != nil {
			visible = append(visible, one)
		}
	}
	return visible
}

func addCode(codes *[]fault.Code, code fault.Code) bool {
	if slices.Contains(*codes, code) {
		return false
	}
	*codes = append(*codes, code)
	return true
}

func classify(err error) *fault.Error {
	problem := fault.From(err)
	if problem.Code == fault.Internal && (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)) {
		return fault.Wrap(err, fault.Unavailable, "the request was cancelled or timed out")
	}
	return problem
}

func levelOf(problem *fault.Error) slog.Level {
	switch {
	case errors.Is(problem, context.Canceled):
		return slog.LevelDebug
	case problem.Code == fault.Internal || problem.Code == fault.Corrupt:
		return slog.LevelError
	default:
		return slog.LevelWarn
	}
}
