package cli

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipewhy/pwhist/cmd/pwhist/internal/render"
	"github.com/pipewhy/pwhist/history/job"
	"github.com/pipewhy/pwhist/history/output"
)

type initFlags struct {
	sources sourceFlags
	opts    job.InitOptions

	path, dbt, addTo string
	force            bool
}

func (a *app) initCommand() *cobra.Command {
	c := new(initFlags)
	cmd := &cobra.Command{
		Use:   "init [NAME=]SOURCE...",
		Short: "Write pwhist.yaml, with keys and types proposed from the data",
		Long: `Read the sources and write a pwhist.yaml that captures them, with a key and
types proposed for each dataset. Nothing else in pwhist guesses those, so read
the file before you rely on it.

With --dbt, take the tables, views, keys and lineage from a dbt manifest.
The one SOURCE is then dbt's database, and may be left for later.`,
		Example: `  pwhist init orders=exports/orders.csv shop=postgres://reader@db/shop
  pwhist init --dbt target/manifest.json postgres://reader@db/warehouse
  pwhist init --add-to main exports/rates.csv
  pwhist capture --allow-first`,
		Args: func(cmd *cobra.Command, args []string) error {
			if c.dbt != "" {
				return arguments(0, 1)(cmd, args)
			}
			return arguments(1, -1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("add-to") && c.addTo == "" {
				return usage("--add-to is empty")
			}
			return c.run(cmd.Context(), a, args)
		},
	}
	addFlags(cmd, "Flags", func(f *pflag.FlagSet) {
		f.StringVar(&c.path, "output", "", "the `file` to write, or - (default "+defaultConfig+")")
		f.StringVar(&c.dbt, "dbt", "", "write the job from this dbt `manifest`")
		f.BoolVar(&c.opts.KeepValues, "keep-values", false, "store the values too, for explain, why, restore and patch")
		f.StringVar(&c.addTo, "add-to", "", "add the sources to this `job` of the file, and keep its history")
		f.BoolVar(&c.force, "force", false, "replace the file if it exists")
	})
	addFlags(cmd, filesHeading, c.sources.defineFiles)
	addFlags(cmd, databaseHeading, c.sources.defineSelection)
	addFlags(cmd, layoutHeading, c.sources.defineLayout)
	return cmd
}

func (c *initFlags) run(ctx context.Context, a *app, args []string) error {
	sources, err := c.sources.sources(args)
	if err != nil {
		return err
	}
	c.opts.Scope = a.scope.Name
	if c.addTo != "" && (c.dbt != "" || c.opts != job.InitOptions{}) {
		return usage("--dbt, --keep-values and --scope are for a new job, and cannot go with --add-to")
	}
	config := cmp.Or(a.configPath, defaultConfig)
	c.path = cmp.Or(c.path, config)
	file := a.target(c.path, output.Config, sources...)
	file.Force = c.force || c.addTo != "" && c.path == config
	if err := checkFile(file); err != nil {
		if existing, _ := a.config(); existing != nil && c.path == config && c.dbt == "" && !file.Force {
			a.out.Hint("to add the sources to its job, give --add-to %s", render.Shell(existing.Jobs[0].Name))
		}
		return err
	}
	text, err := c.propose(ctx, a, config, sources)
	if err != nil {
		return err
	}
	err = writeFile(ctx, file, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
	if err != nil || c.path == "-" {
		return err
	}
	a.out.Wrote("the configuration", c.path)
	if c.addTo != "" {
		a.out.Hint("check the new keys and types, which are guesses")
		return nil
	}
	a.out.Hint("check its keys and types, which are guesses, and then run pwhist capture --allow-first every night")
	if !c.opts.KeepValues {
		a.out.Hint("with --keep-values the store holds the values too, so that it can explain a change and give the old rows back")
	}
	return nil
}

func (c *initFlags) propose(ctx context.Context, a *app, config string, sources []job.Source) ([]byte, error) {
	env := a.env(defaultStore, c.path)
	env.Waiting = a.out.Note
	switch {
	case c.addTo != "":
		return job.AddSources(ctx, config, c.addTo, sources, env)
	case c.dbt != "":
		warehouse := job.Source{Options: c.sources.options}
		if len(sources) > 0 {
			warehouse = sources[0]
		}
		return c.opts.InitDBT(c.dbt, warehouse, env)
	}
	return c.opts.Init(ctx, sources, env)
}
