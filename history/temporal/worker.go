package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/job"
	"github.com/pipewhy/pwhist/history/source/s3"
)

// A Worker is one machine of a fleet. Its zero value reads parts for the default
// task queue. It runs whatever job comes on that queue with its own access to
// files and its own environment.
type Worker struct {
	TaskQueue string
	// Store, if set, makes this the worker that commits. A fleet has exactly one.
	Store *history.Store
	// Slots is how many parts are read at once. The default is one, since a part
	// uses every core. A negative number means that this worker reads none.
	Slots int
	// Resources hold for each part.
	Resources history.Options
	// Env supplies the variables that jobs name.
	Env job.Env
	// S3 says how to reach the parts.
	S3 s3.Config
	// Name is how errors refer to this worker. The default is PID@HOST.
	Name string
}

func (w *Worker) name() string {
	host, _ := os.Hostname()
	return cmp.Or(w.Name, fmt.Sprintf("%d@%s", os.Getpid(), host))
}

// stopTimeout is how long interrupted steps have to hand their work back.
const stopTimeout = 20 * time.Second

// Run works until ctx is done. It then interrupts its steps, so that other workers
// take them up, and returns nil.
func (w *Worker) Run(ctx context.Context, c client.Client) error {
	queue := cmp.Or(w.TaskQueue, DefaultTaskQueue)
	fatal := make(chan error, 3)
	var pollers []worker.Worker
	poller := func(queue string, slots int, workflows bool) worker.Worker {
		p := worker.New(c, queue, worker.Options{
			Identity: w.name(), DisableWorkflowWorker: !workflows, MaxConcurrentActivityExecutionSize: slots,
			WorkerStopTimeout: stopTimeout, OnFatalError: func(err error) { fatal <- err },
			// Steps pace their own heartbeats, which the default would delay almost to the timeout.
			MaxHeartbeatThrottleInterval: 200 * time.Millisecond,
			// A run waits this long for a worker that died before another takes it over.
			StickyScheduleToStartTimeout: 2 * time.Second,
		})
		pollers = append(pollers, p)
		return p
	}
	general := poller(queue, 0, true)
	general.RegisterWorkflowWithOptions(Capture, workflow.RegisterOptions{Name: WorkflowName})
	register(w, general, planName, w.plan)
	register(w, general, holdName, w.hold)
	register(w, general, cleanupName, w.cleanUp)
	if w.Slots >= 0 {
		register(w, poller(PartQueue(queue), max(w.Slots, 1), false), readName, w.read)
	}
	if w.Store != nil {
		// The store takes one writer at a time, and waiting for its lock would use up attempts.
		keeper := poller(StoreQueue(queue), 1, false)
		register(w, keeper, recallName, w.recall)
		register(w, keeper, commitName, w.commit)
	}

	defer func() {
		var stopped sync.WaitGroup
		for _, p := range pollers {
			stopped.Go(p.Stop)
		}
		stopped.Wait()
	}()
	for _, p := range pollers {
		if err := p.Start(); err != nil {
			return err
		}
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-fatal:
		return err
	}
}

// register makes step an activity that heartbeats, stops with the worker, and
// keeps private errors out of workflow history.
func register[Task, Result any](w *Worker, on worker.Worker, name string, step func(context.Context, Task) (Result, error)) {
	on.RegisterActivityWithOptions(func(ctx context.Context, task Task) (Result, error) {
		working, cancel := context.WithCancel(ctx)
		var beating sync.WaitGroup
		defer beating.Wait()
		defer cancel()
		beating.Go(func() {
			defer cancel()
			beat(working)
		})
		result, err := step(working, task)
		if err != nil && working.Err() != nil {
			err = errors.New("it was stopped")
		}
		return result, w.report(ctx, err)
	}, activity.RegisterOptions{Name: name})
}

// beat returns when ctx is done or the worker is stopping. A heartbeat's reply is
// also how an activity hears that it is cancelled.
func beat(ctx context.Context) {
	const slowest = 2 * time.Second
	ticker := time.NewTicker(min(cmp.Or(activity.GetInfo(ctx).HeartbeatTimeout/4, slowest), slowest))
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			activity.RecordHeartbeat(ctx)
		case <-activity.GetWorkerStopChannel(ctx):
			return
		case <-ctx.Done():
			return
		}
	}
}
