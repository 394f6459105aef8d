package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipewhy/pwhist/cmd/pwhist/internal/render"
	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
)

// compareFlags say what a comparison lists and how it is judged.
type compareFlags struct {
	cmd    *cobra.Command
	opts   history.CompareOptions
	budget history.Budget
	limit  int

	statuses, filter []string
	projection       projectionFlags
}

// textLimit is how many rows text lists unless --limit says otherwise.
const textLimit = 50

// add adds the flags. A command that reads sources has --columns and --rename for those.
func (c *compareFlags) add(cmd *cobra.Command, resolutionFlag, byDefault string, readsSources bool) {
	c.cmd, cmd.Annotations = cmd, map[string]string{listsRows: ""}
	addFlags(cmd, "Listing", func(f *pflag.FlagSet) {
		f.Var(resolution{&c.opts.Resolution}, resolutionFlag, "compare down to dataset, record or value (default: "+byDefault+")")
		f.BoolVar(&c.opts.All, "all", false, "list SAME rows too")
		f.StringArrayVar(&c.statuses, "status", nil, "list only rows with these `statuses`")
		f.StringArrayVar(&c.filter, "column", nil, "list only changes to these `columns`")
		f.IntVar(&c.limit, "limit", 0, "`n` list at most N rows, or all for 0 (default: 50 as text, else all)")
	})
	c.projection.add(cmd, !readsSources)
	addFlags(cmd, "Gate, in rows or percent of the rows before, for each dataset", func(f *pflag.FlagSet) {
		f.StringVar((*string)(&c.budget.Changed), "max-changed", "", "`n` pass up to N changed rows")
		f.StringVar((*string)(&c.budget.Added), "max-added", "", "`n` pass up to N added rows")
		f.StringVar((*string)(&c.budget.Removed), "max-removed", "", "`n` pass up to N removed rows")
		f.StringVar((*string)(&c.budget.Total), "max-total", "", "`n` pass up to N changes in all; without it, a limit that is not given is zero")
		f.StringVar((*string)(&c.opts.Gate.MinAdded), "min-added", "", "`n` fail with fewer than N added rows")
		f.BoolVar(&c.opts.Gate.UniqueKey, "unique-key", false, "fail if a key repeats")
		f.BoolVar(&c.opts.Gate.Learn, "learn", false, "fail on what is unusual for the dataset; a limit that is not given is learned")
		f.BoolVar(&c.opts.Gate.ExpectChange, "expect-change", false, "fail if nothing changed, and pass if something did")
	})
}

// options returns the options for a printer, whose limit it sets.
func (c *compareFlags) options(out *render.Printer) (history.CompareOptions, error) {
	opts := c.opts
	var (
		errs     [3]error
		statuses []string
	)
	statuses, errs[0] = names("status", c.statuses)
	opts.Columns, errs[1] = names("column", c.filter)
	opts.Projection, errs[2] = c.projection.projection()
	for _, name := range statuses {
		status, err := compare.ParseStatus(strings.ToUpper(name))
		if err != nil {
			return opts, usage("%q is no status; there are same, changed, added, removed, unknown and incomparable", name)
		}
		opts.Statuses = append(opts.Statuses, status)
	}
	for _, flag := range []string{"max-changed", "max-added", "max-removed", "max-total"} {
		if f := c.cmd.Flags().Lookup(flag); f.Changed && f.Value.String() == "" {
			return opts, usage("--%s is empty", flag)
		} else if f.Changed {
			opts.Gate.Budget = &c.budget
		}
	}
	if c.cmd.Flags().Changed("min-added") && opts.Gate.MinAdded == "" {
		return opts, usage("--min-added is empty")
	}
	opts.Detail = out.Format == render.Text || out.Format == render.Markdown
	return opts, errors.Join(append(errs[:], setLimit(out, c.cmd, c.limit))...)
}

func setLimit(out *render.Printer, cmd *cobra.Command, limit int) error {
	if limit < 0 {
		return usage("--limit cannot be negative")
	}
	out.Limit = limit
	if out.Format == render.Text && !cmd.Flags().Changed("limit") {
		out.Limit = textLimit
	}
	return nil
}

// show writes a comparison, releases it, and sets the exit code.
func (a *app) show(view render.View, opts history.CompareOptions) error {
	a.meter.clear()
	view.All = opts.All || slices.Contains(opts.Statuses, compare.Same)
	view.Statuses = opts.Statuses
	view.Asked = &opts
	a.out.Comparison(view)
	a.exit = worst(a.exit, exitOf(view.Outcome))
	return view.Close()
}

// worst ranks exit codes as statuses are ranked: a known change comes before doubt.
func worst(a, b int) int {
	order := []int{ExitOK, ExitCannotTell, ExitChanged, ExitError}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}
