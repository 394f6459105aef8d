// Package cli parses pwhist's command line, calls package history and hands the
// results to package render.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/pipewhy/pwhist/cmd/pwhist/internal/render"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/job"
)

// The exit codes, which schedulers act on.
const (
	ExitOK         = 0
	ExitChanged    = 1 // also: verify found damage
	ExitError      = 2
	ExitCannotTell = 3 // also: a snapshot was stored with failures
)

func exitOf(outcome history.Outcome) int {
	switch outcome {
	case history.Pass:
		return ExitOK
	case history.Fail:
		return ExitChanged
	default:
		return ExitCannotTell
	}
}

const (
	defaultStore  = "pwhist.db"
	defaultConfig = "pwhist.yaml"
)

// An app is one run of the program.
type app struct {
	version string
	out     *render.Printer
	meter   *meter
	clock   clock
	exit    int

	storePath, configPath, format string
	scope                         history.Scope
	resources                     history.Options
	memory                        byteCount
	store                         *history.Store
	loadConfig                    func() (*job.File, error)
}

// Run runs the command that args name, and returns its exit code.
func Run(ctx context.Context, version string, args []string) int {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	a := &app{clock: clock{cancel: cancel}, version: version, out: render.NewPrinter(interruptible(ctx, os.Stdout), interruptible(ctx, os.Stderr)), memory: history.DefaultMemory}
	defer a.clock.end()
	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	a.meter.clear()
	if a.store != nil {
		err = errors.Join(err, a.store.Close())
	}
	if err == nil {
		err = a.out.Flush()
		if err == nil {
			return a.exit
		}
	}
	a.report(ctx, cmd, err)
	return ExitError
}

// A usageError is a mistake in the command line itself.
type usageError struct{ error }

func usage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func (a *app) report(ctx context.Context, cmd *cobra.Command, err error) {
	message := job.Redact(strings.TrimSpace(err.Error()))
	switch {
	case errors.Is(context.Cause(ctx), errTimeout) && errors.Is(err, context.Canceled):
		message = strings.ReplaceAll(message, context.Canceled.Error(), context.Cause(ctx).Error())
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		message = "interrupted"
	case errors.As(err, new(usageError)):
		a.out.Hint("see %s --help", cmd.CommandPath())
	default:
		a.out.Aside(history.AdviceFor(err))
	}
	a.out.Error(message)
	_ = a.out.Flush() // the exit code says already that there is no answer
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "pwhist",
		Short: "Say what changed in your data between any two moments, and when",
		Long: `pwhist captures fingerprints of files and tables into one store file. From the
store alone it then says which datasets, records and values changed, and when.

A comparison exits 0 for SAME, 1 for CHANGED, 2 for an error, and 3 if it cannot
tell. A snapshot is named by its ID, latest, latest~N, last-passed,
last-complete, @DATE or @TIMESTAMP.`,
		Example: `  pwhist capture orders=mon.csv --key id --keep-values
  pwhist capture orders=tue.csv --key id --keep-values
  pwhist diff
  pwhist drill orders
  pwhist timeline orders --record 42`,
		SilenceErrors: true, SilenceUsage: true, SuggestionsMinimumDistance: 1,
		Args: noSuchCommand, RunE: showHelp,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.setUp(cmd) },
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	f := root.PersistentFlags()
	f.StringVar(&a.storePath, "store", "", "`file` the store (default $PWHIST_STORE, or "+defaultStore+")")
	f.StringVar(&a.configPath, "config", "", "`file` the configuration (default "+defaultConfig+")")
	f.StringVar(&a.scope.Namespace, "namespace", "", "`name` the namespace (default \""+history.DefaultNamespace+"\")")
	f.StringVar(&a.scope.Name, "scope", "", "`name` the scope (default: from the sources' names)")
	f.StringVar(&a.format, "format", string(render.Text), "`format` text or json; comparisons also take jsonl, csv and markdown")
	f.DurationVar(&a.resources.LockTimeout, "lock-timeout", history.DefaultLockTimeout, "how long to wait for a busy store")
	f.DurationVar(&a.clock.timeout, "timeout", 0, "end the command after this long; what a capture has not read by then is a recorded failure")
	f.Var(&a.memory, "memory", "the memory to stay within")
	f.StringVar(&a.resources.TempDir, "temp-dir", "", "`folder` where to put what does not fit in memory")
	f.StringVar(&a.resources.Accel, "accel", "auto", "`name` the hashing back end; see pwhist accel")
	var listed []*cobra.Command
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Take snapshots:", []*cobra.Command{a.captureCommand(), a.initCommand(), a.acceptCommand(), a.commitCommand(), a.importCommand()}},
		{"See what changed:", []*cobra.Command{a.diffCommand(), a.drillCommand(), a.explainCommand(), a.whyCommand(), a.timelineCommand(), a.reportCommand(), a.compareCommand()}},
		{"Get the good rows back:", []*cobra.Command{a.restoreCommand(), a.patchCommand()}},
		{"Look at snapshots:", []*cobra.Command{a.logCommand(), a.showCommand(), a.exportCommand()}},
		{"Look after the store:", []*cobra.Command{
			a.verifyCommand(), a.forgetCommand(), a.pinCommand(true), a.pinCommand(false),
			a.compactCommand(), a.backupCommand(), a.migrateCommand(),
		}},
		{"About this program:", []*cobra.Command{a.accelCommand(), a.versionCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID, listed = group.title, append(listed, cmd)
			root.AddCommand(cmd)
		}
		root.SetHelpCommandGroupID(group.title)
		root.SetCompletionCommandGroupID(group.title)
	}
	a.addCompletion(root)
	setHelp(root, listed)
	return root
}

