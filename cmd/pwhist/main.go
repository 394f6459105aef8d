// Command pwhist captures fingerprints of files and tables, and says what changed
// between any two captures. Run "pwhist help" for its commands.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/pipewhy/pwhist/cmd/pwhist/internal/cli"
)

// version is stamped in by the release build.
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills at once
	stopProfile := startProfile()
	code := cli.Run(ctx, version, os.Args[1:])
	stopProfile()
	os.Exit(code)
}
