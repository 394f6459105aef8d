package history

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/internal/inquiry"
	"github.com/pipewhy/pwhist/history/internal/link"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/history/internal/trace"
	"github.com/pipewhy/pwhist/history/internal/usual"
	"github.com/pipewhy/pwhist/store"
)

// evidence adds findings to what an inquiry can tell package trace.
type evidence struct {
	*inquiry.Inquiry
	ctx       context.Context
	store     *Store
	db        *store.Store
	explained map[datasetStep]*explainedStep
}

type datasetStep struct {
	dataset link.Dataset
	to      int
}

type explainedStep struct {
	*Explained
	schemaChange *SchemaChange
}

// explain explains a step, in the common columns if its schema changed.
func (q *evidence) explain(d link.Dataset, step *trace.Step) (*explainedStep, error) {
	key := datasetStep{d, step.To}
	if done := q.explained[key]; done != nil {
		return done, nil
	}
	entries := q.Atlas.Histories[d.Scope]
	with := func(p Projection) (*Explained, error) {
		return q.store.explainEntries(q.ctx, q.db, entries[step.From], entries[step.To], resolve.Name{Text: d.Name}, ExplainOptions{Projection: p})
	}
	plain, err := with(Projection{})
	if err != nil {
		return nil, err
	}
	done := &explainedStep{Explained: plain}
	if changes := plain.comparison.Datasets; plain.Status == compare.Incomparable && len(changes) == 1 {
		done.schemaChange = changes[0].Schema
		projected, err := with(Projection{CommonColumns: true})
		if err == nil {
			done.Explained = projected
		} else if !errors.Is(err, ErrInvalid) {
			return nil, err
		}
	}
	q.explained[key] = done
	return done, nil
}

// Clues spells what the first findings of a step could share with another
// dataset's. It leaves out the names of columns, which stages change.
func (q *evidence) Clues(d link.Dataset, step *trace.Step) (clues []string, err error) {
	e, err := q.explain(d, step)
	if err != nil {
		return nil, err
	}
	for _, number := range tellingFindings(e.Findings, step.Alarms, "") {
		f := &e.Findings[number-1]
		if f.Transform != nil {
			clues = append(clues, "transform "+f.Transform.String())
		}
		for _, c := range f.Where {
			clues = append(clues, "segment "+c.test())
		}
		var keys []string
		for _, example := range f.Examples {
			for _, part := range example.Key {
				keys = append(keys, part.String())
			}
		}
		clues = append(clues, "keys "+strings.Join(keys, "\x00"))
	}
	return clues, nil
}

// OnlyGrew reports whether a step added columns, and has no finding of note in the others.
func (q *evidence) OnlyGrew(d link.Dataset, step *trace.Step) (bool, error) {
	e, err := q.explain(d, step)
	if err != nil || e.schemaChange == nil {
		return false, err
	}
	s := e.schemaChange
	ofNote := func(f Finding) bool {
		return f.Unusual || f.Transform != nil && f.Transform.Op != OpMap && f.Transform.Op != OpSet && !f.Routine
	}
	return len(s.Removed)+len(s.Renamed)+len(s.Retyped)+len(s.Other) == 0 && !slices.ContainsFunc(e.Findings, ofNote), nil
}

// tellingFindings returns the numbers of the few findings that go with a column
// or with a step's alarms. A step that only a gate found gets the first.
func tellingFindings(findings []Finding, alarms []usual.Alarm, column string) (numbers []int) {
	const most = 3
	tests := []func(*Finding) bool{
		func(f *Finding) bool { return column != "" && f.touches(column) && !f.Routine },
		func(f *Finding) bool { return slices.ContainsFunc(alarms, f.goesWith) },
		func(f *Finding) bool { return len(alarms) == 0 && f == &findings[0] },
	}
	for _, telling := range tests {
		for i := range findings {
			if len(numbers) < most && telling(&findings[i]) {
				numbers = append(numbers, i+1)
			}
		}
		if len(numbers) > 0 {
			break
		}
	}
	return numbers
}

func (f *Finding) touches(column string) bool {
	return slices.ContainsFunc(append([]string{f.Column}, f.Also...), func(name string) bool { return strings.EqualFold(name, column) })
}

// goesWith reports whether the finding describes what raised an alarm.
func (f *Finding) goesWith(a usual.Alarm) bool {
	if a.Column != "" {
		return f.touches(a.Column)
	}
	if a.Observed < a.Low {
		return false // no finding describes rows that did not come
	}
	switch a.Kind {
	case usual.Added, usual.RowsGained, usual.Copies:
		return f.Kind == RowsAdded || f.Kind == RowsRepeated
	case usual.Removed, usual.RowsLost:
		return f.Kind == RowsRemoved
	case usual.Repeated:
		return f.Kind == RowsRepeated
	case usual.Changed:
		return f.Kind == RowsChanged && f.Column == ""
	default:
		return !f.Routine
	}
}
