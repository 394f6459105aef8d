// Command pwhist captures fingerprints of files and tables, and says what changed
// between any two captures. Run "pwhist help" for its commands.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/pipewhy/pwhist/cmd/pwhist/internal/cli"
)

// version is stamped in by the release build.
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop() // a second signal kills at once
		// A write to a stalled pipe cannot be cancelled.
		time.AfterFunc(5*time.Second, func() { os.Exit(cli.ExitError) })
	})
	os.Exit(cli.Run(ctx, version, os.Args[1:]))
}
