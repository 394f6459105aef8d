package usual

import (
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// A Standing is what became of a dataset in a snapshot.
type Standing uint8

const (
	// Ungated means that no gate passed or failed it. Its steps are learned from unless they are far out.
	Ungated Standing = iota
	Passed
	Accepted
	// Failed means that the steps to it and from it are never learned from.
	Failed
	// Committed is Ungated, for a snapshot that stands for one commit of a lake table.
	// One that changes no row is upkeep, such as a compaction, and no sign of a stale feed.
	Committed
)

// vouches reports whether a gate or a person has let the dataset through.
func (s Standing) vouches() bool { return s == Passed || s == Accepted }

// A Point is a snapshot in which a dataset was read in full.
type Point struct {
	// Snapshot is an index into the history's times.
	Snapshot int
	Standing Standing
	// Step leads here from the point before. The first point has none, nor has one that damage hides.
	Step Encoded
}

// A Dataset is the points of one dataset, oldest first.
type Dataset struct {
	Name   string
	Points []Point
}

// Find returns the index of the point for a snapshot, or of the next if there is none.
func (d *Dataset) Find(snapshot int) (point int, found bool) {
	return slices.BinarySearchFunc(d.Points, snapshot, func(p Point, snapshot int) int { return p.Snapshot - snapshot })
}

// A History is the steps of a job's datasets. Its fields must not change once
// a method has been called, and its methods may then be called concurrently.
type History struct {
	// Times has the time of each snapshot, oldest first.
	Times    []time.Time
	Datasets []Dataset
	// Between measures a dataset from one snapshot to a later one. It is called
	// only around an unusual step, and never concurrently.
	Between func(dataset, from, to int) (*Step, error)

	once  sync.Once
	clock clock
	// mutex guards paces and Between.
	mutex sync.Mutex
	paces map[int][]float64
}

// A State is what history makes of a step.
type State uint8

const (
	// Untold means that there is no step, or too little history.
	Untold State = iota
	Usual
	Unusual
	// Mending is a step that would be unusual, but undoes what earlier steps did.
	Mending
)

// A Verdict is a step's state, with the evidence.
type Verdict struct {
	State State
	// Level is the finest at which the step could be weighed against history.
	Level Level
	// Need is how many more steps history must have, if it has too few.
	Need int
	// Score is that of the first alarm, and Alarms has the most unusual first.
	Score  float64
	Alarms []Alarm
	// Undoes is the first snapshot that had what a mending undoes.
	Undoes int
}

// Index returns the position of the named dataset, or -1.
func (h *History) Index(name string) int {
	return slices.IndexFunc(h.Datasets, func(d Dataset) bool { return d.Name == name })
}

func (h *History) prepare() {
	h.once.Do(func() {
		h.clock = newClock(h.Times)
		h.paces = map[int][]float64{}
	})
}

// Reach returns how many snapshots before a step have a say in its verdict, in a history with the given times.
func Reach(times []time.Time) int {
	c := newClock(times)
	return c.window() + c.period
}

// Need returns how many steps a gate must have learned from before it can tell.
func (h *History) Need() int {
	h.prepare()
	return h.clock.need()
}

// Review judges every step of a dataset, and returns a verdict for each point.
// A step is weighed against those before it. The first steps, which have too
// few before them, are weighed against those after them too.
func (h *History) Review(dataset int) ([]Verdict, error) {
	t, err := h.track(dataset, 0, len(h.Datasets[dataset].Points))
	if err != nil {
		return nil, err
	}
	t.disregardNoisyGate()
	verdicts := t.replay(true)
	return verdicts, t.findMendings(verdicts)
}

// disregardNoisyGate sets aside the failures of a gate that fails on most nights,
// as one that allows no change does. They would leave nothing to learn from.
func (t *track) disregardNoisyGate() {
	points := slices.Clone(t.points)
	failures := 0
	for i := range points {
		if points[i].Standing == Failed {
			points[i].Standing = Ungated
			failures++
		}
	}
	if 2*failures > len(points) {
		t.points = points
	}
}

// ReviewAll is Review for every dataset.
func (h *History) ReviewAll() ([][]Verdict, error) {
	all := make([][]Verdict, len(h.Datasets))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range all {
		group.Go(func() (err error) {
			all[i], err = h.Review(i)
			return err
		})
	}
	return all, group.Wait()
}

// Trace returns a measure's value at each point of a dataset, with NaN where it is not known.
func (h *History) Trace(dataset int, m Measure) []float64 {
	points := h.Datasets[dataset].Points
	values := make([]float64, len(points))
	for i, p := range points {
		values[i] = math.NaN()
		if step, err := p.Step.Decode(); err == nil {
			values[i] = m.In(step)
		}
	}
	return values
}

// A track is a stretch of one dataset's points, with their steps decoded.
type track struct {
	*History
	dataset int
	points  []Point
	// nights has the step that leads to each point. The first has none.
	nights []night
	// learned has the steps that replay found fit to learn from.
	learned []night
	// stated is as in [Case].
	stated func(*Alarm) bool
}

func (h *History) track(dataset, from, to int) (*track, error) {
	h.prepare()
	t := &track{History: h, dataset: dataset, points: h.Datasets[dataset].Points[from:to]}
	t.nights = make([]night, len(t.points))
	for i := 1; i < len(t.points); i++ {
		if t.points[i].Step == "" {
			t.nights[i] = night{Step: new(Step), span: span{period: h.clock.period}, lost: true}
			continue
		}
		step, err := t.points[i].Step.Decode()
		if err != nil {
			return nil, err
		}
		t.nights[i] = t.place(step, i-1, i)
		t.nights[i].upkeep = t.points[i].Standing == Committed && !step.Differs
	}
	return t, nil
}

func (t *track) place(step *Step, from, to int) night {
	end := t.points[to]
	return night{
		Step:     step,
		span:     t.clock.span(t.points[from].Snapshot, end.Snapshot),
		snapshot: end.Snapshot,
		accepted: end.Standing == Accepted,
	}
}

// between returns the step from one point to a later one.
func (t *track) between(from, to int) (night, error) {
	if to == from+1 && !t.nights[to].lost {
		return t.nights[to], nil
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	step, err := t.Between(t.dataset, t.points[from].Snapshot, t.points[to].Snapshot)
	return t.place(step, from, to), err
}

// weigh judges a step that starts at a point against some others.
func (t *track) weigh(step night, from int, past []night, enough int) Verdict {
	if step.lost {
		return Verdict{}
	}
	if step.upkeep {
		return Verdict{State: Usual}
	}
	j := judge{
		night:    step,
		past:     past[max(len(past)-t.clock.window(), 0):],
		recent:   t.nights[max(from+1-2*t.clock.period, 1) : from+1],
		enough:   enough,
		datasets: len(t.Datasets),
		pace:     func() float64 { return t.pace(t.dataset, step.snapshot) },
	}
	v := j.verdict()
	if t.stated == nil || v.State != Unusual {
		return v
	}
	return verdictOf(v.Level, slices.DeleteFunc(v.Alarms, func(a Alarm) bool { return t.stated(&a) }))
}
