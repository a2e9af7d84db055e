// Package fault gives every error that a caller may see a code from one short list.
// The code survives wrapping. An error without one is a bug or an outage whose text belongs in the
// log, never in a response.
package fault

import (
	"errors"
	"fmt"
	"slices"
)

// Code is the kind of an error, as clients see it in extensions.code and UserError.code.
type Code string

// Codes of problems with the content, which a user can mend. Mutations return them as data.
const (
	NotFound          Code = "NOT_FOUND"
	Invalid           Code = "INVALID"
	NameTaken         Code = "NAME_TAKEN"
	Cycle             Code = "CYCLE"
	Referenced        Code = "REFERENCED"
	ParentUnpublished Code = "PARENT_UNPUBLISHED"
	DataLoss          Code = "DATA_LOSS"
	StaleResolution   Code = "STALE_RESOLUTION"
)

// Codes of bad requests, missing rights and failures.
const (
	BadRequest      Code = "BAD_REQUEST"
	Unauthenticated Code = "UNAUTHENTICATED"
	Forbidden       Code = "FORBIDDEN"
	LimitExceeded   Code = "LIMIT_EXCEEDED"
	Overloaded      Code = "OVERLOADED"
	Unavailable     Code = "UNAVAILABLE"
	OutcomeUnknown  Code = "OUTCOME_UNKNOWN"
	Corrupt         Code = "CORRUPT"
	Internal        Code = "INTERNAL"
)

// Mendable reports whether the code names a problem with the content, not with the request or the server.
func (c Code) Mendable() bool {
	switch c {
	case NotFound, Invalid, NameTaken, Cycle, Referenced, ParentUnpublished, DataLoss, StaleResolution:
		return true
	default:
		return false
	}
}

// Error is an error with a code.
type Error struct {
	Code    Code
	Message string   // safe to show to the caller
	Path    []string // the part of the input at fault, if known
	Cause   error    // for the log only
}

func (e *Error) Error() string {
	if e.Cause != nil {
		return e.Message + ": " + e.Cause.Error()
	}
	return e.Message
}

func (e *Error) Unwrap() error { return e.Cause }

// New returns an error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Wrap is New with a cause that callers are not shown.
func Wrap(cause error, code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Cause: cause}
}

// From returns the coded error in err's chain, or wraps err as Internal. err must not be nil.
func From(err error) *Error {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded
	}
	return Wrap(err, Internal, "internal error")
}

// Is reports whether err has the code.
func Is(err error, code Code) bool { return err != nil && From(err).Code == code }

// At returns err with path put in front of its own. Errors without a code pass through.
func At(err error, path ...string) error {
	coded, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	moved := *coded
	moved.Path = slices.Concat(path, coded.Path)
	return &moved
}
