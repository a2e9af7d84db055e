package cli

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"

	"treecms/internal/backup"
	"treecms/internal/demo"
	"treecms/internal/forest"
	"treecms/internal/gqlserver"
	"treecms/internal/httpapi"
	"treecms/internal/telemetry"
	"treecms/internal/transfer"
	"treecms/store"
)

// Config is what a server needs beside its store. The zero value works.
type Config struct {
	AdminToken      string
	CacheBytes      uint64
	ResponseBytes   uint64 // 0 turns the response cache off
	Origins         []string
	Demo            bool
	PrivateWebhooks bool // let webhooks go to addresses that are not public
	Concurrency     int  // queries at once; 0 is the default
	Logger          *slog.Logger
	Traces          *telemetry.Traces
}

// App is a wired server that does not listen yet.
type App struct {
	Service       *forest.Service
	Handler       http.Handler
	Streams       *gqlserver.Streams // close these first, or a graceful shutdown waits for them in vain
	NewAdminToken string             // made by this start, and never to be had again
}

// NewApp wires a server to a store, which stays the caller's to close.
func NewApp(ctx context.Context, data store.Store, config Config) (*App, error) {
	log := cmp.Or(config.Logger, slog.Default())
	metrics := telemetry.NewMetrics()
	data = config.Traces.Store(metrics.Store(data))
	app := &App{Service: forest.New(data, forest.Options{CacheSize: config.CacheBytes, Logger: log}), Streams: gqlserver.NewStreams()}
	options := httpapi.Options{
		Logger: log, Origins: config.Origins, Streams: app.Streams, ResponseCache: config.ResponseBytes,
		Concurrency: config.Concurrency, Metrics: metrics,
	}
	var err error
	if config.Demo {
		err = demo.Install(ctx, app.Service)
		for _, query := range demo.Queries() {
			options.Examples = append(options.Examples, httpapi.Example{Query: query})
		}
	}
	// This comes last, so that no failure can keep a new token from being shown.
	if err == nil {
		app.NewAdminToken, err = app.Service.EnsureAdmin(ctx, config.AdminToken)
	}
	if err != nil {
		app.Close()
		return nil, err
	}
	app.Service.StartBackground(config.PrivateWebhooks)
	routes := http.NewServeMux()
	routes.Handle(transfer.Route, transfer.Handler(app.Service, log))
	routes.Handle(transfer.ExportRoute, transfer.ExportHandler(app.Service, log))
	backup.Mount(routes, app.Service, log)
	routes.Handle("GET /metrics", metrics)
	options.Routes = routes
	app.Handler = config.Traces.Requests(metrics.Requests(httpapi.New(app.Service, options)))
	return app, nil
}

// Close stops the app's background work.
func (a *App) Close() {
	a.Streams.Close()
	a.Service.Close()
}
