package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/output"
)

func refs(args []string) []history.Ref {
	refs := make([]history.Ref, len(args))
	for i, arg := range args {
		refs[i] = history.Ref(arg)
	}
	return refs
}

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify",
		Short: "Check the whole store for damage",
		Long: `Check every page, checksum and reference in the store, and that each dataset's
fingerprint is the sum of its records'. Exits 1 if there is damage, and names
the snapshots that it affects. The others stay usable.`,
		Example: "  pwhist verify --store /var/lib/pwhist/orders.db",
		Args:    arguments(0, 0), ValidArgsFunction: a.complete(nothing),
		RunE: a.withStore(func(ctx context.Context, store *history.Store, _ []string) error {
			v, err := store.Verify(ctx)
			if err != nil {
				return err
			}
			a.out.Verification(v)
			if !v.Sound() {
				a.exit = ExitChanged
			}
			return nil
		}),
	}
}

func (a *app) forgetCommand() *cobra.Command {
	var opts history.ForgetOptions
	cmd := &cobra.Command{
		Use:   "forget [SNAPSHOT...]",
		Short: "Remove snapshots by name or by a policy, or thin them",
		Long: `Remove the snapshots named, or those of a scope that no --keep rule keeps. A
pinned snapshot is always kept, and a policy also keeps the newest complete one.
Periods are in UTC. The space comes back with pwhist compact.`,
		Example: `  pwhist forget --keep-daily 30 --keep-monthly 24 --dry-run
  pwhist forget --keep-within 90d --thin-to record
  pwhist forget bad-backfill`,
		Args: arguments(0, -1), ValidArgsFunction: a.complete(snapshots),
		RunE: a.withStore(func(ctx context.Context, store *history.Store, args []string) error {
			opts.Snapshots, opts.Scope = refs(args), a.scope
			decisions, err := store.Forget(ctx, opts)
			if err == nil {
				a.out.Decisions(decisions, opts.DryRun)
			}
			return err
		}),
	}
	addFlags(cmd, "Flags", func(f *pflag.FlagSet) {
		p := &opts.Policy
		f.IntVar(&p.Last, "keep-last", 0, "`n` keep the last N snapshots")
		f.IntVar(&p.Hourly, "keep-hourly", 0, "`n` keep one for each of the last N hours that have one")
		f.IntVar(&p.Daily, "keep-daily", 0, "`n` keep one for each of the last N days that have one")
		f.IntVar(&p.Weekly, "keep-weekly", 0, "`n` keep one for each of the last N weeks that have one")
		f.IntVar(&p.Monthly, "keep-monthly", 0, "`n` keep one for each of the last N months that have one")
		f.IntVar(&p.Yearly, "keep-yearly", 0, "`n` keep one for each of the last N years that have one")
		f.Var(period{&p.Within}, "keep-within", "keep all that are this close to the newest, such as 30d or 1y6m")
		f.BoolVar(&opts.AllScopes, "all-scopes", false, "apply the policy to each scope of the namespace")
		f.Var(resolution{&opts.ThinTo}, "thin-to", "lower their resolution to record or dataset instead of removing them")
		f.BoolVar(&opts.DryRun, "dry-run", false, "only say what would be done, and why")
	})
	return cmd
}

func (a *app) pinCommand(pinned bool) *cobra.Command {
	name, short := "unpin", "Let pinned snapshots be forgotten again"
	if pinned {
		name, short = "pin", "Keep snapshots, whatever forget is asked"
	}
	return &cobra.Command{
		Use: name + " SNAPSHOT...", Short: short, Example: "  pwhist " + name + " @2025-12-31",
		Args: arguments(1, -1), ValidArgsFunction: a.complete(snapshots),
		RunE: a.withStore(func(ctx context.Context, store *history.Store, args []string) error {
			ids, err := store.Pin(ctx, a.scope, pinned, refs(args)...)
			if err == nil {
				a.out.Pinned(ids, pinned)
			}
			return err
		}),
	}
}

func (a *app) compactCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "compact",
		Short: "Return the space of what was forgotten, and erase it",
		Long: `Write the store again with only what its snapshots need, check the new file and
put it in the old one's place. It needs room for both while it runs.`,
		Example: "  pwhist forget --keep-last 100 && pwhist compact",
		Args:    arguments(0, 0), ValidArgsFunction: a.complete(nothing),
		RunE: a.withStore(func(ctx context.Context, store *history.Store, _ []string) error {
			c, err := store.Compact(ctx)
			if err == nil {
				a.out.Compaction(c)
			}
			return err
		}),
	}
}

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "backup FILE",
		Short:   "Write a consistent, verified copy of the store",
		Example: "  pwhist backup /backups/pwhist-2026-03-01.db",
		Args:    arguments(1, 1),
		RunE: a.withStore(func(ctx context.Context, store *history.Store, args []string) error {
			if err := a.target(args[0], output.Backup).Check(); err != nil {
				return err
			}
			err := store.Backup(ctx, args[0])
			if err == nil {
				a.out.Wrote("a verified copy of the store", args[0])
			}
			return err
		}),
	}
}

func (a *app) migrateCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "migrate",
		Short:   "Bring a store to this release's format, keeping a backup",
		Example: "  pwhist migrate --dry-run",
		Args:    arguments(0, 0), ValidArgsFunction: a.complete(nothing),
		RunE: a.withStore(func(ctx context.Context, store *history.Store, _ []string) error {
			m, err := store.Migrate(ctx, dryRun)
			if err == nil {
				a.out.Migration(m, dryRun)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would be done")
	return cmd
}
