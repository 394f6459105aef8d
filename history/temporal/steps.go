package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/parts"
	"github.com/pipewhy/pwhist/history/source"
)

// none is the result of a step that has nothing to say.
type none struct{}

// recall finds mistakes before anything is read, and returns the verdict if the
// store has the snapshot already.
func (w *Worker) recall(ctx context.Context, in Input) (*Verdict, error) {
	q, err := w.request(&in, nil)
	if err != nil {
		return nil, err
	}
	if err := w.Store.Validate(ctx, in.checkOptions()); errors.Is(err, history.ErrNoStore) {
		return nil, mistake{err}
	} else if err != nil {
		return nil, err
	}
	stored, err := w.Store.Existing(ctx, q)
	if stored == nil {
		return nil, err
	}
	verdict, err := w.judge(ctx, &in, stored)
	if err == nil {
		verdict.Existed = true
	}
	return verdict, err
}

// A plan says how a capture is shared out.
type plan struct {
	Parts int `json:"parts"`
	// Databases names the sources that need an exported snapshot.
	Databases []string `json:"databases,omitempty"`
	// Versions has the version that every part reads of each table with a log.
	Versions map[string]string `json:"versions,omitempty"`
}

// plan counts the shares. Which rows are whose follows from a part's number.
func (w *Worker) plan(ctx context.Context, in Input) (plan, error) {
	q, err := w.request(&in, nil)
	if err != nil {
		return plan{}, err
	}
	most := in.Parts
	if most == 0 {
		queue, err := activity.GetClient(ctx).DescribeTaskQueue(ctx, PartQueue(activity.GetInfo(ctx).TaskQueue), enums.TASK_QUEUE_TYPE_ACTIVITY)
		if err != nil {
			return plan{}, fmt.Errorf("count the workers: %w", err)
		}
		most = min(len(queue.GetPollers()), MaxParts)
	}
	if most <= 1 {
		return plan{Parts: 1}, nil
	}
	versions := w.pinVersions(ctx, &in, &q)
	if urls, err := w.databases(&in.Job); err != nil || len(urls) > 0 {
		return plan{Parts: most, Databases: slices.Sorted(maps.Keys(urls)), Versions: versions}, err
	}
	shares := 0
	for _, s := range q.Sources {
		shares += countShares(ctx, s.Source)
	}
	return plan{Parts: max(min(shares, most), 1), Versions: versions}, ctx.Err()
}

// countShares returns how many parts a source can keep busy. If it cannot be
// reached, the parts will record that.
func countShares(ctx context.Context, s source.Source) int {
	inventory, err := s.Discover(ctx)
	if err != nil {
		return MaxParts
	}
	if inventory.Close != nil {
		_ = inventory.Close() // nothing was read
	}
	if slices.ContainsFunc(inventory.Datasets, func(d source.Dataset) bool { return d.Split != source.Whole }) {
		return MaxParts
	}
	return len(inventory.Datasets)
}

type readTask struct {
	Input Input        `json:"input"`
	Part  history.Part `json:"part"`
	// Snapshots has the ID of an exported snapshot for each of the plan's databases.
	Snapshots map[string]string `json:"snapshots,omitempty"`
	// Versions is that of the plan.
	Versions map[string]string `json:"versions,omitempty"`
	Location string            `json:"location"`
	// JobQuery, if it is set, names the workflow's query that gives Input.Job.
	JobQuery string `json:"job_query,omitempty"`
}

type readResult struct {
	Rows     uint64 `json:"rows,string"`
	Bytes    int64  `json:"bytes"`
	Failures int    `json:"failures"`
}

// read captures one part. What could not be read may be readable a moment later,
// so only the last attempt keeps it as evidence.
func (w *Worker) read(ctx context.Context, task readTask) (result readResult, err error) {
	if err := task.fetchJob(ctx); err != nil {
		return result, err
	}
	q, err := w.request(&task.Input, task.Snapshots)
	if err != nil {
		return result, err
	}
	last := int(activity.GetInfo(ctx).Attempt) >= task.Input.attempts()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	for i, s := range q.Sources {
		q.Sources[i].At = cmp.Or(s.At, task.Versions[s.Name])
		if task.Snapshots[s.Name] != "" {
			q.Sources[i].Source = importer{s.Source, func() { abort(errSnapshotLost) }}
		}
	}
	log := activity.GetLogger(ctx)
	began := time.Now()
	log.Info("reading part", "snapshot", q.ID, "part", task.Part.String())
	err = parts.Write(ctx, task.Location, w.S3, w.Resources.TempDir, func(out io.Writer) error {
		summary, err := history.CapturePart(ctx, out, q, task.Part, w.Resources)
		if err == nil && len(summary.Failures) > 0 && !last {
			err = &history.IncompleteError{Failures: summary.Failures}
		}
		if err != nil {
			return private{error: err}
		}
		result = readResult{summary.Rows, summary.Bytes, len(summary.Failures)}
		return nil
	})
	if err == nil {
		log.Info("wrote part", "snapshot", q.ID, "part", task.Part.String(),
			"rows", result.Rows, "failures", result.Failures, "took", time.Since(began))
	} else if errors.Is(context.Cause(ctx), errSnapshotLost) {
		err = errSnapshotLost
	}
	return result, err
}

type commitTask struct {
	Input     Input    `json:"input"`
	Locations []string `json:"locations"`
}

// commit can be repeated: the parts outlive it, and the store keeps an ID once.
func (w *Worker) commit(ctx context.Context, task commitTask) (*Verdict, error) {
	files, closeAll, err := parts.Open(ctx, task.Locations, w.S3, w.Resources.TempDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, mistake{fmt.Errorf("%w; do all workers share %s?", err, task.Input.PartsAt)}
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = closeAll() }() // they were only read
	stored, err := w.Store.Commit(ctx, files, history.CommitOptions{})
	if err != nil {
		return nil, private{error: err}
	}
	return w.judge(ctx, &task.Input, stored)
}

func (w *Worker) judge(ctx context.Context, in *Input, stored *history.Captured) (*Verdict, error) {
	checked, err := w.Store.Judge(ctx, stored, in.checkOptions())
	if err != nil {
		return nil, private{err, "snapshot " + stored.ID() + " is stored, but cannot be compared"}
	}
	return verdictOf(checked), checked.Close()
}

func (w *Worker) cleanUp(ctx context.Context, folder string) (none, error) {
	return none{}, parts.Remove(ctx, []string{folder}, w.S3)
}
