// Package backup carries archives and prunes between a command and a running server. It holds both ends of each
// route, and leaves rights to the forest service.
package backup

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"treecms/internal/archive"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/remote"
)

// DefaultGrace is the grace period of a prune beside servers, unless one is given.
const DefaultGrace = time.Hour

type server struct{ service *forest.Service }

// Mount adds the routes.
func Mount(routes *http.ServeMux, service *forest.Service, log *slog.Logger) {
	s := server{service}
	routes.Handle("GET /archive/{forest}", remote.Handler(log, "export", s.export))
	routes.Handle("POST /archive/{forest}", remote.Handler(log, "restore", s.restore))
	routes.Handle("POST /prune", remote.Handler(log, "prune", s.prune))
}

func (s server) session(x *remote.Exchange) (*forest.Session, error) {
	secret, err := x.Secret()
	if err != nil {
		return nil, err
	}
	return s.service.Session(x.Context(), secret)
}

func pathOf(forestName string) string { return "archive/" + url.PathEscape(forestName) }

// Export downloads an archive, and verifies its checksum.
func Export(ctx context.Context, from *remote.Server, forestName string, out io.Writer) (summary *archive.Summary, err error) {
	err = from.Get(ctx, pathOf(forestName), nil, archive.MediaType, func(body io.Reader) error {
		summary, err = archive.Read(ctx, io.TeeReader(body, out), nil)
		return err
	})
	return summary, err
}

func (s server) export(x *remote.Exchange) (any, error) {
	session, err := s.session(x)
	if err != nil {
		return nil, err
	}
	return session.Export(x.Context(), x.PathValue("forest"), x.Stream(archive.MediaType))
}

// Restore uploads an archive.
func Restore(ctx context.Context, to *remote.Server, file io.Reader, r forest.RestoreRequest) (*forest.Restored, error) {
	query, restored := url.Values{"public": {strconv.FormatBool(r.Public)}, "dryRun": {strconv.FormatBool(r.DryRun)}}, &forest.Restored{}
	return restored, to.Post(ctx, pathOf(r.Forest), query, archive.MediaType, file, restored)
}

func (s server) restore(x *remote.Exchange) (restored any, err error) {
	r := forest.RestoreRequest{Forest: x.PathValue("forest")}
	session, err := s.session(x)
	if err == nil {
		err = cmp.Or(option(x, "public", &r.Public, strconv.ParseBool), option(x, "dryRun", &r.DryRun, strconv.ParseBool))
	}
	if err == nil {
		err = session.MayRestore(x.Context(), r)
	}
	if err != nil {
		return nil, err
	}
	err = x.Spool(func(file io.ReaderAt) error {
		if session, err = s.session(x); err == nil { // the token may have been revoked during a long upload
			restored, err = session.Restore(x.Context(), file, r)
		}
		return err
	})
	return restored, err
}

// Prune has a server prune its store.
func Prune(ctx context.Context, on *remote.Server, r forest.PruneRequest) (*forest.PruneReport, error) {
	query := url.Values{"forest": {r.Forest}, "olderThan": {r.OlderThan.String()}, "grace": {r.Grace.String()}, "dryRun": {strconv.FormatBool(r.DryRun)}}
	report := &forest.PruneReport{}
	return report, on.Post(ctx, "prune", query, "application/json", nil, report)
}

func (s server) prune(x *remote.Exchange) (any, error) {
	session, err := s.session(x)
	if err != nil {
		return nil, err
	} else if !x.URL.Query().Has("olderThan") {
		return nil, fault.New(fault.BadRequest, "olderThan is missing: nothing is pruned by default")
	}
	r := forest.PruneRequest{Forest: x.URL.Query().Get("forest"), Grace: DefaultGrace, Wait: forest.PruneWait}
	err = cmp.Or(option(x, "olderThan", &r.OlderThan, time.ParseDuration), option(x, "grace", &r.Grace, time.ParseDuration),
		option(x, "dryRun", &r.DryRun, strconv.ParseBool))
	if err != nil {
		return nil, err
	}
	return session.Prune(x.Context(), r)
}

// option reads a parameter of the query, if it is there.
func option[T any](x *remote.Exchange, name string, value *T, parse func(string) (T, error)) (err error) {
	if query := x.URL.Query(); query.Has(name) {
		if *value, err = parse(query.Get(name)); err != nil {
			return fault.New(fault.BadRequest, "%s cannot be %.60q", name, query.Get(name))
		}
	}
	return nil
}
