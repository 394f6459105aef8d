package usual

import "slices"

const (
	// fewestForHindsight is how many other steps it takes to say anything of an early one.
	fewestForHindsight = 4
	// farOut is the score from which a step that no gate saw is taken for an incident.
	farOut = 1.5
)

// mayLearn reports whether the step to a point could be learned from, and
// whether a gate or a person has vouched for both its ends.
func (t *track) mayLearn(i int) (may, vouched bool) {
	before, after := t.points[i-1].Standing, t.points[i].Standing
	may = before != Failed && after != Failed && t.nights[i].ticks > 0 && !t.nights[i].upkeep
	return may, may && before.vouches() && after.vouches()
}

// replay goes through the steps in order, and learns from those that it should.
// Unless all is set, it judges only those about which there is doubt.
func (t *track) replay(all bool) []Verdict {
	verdicts := make([]Verdict, len(t.points))
	early := t.hindsight(all)
	// outliers is the present run of steps that were too far out to learn from.
	var outliers []night
	for i := 1; i < len(t.points); i++ {
		may, vouched := t.mayLearn(i)
		switch {
		case len(t.learned) >= t.clock.need():
			verdicts[i] = t.weigh(t.nights[i], i-1, t.learned, t.clock.need())
			// A mending passes, and is no example.
			vouched = vouched && t.nights[i].accepted
		case vouched && !all:
		case i < len(early):
			verdicts[i] = early[i]
		default:
			verdicts[i] = t.weigh(t.nights[i], i-1, t.learned, fewestForHindsight)
		}
		switch {
		case !may:
		case vouched || verdicts[i].Score < farOut:
			t.learned = append(t.learned, t.nights[i])
			outliers = nil
		case len(outliers) < week:
			outliers = append(outliers, t.nights[i])
		default:
			// What has gone on for more than a week is how things are now.
			t.learned = append(append(t.learned, outliers...), t.nights[i])
			outliers = nil
		}
	}
	return verdicts
}

// hindsight judges each of the first steps against the others. Those that prove
// to be incidents are left out, and the rest are judged again without them.
func (t *track) hindsight(all bool) []Verdict {
	verdicts := make([]Verdict, min(len(t.points), 2*t.clock.need()+1))
	excluded := make([]bool, len(verdicts))
	for i := 1; i < len(verdicts); i++ {
		may, vouched := t.mayLearn(i)
		excluded[i] = !may || !vouched && t.towers(i, len(verdicts))
	}
	for round, again := 0, true; again && round < 3; round++ {
		again = false
		was := slices.Clone(excluded)
		for i := 1; i < len(verdicts); i++ {
			may, vouched := t.mayLearn(i)
			if vouched && !all {
				continue
			}
			verdicts[i] = t.weigh(t.nights[i], i-1, t.others(i, was), fewestForHindsight)
			excluded[i] = !may || !vouched && verdicts[i].Score >= farOut
			again = again || excluded[i] != was[i]
		}
	}
	return verdicts
}

// others returns the steps to weigh an early one against. Its neighbours are
// left out as far as they can be spared, since an incident may last some nights.
func (t *track) others(i int, excluded []bool) []night {
	var others []night
	for reach := 3; reach >= 0 && len(others) <= fewestForHindsight; reach-- {
		others = others[:0]
		for k := 1; k < len(excluded); k++ {
			if !excluded[k] && max(k-i, i-k) > reach {
				others = append(others, t.nights[k])
			}
		}
	}
	return others
}

// towers reports whether a count in a step is many times that of most of the
// first steps, and not as it is each week. An incident and its mending are
// alike in size, and would otherwise each pass as the other's precedent.
func (t *track) towers(i, end int) bool {
	measures := []Measure{{Kind: RowsGained}, {Kind: RowsLost}, {Kind: Added}, {Kind: Removed}, {Kind: Changed}}
	for _, c := range t.nights[i].Columns {
		measures = append(measures, Measure{Kind: ColumnChanged, Column: c.Name})
	}
	const least = 10
	for n, m := range measures {
		position := max(n+len(t.nights[i].Columns)-len(measures), 0)
		x, _ := m.raw(t.nights[i].Step, position)
		if x < least {
			continue
		}
		var known, near, weekly, weeklyNear int
		for k := 1; k < end; k++ {
			other, ok := m.raw(t.nights[k].Step, position)
			if !ok || k == i {
				continue
			}
			isNear := 0
			if 4*other >= x {
				isNear = 1
			}
			known++
			near += isNear
			if t.nights[k].phase == t.nights[i].phase {
				weekly++
				weeklyNear += isNear
			}
		}
		if near <= min(known/4, 3) && 2*weeklyNear <= weekly {
			return true
		}
	}
	return false
}
