package main

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/job"
	"github.com/pipewhy/pwhist/history/temporal"
)

// inputFlags are what start and schedule have in common.
type inputFlags struct {
	in     temporal.Input
	config string
	budget history.Budget
}

func (f *inputFlags) bind(flags *pflag.FlagSet) {
	flags.StringVar(&f.config, "config", "pwhist.yaml", "`FILE` that has the job")
	flags.StringVar(&f.in.PartsAt, "parts-at", "", "`PLACE` for the parts: an s3:// prefix, or a directory that all workers share (required)")
	flags.IntVar(&f.in.Parts, "parts", 0, "read in at most `N` parts (default: one for each worker)")
	flags.BoolVar(&f.in.RequireComplete, "require-complete", false, "store nothing if anything fails")
	flags.IntVar(&f.in.Attempts, "attempts", temporal.DefaultAttempts, "try each step `N` times")
	flags.DurationVar(&f.in.Heartbeat, "heartbeat", temporal.DefaultHeartbeat, "give a silent worker's step to another after this long")
	flags.DurationVar(&f.in.Timeout, "timeout", temporal.DefaultTimeout, "give up after this long")

	flags.StringVar((*string)(&f.in.Against), "against", "", "compare with this `SNAPSHOT`, last-passed or last-complete (default: the job's, else the one before)")
	flags.BoolVar(&f.in.AllowFirst, "allow-first", false, "pass a dataset that lacks only history")
	flags.BoolVar(&f.in.Gate.ExpectChange, "expect-change", false, "fail if nothing changed")
	flags.BoolVar(&f.in.Gate.Learn, "learn", false, "fail on what is unusual for a dataset")
	flags.BoolVar(&f.in.Gate.UniqueKey, "unique-key", false, "fail if a key repeats")
	flags.StringVar((*string)(&f.in.Gate.MinAdded), "min-added", "", "require `LIMIT` added rows in each dataset")
	flags.StringVar((*string)(&f.budget.Changed), "max-changed", "", "allow `LIMIT` changed rows in each dataset, such as 100 or 0.5%")
	flags.StringVar((*string)(&f.budget.Added), "max-added", "", "allow `LIMIT` added rows")
	flags.StringVar((*string)(&f.budget.Removed), "max-removed", "", "allow `LIMIT` removed rows")
	flags.StringVar((*string)(&f.budget.Total), "max-total", "", "allow `LIMIT` rows to be changed, added or removed")
}

// input returns the input for the job that args name, or for the only one.
func (f *inputFlags) input(args []string) (temporal.Input, error) {
	in := f.in
	if in.PartsAt == "" {
		return in, errors.New("--parts-at is required: an s3:// prefix, or a directory that all workers share")
	}
	file, err := job.Load(f.config)
	if err != nil {
		return in, err
	}
	j, err := file.Job(strings.Join(args, ""))
	if err != nil {
		return in, err
	}
	in.Job = *j
	if f.budget != (history.Budget{}) {
		in.Gate.Budget = &f.budget
	}
	if !strings.Contains(in.PartsAt, "://") {
		if in.PartsAt, err = filepath.Abs(in.PartsAt); err != nil {
			return in, err
		}
	}
	return in, in.Validate()
}
