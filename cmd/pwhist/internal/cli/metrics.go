package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipewhy/pwhist/cmd/pwhist/internal/render"
	"github.com/pipewhy/pwhist/history"
)

// metrics collects what a run did, for Prometheus's textfile collector.
type metrics struct {
	path string
	render.Metrics
}

func (m *metrics) define(f *pflag.FlagSet) {
	f.StringVar(&m.path, "metrics", "", "write Prometheus metrics to this `file`, even after an error")
}

func (m *metrics) snapshot(s *history.Snapshot)     { m.Snapshots = append(m.Snapshots, s) }
func (m *metrics) comparison(c *history.Comparison) { m.Comparisons = append(m.Comparisons, c) }

// around writes the metrics after run, however it ends.
func (m *metrics) around(a *app, run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if m.path == "" {
			return run(cmd, args)
		}
		m.Start, m.Path = time.Now(), m.path
		_, err := a.open()
		if err := a.refuseStore("metrics", m.path); err != nil {
			return err
		}
		if err == nil {
			err = run(cmd, args)
		}
		if m.End, m.Exit = time.Now(), a.exit; err != nil {
			m.Exit = ExitError
		}
		// The exit code is about the data, and exit 2 would say that nothing was stored.
		if err := writeFile(cmd.Context(), m.path, 0o644, func(w io.Writer) error { return m.Write(w) }); err != nil {
			a.out.Note(fmt.Sprintf("the metrics were not written: %v", err))
		}
		return err
	}
}
