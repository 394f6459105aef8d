package usual

import (
	"cmp"
	"math"
	"slices"
)

// falseAlarms is the share of clean nights on which chance alone may raise an
// alarm anywhere in a job.
const falseAlarms = 0.01

// A night is a step in its place on the schedule.
type night struct {
	*Step
	span
	// snapshot is the one that it ends at.
	snapshot int
	// accepted says that it was declared intended. Its like may recur, but it says
	// nothing of how far chance goes.
	accepted bool
	// lost says that damage hides the step. It is then empty, and spans nothing.
	lost bool
	// upkeep says that it is a commit that changed no row. It is neither judged nor learned from.
	upkeep bool
}

// A judge weighs one step against others of its dataset.
type judge struct {
	night
	// past has the steps that are learned from, oldest first, and recent those
	// that lead up to this one, whatever came of them.
	past, recent []night
	// enough is how many of the past steps must have a measure for it to be judged.
	enough int
	// datasets is the number that share the budget of false alarms.
	datasets int
	// pace returns how busy the job's other datasets were, against their habit.
	pace func() float64

	// surprise is the logarithm of the odds against chance that an alarm needs.
	surprise float64
	// position is that of the column being judged.
	position int
	alarms   []Alarm
}

func (j *judge) verdict() Verdict {
	level, known := j.commonLevel()
	if known < j.enough {
		return Verdict{Need: j.enough - known}
	}
	// Each dataset has an equal part of the budget, and shares it among its columns,
	// of which each has about two measures that chance could take past a limit.
	tests := j.datasets * 2 * max(len(j.Columns), 5)
	j.surprise = math.Log(float64(tests) / falseAlarms)

	j.judgeTotals(level)
	for i := range j.Columns {
		j.position = i
		if level >= Columns && j.Columns[i].Changed > 0 {
			j.judgeChanges(&j.Columns[i], level)
		}
		if level == Values && j.Arrived > 0 {
			j.judgeArrivals(&j.Columns[i])
		}
	}
	if level == Values {
		j.judgeCopies()
	}
	return verdictOf(level, j.alarms)
}

func verdictOf(level Level, alarms []Alarm) Verdict {
	if len(alarms) == 0 {
		return Verdict{State: Usual, Level: level}
	}
	slices.SortStableFunc(alarms, func(a, b Alarm) int { return cmp.Compare(b.Score, a.Score) })
	return Verdict{State: Unusual, Level: level, Score: alarms[0].Score, Alarms: alarms}
}

// commonLevel returns the finest level that this step and enough past ones have,
// and how many have it, counted up to enough.
func (j *judge) commonLevel() (level Level, known int) {
	for level = j.Level; ; level-- {
		known = 0
		for i := len(j.past) - 1; i >= 0 && known < j.enough; i-- {
			if j.past[i].Level >= level {
				known++
			}
		}
		if known == j.enough || level == Rows {
			return level, known
		}
	}
}

func (j *judge) value(m *Measure, n *night) (float64, bool) { return m.raw(n.Step, j.position) }

func (j *judge) raise(m *Measure, observed, low, high, score float64) {
	alarm := Alarm{Measure: *m, Observed: observed, Low: low, High: high, Score: score, Steps: max(j.ticks, 1)}
	if m.IsShare() {
		alarm.Of = j.Arrived
	}
	j.alarms = append(j.alarms, alarm)
}

// caution widens margins in a large job, whose budget is spread thin, and where
// history is shorter than a gate would accept.
func (j *judge) caution() float64 {
	const ordinarySurprise = 10 // that of a dozen tables of ten columns
	short := max(0, 1-float64(len(j.past))/(2*week))
	return max(1, j.surprise/ordinarySurprise) * (1 + 2*short)
}

// handful is how many records may be edited where history has no edits: any
// table is corrected now and then. In a tiny table it is fewer.
func (j *judge) handful() float64 { return max(1, min(4, float64(j.RowsBefore)/2)) }

