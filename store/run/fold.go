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
	out    Block
	// open is the last entry, whose key and cells are in out already.
	open    Entry
	hasOpen bool
	next    Entry
}

// add adds r, unless it would start a new entry in a block that is full.
func (f *folder) add(r Row) (added bool, err error) {
	same := f.hasOpen && bytes.Equal(r.Key(), f.open.Key)
	if !same {
		if f.close(); f.out.full() {
			return false, nil
		}
	}
	e, cells := &f.next, &f.out.cells
	if err := r.Load(e, f.layout.Cells != NoCells); err != nil {
		return false, err
	}
	if !same {
		f.out.keys.push(e.Key)
		cells.data = append(cells.data, e.Cells...)
		f.open, f.hasOpen = *e, true
		f.open.Key = f.out.keys.at(f.out.Len())
		f.open.Cells = cells.data[len(cells.data)-len(e.Cells):]
		return true, nil
	}
	f.open.Count += e.Count
	f.open.Position = min(f.open.Position, e.Position)
	f.open.Sum.Add(&e.Sum)
	if f.layout.Cells == CellDigests {
		for i := range f.layout.Width {
			sum, more := SumAt(f.open.Cells, i), SumAt(e.Cells, i)
			sum.Add(&more)
			AppendSum(f.open.Cells[:32*i], &sum)
		}
		return true, nil
	}
	size := len(f.open.Cells) + len(e.Cells)
	if size > maxEntryBytes {
		return false, ErrCrowdedKey
	}
	cells.data = append(cells.data, e.Cells...)
	f.open.Cells = cells.data[len(cells.data)-size:]
	return true, nil
}

func (f *folder) close() {
	if !f.hasOpen {
		return
	}
	b, e := &f.out, &f.open
	b.cells.end()
	b.numbers.push(e.Number)
	b.counts.push(e.Count)
	b.positions.push(e.Position)
	b.sums = append(b.sums, e.Sum)
	f.hasOpen = false
}

// finish returns the block that was built, or nil if it is empty.
func (f *folder) finish() *Block {
	if f.close(); f.out.Len() == 0 {
		return nil
	}
	return &f.out
}

// merge streams the entries of several streams in key order.
func merge(all []Stream, l Layout) Stream {
	f := &folder{layout: l}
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
