package telemetry

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"treecms/internal/fault"
	"treecms/store"
)

const scope = "treecms"

// Traces sends spans to a collector. The nil *Traces is off, and wraps nothing.
type Traces struct{ provider *sdk.TracerProvider }

// NewTraces follows the standard OTEL_ variables. It returns nil unless they name an endpoint.
func NewTraces(ctx context.Context, log *slog.Logger) (*Traces, error) {
	otlp := func(name string) string {
		return strings.TrimSpace(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name)))
	}
	is := func(name, value string) bool { return strings.EqualFold(strings.TrimSpace(os.Getenv(name)), value) }
	if otlp("ENDPOINT") == "" || is("OTEL_SDK_DISABLED", "true") || is("OTEL_TRACES_EXPORTER", "none") {
		return nil, nil
	}
	// The exporter would pass over either mistake, and send to a place that nobody chose.
	if at, err := url.Parse(otlp("ENDPOINT")); err != nil || at.Host == "" || at.Scheme != "http" && at.Scheme != "https" {
		return nil, fault.New(fault.BadRequest, "the OTLP endpoint must be an http:// or https:// address")
	} else if protocol := otlp("PROTOCOL"); protocol != "" && !strings.EqualFold(protocol, "http/protobuf") {
		return nil, fault.New(fault.BadRequest, "traces are sent by the OTLP protocol http/protobuf, not %q", protocol)
	}
	origin, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", scope)), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, fault.Wrap(err, fault.BadRequest, "OTEL_RESOURCE_ATTRIBUTES is malformed")
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, err
	}
	return &Traces{sdk.NewTracerProvider(sdk.WithResource(origin), sdk.WithBatcher(loggedExporter{exporter, log}))}, nil
}

// loggedExporter reports failures to the server's log, in place of the library's global handler.
type loggedExporter struct {
	sdk.SpanExporter
	log *slog.Logger
}

func (e loggedExporter) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	if err := e.SpanExporter.ExportSpans(ctx, spans); err != nil {
		e.log.WarnContext(ctx, "spans were dropped", "spans", len(spans), "error", err)
	}
	return nil
}

// Close sends the spans that are waiting, until ctx ends.
func (t *Traces) Close(ctx context.Context) error {
	if t == nil {
		return nil
	}
	return t.provider.Shutdown(ctx)
}

var noSpan trace.Span = noop.Span{}

// Start begins a span below the one in ctx, if that is being recorded.
func Start(ctx context.Context, name string) (context.Context, trace.Span) {
	parent := trace.SpanFromContext(ctx)
	if !parent.IsRecording() {
		return ctx, noSpan
	}
	return parent.TracerProvider().Tracer(scope).Start(ctx, name)
}

// Requests gives each request a span, which continues the trace in its traceparent header.
func (t *Traces) Requests(next http.Handler) http.Handler {
	if t == nil {
		return next
	}
	tracer := t.provider.Tracer(scope)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx, span := tracer.Start(ctx, "request", trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		out := &statusWriter{ResponseWriter: w, status: http.StatusOK}
		r = r.WithContext(ctx)
		next.ServeHTTP(out, r)

		method, route := r.Method, routeOf(r.Pattern)
		if !slices.Contains(strings.Fields("GET HEAD POST PUT PATCH DELETE OPTIONS"), method) {
			method = "_OTHER"
		}
		span.SetName(method + " " + route)
		span.SetAttributes(attribute.String("http.request.method", method), attribute.String("http.route", route),
			attribute.Int("http.response.status_code", out.status))
		if out.status >= http.StatusInternalServerError {
			span.SetStatus(codes.Error, "")
		}
	})
}

// Store gives a span to each call that is made for a traced request.
func (t *Traces) Store(s store.Store) store.Store {
	if t == nil {
		return s
	}
	return tracedStore{s}
}
