package usual

import "slices"

const (
	// unnoticed is how many steps back a mending is sought for a fault that raised no alarm.
	unnoticed = 4
	// maxOpen bounds the incidents that are kept in mind, since each costs a comparison.
	maxOpen = 3
)

// justBefore lists the points from which a step could be measured instead of from the given one.
func (t *track) justBefore(point int) []int {
	var points []int
	for i := point - 1; i >= 0; i-- {
		if t.points[i].Standing != Failed {
			points = append(points, i)
		}
		if len(points) == unnoticed {
			break
		}
	}
	return points
}

// findMendings marks the unusual steps that undo earlier ones.
func (t *track) findMendings(verdicts []Verdict) error {
	// open has the point before each run of unusual steps that has not been undone.
	var open []int
	learned := t.learned
	for i := range verdicts {
		if verdicts[i].State != Unusual {
			// What held rows back is over once they come again, whether or not they catch up.
			open = slices.DeleteFunc(open, func(point int) bool { return verdicts[point+1].Alarms[0].IsLow() })
			continue
		}
		t.learned = learned
		if before := slices.IndexFunc(learned, func(n night) bool { return n.snapshot >= t.points[i].Snapshot }); before >= t.clock.need() {
			t.learned = learned[:before]
		}
		open = slices.DeleteFunc(open, func(point int) bool { return i-point > t.clock.window() })
		starts := append(t.justBefore(i-1), open...)
		slices.Sort(starts)
		slices.Reverse(starts)
		verdict, err := t.asMending(verdicts[i], t.nights[i], i-1, i, slices.Compact(starts), open)
		if err != nil {
			return err
		}
		verdicts[i] = verdict
		if verdict.State == Mending {
			open = slices.DeleteFunc(open, func(point int) bool { return t.points[point+1].Snapshot >= verdict.Undoes })
		} else if verdicts[i-1].State != Unusual {
			open = append(open[max(len(open)+1-maxOpen, 0):], i-1)
		}
	}
	return nil
}

// asMending returns an unusual step's verdict, or that of a mending if the longer
// step from one of the earlier starts is usual because this one took something back.
// Incidents are known to follow the starts in open, and those that only failures follow.
func (t *track) asMending(v Verdict, step night, from, to int, starts, open []int) (Verdict, error) {
	for _, start := range starts {
		earlier := t.nights[start+1 : from+1]
		if len(earlier) == 0 || !t.couldUndo(v.Alarms, earlier) {
			continue
		}
		whole, err := t.between(start, to)
		if err != nil {
			return v, err
		}
		known := slices.Contains(open, start) || !slices.ContainsFunc(t.points[start+1:from+1], hasNotFailed)
		remains := func(a Alarm) bool { return !t.undone(&a, step, earlier, whole.Step, known) }
		if slices.ContainsFunc(v.Alarms, remains) {
			continue
		}
		if t.weigh(whole, start, t.learned, fewestForHindsight).State == Usual {
			v.State, v.Undoes = Mending, t.points[start+1].Snapshot
			return v, nil
		}
	}
	return v, nil
}

func hasNotFailed(p Point) bool { return p.Standing != Failed }

// couldUndo rules out, without a comparison, what is too large for the earlier steps to have made.
func (t *track) couldUndo(alarms []Alarm, earlier []night) bool {
	var touched float64
	shortfall := false
	for _, n := range earlier {
		touched += float64(n.activity(min(n.Level, Records)))
		shortfall = shortfall || n.RowsAfter <= n.RowsBefore
	}
	return !slices.ContainsFunc(alarms, func(a Alarm) bool {
		return a.isCount() && (a.IsLow() || !shortfall && a.Observed-a.High > 2*touched)
	})
}

// undone reports whether what raised an alarm in a step is absent from the whole
// of it and the earlier ones. To be thinned out by a longer span is not enough.
func (t *track) undone(a *Alarm, step night, earlier []night, whole *Step, knownIncident bool) bool {
	if a.OfArrivals() {
		return knownIncident && len(earlier) <= week || t.isBackfill(step, earlier, whole)
	}
	inStep, _ := a.raw(step.Step, 0)
	inWhole, ok := a.raw(whole, 0)
	// What befalls a row that came in the earlier steps does not show in the whole.
	// That is how bad new rows are mended, and also how a fault in recent rows begins.
	var inEarlier, hidden float64
	for _, n := range earlier {
		x, _ := a.raw(n.Step, 0)
		inEarlier += x
		if !knownIncident {
			hidden += float64(max(n.Added, n.gained()))
		}
	}
	switch {
	case !ok:
		return false
	case !a.isCount():
		return hidden == 0 && inWhole < inStep/2
	case a.Kind == Added || a.Kind == RowsGained:
		// Rows came back that had gone, or came that had been held up.
		excess := inStep - a.High
		heldUp := float64(len(earlier))*a.Low/float64(a.Steps) - inEarlier
		returned := min(inEarlier+inStep-inWhole, t.lost(Removed, earlier)+t.lost(RowsLost, earlier))
		return returned+max(heldUp, 0) >= excess/2
	}
	return inWhole+hidden < (inStep+a.High)/2
}

// isBackfill reports whether many of a step's added rows belong to earlier
// steps, which lost them or went without.
func (t *track) isBackfill(step night, earlier []night, whole *Step) bool {
	added, expected := t.sumOf(Added, earlier)
	tonight, expectedTonight := t.sumOf(Added, []night{step})
	heldUp := added < 0.85*expected && tonight >= 1.5*expectedTonight
	returned := min(added+tonight-float64(whole.Added), t.lost(Removed, earlier))
	return heldUp || returned >= tonight/5
}

// lost returns how many more rows went in some steps than do by habit. Rows that
// come and go in the ordinary way also leave no trace in a longer step.
func (t *track) lost(kind Kind, steps []night) float64 {
	removed, expected := t.sumOf(kind, steps)
	return max(removed-1.3*expected, 0)
}

// sumOf returns the sum of a count over some steps, and what it is by habit.
func (t *track) sumOf(kind Kind, steps []night) (sum, expected float64) {
	m := &Measure{Kind: kind}
	j := judge{night: steps[0], past: t.learned}
	habit, _ := j.habit(m)
	for _, n := range steps {
		x, _ := m.raw(n.Step, 0)
		sum += x
		expected += habit.sum(n.span)
	}
	return sum, expected
}
