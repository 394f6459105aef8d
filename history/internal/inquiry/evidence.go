package inquiry

import (
	"cmp"
	"errors"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/pipewhy/pwhist/history/internal/baseline"
	"github.com/pipewhy/pwhist/history/internal/link"
	"github.com/pipewhy/pwhist/history/internal/measure"
	"github.com/pipewhy/pwhist/history/internal/trace"
	"github.com/pipewhy/pwhist/store"
)

// Series reviews every step of some datasets.
func (q *Inquiry) Series(datasets []link.Dataset) (map[link.Dataset]*trace.Series, error) {
	all := map[link.Dataset]*trace.Series{}
	for scope, labels := range labelsByScope(datasets) {
		if err := q.review(scope, labels, all); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (q *Inquiry) review(scope string, labels map[string]bool, into map[link.Dataset]*trace.Series) error {
	entries := q.Atlas.Histories[scope]
	manifests := make([]*store.Manifest, len(entries))
	times := make([]int64, len(entries))
	for i, e := range entries {
		m, err := q.db.Manifest(e)
		if errors.Is(err, store.ErrCorrupt) {
			m = new(store.Manifest) // it will count as not read
		} else if err != nil {
			return err
		}
		manifests[i] = m
		times[i] = e.Time
	}
	h, err := measure.Read(q.ctx, q.db, q.scratch, entries, measure.Options{
		Standing: measure.Standings(q.db),
		Only:     func(label string) bool { return labels[label] },
	})
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for label := range labels {
		series := &trace.Series{Times: times}
		into[link.Dataset{Scope: scope, Name: label}] = series
		if i := h.Index(label); i >= 0 {
			group.Go(func() error {
				err := series.Fill(h, i)
				addOutcomes(series.Steps, label, manifests)
				return cmp.Or(err, q.ctx.Err())
			})
		}
	}
	return group.Wait()
}

// addOutcomes gives a dataset's steps what gates made of them.
func addOutcomes(steps []trace.Step, label string, manifests []*store.Manifest) {
	for i := range steps {
		step := &steps[i]
		m := manifests[step.To]
		switch judged := JudgementIn(m, label); {
		case baseline.Acceptance(m, label) != nil:
			step.Gate = trace.Accepted
		case judged.Outcome == store.Fail:
			step.Gate = trace.Failed
		case judged.Outcome == store.Pass:
			step.Gate = trace.Passed
			step.Restored = i > 0 && steps[i-1].Gate == trace.Failed && judged.Baseline != manifests[step.From].ID
		}
	}
}

// JudgementIn returns what a gate made of a dataset, which is nothing if none ran.
func JudgementIn(m *store.Manifest, label string) store.DatasetJudgement {
	if m.Judgement == nil {
		return store.DatasetJudgement{}
	}
	return baseline.JudgementOf(m.Judgement, label)
}

// Graph returns the lineage at a snapshot.
func (q *Inquiry) Graph(scope string, snapshot int) (*link.Graph, error) {
	return q.Atlas.At(q.Atlas.Histories[scope][snapshot])
}

// ChangedSQL names the dbt models whose SQL differs across a dataset's step. That is
// known only if both snapshots have their checksums.
func (q *Inquiry) ChangedSQL(d link.Dataset, step *trace.Step) (models []string, known bool, err error) {
	after, err := q.Graph(d.Scope, step.To)
	if err != nil || len(after.Code[d]) == 0 {
		return nil, false, err
	}
	before, err := q.Graph(d.Scope, step.From)
	if err != nil || len(before.Code[d]) == 0 {
		return nil, false, err
	}
	for _, model := range slices.Sorted(maps.Keys(after.Code[d])) {
		// A model that only one side has came or went by a change to one that both have.
		if old, ok := before.Code[d][model]; ok && old != after.Code[d][model] {
			models = append(models, model)
		}
	}
	return models, true, nil
}
