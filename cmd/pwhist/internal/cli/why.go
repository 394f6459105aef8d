package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipewhy/pwhist/history"
)

func (a *app) whyCommand() *cobra.Command {
	var (
		opts  history.WhyOptions
		since string
	)
	cmd := &cobra.Command{
		Use:   "why [DATASET] [SNAPSHOT]",
		Short: "Say since when a dataset is unusual, and where that first shows",
		Long: `Find where a dataset's present run of unusual steps began, or its latest one,
and follow that upstream to the datasets whose own inputs were as usual. With no
dataset, look at the whole scope. SNAPSHOT is the last one to look at.

The inputs come from upstream or lineage in pwhist.yaml. Without them, all
datasets are ranked by what was unusual first. The answer is evidence of where
something first shows, and no proof of a cause.

Exits 0 once it has answered, 2 for an error, and 3 if it cannot tell.`,
		Example: `  pwhist why finance
  pwhist why finance @2026-03-04 --column total
  pwhist why --since 2026-03-01 --format json`,
		Args: arguments(0, 2), ValidArgsFunction: a.complete(datasetsAndSnapshots, snapshots, nothing),
	}
	cmd.RunE = a.withStore(func(ctx context.Context, store *history.Store, args []string) error {
		for _, flag := range []string{"column", "since"} {
			if f := cmd.Flags().Lookup(flag); f.Changed && f.Value.String() == "" {
				return usage("--%s is empty", flag)
			}
		}
		args = append(args, "", "")
		opts.Scope = a.scope
		opts.At = history.Ref(args[1])
		if at, err := history.ParseTime(since, false); err == nil {
			opts.Since = at
		} else {
			opts.SinceSnapshot = history.Ref(since)
		}
		traced, err := store.Why(ctx, args[0], opts)
		if err != nil {
			return err
		}
		a.out.Traced(traced)
		if !traced.Answered {
			a.exit = ExitCannotTell
		}
		return nil
	})
	addFlags(cmd, "Flags", func(f *pflag.FlagSet) {
		f.StringVar(&opts.Column, "column", "", "`name` heed only what can bear on this column")
		f.StringVar(&since, "since", "", "`time` look no further back than this time, date or snapshot")
	})
	return cmd
}
