package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipewhy/pwhist/cmd/pwhist/internal/render"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/output"
	"github.com/pipewhy/pwhist/history/report"
)

func (a *app) reportCommand() *cobra.Command {
	var (
		flags compareFlags
		path  string
		opts  = report.Options{Version: a.version}
	)
	cmd := &cobra.Command{
		Use:   "report [BEFORE [AFTER]] --output FILE",
		Short: "Write a comparison and its history as one HTML file",
		Long: `Write one HTML file with the verdict, a heat map of datasets against time, the
changes by column, and the changed rows. It needs no network. It holds keys and
kept values, so only its owner can read it at first.

The snapshots and the options are as for diff, but it exits 0 whenever the file
is written, whatever the verdict. While datasets fail a gate against
last-passed, it starts by default from where they last passed.`,
		Example: `  pwhist report --output incident.html
  pwhist report @2026-03-01 latest --since 2026-02-01 --output march.html`,
		Args: arguments(0, 2), ValidArgsFunction: a.complete(snapshots, snapshots, nothing),
	}
	cmd.RunE = a.withStore(func(ctx context.Context, store *history.Store, args []string) (err error) {
		if opts.Compare, err = flags.options(a.out); err != nil {
			return err
		}
		opts.Between, opts.Rows = a.between(args), flags.limit
		if opts.Rows == 0 && cmd.Flags().Changed("limit") {
			opts.Rows = report.MostRows
		}
		switch {
		case path == "":
			return usage("name the file to write with --output, or - for standard output")
		case opts.Snapshots == 0: // which the library takes for its default
			return usage("--snapshots must be from 1 to %d", report.MostSnapshots)
		}
		file := a.target(path, output.Report)
		if err := checkFile(file); err != nil {
			return err
		}
		page, err := report.Build(ctx, store, opts)
		if err != nil {
			return err
		}
		if err := writeFile(ctx, file, page.Write); err != nil {
			return err
		}
		if path == "-" || a.out.Format == render.JSON {
			a.out.Note(page.Summary())
		}
		if path != "-" {
			a.out.Wrote("a report ("+page.Summary()+")", path)
		}
		return nil
	})
	addFlags(cmd, "Report", func(f *pflag.FlagSet) {
		f.StringVar(&path, "output", "", "`file` where to write it, or - for standard output")
		f.Var(moment{&opts.Since, false}, "since", "draw the snapshots from this time or date")
		f.Var(moment{&opts.Until, true}, "until", "draw the snapshots up to this time or date")
		f.IntVar(&opts.Snapshots, "snapshots", report.DefaultSnapshots, "`n` draw at most N snapshots")
	})
	flags.add(cmd, "resolution", "record, with values, where retained", false)
	delete(cmd.Annotations, listsRows) // the rows go to the page
	cmd.Flags().Lookup("limit").Usage = fmt.Sprintf("`n` list at most N rows, or %d for 0 (default: %d)", report.MostRows, report.DefaultRows)
	return cmd
}
