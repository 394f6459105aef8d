package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipewhy/pwhist/cmd/pwhist/internal/render"
	"github.com/pipewhy/pwhist/history"
)

func (a *app) between(args []string) history.Between {
	args = append(args[:len(args):len(args)], "", "")
	return history.Between{Scope: a.scope, Before: history.Ref(args[0]), After: history.Ref(args[1])}
}

func (a *app) diffCommand() *cobra.Command {
	var (
		flags   compareFlags
		metrics metrics
	)
	cmd := &cobra.Command{
		Use:   "diff [BEFORE [AFTER]]",
		Short: "Say which datasets changed between two snapshots",
		Long: `Say which datasets changed between two snapshots: by default the last two, and
with one named, that and the latest.

Exits 0 for SAME or a gate that passes, 1 for CHANGED, 2 for an error, and 3 if
it cannot tell.`,
		Example: `  pwhist diff
  pwhist diff @2026-03-01 latest --resolution record
  pwhist diff --max-changed 1% --max-added 5000`,
		Args: arguments(0, 2), ValidArgsFunction: a.complete(snapshots, snapshots, nothing),
		RunE: metrics.around(a, a.withStore(func(ctx context.Context, store *history.Store, args []string) error {
			opts, err := flags.options(a.out)
			if err != nil {
				return err
			}
			c, err := store.Diff(ctx, a.between(args), opts)
			if err != nil {
				return err
			}
			metrics.comparison(c)
			return a.show(render.View{Comparison: c}, opts)
		})),
	}
	flags.add(cmd, "resolution", "dataset", false)
	addFlags(cmd, "Monitoring", metrics.define)
	return cmd
}

func defineRecord(into *[]string) func(*pflag.FlagSet) {
	return func(f *pflag.FlagSet) {
		f.StringArrayVar(into, "record", nil, "the record whose key is this `value`; once for each key column")
	}
}

func (a *app) drillCommand() *cobra.Command {
	var (
		flags    compareFlags
		artifact history.Artifact
	)
	cmd := &cobra.Command{
		Use:   "drill ARTIFACT [BEFORE [AFTER]]",
		Short: "Say which records of a dataset changed, or which values",
		Long: `Say what changed inside an artifact: the records of a dataset, or with --record
the values of a record. ARTIFACT is a dataset's name, a source's, or id:NUMBER.
The snapshots and the exit codes are as for diff.`,
		Example: `  pwhist drill orders
  pwhist drill orders monday friday --record 42
  pwhist drill orders --finding 1
  pwhist drill orders --resolution value --column price --format csv
  pwhist drill orders --rename total=amount --common-columns`,
		Args: arguments(1, 3), ValidArgsFunction: a.complete(datasets, snapshots, snapshots, nothing),
		RunE: a.withStore(func(ctx context.Context, store *history.Store, args []string) error {
			opts, err := flags.options(a.out)
			if err != nil {
				return err
			}
			if flags.cmd.Flags().Changed("finding") && opts.Finding < 1 {
				return usage("--finding counts from 1, as pwhist explain does")
			}
			artifact.Name = args[0]
			c, err := store.Drill(ctx, artifact, a.between(args[1:]), opts)
			if err != nil {
				return err
			}
			return a.show(render.View{Comparison: c, Drilled: &artifact}, opts)
		}),
	}
	addFlags(cmd, "Artifact", defineRecord(&artifact.Record))
	addFlags(cmd, "Finding", func(f *pflag.FlagSet) {
		f.IntVar(&flags.opts.Finding, "finding", 0, "`n` list only the rows of the Nth finding of pwhist explain")
	})
	flags.add(cmd, "resolution", "one step finer", false)
	return cmd
}

// maxListedValues is how many of a column's changed values are read for text that
// nobody asked to list. Past it, the wait would be long and the list unreadable.
const maxListedValues = 100_000

func (a *app) timelineCommand() *cobra.Command {
	var (
		artifact history.Artifact
		opts     history.TimelineOptions
		rename   []string
		all      bool
		limit    int
	)
	cmd := &cobra.Command{
		Use:   "timeline ARTIFACT",
		Short: "Say when a dataset, a record or a column changed",
		Long: `Follow a dataset, one of its records or one of its columns through every
snapshot. A snapshot that cannot tell is shown as a gap, and a return to an
earlier state as a revert. A step that the dataset's own history makes unusual
is marked, with the measure, its value and its usual range.`,
		Example: `  pwhist timeline orders
  pwhist timeline orders --record 42
  pwhist timeline orders --column price --since 2026-03-01`,
		Args: arguments(1, 1), ValidArgsFunction: a.complete(datasets, nothing),
	}
	cmd.RunE = a.withStore(func(ctx context.Context, store *history.Store, args []string) (err error) {
		opts.Rename, err = renames(rename)
		if err == nil {
			err = setLimit(a.out, cmd, limit)
		}
		if err != nil {
			return err
		}
		if a.out.Format == render.Text && !cmd.Flags().Changed("limit") {
			opts.MaxListed = maxListedValues
		}
		artifact.Name, opts.Scope = args[0], a.scope
		t, err := store.Timeline(ctx, artifact, opts)
		if err != nil {
			return err
		}
		a.out.Timeline(t, all)
		return t.Close()
	})
	addFlags(cmd, "Flags", func(f *pflag.FlagSet) {
		defineRecord(&artifact.Record)(f)
		f.StringVar(&opts.Column, "column", "", "`name` follow this column")
		f.StringArrayVar(&rename, "rename", nil, "`new=old` follow a column across a rename")
		f.Var(moment{&opts.Since, false}, "since", "list the snapshots from this time or date")
		f.Var(moment{&opts.Until, true}, "until", "list the snapshots up to this time or date")
		f.BoolVar(&opts.CountsOnly, "counts", false, "give only a column's counts, which is much quicker")
		f.BoolVar(&all, "all", false, "list the snapshots in which a record or column is SAME too")
		f.IntVar(&limit, "limit", 0, "`n` list at most N values for each snapshot, or all for 0 (default: 50 as text, else all)")
	})
	return cmd
}
