package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipewhy/pwhist/cmd/pwhist/internal/render"
	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/output"
)

type patchFlags struct {
	cmd  *cobra.Command
	opts history.PatchOptions

	path               string
	columns, generated []string
}

func (a *app) patchCommand() *cobra.Command {
	p := new(patchFlags)
	p.cmd = &cobra.Command{
		Use:   "patch DATASET FROM TO",
		Short: "Write SQL that turns one snapshot's rows into another's",
		Long: `Write one transaction of SQL, for you to review and run, that turns a dataset's
rows in the snapshot FROM into those in TO. To undo a bad night, FROM is the
later one, and best the latest: a row that has been edited since FROM is passed
over, and running the SQL shows how many were. Both need --keep-values.

Exits 0 once the SQL is written, 2 for an error, and 3 if the values were not
kept or cannot be compared.`,
		Example: `  pwhist patch orders tuesday monday > undo.sql
  pwhist patch orders latest latest~1 --sql mysql --column price
  pwhist patch orders tuesday monday --sql sqlite --finding 1`,
		Args: arguments(3, 3), ValidArgsFunction: a.complete(datasets, snapshots, snapshots, nothing),
		RunE: a.withStore(func(ctx context.Context, store *history.Store, args []string) error {
			return p.run(ctx, a, store, args)
		}),
	}
	addFlags(p.cmd, "Output", func(f *pflag.FlagSet) {
		f.StringVar((*string)(&p.opts.Dialect), "sql", "", "`dialect` postgres, mysql or sqlite (default: that of the database that was captured)")
		f.StringVar(&p.opts.Table, "table", "", "`name` the table, or schema.table (default: from the dataset's name)")
		f.StringVar(&p.path, "output", "-", "`file` where to write, or - for standard output")
	})
	addFlags(p.cmd, "What to patch", func(f *pflag.FlagSet) {
		f.StringArrayVar(&p.columns, "column", nil, "change only these `columns`, and add or remove no row")
		f.IntVar(&p.opts.Finding, "finding", 0, "`n` change only what finding N of pwhist explain covers, from the earlier snapshot to the later")
		f.StringArrayVar(&p.generated, "generated", nil, "never write these `columns`, which the database computes")
		f.BoolVar(&p.opts.AllowInexact, "allow-inexact", false, "patch what can be of a dataset that was read in part, or whose values were masked, rounded or left out")
	})
	return p.cmd
}

func (p *patchFlags) parse(a *app, args []string) error {
	switch flags := p.cmd.Flags(); {
	case flags.Changed("sql") && p.opts.Dialect == "":
		return usage("--sql is empty")
	case flags.Changed("finding") && p.opts.Finding < 1:
		return usage("findings are numbered from 1")
	case flags.Changed("table") && p.opts.Table == "":
		return usage("--table is empty")
	case a.out.Format == render.JSON && p.path == "-":
		return usage("--format json sums up a patch, so name a file for the SQL with --output")
	}
	p.opts.Scope = a.scope
	p.opts.From = history.Ref(args[1])
	p.opts.To = history.Ref(args[2])
	var errColumns, errGenerated error
	p.opts.Columns, errColumns = names("column", p.columns)
	p.opts.Generated, errGenerated = names("generated", p.generated)
	return errors.Join(errColumns, errGenerated)
}

func (p *patchFlags) run(ctx context.Context, a *app, store *history.Store, args []string) (err error) {
	if err := p.parse(a, args); err != nil {
		return err
	}
	file := a.target(p.path, output.Patch)
	if err := checkFile(file); err != nil {
		return err
	}
	patch, err := store.Patch(ctx, args[0], p.opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, patch.Close()) }()
	if patch.Availability == compare.Unavailable {
		a.exit = ExitCannotTell
	} else if err := writeFile(ctx, file, patch.Write); err != nil {
		return err
	}
	a.out.Patch(patch, p.path)
	return nil
}
