package report

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/internal/words"
)

const (
	// mostCases datasets are diagnosed, each with up to mostPerCase findings.
	mostCases, mostPerCase = 3, 3
	// mostMarked bounds the records that are remembered as a finding's.
	mostMarked = 50000
)

// A diagnosis is what opens the page: what is unusual, and where it first shows.
type diagnosis struct {
	// Unusual is false if the cases only say what changed. Summary says why.
	Unusual bool
	Summary string
	Cases   []diagnosed
	Graph   *graph
	Notices []notice

	// marked has, by artifact ID, the numbers on the page of a record's findings.
	marked map[uint64][]int
	count  int
}

// diagnosed is the evidence on one dataset.
type diagnosed struct {
	Dataset, When string
	Findings      []shownFinding
	// Plot is that of the first alarm, if no finding has one.
	Plot  *plot
	Notes []string
}

type shownFinding struct {
	// Number counts through the page.
	Number      int
	What, Which string
	Notes       []string
	Plot        *plot
}

// A diagnoser asks a store what the comparison's changes come to.
type diagnoser struct {
	ctx   context.Context
	store *history.Store
	*subject
	window history.TimelineOptions
	out    diagnosis
}

// trace asks what is unusual from the comparison's first snapshot to its second.
// It returns nil where history cannot say.
func trace(ctx context.Context, store *history.Store, c *history.Comparison) (*history.Traced, error) {
	if !explicable(c) || !c.Before.Time.Before(c.After.Time) {
		return nil, nil
	}
	traced, err := store.Why(ctx, "", history.WhyOptions{Scope: scopeOf(c), At: history.Ref(c.After.ID()), Since: c.Before.Time.Add(time.Nanosecond)})
	return traced, tolerate(err)
}

func explicable(c *history.Comparison) bool { return len(c.Datasets) > 0 && !c.After.Imported }

func scopeOf(c *history.Comparison) history.Scope {
	return history.Scope{Namespace: c.After.Context.Namespace, Name: c.After.Context.Scope}
}

// tolerate drops the errors that cost the page only a finding. The rest of it
// tells of damage, and of what was not retained.
func tolerate(err error) error {
	if errors.Is(err, history.ErrCorrupt) || errors.Is(err, history.ErrInvalid) || errors.Is(err, history.ErrNotFound) {
		return nil
	}
	return err
}

func (s *subject) diagnose(ctx context.Context, store *history.Store, window history.TimelineOptions) (diagnosis, error) {
	d := &diagnoser{ctx: ctx, store: store, subject: s, window: window, out: diagnosis{marked: map[uint64][]int{}}}
	if s.traced != nil {
		d.out.Summary = clip(s.traced.Summary(), longestLine)
		d.out.Unusual = len(s.traced.Origins) > 0
	}
	var err error
	if d.out.Unusual {
		err = d.addOrigins()
	} else if explicable(s.Comparison) {
		err = d.addChanges()
	}
	return d.out, err
}

func (d *diagnoser) addOrigins() error {
	origins := d.traced.Origins
	for i := range origins[:min(len(origins), mostCases)] {
		if err := d.addOrigin(&origins[i]); err != nil {
			return err
		}
	}
	d.out.Graph = newGraph(d.traced)
	why := shell("pwhist", "why", d.After.ID())
	if more := len(origins) - mostCases; more > 0 {
		d.out.Notices = append(d.out.Notices, notice{"Also unusual: " + words.Count(more, "more dataset") + ".", why})
	}
	return nil
}

