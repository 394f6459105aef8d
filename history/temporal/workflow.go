package temporal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pipewhy/pwhist/history"
)

// The names of the activities.
const (
	recallName  = "pwhist.Recall"
	planName    = "pwhist.Plan"
	holdName    = "pwhist.HoldSnapshot"
	readName    = "pwhist.ReadPart"
	commitName  = "pwhist.Commit"
	cleanupName = "pwhist.RemoveParts"
)

const cleanupTimeout = time.Minute

// Capture is the workflow. It plans the shares, has them read in parallel, commits
// them where the store is, and removes the parts.
//
// A part that fails every attempt leaves the snapshot incomplete, so that nothing
// reads as REMOVED. An outcome other than Pass is a result, not an error.
func Capture(ctx workflow.Context, in Input) (*Verdict, error) {
	if err := in.Validate(); err != nil {
		return nil, final(KindInvalid, err.Error())
	}
	identify(ctx, &in)
	info := workflow.GetInfo(ctx)
	r := &run{Input: in, queue: info.TaskQueueName, folder: strings.TrimRight(in.PartsAt, "/") + "/" + info.WorkflowExecution.RunID + "/"}

	// A timeout of the server's would leave the parts behind.
	limited, cancel := workflow.WithCancel(ctx)
	defer cancel()
	workflow.Go(limited, func(ctx workflow.Context) {
		if workflow.Sleep(ctx, in.timeout()) == nil {
			cancel()
		}
	})
	verdict, err := r.capture(limited)
	if temporal.IsCanceledError(err) && ctx.Err() == nil {
		return nil, final(KindFailed, fmt.Sprintf("snapshot %s was not done in %s", in.ID, in.timeout()))
	}
	return verdict, err
}

// identify gives the snapshot an ID and a time that every attempt will agree on.
func identify(ctx workflow.Context, in *Input) {
	info, attributes := workflow.GetInfo(ctx), workflow.GetTypedSearchAttributes(ctx)
	const layout = "20060102T150405Z"
	at := info.WorkflowStartTime
	id := fmt.Sprintf("%s-%s", at.UTC().Format(layout), info.FirstRunID[max(len(info.FirstRunID)-6, 0):])
	if due, ok := attributes.GetTime(temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime")); ok {
		schedule, _ := attributes.GetKeyword(temporal.NewSearchAttributeKeyKeyword("TemporalScheduledById"))
		at, id = due, schedule+"-"+due.UTC().Format(layout)
	}
	in.ID = cmp.Or(in.ID, id)
	if in.Time.IsZero() {
		in.Time = at
	}
}

// A run is one execution of the workflow.
type run struct {
	Input
	queue, folder string
}

func (r *run) on(ctx workflow.Context, queue string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue, StartToCloseTimeout: r.timeout(), HeartbeatTimeout: r.heartbeat(),
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: int32(r.attempts()), MaximumInterval: time.Minute},
		// Otherwise a part could be written after the cleanup.
		WaitForCancellation: true,
	})
}

func (r *run) capture(ctx workflow.Context) (*Verdict, error) {
	var verdict *Verdict
	store := r.on(ctx, StoreQueue(r.queue))
	if err := workflow.ExecuteActivity(store, recallName, r.Input).Get(ctx, &verdict); err != nil || verdict != nil {
		return verdict, err
	}
	var p plan
	if err := workflow.ExecuteActivity(r.on(ctx, r.queue), planName, r.Input).Get(ctx, &p); err != nil {
		return nil, err
	}
	defer r.cleanUp(ctx)
	got, err := r.gather(ctx, p)
	if err != nil {
		return nil, err
	}
	if err := workflow.ExecuteActivity(store, commitName, commitTask{r.Input, got.locations}).Get(ctx, &verdict); err != nil {
		return nil, err
	}
	verdict.Parts, verdict.MissingParts = len(got.locations)+len(got.missing), got.missing
	return verdict, nil
}

