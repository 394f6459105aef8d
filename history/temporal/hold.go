package temporal

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
	"go.temporal.io/sdk/activity"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/postgres"
)

type holdTask struct {
	Input  Input  `json:"input"`
	Source string `json:"source"`
	// Signal carries the snapshot's ID to the workflow while the activity goes on.
	Signal string `json:"signal"`
}

// hold exports a PostgreSQL snapshot, and keeps it until it is cancelled. If it
// dies, the parts that have begun are unharmed, and a later one finds out.
func (w *Worker) hold(ctx context.Context, task holdTask) (none, error) {
	urls, err := w.databases(&task.Input.Job)
	if err != nil {
		return none{}, err
	}
	if urls[task.Source] == "" {
		return none{}, mistake{errors.New("source " + task.Source + " is PostgreSQL on another worker, and not on this one")}
	}
	id, release, err := postgres.ExportSnapshot(ctx, urls[task.Source])
	if err != nil {
		return none{}, private{err, "PostgreSQL did not export a snapshot"}
	}
	defer func() { _ = release() }() // the transaction wrote nothing
	run := activity.GetInfo(ctx).WorkflowExecution
	if err := activity.GetClient(ctx).SignalWorkflow(ctx, run.ID, run.RunID, task.Signal, id); err != nil {
		return none{}, err
	}
	activity.GetLogger(ctx).Info("holding a PostgreSQL snapshot", "source", task.Source)
	<-ctx.Done()
	return none{}, ctx.Err()
}

// An importer is a source that reads from an exported snapshot. It calls lost if
// that is gone, which says nothing about the data and must not be recorded.
type importer struct {
	source.Source
	lost func()
}

func (s importer) Discover(ctx context.Context) (*source.Inventory, error) {
	inventory, err := s.Source.Discover(ctx)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch failure.Code {
		// An unknown snapshot is a bad parameter or, in later releases, an undefined
		// object. One whose exporter is just ending is in the wrong state.
		case "22023", "42704", "55000":
			s.lost()
		}
	}
	return inventory, err
}
