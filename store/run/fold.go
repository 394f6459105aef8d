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

// gather streams the entries of blocks in the given order.
func gather(blocks []*Block, sorted func() []sortRef, l Layout) Stream {
	f := &folder{layout: l}
	var (
		warm  int // entries ahead that have been touched
		sink  byte
		order []sortRef
	)
	return func() (*Block, error) {
		if sorted != nil {
			order, sorted = sorted(), nil
		}
		f.out.Reset()
		for ; len(order) > 0; order, warm = order[1:], warm-1 {
			if warm == 0 {
				warm = min(len(order), 64)
				sink += touch(blocks, order[:warm])
			}
			added, err := f.add(Row{blocks[order[0].block], int(order[0].index)})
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

// touch reads a little of each entry, so that their cache misses overlap rather
// than follow each other.
func touch(blocks []*Block, refs []sortRef) (sum byte) {
	for _, r := range refs {
		b, i := blocks[r.block], int(r.index)
		sum += byte(b.sums[i][0] + b.cells.bounds.at(i) + b.keys.bounds.at(i))
	}
	for _, r := range refs {
		b, i := blocks[r.block], int(r.index)
		if key := b.keys.at(i); len(key) > 0 {
			sum += key[0] + key[len(key)-1]
		}
		if cells := b.cells.at(i); len(cells) > 0 {
			sum += cells[0] + cells[len(cells)/2] + cells[len(cells)-1]
		}
	}
	return sum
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
