package incidents

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/tests/expect"
	"github.com/pipewhy/pwhist/tests/pipeline"
	"github.com/pipewhy/pwhist/tests/pipeline/nightly"
)

var (
	pipelines = flag.Int("pipelines", 1, "how many pipelines to simulate for each layout")
	nights    = flag.Int("nights", 32, "how many nights each has")
	reporting = flag.Bool("reporting", false, "use the pipelines that are kept for published figures")
	scale     = flag.Float64("scale", 0.5, "the size of the tables")
)

// A layout is a way to capture a simulated pipeline.
type layout struct {
	name string
	// quiet is how many nights come before the first fault.
	quiet int
	// split captures the raw tables and the stages as two jobs, and late builds the
	// stages from the night before.
	split, late bool
	// gated holds each capture to a learned gate, against the last that passed.
	gated bool
}

var layouts = []layout{
	{name: "one job", quiet: 22},
	{name: "one job under a gate", quiet: 22, gated: true},
	{name: "two jobs", quiet: 15, split: true},
	{name: "stages a night late", quiet: 22, split: true, late: true},
}

// A tally counts questions, and those that were answered rightly.
type tally struct{ asked, right int }

func (t *tally) add(right bool) {
	t.asked++
	if right {
		t.right++
	}
}

func (t tally) String() string {
	return fmt.Sprintf("%d of %d (%.1f%%)", t.right, t.asked, 100*float64(t.right)/float64(max(t.asked, 1)))
}

// A trial is one pipeline in one store.
type trial struct {
	*testing.T
	layout
	store  *history.Store
	config pipeline.Config
	// tallies are by the way of asking.
	tallies map[string]*tally
}

func newTrial(t *testing.T, l layout, n int, tallies map[string]*tally) *trial {
	config := pipeline.Tuning(n)
	if *reporting {
		config = pipeline.Reporting(n)
	}
	config.Nights = *nights
	config.Quiet = l.quiet
	config.Scale = *scale
	store := expect.Must(history.Open(filepath.Join(t.TempDir(), "pwhist.db"), history.Options{}))
	t.Cleanup(func() { expect.NoError(t, store.Close()) })
	return &trial{t, l, store, config, tallies}
}

// TestCleanHistoriesHaveNoOrigin asks once about the whole of a history, so that a
// false alarm on any of its nights counts.
func TestCleanHistoriesHaveNoOrigin(t *testing.T) {
	var clean tally
	for n := range *pipelines {
		trial := newTrial(t, layout{quiet: *nights}, n, nil)
		trial.run()
		traced := expect.Must(trial.store.Why(t.Context(), "", history.WhyOptions{}))
		clean.add(traced.Answered && len(traced.Origins) == 0)
		for _, o := range traced.Origins {
			t.Logf("seed %d: %s in %s: %v", trial.config.Seed, o.Name, o.First.ID, o.Alarms)
		}
	}
	t.Logf("nothing is unusual in %v", clean)
	if 2*clean.right <= clean.asked {
		t.Error("most clean histories have an origin")
	}
}

// TestFirstOriginIsThePlantedFault asks about each fault, from the last table that is
// built from it. docs/accuracy.md has the figures of a long run, and its flags.
func TestFirstOriginIsThePlantedFault(t *testing.T) {
	var all tally
	for i, l := range layouts {
		t.Run(l.name, func(t *testing.T) {
			tallies := map[string]*tally{firstNight: {}, lastNight: {}, wholeScope: {}, mended: {}}
			for n := range *pipelines {
				newTrial(t, l, n+i**pipelines, tallies).run()
			}
			for _, way := range slices.Sorted(maps.Keys(tallies)) {
				t.Logf("%s: %v", way, tallies[way])
				all.asked += tallies[way].asked
				all.right += tallies[way].right
			}
		})
	}
	goal := 0.9
	if all.asked < 100 {
		goal = 0.8 // in a short run, one fault that raises no alarm is a tenth of all
	}
	if all.asked == 0 || float64(all.right) < goal*float64(all.asked) {
		t.Errorf("the first origin is right for only %v", all)
	}
}

