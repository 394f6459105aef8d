package diff

import (
	"cmp"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/store/run"
)

// A joiner lines up the entries of a pair by key.
type joiner struct {
	*Pair
	// skip passes over the records that are equal.
	skip  bool
	visit func(before, after *run.Entry) error
	// equal, if set, is shown the records that are passed over.
	equal func(run.Row) error
	// together is false if equal keys are still different records.
	together      bool
	before, after joinSide
	// nextNumber is zero if the entries have numbers of their own.
	nextNumber uint64
}

type joinSide struct {
	cells bool
	entry run.Entry
	// census is set for a side that nothing has counted.
	census *census
}

func (p *Pair) newJoiner(skip, cells bool, visit func(before, after *run.Entry) error) *joiner {
	j := &joiner{Pair: p, skip: skip, visit: visit, together: p.aligned()}
	j.before.cells = cells && p.Before.Retains(compare.Value)
	j.after.cells = cells && p.After.Retains(compare.Value)
	return j
}

// join visits the records of both sides, with nil for the side that lacks one.
func (p *Pair) join(skip, cells bool, visit func(before, after *run.Entry) error) error {
	j := p.newJoiner(skip, cells, visit)
	if skip {
		if before, after, ok := p.stored(); ok {
			return j.joinDeltas(before, after, cells)
		}
	}
	return j.joinAll(cells)
}

// joinDeltas reads only the runs that two stored versions do not share.
func (j *joiner) joinDeltas(before, after *storedEntries, cells bool) error {
	from, errBefore := before.version()
	to, errAfter := after.version()
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return err
	}
	return j.pairing.Series.Changes(j.pairing.scratch, from, to, cells, j.rows)
}

func (j *joiner) joinAll(cells bool) error {
	finishBefore := j.before.startCensus(j.Before)
	finishAfter := j.after.startCensus(j.After)
	numbering := j.pairing.numbering
	var skipped func(keys uint64)
	if numbering != nil {
		// A second pass gives the numbers that the first did.
		j.nextNumber = cmp.Or(j.firstNumber, numbering.last+1)
		if j.skip && j.equal == nil && !j.pairing.beforeIsNumbered {
			skipped = j.skipped
		}
	}
	first := j.nextNumber
	if err := j.walk(cells, skipped); err != nil {
		return err
	}
	finishBefore()
	finishAfter()
	if numbering != nil && j.firstNumber == 0 {
		j.firstNumber = first
		numbering.last = j.nextNumber - 1
	}
	return nil
}

// walk shows the entries of both sides to rows. Two sorters can be compared on all cores.
func (j *joiner) walk(cells bool, skipped func(keys uint64)) error {
	if skipped != nil && j.together {
		before, okBefore := j.Before.entries.(*sortedEntries)
		after, okAfter := j.After.entries.(*sortedEntries)
		if okBefore && okAfter {
			return after.sorter.JoinSorter(before.sorter, skipped, j.rows)
		}
	}
	before, errBefore := j.Before.Walk(j.pairing.scratch, cells)
	after, errAfter := j.After.Walk(j.pairing.scratch, cells)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return err
	}
	return run.JoinSkipping(before, after, skipped, j.rows)
}

// startCensus counts a side's entries if no store has. The count stands once
// finish is called, so a pass that is cut short changes nothing.
func (s *joinSide) startCensus(side *Side) (finish func()) {
	if side != nil {
		if sorted, ok := side.entries.(*sortedEntries); ok {
			s.census = new(census)
			return func() { sorted.counted(s.census) }
		}
	}
	return func() {}
}

// skipped numbers and counts a stretch of keys that have one equal row on both sides.
func (j *joiner) skipped(keys uint64) {
	for _, c := range [2]*census{j.before.census, j.after.census} {
		c.numbers.AddRange(j.nextNumber, keys)
		c.keys.Count += keys
	}
	j.nextNumber += keys
}

func (j *joiner) rows(before, after run.Row) error {
	was := before.Live()
	is := after.Live()
	switch {
	case !was && !is:
		return nil
	case was && is && !j.together:
		if err := j.rows(before, run.Row{}); err != nil {
			return err
		}
		return j.rows(run.Row{}, after)
	}
	fresh := j.nextNumber
	if was && j.pairing.beforeIsNumbered {
		fresh = before.Number()
	} else if fresh != 0 {
		j.nextNumber++
	}
	var from, to *run.Entry
	var numberBefore, numberAfter uint64
	if was {
		numberBefore = j.before.count(before, fresh)
		from = &j.before.entry
	}
	if is {
		numberAfter = j.after.count(after, fresh)
		to = &j.after.entry
	}
	if was && is {
		if numberBefore != numberAfter && !j.byKeyAlone {
			return errkind.Malformed("a key has two numbers")
		}
		if j.skip && before.SameState(after) {
			if j.equal != nil {
				return j.equal(before)
			}
			return nil
		}
	}
	if err := cmp.Or(j.before.load(from, before, numberBefore), j.after.load(to, after, numberAfter)); err != nil {
		return err
	}
	return j.visit(from, to)
}

// count returns a row's number, which is fresh unless that is zero.
func (s *joinSide) count(row run.Row, fresh uint64) (number uint64) {
	number = fresh
	if number == 0 {
		number = row.Number()
	}
	if s.census != nil {
		s.census.add(number, row)
	}
	return number
}

func (s *joinSide) load(into *run.Entry, row run.Row, number uint64) error {
	if into == nil {
		return nil
	}
	err := row.Load(into, s.cells)
	into.Number = number
	return err
}
