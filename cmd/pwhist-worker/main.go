// Command pwhist-worker spreads pwhist's captures over machines with Temporal.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	sdklog "go.temporal.io/sdk/log"

	"github.com/pipewhy/pwhist/history/job"
	"github.com/pipewhy/pwhist/history/temporal"
)

// version is set by the release, with -ldflags "-X main.version=...".
var version string

// The exit codes are those of pwhist diff.
const (
	exitPass = iota
	exitFail
	exitError
	exitCannotTell
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// An app has what every command shares.
type app struct {
	address, namespace, queue, logLevel string

	log  *slog.Logger
	exit int
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a := new(app)
	root := a.root(stderr)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if err := root.ExecuteContext(ctx); err != nil {
		for line := range strings.SplitSeq("pwhist-worker: "+job.Redact(err.Error()), "\n") {
			_, _ = fmt.Fprintln(stderr, printable(strings.TrimLeft(line, "\t"))) // there is nowhere else to say it
		}
		return exitError
	}
	return a.exit
}

func (a *app) root(stderr io.Writer) *cobra.Command {
	root := &cobra.Command{
		Use:   "pwhist-worker",
		Short: "Spread pwhist's captures over machines with Temporal",
		Long: `Spread pwhist's captures over machines with Temporal.

Run a worker on each machine, one of them with the store. Then start a job of
pwhist.yaml, or put it on a schedule.

The connection is set up as for the temporal command: by TEMPORAL_ADDRESS,
TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and TEMPORAL_TLS_*, or by TEMPORAL_PROFILE
in temporal.toml.`,
		Example: `  pwhist-worker run --store /var/lib/pwhist/pwhist.db
  pwhist-worker run
  pwhist-worker start nightly --parts-at s3://scratch/parts --max-changed 2%`,
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			level := slog.LevelWarn
			if cmd.Name() == "run" {
				level = slog.LevelInfo
			}
			if a.logLevel != "" && level.UnmarshalText([]byte(a.logLevel)) != nil {
				return fmt.Errorf("--log-level is debug, info, warn or error, not %q", a.logLevel)
			}
			a.log = slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: level}))
			return nil
		},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.address, "address", "", "`HOST:PORT` of the Temporal server (default $TEMPORAL_ADDRESS)")
	flags.StringVar(&a.namespace, "temporal-namespace", "", "Temporal namespace `NAME` (default $TEMPORAL_NAMESPACE, else default)")
	flags.StringVar(&a.queue, "task-queue", temporal.DefaultTaskQueue, "`NAME` of the fleet; each store has its own")
	flags.StringVar(&a.logLevel, "log-level", "", "`LEVEL`: debug, info, warn or error (default info for run, else warn)")
	root.AddCommand(a.runCommand(), a.startCommand(), a.scheduleCommand(), versionCommand())
	addCompletion(root)
	return root
}

func addCompletion(root *cobra.Command) {
	values := map[string][]string{
		"accel":     {"auto", "portable", "avx2", "avx512", "neon", "cuda"},
		"against":   {"last-passed", "last-complete"},
		"format":    {"text", "json"},
		"log-level": {"debug", "info", "warn", "error"},
	}
	for _, cmd := range append(root.Commands(), root) {
		for name, words := range values {
			// Registering fails only for a flag that the command does not have.
			_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
		}
	}
}

// dial has no default address, so that a job never goes to a server by accident.
func (a *app) dial(ctx context.Context) (client.Client, error) {
	opts, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("read the Temporal settings: %w", err)
	}
	opts.HostPort, opts.Namespace = cmp.Or(a.address, opts.HostPort), cmp.Or(a.namespace, opts.Namespace)
	if opts.HostPort == "" {
		return nil, errors.New("no Temporal server is named; set --address or TEMPORAL_ADDRESS, such as localhost:7233")
	}
	opts.Logger = sdklog.NewStructuredLogger(a.log)
	c, err := client.DialContext(ctx, opts)
	if err != nil {
		return nil, fmt.Errorf("connect to Temporal at %s: %w", opts.HostPort, err)
	}
	return c, nil
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			built := "(devel)"
			if info, ok := debug.ReadBuildInfo(); ok {
				built = cmp.Or(info.Main.Version, built)
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "pwhist-worker", cmp.Or(version, built))
			return err
		},
	}
}
