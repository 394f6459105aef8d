package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipewhy/pwhist/cmd/pwhist/internal/render"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/job"
	"github.com/pipewhy/pwhist/history/output"
	"github.com/pipewhy/pwhist/history/parts"
	"github.com/pipewhy/pwhist/history/source/s3"
)

type captureFlags struct {
	sources sourceFlags
	mode    modeFlags
	check   checkFlags
	rules   history.Rules

	id, sourceVersion, job, output string
	time                           time.Time
	requireComplete, evolve        bool
	allVersions, incremental       bool
	part                           history.Part
}

const retentionHeading = "What to retain"

func (a *app) captureCommand() *cobra.Command {
	c := new(captureFlags)
	cmd := &cobra.Command{
		Use:   "capture [[NAME=]SOURCE...]",
		Short: "Store a snapshot of files or tables",
		Long: `Store a snapshot of one or more sources: files, folders, globs, - for standard
input, or postgres://, mysql://, sqlite: and s3:// URLs. With no source, run the
jobs in pwhist.yaml.

Snapshots are compared within a scope, which the sources' names make up. So give
a file whose name has a date in it a NAME that stays the same.

Exits 0 if everything was read, 3 if the snapshot was stored with failures, and
2 if nothing was stored. With --diff, or a job that has a gate, it exits as diff
does.`,
		Example: `  pwhist capture orders=exports/2026-03-01.csv --key id --keep-values
  pwhist capture shop=postgres://reader@db/shop --exclude 'audit_*'
  pwhist capture events=s3://lake/events/ --as-table --key event_id
  pwhist capture orders=today.csv --key id --diff --max-changed 1%`,
		Args: arguments(0, -1),
	}
	cmd.RunE = c.check.metrics.around(a, func(cmd *cobra.Command, args []string) error { return c.run(a, cmd, args) })
	addFlags(cmd, "Snapshot", func(f *pflag.FlagSet) {
		f.StringVar(&c.id, "id", "", "`id` name the snapshot; if it exists, report it and read nothing")
		f.Var(moment{into: &c.time}, "time", "the snapshot's place in history (default: now)")
		f.StringVar(&c.sourceVersion, "source-version", "", "a `label` to store with it, such as a commit")
		f.BoolVar(&c.requireComplete, "require-complete", false, "on any failure store nothing and exit 2")
		f.BoolVar(&c.evolve, "evolve", false, "let the sources of --scope come and go without starting a new history")
		f.BoolVar(&c.allVersions, "all-versions", false, "store each version of a Delta or Iceberg table that the store lacks")
		f.BoolVar(&c.incremental, "incremental", false, "read only the files of such a table that came and went")
		f.StringVar(&c.job, "job", "", "`name` run only this job of pwhist.yaml")
		f.Var(partNumber{&c.part}, "part", "read one of N shares into --output, for pwhist commit")
		f.StringVar(&c.output, "output", "", "`file` where --part writes: a file or an s3:// URL")
	})
	addFlags(cmd, retentionHeading, func(f *pflag.FlagSet) {
		f.Var(resolution{&c.rules.Resolution}, "resolution", "dataset, record or value (default: record with a key, else dataset)")
		f.BoolVar(&c.rules.KeepValues, "keep-values", false, "keep the values themselves, to show old and new")
		c.mode.define(f)
	})
	c.sources.add(cmd)
	c.check.add(cmd, true)
	return cmd
}

