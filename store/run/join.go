package run

import (
	"bytes"
	"sync"
)

// JoinRuns is [JoinSkipping] with an overlay of runs on the left and s on the
// right. All cores compare ranges of keys, and what they find is visited in order from the
// caller's goroutine. An entry on the left has its cells only if it differs from the right.
func (s *Sorter) JoinRuns(runs []*Run, l Layout, skipped func(keys uint64), visit func(left, right Row) error) error {
	right, err := s.seal()
	if err != nil {
		return err
	}
	runs, err = s.scratch.layers(runs, l)
	if err != nil {
		return err
	}
	c := s.scratch.newCutter(chainsOf(runs), right)
	if c == nil {
		return JoinSkipping(s.scratch.open(runs, l), Walk(s.stream(right)), skipped, visit)
	}
	j := rangeJoin{leftLayout: l, rightLayout: s.layout, skipped: skipped, visit: visit}
	return j.run(c, func(r *keyRange) (*listing, error) { return r.overlaid(0), nil })
}

// JoinSorter is [Sorter.JoinRuns] with another sorter on the left.
func (s *Sorter) JoinSorter(other *Sorter, skipped func(keys uint64), visit func(left, right Row) error) error {
	left, err := other.seal()
	if err != nil {
		return err
	}
	right, err := s.seal()
	if err != nil {
		return err
	}
	c := s.scratch.newCutter(left, right)
	if c == nil {
		return JoinSkipping(Walk(other.stream(left)), Walk(s.stream(right)), skipped, visit)
	}
	j := rangeJoin{leftLayout: other.layout, rightLayout: s.layout, skipped: skipped, visit: visit}
	return j.run(c, func(r *keyRange) (*listing, error) { return r.folded(0, other.layout, other.scratch.budget) })
}

// A rangeJoin joins the two sides of a cutter, of which the right is a sorter's.
type rangeJoin struct {
	leftLayout, rightLayout Layout
	skipped                 func(keys uint64)
	visit                   func(left, right Row) error
}

func (j *rangeJoin) run(c *cutter, listLeft func(*keyRange) (*listing, error)) error {
	ranges := newPipeline(c, func(r *keyRange, d *differences) error {
		left, err := listLeft(r)
		if err != nil {
			return err
		}
		right, err := r.folded(1, j.rightLayout, c.scratch.budget)
		if err != nil {
			return err
		}
		d.skip = j.skipped != nil
		d.before.cells = j.leftLayout.Cells != NoCells
		d.after.cells = j.rightLayout.Cells != NoCells
		return d.find(left, right)
	})
	ranges.jobs = &spareJoins
	defer ranges.stop()
	for {
		d, err := ranges.next()
		if d == nil {
			return err
		}
		if err := d.visit(j); err != nil {
			return err
		}
	}
}

var spareJoins sync.Pool

// differences are the keys of a range that have to be visited, with copies of their entries.
type differences struct {
	skip          bool
	keys          []difference
	before, after copies
	// skipped counts the equal keys after the last that differs.
	skipped uint64
}

// A difference is a key, after so many that were skipped. A side that has it has it next.
type difference struct {
	skipped       uint32
	before, after bool
}

// copies are the entries of one side.
type copies struct {
	Block
	cells  bool
	buffer []byte
}

func (c *copies) add(l *listing, ref sortRef, wanted bool) (err error) {
	var cells []byte
	if c.cells && wanted {
		cells, err = l.spans[ref.span].cellsAt(&c.buffer, int(ref.index))
	}
	c.push(l.row(ref), cells)
	return err
}

func (d *differences) find(before, after *listing) error {
	d.keys = d.keys[:0]
	d.before.Reset()
	d.after.Reset()
	before.touchSums()
	after.touchSums()
	left := before.refs
	right := after.refs
	var damage error
	for {
		equal := 0
		if d.skip {
			equal = countEqual(before.spans, after.spans, left, right)
		}
		left = left[equal:]
		right = right[equal:]
		if len(left)+len(right) == 0 {
			d.skipped = uint64(equal)
			break
		}
		key := difference{skipped: uint32(equal), before: len(left) > 0, after: len(right) > 0}
		if key.before && key.after {
			order := bytes.Compare(before.key(left[0]), after.key(right[0]))
			key.before = order <= 0
			key.after = order >= 0
		}
		d.keys = append(d.keys, key)
		if key.before {
			differs := !key.after || !before.row(left[0]).SameState(after.row(right[0]))
			if err := d.before.add(before, left[0], differs && damage == nil); err != nil {
				damage = err
			}
			left = left[1:]
		}
		if key.after {
			if err := d.after.add(after, right[0], true); err != nil {
				return err
			}
			right = right[1:]
		}
	}
	// Values that cannot be read are an error only for a visitor who asks for them.
	d.before.packed.present = damage != nil
	d.before.packed.damage = damage
	return nil
}

// touchSums is touch for the sums of entries that have been sorted.
func (l *listing) touchSums() {
	if !l.scattered {
		return
	}
	for _, s := range l.spans {
		l.touch(sumBytes(s.sums[s.from:s.to]))
	}
}

// countEqual returns how many of the leading entries have the same one row on both
// sides. A digest covers its row's key and position, so only digests are compared.
func countEqual(leftSpans, rightSpans []span, left, right []sortRef) int {
	n := min(len(left), len(right))
	for i := range n {
		l := Row{leftSpans[left[i].span].Block, int(left[i].index)}
		r := Row{rightSpans[right[i].span].Block, int(right[i].index)}
		if !equalSums(l.Sum(), r.Sum()) || l.Count() != 1 || r.Count() != 1 {
			return i
		}
	}
	return n
}

func (d *differences) visit(j *rangeJoin) error {
	nextBefore := Row{b: &d.before.Block}
	nextAfter := Row{b: &d.after.Block}
	for _, key := range d.keys {
		if key.skipped > 0 {
			j.skipped(uint64(key.skipped))
		}
		var before, after Row
		if key.before {
			before = nextBefore
			nextBefore.i++
		}
		if key.after {
			after = nextAfter
			nextAfter.i++
		}
		if err := j.visit(before, after); err != nil {
			return err
		}
	}
	if d.skipped > 0 {
		j.skipped(d.skipped)
	}
	return nil
}
