package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipewhy/pwhist/cmd/pwhist/internal/render"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/output"
)

func (a *app) logCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "List the snapshots, newest first",
		Example: "  pwhist log\n  pwhist log --scope orders --limit 10",
		Args:    arguments(0, 0), ValidArgsFunction: a.complete(nothing),
		RunE: a.withStore(func(ctx context.Context, store *history.Store, _ []string) error {
			if a.out.Limit < 0 {
				return usage("--limit cannot be negative")
			}
			snapshots, err := store.Log(ctx, a.scope)
			if err == nil || len(snapshots) > 0 {
				a.out.Log(snapshots)
			}
			return err
		}),
	}
	cmd.Flags().IntVar(&a.out.Limit, "limit", 0, "`n` list only the newest N")
	return cmd
}

func refOf(args []string) history.Ref { return history.Ref(append(args, string(history.Latest))[0]) }

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show [SNAPSHOT]",
		Short:   "Describe a snapshot and its datasets",
		Example: "  pwhist show latest\n  pwhist show @2026-03-01 --format json",
		Args:    arguments(0, 1), ValidArgsFunction: a.complete(snapshots, nothing),
		RunE: a.withStore(func(ctx context.Context, store *history.Store, args []string) error {
			s, err := store.Show(ctx, a.scope, refOf(args))
			if err == nil {
				a.out.Show(s)
			}
			return err
		}),
	}
}

func (a *app) exportCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:     "export [SNAPSHOT]",
		Short:   "Write a snapshot's observation columns as JSON",
		Example: "  pwhist export latest --output latest.json",
		Args:    arguments(0, 1), ValidArgsFunction: a.complete(snapshots, nothing),
		RunE: a.withStore(func(ctx context.Context, store *history.Store, args []string) error {
			return writeFile(ctx, a.target(path, output.Export), func(w io.Writer) error {
				return store.Export(ctx, render.Hardened(w), a.scope, refOf(args))
			})
		}),
	}
	cmd.Flags().StringVar(&path, "output", "-", "the `file` to write, or - for standard output")
	return cmd
}

func (a *app) importCommand() *cobra.Command {
	var opts history.ImportOptions
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Store another producer's observation columns",
		Long: `Store a JSON document of observation columns, such as export writes, as a
snapshot. FILE can be - for standard input. The producer's IDs are kept, so a
namespace holds either imported or captured snapshots.`,
		Example: "  pwhist export latest | pwhist import - --store other.db",
		Args:    arguments(1, 1),
		RunE: a.withStore(func(ctx context.Context, store *history.Store, args []string) error {
			doc, err := readDocument(ctx, store, args[0])
			if err != nil {
				return err
			}
			opts.Namespace = a.scope.Namespace
			if a.scope.Name != "" {
				doc.Scope = a.scope.Name
			}
			imported, err := store.Import(ctx, doc, opts)
			if err == nil {
				a.out.Captured("Imported", imported)
			}
			return err
		}),
	}
	addFlags(cmd, "Flags", func(f *pflag.FlagSet) {
		f.StringVar(&opts.ID, "id", "", "`id` store it under this ID instead of its own")
		f.Var(moment{into: &opts.Time}, "time", "the snapshot's place in history (default: now)")
	})
	return cmd
}
