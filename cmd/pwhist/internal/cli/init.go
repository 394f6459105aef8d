package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipewhy/pwhist/history/job"
)

func (a *app) initCommand() *cobra.Command {
	var (
		flags  sourceFlags
		output string
		force  bool
	)
	cmd := &cobra.Command{
		Use:   "init [NAME=]SOURCE...",
		Short: "Write pwhist.yaml, with keys and types proposed from the data",
		Long: `Read the sources and write a pwhist.yaml that captures them, with a key and
types proposed for each dataset. Nothing else in pwhist guesses those, so read
the file before you rely on it.`,
		Example: `  pwhist init orders=exports/orders.csv shop=postgres://reader@db/shop
  pwhist capture`,
		Args: arguments(1, -1),
		RunE: func(cmd *cobra.Command, args []string) error {
			output = cmp.Or(output, a.configPath, defaultConfig)
			if _, err := os.Lstat(output); err == nil && !force {
				return fmt.Errorf("%s exists; replace it with --force, or name another file with --output", output)
			}
			sources, err := flags.sources(args)
			if err != nil {
				return err
			}
			text, err := job.Init(cmd.Context(), sources, a.env(defaultStore, output))
			if err != nil {
				return err
			}
			err = writeFile(cmd.Context(), output, 0o644, func(w io.Writer) error {
				_, err := w.Write(text)
				return err
			})
			if err == nil && output != "-" {
				a.out.Wrote("the configuration", output)
				a.out.Hint("check its keys and types, which are guesses, and then run pwhist capture")
			}
			return err
		},
	}
	addFlags(cmd, "Flags", func(f *pflag.FlagSet) {
		f.StringVar(&output, "output", "", "the `file` to write, or - (default "+defaultConfig+")")
		f.BoolVar(&force, "force", false, "replace the file if it exists")
	})
	addFlags(cmd, filesHeading, flags.defineFiles)
	addFlags(cmd, databaseHeading, flags.defineSelection)
	return cmd
}
