package usual

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// A Case is a dataset whose last point a gate is to judge.
type Case struct {
	// Dataset indexes the history's datasets, and Baseline that dataset's points.
	Dataset, Baseline int
	// Step, if set, takes the place of the dataset's own, as that of a projection does.
	Step *Step
	// Stated, if set, picks the alarms to leave out, because a person has set a limit for their measure.
	Stated func(*Alarm) bool
}

// Judge weighs each dataset's step from its baseline to its last point. Nothing
// after the baseline is learned from.
func (h *History) Judge(cases []Case) ([]Verdict, error) {
	h.prepare()
	verdicts := make([]Verdict, len(cases))
	// unusual has the trials that may yet prove to be mendings.
	unusual := make([]*trial, len(cases))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range cases {
		group.Go(func() error {
			t, err := h.open(c)
			if err == nil {
				verdicts[i], err = t.verdict()
			}
			if verdicts[i].State == Unusual {
				unusual[i] = t
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, since := range h.mendedSince(cases, verdicts) {
		for i, t := range unusual {
			if t == nil || verdicts[i].State != Unusual {
				continue
			}
			var err error
			if verdicts[i], err = t.asPartOfMending(verdicts[i], since); err != nil {
				return nil, err
			}
		}
	}
	return verdicts, nil
}

// mendedSince lists the snapshots after which a dataset failed that passes now.
func (h *History) mendedSince(cases []Case, verdicts []Verdict) []int {
	var snapshots []int
	for i, c := range cases {
		points := h.Datasets[c.Dataset].Points
		before := len(points) - 2
		for points[before].Standing == Failed && before > 0 {
			before--
		}
		if passes := verdicts[i].State == Usual || verdicts[i].State == Mending; passes && before < len(points)-2 {
			snapshots = append(snapshots, points[before].Snapshot)
		}
	}
	slices.Sort(snapshots)
	return slices.Compact(snapshots)
}

// A trial is a case with its history at hand.
type trial struct {
	*track
	baseline, last int
	step           night
}

func (h *History) open(c Case) (*trial, error) {
	first := max(c.Baseline-h.clock.window()-h.clock.period, 0)
	whole, err := h.track(c.Dataset, first, len(h.Datasets[c.Dataset].Points))
	if err != nil {
		return nil, err
	}
	t := &trial{track: whole, baseline: c.Baseline - first, last: len(whole.points) - 1}
	t.stated = c.Stated
	before := *whole
	before.points = whole.points[:t.baseline+1]
	before.nights = whole.nights[:t.baseline+1]
	before.replay(false)
	t.learned = before.learned
	if c.Step != nil {
		t.step = t.place(c.Step, t.baseline, t.last)
		return t, nil
	}
	t.step, err = t.between(t.baseline, t.last)
	return t, err
}

func (t *trial) verdict() (Verdict, error) {
	v := t.weigh(t.step, t.baseline, t.learned, t.clock.need())
	switch v.State {
	case Usual:
		return verdictOf(v.Level, t.unmended()), nil
	case Unusual:
		return t.asMending(v, t.step, t.baseline, t.last, t.justBefore(t.baseline), nil)
	default:
		return v, nil
	}
}

// asPartOfMending is for a night on which another dataset is mended. Its fault
// may have reached this one too faintly to fail it, and now leaves all at once.
func (t *trial) asPartOfMending(v Verdict, since int) (Verdict, error) {
	start := slices.IndexFunc(t.points, func(p Point) bool { return p.Snapshot == since })
	if start < 0 || start >= t.baseline || t.baseline-start > week || !t.couldUndo(v.Alarms, t.nights[start+1:t.baseline+1]) {
		return v, nil
	}
	whole, err := t.between(start, t.last)
	if err == nil && t.weigh(whole, start, t.learned, t.clock.need()).State == Usual {
		v.State, v.Undoes = Mending, t.points[start+1].Snapshot
	}
	return v, err
}

// unmended returns the alarms of failed nights since the baseline that still
// stand. Limits grow with the nights that a step spans, and without this, bad
// data would pass by waiting.
func (t *trial) unmended() []Alarm {
	failed := t.baseline + 1
	if failed == t.last || t.points[failed].Standing != Failed {
		return nil
	}
	nightly := func(i int) []Alarm { return t.weigh(t.nights[i], i-1, t.learned, t.clock.need()).Alarms }
	first := nightly(failed)
	// The data is the very data that failed.
	if !slices.ContainsFunc(t.nights[failed+1:], func(n night) bool { return n.Differs || n.lost }) {
		return first
	}
	// Rows still arrive as they did on the night that failed.
	standing := slices.DeleteFunc(nightly(t.last), func(now Alarm) bool {
		return !now.OfArrivals() || !slices.ContainsFunc(first, now.isLike)
	})
	if len(standing) > 0 {
		return standing
	}
	// Or nothing has happened since that could have put it right. To undo an
	// excess takes as many edits, removals or additions as it took to make it.
	for i := failed + 1; i <= t.last; i++ {
		if slices.ContainsFunc(nightly(i), func(a Alarm) bool { return !a.OfArrivals() && !a.IsLow() }) {
			return nil
		}
	}
	return slices.DeleteFunc(first, func(a Alarm) bool {
		then, _ := a.raw(t.nights[failed].Step, 0)
		now, ok := a.raw(t.step.Step, 0)
		if a.Kind == Moved {
			// Some of those cells may have been edited again, and others have moved so by habit.
			then = (then+a.High)/2 + a.Low*(t.step.length()-1)
		}
		// A count of rows that was only just too high was a busy day, if the days together are usual.
		busyDay := a.Kind <= ColumnChanged && a.Score < farOut
		return busyDay || a.IsLow() || !ok || now < then
	})
}

func (a Alarm) isLike(other Alarm) bool {
	sameDetail := a.detail == other.detail || a.Kind != Trait
	return a.Kind == other.Kind && a.Column == other.Column && a.Value == other.Value && sameDetail && a.IsLow() == other.IsLow()
}
