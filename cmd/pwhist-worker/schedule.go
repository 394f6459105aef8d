package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"

	"github.com/pipewhy/pwhist/history/temporal"
)

func (a *app) scheduleCommand() *cobra.Command {
	var (
		f     inputFlags
		name  string
		when  client.ScheduleSpec
		every time.Duration
	)
	cmd := &cobra.Command{
		Use:   "schedule [JOB]",
		Short: "Put a job on a Temporal schedule",
		Long: `Put a job of pwhist.yaml on a Temporal schedule. The schedule has a copy of the
job, so run this again after the file changes.

A snapshot's ID is the schedule's name and the time at which it was due. Pause,
trigger or delete a schedule with "temporal schedule".`,
		Example: `  pwhist-worker schedule nightly --cron '0 2 * * *' --parts-at s3://scratch/parts
  pwhist-worker schedule orders --every 1h --parts-at s3://scratch/parts --max-removed 0`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("every") {
				if every < time.Second {
					return fmt.Errorf("--every must be at least 1s, not %s", every)
				}
				when.Intervals = []client.ScheduleIntervalSpec{{Every: every}}
			}
			in, err := f.input(args)
			if err != nil {
				return err
			}
			c, err := a.dial(cmd.Context())
			if err != nil {
				return err
			}
			defer c.Close()
			a.warnIfIdle(cmd.Context(), c)
			handle, err := temporal.Schedule(cmd.Context(), c, a.queue, cmp.Or(name, in.Job.Name, a.queue), when, in)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "scheduled", printable(handle.GetID()))
			return err
		},
	}
	flags := cmd.Flags()
	f.bind(flags)
	flags.StringVar(&name, "name", "", "the schedule's `NAME` (default: the job's)")
	flags.StringArrayVar(&when.CronExpressions, "cron", nil, "run at the times of a cron `EXPRESSION`")
	flags.StringVar(&when.TimeZoneName, "time-zone", "", "`ZONE` for --cron, such as Europe/Berlin (default UTC)")
	flags.DurationVar(&every, "every", 0, "run at this interval")
	cmd.MarkFlagsOneRequired("cron", "every")
	return cmd
}