// cleanUp is not worth failing for: by now the snapshot may be stored.
func (r *run) cleanUp(ctx workflow.Context) {
	ctx, cancel := workflow.NewDisconnectedContext(r.on(ctx, r.queue))
	defer cancel()
	ctx = workflow.WithScheduleToCloseTimeout(ctx, cleanupTimeout)
	if err := workflow.ExecuteActivity(ctx, cleanupName, r.folder).Get(ctx, nil); err != nil {
		workflow.GetLogger(ctx).Warn("parts are left behind", "folder", r.folder, "error", err)
	}
}

// A harvest is what came of reading every part.
type harvest struct {
	locations []string
	missing   []int
	// cause is why the first of the missing parts is.
	cause error
	// lost is true if some part came too late for a PostgreSQL snapshot.
	lost bool
}

// gather reads the parts. Parts of two PostgreSQL snapshots must not meet, so if
// one is lost, all are read again.
func (r *run) gather(ctx workflow.Context, p plan) (*harvest, error) {
	for round := 1; ; round++ {
		got, err := r.readRound(ctx, p, round)
		switch {
		case err != nil:
			return nil, err
		case got.lost && round < r.attempts():
			workflow.GetLogger(ctx).Warn("a PostgreSQL snapshot was lost; reading every part again", "round", round)
		case len(got.locations) == 0, len(got.missing) > 0 && r.requiresComplete():
			return nil, got.cause
		default:
			return got, nil
		}
	}
}

func (r *run) readRound(ctx workflow.Context, p plan, round int) (*harvest, error) {
	// Cancelling also releases the snapshots.
	reading, stop := workflow.WithCancel(ctx)
	defer stop()
	snapshots, err := r.holdAll(reading, p.Databases, round)
	if err != nil {
		// One part needs no shared snapshot, and records whatever is wrong with the database.
		workflow.GetLogger(ctx).Warn("no PostgreSQL snapshot could be exported; reading in one part", "error", err)
		p.Parts = 1
	}
	common, err := r.taskFor(ctx, p.Parts)
	if err != nil {
		return nil, err
	}
	common.Snapshots = snapshots
	common.Versions = p.Versions
	tasks := slices.Repeat([]readTask{common}, p.Parts)
	results := make([]error, p.Parts)
	got := new(harvest)
	pending := workflow.NewSelector(ctx)
	var mistake error
	for i := range tasks {
		tasks[i].Part = history.Part{Index: i + 1, Count: p.Parts}
		tasks[i].Location = fmt.Sprintf("%sround-%d.%d-of-%d.part", r.folder, round, i+1, p.Parts)
		pending.AddFuture(workflow.ExecuteActivity(r.on(reading, PartQueue(r.queue)), readName, tasks[i]), func(f workflow.Future) {
			results[i] = f.Get(ctx, nil)
			switch KindOf(results[i]) {
			case KindInvalid:
				mistake = cmp.Or(mistake, results[i])
				stop()
			case kindSnapshotLost:
				got.lost = true
				if round < r.attempts() {
					stop()
				}
			default:
			}
		})
	}
	for range tasks {
		pending.Select(ctx)
	}
	for i, err := range results {
		if err == nil {
			got.locations = append(got.locations, tasks[i].Location)
		} else {
			got.missing = append(got.missing, i+1)
			got.cause = cmp.Or(got.cause, err)
		}
	}
	return got, cmp.Or(mistake, ctx.Err())
}

// holdAll has a snapshot of each source held open until ctx is cancelled, and
// returns their IDs.
func (r *run) holdAll(ctx workflow.Context, sources []string, round int) (map[string]string, error) {
	snapshots := map[string]string{}
	for i, name := range sources {
		signal := fmt.Sprintf("pwhist.snapshot.%d.%d", round, i)
		held := workflow.ExecuteActivity(r.on(ctx, r.queue), holdName, holdTask{r.Input, name, signal})
		var (
			id  string
			err error
		)
		workflow.NewSelector(ctx).
			AddReceive(workflow.GetSignalChannel(ctx, signal), func(c workflow.ReceiveChannel, _ bool) { c.Receive(ctx, &id) }).
			AddFuture(held, func(f workflow.Future) { err = cmp.Or(f.Get(ctx, nil), errors.New("it was released at once")) }).
			Select(ctx)
		if err != nil {
			return nil, err
		}
		snapshots[name] = id
	}
	return snapshots, nil
}
