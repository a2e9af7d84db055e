package cassandra

import (
	"context"
	"errors"
	"time"

	"github.com/gocql/gocql"
)

const (
	attempts = 4
	// hedgeAfter is how long a node may be silent before another is asked too.
	hedgeAfter = 500 * time.Millisecond
	retryPause = 20 * time.Millisecond
)

// hedge takes the first answer of up to three nodes. Giving up on a silent node instead would, on a busy ring,
// often trade one that is about to answer for one that hangs.
var hedge = &gocql.SimpleSpeculativeExecution{NumAttempts: 2, TimeoutDelay: hedgeAfter}

// A statement is CQL, which the driver prepares, and its values. Those of the partition key come
// between before and after.
type statement struct {
	cql    string
	before []any
	key    [][]byte
	after  []any
}

func (s *Store) bind(ctx context.Context, st statement) *gocql.Query {
	values := append(make([]any, 0, len(st.before)+len(st.key)+len(st.after)), st.before...)
	for _, column := range st.key {
		values = append(values, column)
	}
	return s.session.Query(st.cql, append(values, st.after...)...).RoutingKey(routingKey(st.key)).WithContext(ctx)
}

// repeatable runs a read or an idempotent write, on another replica if one fails. It scans the row, if
// there is one, into dest.
func (s *Store) repeatable(ctx context.Context, st statement, dest ...any) error {
	for attempt := 1; ; attempt++ {
		query := s.bind(ctx, st)
		if s.router.hasChoice() {
			query.Idempotent(true).SetSpeculativeExecutionPolicy(hedge)
		}
		rows := query.Iter()
		if len(dest) > 0 {
			rows.Scan(dest...)
		}
		err := rows.Close()
		if err == nil || rejected(err) || errors.Is(err, gocql.ErrSessionClosed) {
			return err
		}
		s.blame(ctx, rows)
		if attempt == attempts || !pause(ctx, time.Duration(attempt-1)*retryPause) {
			return err
		}
	}
}

// blame steers later queries away from the node that failed one, unless it was the caller who gave up.
func (s *Store) blame(ctx context.Context, failed *gocql.Iter) {
	if ctx.Err() == nil || errors.Is(context.Cause(ctx), errStalled) {
		s.router.blame(failed.Host())
	}
}

// pause waits, and reports whether ctx is still live.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// rejected reports whether Cassandra refused a statement without running it, as any node would.
func rejected(err error) bool {
	if answer, ok := errors.AsType[gocql.RequestError](err); ok {
		switch answer.Code() {
		case gocql.ErrCodeSyntax, gocql.ErrCodeUnauthorized, gocql.ErrCodeConfig, gocql.ErrCodeCredentials:
			return true
		}
	}
	return false
}

// neverProposed reports whether a compare-and-set that failed with err is certain not to apply.
// Too few replicas for the serial round proves that; too few for the commit that follows does not.
func neverProposed(err error) bool {
	if short, ok := errors.AsType[*gocql.RequestErrUnavailable](err); ok {
		return short.Consistency == gocql.Consistency(gocql.Serial)
	}
	return rejected(err) || errors.Is(err, gocql.ErrNoConnections) || errors.Is(err, gocql.ErrSessionClosed)
}