// listsRows marks the commands that take every format.
const listsRows = "lists-rows"

func (a *app) setUp(cmd *cobra.Command) error {
	formats := formatsOf(cmd)
	a.out.Format = render.Format(a.format)
	if !slices.Contains(formats, a.out.Format) {
		return usage("%s has no format %q; it has %s", cmd.Name(), a.format, strings.ReplaceAll(strings.Trim(fmt.Sprint(formats), "[]"), " ", ", "))
	}
	if err := a.checkGlobalFlags(cmd); err != nil {
		return err
	}
	if err := a.clock.begin(cmd); err != nil {
		return err
	}
	a.out.Colour = isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == ""
	if a.resources.LockTimeout <= 0 {
		a.resources.LockTimeout = -time.Second // zero would mean the default
	}
	if isTerminal(os.Stderr) {
		a.out.FoldAsides = true
		a.meter = newMeter(os.Stderr)
		a.resources.Progress = a.meter.show
	}
	a.resources.Memory, a.resources.Logger = int64(a.memory), slog.New(&warnings{a})
	if os.Getenv("GOMEMLIMIT") == "" && os.Getenv("GOGC") == "" {
		// The budget is for the whole process, so the collector must know of it.
		debug.SetMemoryLimit(max(int64(a.memory)/100*85, 48<<20))
		debug.SetGCPercent(400)
	}
	return nil
}

// checkGlobalFlags refuses an empty name, which is usually an unset variable. A flag
// that cannot apply gets only a note, so that a wrapper can give it to every command.
func (a *app) checkGlobalFlags(cmd *cobra.Command) error {
	var idle []string
	why := "uses no store"
	switch cmd.Name() {
	case "compare":
		idle = []string{"store", "namespace", "scope"}
	case "init":
		idle = []string{"store", "namespace"}
	case "verify", "compact", "backup", "migrate":
		idle, why = []string{"namespace", "scope"}, "covers the whole store"
	}
	for _, name := range []string{"store", "config", "namespace", "scope"} {
		switch f := cmd.Flags().Lookup(name); {
		case f == nil || !f.Changed:
		case f.Value.String() == "":
			return usage("--%s is empty", name)
		case slices.Contains(idle, name):
			a.out.Note(fmt.Sprintf("%s %s, so --%s has no effect", cmd.Name(), why, name))
		}
	}
	return nil
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

// config returns the configuration file, or nil if none is named and there is none.
func (a *app) config() (*job.File, error) {
	if a.loadConfig == nil { // once, since it may be a pipe
		a.loadConfig = sync.OnceValues(func() (*job.File, error) { return job.Load(cmp.Or(a.configPath, defaultConfig)) })
	}
	file, err := a.loadConfig()
	if a.configPath == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return file, err
}

// open returns the store that the flags, the environment or the configuration name.
func (a *app) open() (*history.Store, error) {
	if a.store != nil {
		return a.store, nil
	}
	a.storePath = cmp.Or(a.storePath, os.Getenv("PWHIST_STORE"))
	if a.storePath == "" {
		file, err := a.config()
		if err != nil {
			return nil, err
		}
		a.storePath = defaultStore
		if file != nil && file.Store != "" {
			a.storePath = file.Store
		}
	}
	var err error
	a.store, err = history.Open(a.storePath, a.resources)
	return a.store, err
}

// withStore adapts a command that needs the store.
func (a *app) withStore(run func(ctx context.Context, store *history.Store, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		store, err := a.open()
		if err != nil {
			return err
		}
		return run(cmd.Context(), store, args)
	}
}

// arguments checks their number against the usage line. A negative most is no limit.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usage("too few arguments; the form is pwhist %s", cmd.Use)
		case len(args) > most && most >= 0:
			return usage("too many arguments; the form is pwhist %s", cmd.Use)
		case slices.Contains(args, ""): // an unset variable in a script must not select a default
			return usage("an argument is empty; the form is pwhist %s", cmd.Use)
		}
		return nil
	}
}
