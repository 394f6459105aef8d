package run

import "bytes"

// A RunJoin says what to do with the keys of some runs and of a sorter.
type RunJoin struct {
	// Runs are laid over each other, the oldest first. Of their cells, only those that
	// Layout has are sure to be there, and only for entries that differ from the sorter's.
	Runs   []*Run
	Layout Layout
	// Skipped and Visit are as for [JoinSkipping].
	Skipped func(keys uint64)
	Visit   func(before, after Row) error
}

// Join is [JoinSkipping] for runs on the left and s on the right. All cores compare
// ranges of keys, and what they find is visited in order from the caller's goroutine.
func (s *Sorter) Join(j RunJoin) error {
	after, err := s.seal()
	if err != nil {
		return err
	}
	runs, err := s.scratch.layers(j.Runs, j.Layout)
	if err != nil {
		return err
	}
	c := s.scratch.newCutter(chainsOf(runs), after)
	if c == nil {
		return JoinSkipping(s.scratch.open(runs, j.Layout), Walk(s.stream(after)), j.Skipped, j.Visit)
	}
	layout := s.layout
	ranges := newPipeline(c, func(r *keyRange, d *differences) error {
		after, err := r.folded(1, layout, c.scratch.budget)
		if err != nil {
			return err
		}
		d.skip = j.Skipped != nil
		d.before.cells = j.Layout.Cells != NoCells
		d.after.cells = layout.Cells != NoCells
		return d.find(r.overlaid(0), after)
	})
	defer ranges.stop()
	for {
		d, err := ranges.next()
		if d == nil {
			return err
		}
		if err := d.visit(&j); err != nil {
			return err
		}
	}
}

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
	if after.scattered {
		for _, s := range after.spans {
			after.touch(sumBytes(s.sums[s.from:s.to]))
		}
	}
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

func (d *differences) visit(j *RunJoin) error {
	nextBefore := Row{b: &d.before.Block}
	nextAfter := Row{b: &d.after.Block}
	for _, key := range d.keys {
		if key.skipped > 0 {
			j.Skipped(uint64(key.skipped))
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
		if err := j.Visit(before, after); err != nil {
			return err
		}
	}
	if d.skipped > 0 {
		j.Skipped(d.skipped)
	}
	return nil
}
