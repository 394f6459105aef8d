package history

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/measure"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/history/internal/usual"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// An Alarm is one measure of a step that the dataset's own history makes unusual.
// It describes evidence, and never alters a status.
type Alarm struct {
	// Measure names what was measured, as "added" or "became_blank" do. docs/learning.md lists them.
	Measure string
	// Column is empty for a measure of the whole dataset.
	Column string
	// Value is the measure's, and Low and High bound its usual range. All three
	// are counts, factors or magnitudes, or with Share shares of the added rows, from 0 to 1.
	Value, Low, High float64
	Share            bool
	// Score is 1 at the edge of what is allowed, and grows beyond it.
	Score float64

	found usual.Alarm
}

// String gives the measure, its value and its usual range in words.
func (a Alarm) String() string { return a.found.String() }

func newAlarms(found []usual.Alarm) []Alarm {
	var alarms []Alarm
	for _, a := range found {
		alarms = append(alarms, Alarm{
			Measure: a.Name(), Column: a.Column, Value: a.Observed, Low: a.Low, High: a.High,
			Share: a.IsShare(), Score: a.Score, found: a,
		})
	}
	return alarms
}

// Unusual says what is unusual about a step.
type Unusual struct {
	// Score is that of the first alarm, and at least 1. Alarms has the most unusual first.
	Score  float64
	Alarms []Alarm
	// Mends, if set, says that the step is no new incident: it undoes what that snapshot first had.
	Mends string
}

// markUnusual marks the events of timelines that all list the same snapshots.
// The entries are those of their scope, up to the last that is listed.
func markUnusual(ctx context.Context, db *store.Store, scratch *run.Scratch, entries []store.Entry, timelines ...*Timeline) error {
	if len(timelines) == 0 || len(timelines[0].Events) == 0 {
		return nil
	}
	listed := len(timelines[0].Events)
	entries = measure.Since(entries, len(entries)-listed)
	opts := measure.Options{Standing: measure.Standings(db), MaxRows: measure.SomeSeconds}
	if len(timelines) == 1 {
		opts.Only = func(dataset string) bool { return dataset == timelines[0].Dataset }
	}
	h, err := measure.Read(ctx, db, scratch, entries, opts)
	if err != nil {
		return err
	}
	for _, t := range timelines {
		dataset := h.Index(t.Dataset)
		if dataset < 0 {
			continue
		}
		verdicts, err := h.Review(dataset)
		// Damage costs only the marks of mendings.
		if err != nil && !errors.Is(err, ErrCorrupt) {
			return err
		}
		for i, v := range verdicts {
			if event := h.Datasets[dataset].Points[i].Snapshot + listed - len(entries); event >= 0 {
				t.mark(&t.Events[event], v, entries)
			}
		}
	}
	return nil
}

// mark leaves out the alarms of other columns than the one that is followed.
func (t *Timeline) mark(e *Event, v usual.Verdict, entries []store.Entry) {
	alarms := slices.DeleteFunc(newAlarms(v.Alarms), func(a Alarm) bool {
		return t.Column != "" && a.Column != "" && !schema.SameName(t.Column, a.Column)
	})
	if len(alarms) == 0 || e.Kind != Compared {
		return
	}
	e.Unusual = &Unusual{Score: alarms[0].Score, Alarms: alarms}
	if v.State == usual.Mending {
		e.Unusual.Mends = entries[v.Undoes].ID
	}
}

// A Sample is a measure's value in the step that ends at one snapshot.
type Sample struct {
	Moment
	Value float64
}

// Course follows the measure of one of a dataset's alarms through its scope, from
// [TimelineOptions.Since] to Until, oldest first. It leaves out the steps for which
// that measure is not known.
func (s *Store) Course(ctx context.Context, dataset string, alarm Alarm, opts TimelineOptions) (samples []Sample, err error) {
	name, err := resolve.Parse(dataset)
	if err != nil {
		return nil, err
	}
	scratch := s.opts.scratch(ctx, spoolShare)
	defer func() { err = errors.Join(err, scratch.Close()) }()
	err = s.locked(ctx, store.Read, func(db *store.Store) error {
		w, err := opts.walk(db, scratch, catalog.FitOf(db, name))
		if err != nil {
			return err
		}
		first := slices.IndexFunc(w.Entries, func(e store.Entry) bool { return !time.Unix(0, e.Time).Before(opts.Since) })
		if first < 0 {
			return nil
		}
		w.Entries = w.Entries[max(first-1, 0):] // the first step starts one snapshot earlier
		label, _, err := w.Observe(name)
		if err != nil {
			return err
		}
		only := func(dataset string) bool { return dataset == label }
		h, err := measure.Read(ctx, db, scratch, w.Entries, measure.Options{Only: only, MaxRows: measure.SomeSeconds})
		if err != nil || h.Index(label) < 0 {
			return err
		}
		points := h.Datasets[h.Index(label)].Points
		for i, value := range h.Trace(h.Index(label), alarm.found.Measure) {
			if e := w.Entries[points[i].Snapshot]; i > 0 && !math.IsNaN(value) {
				samples = append(samples, Sample{Moment{e.ID, time.Unix(0, e.Time).UTC()}, value})
			}
		}
		return nil
	})
	return samples, err
}

// AlarmOf returns the most unusual of the incident's alarms that a finding can
// account for, or nil.
func (i *Incident) AlarmOf(f *Finding) *Alarm {
	n := slices.IndexFunc(i.Alarms, func(a Alarm) bool {
		// One column may have alarms both for its new rows and for its changed ones.
		sameRows := a.Column == "" || a.found.OfArrivals() == (f.Kind != RowsChanged)
		return sameRows && f.goesWith(a.found)
	})
	if n < 0 {
		return nil
	}
	return &i.Alarms[n]
}
