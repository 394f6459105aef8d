package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/migrations"
)

// backend returns the name of the back end that --accel selects.
func (a *app) backend() (string, error) {
	backend, err := accel.Open(a.resources.Accel)
	if err != nil {
		return "", err
	}
	return backend.Name(), backend.Close()
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version and the hashing back end in use",
		Example: "  pwhist version",
		Args:    arguments(0, 0), ValidArgsFunction: a.complete(nothing),
		RunE: func(*cobra.Command, []string) error {
			backend, err := a.backend()
			if err != nil {
				return err
			}
			built := "devel"
			if info, ok := debug.ReadBuildInfo(); ok {
				built = cmp.Or(strings.Trim(info.Main.Version, "()"), built)
			}
			a.out.Version(cmp.Or(a.version, built), runtime.GOOS+"/"+runtime.GOARCH, backend, migrations.Released().Current())
			return nil
		},
	}
}

func (a *app) accelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "accel",
		Short: "Check and time the hashing back ends on this machine",
		Long: `List the hashing back ends of this build, check each against the reference, and
time it on records of two blocks. With --accel NAME it exits 2 unless that one
passes. The CUDA release has pwhist-qualify-gpu for a fuller test of a GPU.`,
		Example: "  pwhist accel\n  pwhist accel --accel cuda",
		Args:    arguments(0, 0), ValidArgsFunction: a.complete(nothing),
		RunE: func(cmd *cobra.Command, _ []string) error {
			chosen, err := a.backend()
			reports := accel.Survey(cmd.Context(), 300*time.Millisecond)
			a.out.Backends(reports, chosen)
			for _, r := range reports {
				if r.Name == chosen {
					err = r.Err
				}
			}
			return cmp.Or(err, cmd.Context().Err())
		},
	}
}
