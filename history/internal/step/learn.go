package step

import (
	"context"
	"errors"
	"slices"

	"github.com/pipewhy/pwhist/history/internal/gate"
	"github.com/pipewhy/pwhist/history/internal/listing"
	"github.com/pipewhy/pwhist/history/internal/measure"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/history/internal/usual"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// maxGateAlarms is how many of a dataset's alarms a gate gives. The rest mostly say the same in other ways.
const maxGateAlarms = 3

// learn says whether the step is unusual for each dataset whose rule asks for that.
func (st *Step) learn(ctx context.Context, like *run.Scratch, result *listing.Result, g *gate.Gate) (_ map[string]gate.Learned, err error) {
	// Each dataset is in doubt until it has been weighed.
	learned := map[string]gate.Learned{}
	for _, d := range result.Datasets {
		if g.For(d.Label).Learn {
			learned[d.Label] = gate.Learned{Doubt: "it has no measures to compare with its history"}
		}
	}
	if len(learned) == 0 || st.Pairing == nil {
		return learned, nil
	}
	scratch := like.Another()
	defer func() { err = errors.Join(err, scratch.Close()) }()
	reading, entries, err := st.readMeasures(ctx, scratch, learned)
	if err != nil {
		return nil, err
	}
	var cases []usual.Case
	for _, p := range st.Pairing.Pairs {
		if _, learns := learned[p.Label]; !learns {
			continue
		}
		baseline := slices.IndexFunc(entries, func(e store.Entry) bool { return e.ID == st.Baselines.Of(p.Label) })
		c, ok := reading.Case(p.Label, baseline)
		switch {
		case p.Before == nil:
			learned[p.Label] = gate.Learned{Needs: reading.Need()}
		case baseline < 0:
			learned[p.Label] = gate.Learned{Doubt: "it can learn only against an earlier snapshot of the same scope"}
		case ok && (p.Projected == nil || p.Projected.Possible):
			c.Stated = stated(g.For(p.Label))
			if p.Projected != nil {
				c.Step, err = measure.Pair(p)
				if err != nil {
					return nil, err
				}
			}
			cases = append(cases, c)
		}
	}
	verdicts, err := reading.Judge(cases)
	if err != nil {
		return nil, err
	}
	for i, v := range verdicts {
		learned[reading.Datasets[cases[i].Dataset].Name] = learnedFrom(v)
	}
	st.Unsaved, err = reading.Unsaved()
	return learned, err
}

// readMeasures reads as much history as has a say in the step, which ends it.
// It also returns the earlier snapshots that it read.
func (st *Step) readMeasures(ctx context.Context, scratch *run.Scratch, wanted map[string]gate.Learned) (*measure.Reading, []store.Entry, error) {
	entries, err := st.earlier()
	if err != nil {
		return nil, nil, err
	}
	baselines := map[string]bool{}
	for label := range wanted {
		baselines[st.Baselines.Of(label)] = true
	}
	oldest := slices.IndexFunc(entries, func(e store.Entry) bool { return baselines[e.ID] })
	entries = measure.Since(entries, oldest)
	opts := measure.Options{Standing: measure.Standings(st.DB)}
	if len(wanted) < len(st.After.Datasets) {
		opts.Only = func(label string) bool {
			_, ok := wanted[label]
			return ok
		}
	}
	if st.live == nil {
		reading, err := measure.Open(ctx, st.DB, scratch, append(slices.Clip(entries), st.After.Entry), opts)
		return reading, entries, err
	}
	reading, err := measure.Open(ctx, st.DB, scratch, entries, opts)
	if err == nil {
		err = reading.AddLive(*st.live, st.numbering)
	}
	return reading, entries, err
}

// stated returns the test for an alarm about a count that the rule sets a limit for.
func stated(r gate.Rule) func(*usual.Alarm) bool {
	return func(a *usual.Alarm) bool {
		switch {
		case a.IsLow():
			return r.MinAdded != "" && !a.IsShare()
		case a.Kind == usual.Added, a.Kind == usual.RowsGained:
			return r.Added != "" || r.Total != ""
		case a.Kind == usual.Removed, a.Kind == usual.RowsLost:
			return r.Removed != "" || r.Total != ""
		case a.Kind != usual.Changed && a.Kind != usual.ColumnChanged:
			return false
		}
		for column := range r.Columns {
			if a.Column != "" && schema.SameName(column, a.Column) {
				return true
			}
		}
		return r.Changed != "" || r.Total != ""
	}
}

func learnedFrom(v usual.Verdict) gate.Learned {
	learned := gate.Learned{Needs: v.Need}
	if v.State != usual.Unusual {
		return learned
	}
	for i, a := range v.Alarms[:min(len(v.Alarms), maxGateAlarms)] {
		// As many keys of one column are the same keys: "changed" adds nothing to "grew by a power of ten".
		said := func(b usual.Alarm) bool { return a.Column != "" && b.Column == a.Column && b.Observed == a.Observed }
		if !slices.ContainsFunc(v.Alarms[:i], said) {
			learned.Alarms = append(learned.Alarms, a.String())
		}
	}
	return learned
}
