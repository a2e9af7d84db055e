package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"

	"treecms/internal/editor"
	"treecms/internal/heap"
	"treecms/internal/telemetry"
)

const (
	headerTimeout   = 10 * time.Second
	readTimeout     = time.Minute
	writeTimeout    = 2 * time.Minute
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 25 * time.Second
	flushTimeout    = 3 * time.Second
)

type serveCommand struct {
	Listen        string       `default:"127.0.0.1:8080" help:"The address to listen on. Port 0 picks a free one."`
	Store         string       `help:"${store}" placeholder:"STORE"`
	AdminToken    string       `help:"An admin token of your own. Without one, a store's first start makes one and prints it." placeholder:"TOKEN"`
	Demo          bool         `help:"Add a small published sample site, and examples for it in the playground."`
	Cache         byteSize     `default:"256MB" help:"Memory for cached nodes."`
	ResponseCache optionalSize `default:"64MB" help:"Memory for cached responses. 0 turns that cache off."`
	Concurrency   uint16       `help:"How many queries may run at once. The default is 16 for each processor, and at least 32." placeholder:"N"`
	Origins       []string     `help:"The sites whose pages may call the API. The default is any." placeholder:"ORIGIN"`
	LogLevel      slog.Level   `default:"info" help:"debug (logs each request), info, warn or error."`
	LogFormat     string       `default:"text" enum:"text,json" help:"text or json."`

	WebhooksAllowPrivate bool   `help:"Let webhooks go to private, loopback and link-local addresses."`
	Profile              string `help:"Serve Go's profiles, without authentication, at this address too." placeholder:"ADDRESS"`
}

// byteSize is a flag such as 256MB or 1GiB.
type byteSize uint64

func (b *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size < 1e6 {
		return fmt.Errorf("%q is not a size of 1MB or more, such as 256MB", text)
	}
	*b = byteSize(size)
	return nil
}

// optionalSize is a byteSize or 0.
type optionalSize uint64

func (s *optionalSize) UnmarshalText(text []byte) error {
	if size, err := humanize.ParseBytes(string(text)); err == nil && size == 0 {
		*s = 0
		return nil
	}
	return (*byteSize)(s).UnmarshalText(text)
}

func (c *serveCommand) logger(to console) *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(to.err, options))
	}
	return slog.New(slog.NewTextHandler(to.err, options))
}

func (c *serveCommand) Run(ctx context.Context, to console) (err error) {
	// Listening comes first, so that a busy port does not use up the store's first start.
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	stopProfiles, err := serveProfiles(ctx, c.Profile)
	if err != nil {
		return err
	}
	defer stopProfiles()
	log := c.logger(to)
	traces, err := telemetry.NewTraces(ctx, log)
	if err != nil {
		return err
	}
	defer func() {
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := traces.Close(grace); err != nil {
			log.Warn("the last spans were not sent", "error", err)
		}
	}()
	defer heap.Pace(int64(c.Cache) + int64(c.ResponseCache))()
	data, err := openStore(ctx, c.Store, create)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, data.Close()) }()

	app, err := NewApp(ctx, data, Config{
		AdminToken: c.AdminToken, CacheBytes: uint64(c.Cache), ResponseBytes: uint64(c.ResponseCache),
		Origins: c.Origins, Demo: c.Demo, PrivateWebhooks: c.WebhooksAllowPrivate, Logger: log,
		Concurrency: int(c.Concurrency), Traces: traces,
	})
	if err != nil {
		return err
	}
	defer app.Close()
	if app.NewAdminToken != "" {
		to.printf("Admin token (shown only once): %s\n", app.NewAdminToken)
		if code, err := signInCode(ctx, app); err != nil {
			log.Warn("no sign-in link was made; sign in with the token", "error", err)
		} else {
			to.printf("Sign in (once, within an hour): http://%s%s#signin=%s\n", listener.Addr(), editor.Path, code)
		}
	}
	to.printf("Editor:     http://%s%s\n", listener.Addr(), editor.Path)
	to.printf("GraphQL:    http://%s/graphql\nPlayground: http://%[1]s/playground\n", listener.Addr())
	defer context.AfterFunc(ctx, app.Streams.Close)()
	return serve(ctx, listener, app.Handler, log)
}

func signInCode(ctx context.Context, app *App) (string, error) {
	session, err := app.Service.Session(ctx, app.NewAdminToken)
	if err != nil {
		return "", err
	}
	return session.CreateSignIn(ctx)
}

// serve answers requests until ctx ends, then lets those under way finish.
func serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	log.Info("serving", "address", listener.Addr().String())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	log.Info("shutting down")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if err := server.Shutdown(grace); err != nil {
		return errors.Join(fmt.Errorf("requests were still running after %v", shutdownTimeout), server.Close())
	}
	return nil
}
