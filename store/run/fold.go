package run

import (
	"bytes"
	"errors"
)

// maxEntryBytes bounds the values of one key, which are held in memory together.
const maxEntryBytes = 64 << 20

// ErrCrowdedKey says that too many rows share a key for their values to be kept.
var ErrCrowdedKey = errors.New("the rows that share one key hold more than 64 MiB of values")

// A folder builds blocks from entries in key order, and makes one entry of
// those that share a key.
type folder struct {
	layout Layout
	budget Budget
	out    Block
	// last is where the key of out's last entry starts.
	last int
}

// add adds r, unless it would start a new entry in a block that is full.
func (f *folder) add(r Row) (added bool, err error) {
	b, key := &f.out, r.Key()
	var cells []byte
	if f.layout.Cells != NoCells {
		if cells, err = r.Cells(); err != nil {
			return false, err
		}
	}
	if b.Len() > 0 && bytes.Equal(key, b.keys.data[f.last:]) {
		return true, f.fold(r, cells)
	}
	if b.full() {
		return false, nil
	}
	f.start(r, cells)
	return true, nil
}

// start adds r as a new entry.
func (f *folder) start(r Row, cells []byte) {
	f.last = len(f.out.keys.data)
	f.out.push(r, cells)
}

// fold adds r to the last entry.
func (f *folder) fold(r Row, cells []byte) error {
	b, last := &f.out, f.out.Len()-1
	b.counts.setLast(b.counts.at(last) + r.Count())
	b.positions.setLast(min(b.positions.at(last), r.Position()))
	b.sums[last].Add(r.Sum())
	have := b.cells.at(last)
	if f.layout.Cells == CellDigests {
		for i := range f.layout.Width {
			sum, more := SumAt(have, i), SumAt(cells, i)
			sum.Add(&more)
			AppendSum(have[:32*i], &sum)
		}
		return nil
	}
	if len(have)+len(cells) > maxEntryBytes {
		return ErrCrowdedKey
	}
	if err := f.budget.checkFolded(len(have)+len(cells), b.counts.at(last)*uint64(f.layout.Width)); err != nil {
		return err
	}
	b.cells.data = append(b.cells.data, cells...)
	b.cells.bounds.setLast(uint64(len(b.cells.data)))
	return nil
}

// finish returns the block that was built, or nil if it is empty.
func (f *folder) finish() *Block {
	if f.out.Len() == 0 {
		return nil
	}
	return &f.out
}

// merge streams the entries of several streams in key order, on one core.
func merge(all []Stream, l Layout, budget Budget) Stream {
	f := &folder{layout: l, budget: budget}
	var h heap
	waiting := make([]*Cursor, len(all))
	for i, s := range all {
		waiting[i] = NewCursor(s)
	}
	return func() (*Block, error) {
		if err := h.fill(waiting, nil); err != nil {
			return nil, err
		}
		waiting = nil
		for f.out.Reset(); len(h) > 0; {
			added, err := f.add(h[0].Row)
			if err == nil && added {
				err = h.moved(h[0].Next())
			}
			if err != nil {
				return nil, err
			}
			if !added {
				break
			}
		}
		return f.finish(), nil
	}
}