func (c *captureFlags) run(a *app, cmd *cobra.Command, args []string) error {
	jobs, err := c.jobs(a, cmd, args)
	switch {
	case err != nil:
		return err
	case cmd.Flags().Changed("id") && c.id == "":
		return usage("--id is empty")
	case (c.part.Count > 0) != (c.output != ""):
		return usage("--part and --output go together")
	case len(jobs) > 1 && (c.id != "" || c.output != "" || a.scope.Name != ""):
		return usage("the configuration has %d jobs, and --id, --scope and --part are for one; choose it with --job", len(jobs))
	}
	var errs []error
	for _, j := range jobs {
		err = c.runJob(cmd.Context(), a, &j)
		if err != nil && len(jobs) > 1 {
			err = fmt.Errorf("job %s: %w", j.Name, err)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (c *captureFlags) jobs(a *app, cmd *cobra.Command, args []string) ([]job.Job, error) {
	if len(args) > 0 {
		j, err := c.mode.job()
		if c.job != "" {
			err = usage("give sources or --job, not both")
		}
		if err != nil {
			return nil, err
		}
		j.Rules = c.rules
		err = c.sources.fill(j, args)
		return []job.Job{*j}, err
	}
	file, err := a.config()
	if file == nil {
		return nil, cmp.Or(err, usage("name a source, or write %s with pwhist init", defaultConfig))
	}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if slices.Contains([]string{retentionHeading, rulesHeading, filesHeading, databaseHeading, layoutHeading}, strings.Join(f.Annotations[heading], "")) {
			err = usage("--%s is for sources on the command line; a job's settings go in %s", f.Name, cmp.Or(a.configPath, defaultConfig))
		}
	})
	if err != nil || c.job == "" {
		return file.Jobs, err
	}
	j, err := file.Job(c.job)
	if err != nil {
		return nil, err
	}
	return []job.Job{*j}, nil
}

func (c *captureFlags) runJob(ctx context.Context, a *app, j *job.Job) error {
	if _, err := a.open(); err != nil { // which settles the store's path, and touches nothing
		return err
	}
	for i := range j.Sources {
		options := &j.Sources[i].Options
		options.Incremental = options.Incremental || c.incremental
	}
	q, err := j.Request(a.env(c.output, c.check.metrics.path))
	if err != nil {
		return err
	}
	q.Namespace, q.Scope = cmp.Or(a.scope.Namespace, q.Namespace), cmp.Or(a.scope.Name, q.Scope)
	q.ID, q.Time, q.SourceVersion, q.RequireComplete = c.id, c.time, c.sourceVersion, q.RequireComplete || c.requireComplete
	q.Evolve = q.Evolve || c.evolve
	q.Timeout = a.clock.within(q.Timeout)
	if c.allVersions || j.AllVersions {
		c.check.metrics.startJob(j.Name)
		return c.storeVersions(ctx, a, j, q)
	}
	if c.part.Count > 0 {
		return c.writePart(ctx, a, j, q)
	}
	c.check.metrics.startJob(j.Name)
	if c.check.dryRun {
		return c.check.rehearse(ctx, a, j, q)
	}
	return c.check.store(ctx, a, j, "Captured", func(store *history.Store) (*history.Captured, error) { return store.Capture(ctx, q) })
}

func (c *captureFlags) writePart(ctx context.Context, a *app, j *job.Job, q history.Request) error {
	if check, err := c.check.options(a.out, new(job.Job)); check != nil || err != nil {
		return cmp.Or(err, usage("a part cannot be compared; give --diff to pwhist commit"))
	}
	if err := a.target(c.output, output.Part, j.Sources...).Check(); err != nil {
		return err
	}
	if q.ID == "" {
		return usage("--part needs --id, the same for all parts of a snapshot")
	}
	var summary *history.PartSummary
	err := parts.Write(ctx, c.output, s3.Config{Endpoint: c.sources.options.S3Endpoint}, a.resources.TempDir, func(w io.Writer) (err error) {
		summary, err = history.CapturePart(ctx, w, q, c.part, a.resources)
		return err
	})
	a.meter.clear()
	if err != nil {
		return err
	}
	a.out.Part(q.ID, c.part, c.output, summary)
	if j.Gated() {
		a.out.Hint("the job has a gate; to apply it, give --job %s to pwhist commit", render.Shell(j.Name))
	}
	if len(summary.Failures) > 0 {
		a.exit = ExitCannotTell
	}
	return nil
}

func (a *app) commitCommand() *cobra.Command {
	var (
		check   checkFlags
		opts    history.CommitOptions
		config  s3.Config
		jobName string
	)
	cmd := &cobra.Command{
		Use:   "commit PART...",
		Short: "Store the parts of a capture as one snapshot",
		Long: `Store the parts that capture --part wrote as one snapshot. A PART is a file, a
folder of them, or an s3:// object or prefix. A repeated part counts once, and a
missing one leaves the snapshot incomplete. The exit codes are as for capture.`,
		Example: `  pwhist capture orders=big.csv --key id --id mon --part 1/2 --output 1.part
  pwhist capture orders=big.csv --key id --id mon --part 2/2 --output 2.part
  pwhist commit 1.part 2.part --diff`,
		Args: arguments(1, -1),
		RunE: check.metrics.around(a, func(cmd *cobra.Command, args []string) error {
			j, err := a.jobNamed(jobName)
			if err != nil {
				return err
			}
			return check.store(cmd.Context(), a, j, "Committed", func(store *history.Store) (*history.Captured, error) {
				if a.scope != (history.Scope{}) {
					return nil, usage("the parts have their namespace and scope already; give those to capture --part")
				}
				files, release, err := parts.Open(cmd.Context(), args, config, a.resources.TempDir)
				if err != nil {
					return nil, err
				}
				defer func() { _ = release() }() // they were only read
				return store.Commit(cmd.Context(), files, opts)
			})
		}),
	}
	addFlags(cmd, "Snapshot", func(f *pflag.FlagSet) {
		f.Var(moment{into: &opts.Time}, "time", "the snapshot's place in history (default: that of the parts)")
		f.BoolVar(&opts.RequireComplete, "require-complete", false, "on any failure or missing part store nothing and exit 2")
		f.StringVar(&jobName, "job", "", "`name` judge it by the gate of this job of pwhist.yaml")
		f.StringVar(&config.Endpoint, "s3-endpoint", "", "`url` the address of an S3 service")
	})
	check.add(cmd, false)
	return cmd
}

// jobNamed returns a job of the configuration, or one with no gate if name is empty.
func (a *app) jobNamed(name string) (*job.Job, error) {
	if name == "" {
		return new(job.Job), nil
	}
	file, err := a.config()
	if file == nil {
		return nil, cmp.Or(err, usage("--job needs %s, and there is none", defaultConfig))
	}
	return file.Job(name)
}