func (d *diagnoser) addOrigin(o *history.Origin) (err error) {
	c := diagnosed{Dataset: name(o.Name), When: name(o.First.ID) + ", " + moment(o.First.Time)}
	between := history.Between{Before: history.Ref(o.Previous.ID), After: history.Ref(o.First.ID)}
	plotted := false
	for _, number := range o.Telling[:min(len(o.Telling), mostPerCase)] {
		shown := d.addFinding(&o.Explanation, number)
		// The rows of a step from before the comparison are not on the page.
		if o.First.Time.After(d.Before.Time) {
			if err := d.mark(o.Name, number, between, history.Projection{CommonColumns: o.SchemaChange != nil}); err != nil {
				return err
			}
		}
		if alarm := o.AlarmOf(&o.Explanation.Findings[number-1]); alarm != nil {
			shown.Plot, err = d.plot(o, *alarm)
			if err != nil {
				return err
			}
			plotted = true
		}
		c.Findings = append(c.Findings, shown)
	}
	if !plotted && len(o.Alarms) > 0 {
		c.Plot, err = d.plot(o, o.Alarms[0])
	}
	c.Notes = notesOn(*o, plotted || c.Plot != nil)
	d.out.Cases = append(d.out.Cases, c)
	return err
}

// notesOn leaves out the alarms if plots give them.
func notesOn(o history.Origin, plotted bool) []string {
	if plotted {
		o.Alarms = nil
		o.GateFindings = nil
	}
	notes := o.Notes()
	for _, blind := range o.BlindSpots {
		notes = append(notes, "Not seen: "+blind.String()+".")
	}
	return lines(notes)
}

func (d *diagnoser) plot(o *history.Origin, alarm history.Alarm) (*plot, error) {
	window := d.window
	window.Scope.Name = o.Scope
	if o.First.Time.Before(window.Since) {
		window.Since = o.Previous.Time
	}
	samples, err := d.store.Course(d.ctx, o.Name, alarm, window)
	return newPlot(samples, alarm, o.First.ID), tolerate(err)
}

// addChanges says what the busiest datasets' changes have in common, other than routine.
func (d *diagnoser) addChanges() error {
	between := history.Between{Before: history.Ref(d.Before.ID()), After: history.Ref(d.After.ID())}
	for _, dataset := range d.ranked[:min(len(d.ranked), mostCases)] {
		if dataset.Status != compare.Changed {
			continue
		}
		explained, err := d.store.Explain(d.ctx, dataset.Label, between, history.ExplainOptions{Projection: d.opts.Projection})
		if err != nil {
			if err := tolerate(err); err != nil {
				return err
			}
			continue
		}
		c := diagnosed{Dataset: name(dataset.Label), When: name(d.After.ID()) + ", " + moment(d.After.Time)}
		for i, f := range explained.Findings {
			if f.Routine || len(c.Findings) == mostPerCase {
				continue
			}
			c.Findings = append(c.Findings, d.addFinding(&explained.Explanation, i+1))
			if err := d.mark(dataset.Label, i+1, between, d.opts.Projection); err != nil {
				return err
			}
		}
		if len(c.Findings) > 0 {
			d.out.Cases = append(d.out.Cases, c)
		}
	}
	return nil
}

func (d *diagnoser) addFinding(e *history.Explanation, number int) shownFinding {
	f := &e.Findings[number-1]
	d.out.count++
	shown := shownFinding{Number: d.out.count, What: clip(f.What(), longestLine), Which: clip(strings.TrimPrefix(f.String(), f.What()), longestLine)}
	notes := append(f.Notes(), example(e, f)...)
	if number != shown.Number {
		notes = append(notes, "in a command, this is --finding "+strconv.Itoa(number)+" of "+e.Dataset)
	}
	shown.Notes = lines(notes)
	return shown
}

// mark remembers the records of the newest finding, so that they can be listed first.
func (d *diagnoser) mark(dataset string, finding int, between history.Between, projection history.Projection) (err error) {
	if _, compared := d.rank[dataset]; !compared {
		return nil
	}
	c, err := d.store.Drill(d.ctx, history.Artifact{Name: dataset}, between, history.CompareOptions{Finding: finding, Projection: projection})
	if err != nil {
		return tolerate(err)
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	room := mostMarked
	for row, err := range c.Rows() {
		if err != nil || room == 0 {
			return tolerate(err)
		}
		d.out.marked[row.ArtifactID] = append(d.out.marked[row.ArtifactID], d.out.count)
		room--
	}
	return nil
}