func (j *judge) judgeTotals(level Level) {
	if j.SchemaChanged {
		j.neverBefore(&Measure{Kind: SchemaChanged})
	}
	activity := &Measure{Kind: Activity, detail: int(min(level, Records))}
	added, removed := &Measure{Kind: Added}, &Measure{Kind: Removed}
	if level == Rows {
		added.Kind, removed.Kind = RowsGained, RowsLost
		// With no key, a change that leaves the number of rows alone could be of any size.
		if j.Differs && !j.SchemaChanged && j.RowsBefore == j.RowsAfter {
			j.neverBefore(activity)
		}
	}
	// One alarm says it all, and the plainer comes first.
	first, second := added, activity
	if !j.Differs {
		first, second = activity, added
	}
	if !j.tooFew(first) {
		j.tooFew(second)
	}
	batch := j.rareBatch(added)
	j.tooMany(added, batch, volumeSlack)
	if j.Removed > 0 && j.removalsAreScattered() {
		rows := float64(j.RowsBefore)
		batch = max(batch, min(max(8, math.Sqrt(rows)/2), rows/5)*math.Sqrt(j.length()))
	}
	j.tooMany(removed, batch, volumeSlack)
	if level == Rows {
		return
	}
	if level == Records {
		j.tooMany(&Measure{Kind: Changed}, j.handful()*math.Sqrt(j.length()), editSlack)
	}
	repeats := j.handful()
	if j.WasUnique {
		repeats = 0
	}
	j.tooMany(&Measure{Kind: Repeated}, repeats, editSlack)
}

// rareBatch is how many rows may come or go where history has none that do. It
// grows with the table, but stays under what arrives in one step, which is the
// size of a lost partition.
func (j *judge) rareBatch(added *Measure) float64 {
	rows := float64(j.RowsBefore)
	var arrivals, steps float64
	for i := max(len(j.past)-week, 0); i < len(j.past); i++ {
		if x, ok := j.value(added, &j.past[i]); ok {
			arrivals += x
			steps += j.past[i].length()
		}
	}
	batch := math.Sqrt(rows) / 3
	if arrivals > 0 {
		batch = min(batch, arrivals/steps/2)
	}
	return max(1, min(max(batch, 5), rows/3)) * math.Sqrt(j.length())
}

func (j *judge) neverBefore(m *Measure) {
	for i := range j.past {
		if x, _ := j.value(m, &j.past[i]); x > 0 {
			return
		}
	}
	j.raise(m, 1, 0, 0, 1)
}

func (j *judge) judgeChanges(c *Column, level Level) {
	j.tooMany(&Measure{Kind: ColumnChanged, Column: c.Name}, j.handful()*math.Sqrt(j.length()), editSlack)
	if level < Values {
		return
	}
	sampling := float64(stride(c.Changed, exactMoves))
	for kind := range doubled {
		if c.Moves[kind] > 0 {
			j.tooMany(&Measure{Kind: Moved, Column: c.Name, detail: int(kind)}, j.rareMoves(c, kind)*sampling, moveSlack)
		}
	}
	j.tooFar(&Measure{Kind: Rise, Column: c.Name})
	j.tooFar(&Measure{Kind: Fall, Column: c.Name})
}

// rareMoves is how many cells may make a move that history has never seen.
func (j *judge) rareMoves(c *Column, kind move) float64 {
	changed := float64(c.Changed)
	// One value that is copied to many rows, such as a rate, takes them all with it
	// when it happens to be round.
	copies := 1.0
	if c.Pairs > 0 && c.Pairs < maxPairs {
		copies = changed / float64(c.Pairs)
	}
	switch kind {
	case scaledUp, scaledDown:
		// Next to no edit lands on these by chance.
		return changed / 2000
	case lostDecimals, gainedDecimals:
		// One edit in ten lands on a last digit of zero, or leaves one.
		return j.handful()*copies + changed/5
	case becameWhole:
		return j.handful()*copies + changed/20
	case sameShift, sameFactor, filled:
		return j.handful() + changed/20
	default:
		return min(2, j.handful()) + changed/100
	}
}