const (
	firstNight = "on the first night"
	lastNight  = "on the last night"
	wholeScope = "with no dataset"
	mended     = "once it is mended"
)

func (t *trial) run() {
	var last *pipeline.Night
	for night := range pipeline.Run(t.config) {
		built := night
		if t.late {
			built = last
		}
		t.capture(night, built)
		if built != nil {
			t.askAbout(built, night)
		}
		last = night
	}
}

// capture stores one night's raw tables, and the stages as they were built from another's.
func (t *trial) capture(night, built *pipeline.Night) {
	raw := func(table *pipeline.Table) bool { return len(table.Upstream) == 0 }
	if !t.split {
		t.captureSome(night, night, "pipeline", 0, func(*pipeline.Table) bool { return true })
		return
	}
	t.captureSome(night, night, "raw", 0, raw)
	if built != nil {
		t.captureSome(night, built, "stages", 3*time.Hour, func(table *pipeline.Table) bool { return !raw(table) })
	}
}

func (t *trial) captureSome(night, from *pipeline.Night, scope string, delay time.Duration, wanted func(*pipeline.Table) bool) {
	some := *from
	some.Tables = slices.DeleteFunc(slices.Clone(from.Tables), func(table *pipeline.Table) bool { return !wanted(table) })
	q := nightly.Request(&some, history.Rules{KeepValues: true})
	q.Scope = scope
	q.ID = scope + "-" + night.ID
	q.Time = night.Time.Add(delay)
	q.Lineage.Upstream = map[string][]string{}
	for _, table := range some.Tables {
		q.Lineage.Upstream[table.Name] = table.Upstream
	}
	if !t.gated {
		expect.Must(t.store.Capture(t.Context(), q))
		return
	}
	opts := history.CheckOptions{Against: history.LastPassed, AllowFirst: true}
	opts.Gate.Learn = true
	checked := expect.Must(t.store.Check(t.Context(), q, opts))
	expect.NoError(t, checked.Close())
	if checked.Outcome != history.Pass && night.Fault == nil {
		// Someone looks at a false alarm, and lets the pipeline go on.
		expect.Must(t.store.Accept(t.Context(), history.AcceptOptions{Snapshot: history.Ref(q.ID)}))
	}
}

// askAbout asks about the fault that the stages were built with, on the night that they are captured.
func (t *trial) askAbout(built, night *pipeline.Night) {
	fault := cmp.Or(built.Fault, built.Mended)
	if fault == nil {
		return
	}
	downstream := append([]string{fault.Dataset}, built.Downstream(fault.Dataset)...)
	asked := downstream[len(downstream)-1]
	if slices.Contains(downstream, "report") {
		asked = "report"
	}
	if built.Mended != nil {
		t.ask(mended, asked, built, night)
	}
	if built.Index == fault.Night {
		t.ask(firstNight, asked, built, night)
	}
	if built.Index == fault.Night+fault.Nights-1 {
		t.ask(lastNight, asked, built, night)
		t.ask(wholeScope, "", built, night)
	}
}

func (t *trial) ask(way, dataset string, built, night *pipeline.Night) {
	fault := cmp.Or(built.Fault, built.Mended)
	want := fmt.Sprintf("pipeline-n%03d", fault.Night)
	switch {
	case !t.split:
	case len(built.Table(fault.Dataset).Upstream) == 0:
		want = fmt.Sprintf("raw-n%03d", fault.Night)
	default:
		want = fmt.Sprintf("stages-n%03d", fault.Night+night.Index-built.Index)
	}
	traced := expect.Must(t.store.Why(t.Context(), dataset, history.WhyOptions{}))
	right := len(traced.Origins) > 0 && traced.Origins[0].Name == fault.Dataset && traced.Origins[0].First.ID == want
	t.tallies[way].add(right)
	if right {
		return
	}
	var got []string
	for _, o := range traced.Origins {
		got = append(got, fmt.Sprint(o.Name, " ", o.First.ID, "..", o.Last.ID, " ", o.Alarms[:min(len(o.Alarms), 1)]))
	}
	t.Logf("seed %d, %s, asked %q at %d: %v\n\t\tgot %q", t.config.Seed, way, dataset, night.Index, fault, got)
}
