// Command treecms is a headless content API: forests of versioned trees, served over GraphQL.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"treecms/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
