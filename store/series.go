package store

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/pipewhy/pwhist/store/run"
)

// A Series finds the changes between many successive versions. Scattered changes
// touch every block under them, so it reads those blocks once for several steps,
// and keeps an excerpt with only the keys that the steps change.
type Series struct {
	coming func() []*Version

	// excerpt stands for span[0], for the keys in the rest of span, which lie over it in turn.
	excerpt *Version
	span    []*Version
	cells   bool
	scratch *run.Scratch
}

// NewSeries returns a series that expects to be asked about some versions of one
// dataset, and lists them when it first needs to. It is right about any others too.
// It must be closed.
func NewSeries(versions iter.Seq[*Version]) *Series {
	return &Series{coming: sync.OnceValue(func() []*Version {
		return slices.SortedFunc(versions, func(a, b *Version) int { return cmp.Compare(a.number, b.number) })
	})}
}

// Close removes the excerpt.
func (s *Series) Close() error {
	scratch := s.scratch
	s.excerpt, s.span, s.scratch = nil, nil, nil
	if scratch == nil {
		return nil
	}
	return scratch.Close()
}

// Changes does what the function [Changes] does. So does that of a nil series.
func (s *Series) Changes(like *run.Scratch, before, after *Version, cells bool, visit func(before, after run.Row) error) (err error) {
	if s == nil || before == after {
		return Changes(like, before, after, cells, visit)
	}
	if s.cells != cells || !slices.Contains(s.span, before) || !slices.Contains(s.span, after) {
		if err := s.Close(); err != nil {
			return err
		}
		s.prepare(like, s.plan(before, after), cells)
	}
	// Each step has a file of its own, or they would add up to many times the store.
	scratch := like.Another()
	defer func() { err = errors.Join(err, scratch.Close()) }()
	if s.excerpt == nil {
		return Changes(scratch, before, after, cells, visit)
	}
	chain := func(v *Version) []*Version {
		return slices.Concat([]*Version{s.excerpt}, s.span[1:slices.Index(s.span, v)+1])
	}
	return changes(scratch, chain(before), chain(after), cells, visit)
}

// plan returns before and the runs over it, through after and as many later steps
// as it pays to share an excerpt among, or nil if that is none. Each step will
// read the excerpt and those runs in place of all that is under them.
func (s *Series) plan(before, after *Version) []*Version {
	span := after.above(before)
	if span == nil {
		return nil
	}
	steps, under, over := uint64(1), weight(before.chain()), weight(span)
	for _, next := range s.coming() {
		tip := span[len(span)-1]
		if next.number <= tip.number {
			continue
		}
		more := next.above(tip)
		over += weight(more)
		if more == nil || 2*(steps+1)*over > under {
			break
		}
		steps, span = steps+1, append(span, more...)
	}
	if steps == 1 {
		return nil
	}
	return slices.Concat([]*Version{before}, span)
}

// prepare makes the excerpt for a span. If that fails there is none, so that
// damage is reported only by a step that needs the damaged block.
func (s *Series) prepare(like *run.Scratch, span []*Version, cells bool) {
	if span == nil {
		return
	}
	var layout run.Layout
	if cells {
		layout = span[0].Layout()
	}
	s.scratch = like.Another()
	r, err := s.scratch.Excerpt(span[0].Walk(s.scratch, cells), overlay(s.scratch, span[1:], false), layout)
	if err == nil {
		s.excerpt, s.span, s.cells = &Version{run: r}, span, cells
	}
}

// above returns the deltas that lead from under up to v, or nil if none do.
func (v *Version) above(under *Version) (deltas []*Version) {
	for ; v != nil && under != nil && v.number >= under.number; v = v.under {
		if v == under {
			slices.Reverse(deltas)
			return deltas
		}
		deltas = append(deltas, v)
	}
	return nil
}

// weight is what reading some runs costs, in entries.
func weight(versions []*Version) (entries uint64) {
	for _, v := range versions {
		entries += v.run.Entries + runPrice
	}
	return entries
}
