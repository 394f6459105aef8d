package report

import (
	"context"
	"errors"

	"github.com/pipewhy/pwhist/history"
)

// sinceLastPass starts a report, for which no snapshot is named, where the datasets that
// are failing their gate last passed. On a fault's later nights the last step does not show it.
func sinceLastPass(ctx context.Context, store *history.Store, between history.Between) (history.Between, error) {
	if between.Before != "" || between.After != "" {
		return between, nil
	}
	latest, err := store.Show(ctx, between.Scope, history.Latest)
	if err != nil || latest.Judgement == nil || latest.Judgement.Against != history.LastPassed {
		return between, nil //nolint:nilerr // The comparison meets the same error, and words it for two snapshots.
	}
	earliest := latest
	for _, d := range latest.Judgement.Datasets {
		if d.Outcome != history.Fail || d.Accepted || d.Baseline == "" || d.Baseline == earliest.ID() {
			continue
		}
		baseline, err := store.Show(ctx, between.Scope, history.Ref(d.Baseline))
		switch {
		case errors.Is(err, history.ErrNotFound): // it has been forgotten
		case err != nil:
			return between, err
		case baseline.Time.Before(earliest.Time):
			earliest = baseline
		}
	}
	if earliest != latest {
		between.Before = history.Ref(earliest.ID())
		between.After = history.Ref(latest.ID())
	}
	return between, nil
}
