package run

import (
	"slices"
	"sort"
)

// cellsAt is [Row.Cells] for a block that other cores may be reading. It puts
// packed values together in buffer.
func (s *span) cellsAt(buffer *[]byte, i int) ([]byte, error) {
	if !s.packed.present {
		return s.cells.at(i), nil
	}
	if err := s.unpack(); err != nil {
		return nil, err
	}
	var err error
	*buffer, err = s.packed.appendEntry((*buffer)[:0], i)
	return *buffer, err
}

func (s *span) unpack() error {
	if s.shared != nil {
		s.shared.mu.Lock()
		defer s.shared.mu.Unlock()
	}
	if !s.packed.unpacked {
		if err := s.packed.unpack(s.Block); err != nil {
			return err
		}
	}
	s.shared = nil // nothing more will change
	return nil
}

// gather fills b with the first of some entries, until it is full, and returns the rest.
func (b *Block) gather(l *listing, refs []sortRef, layout Layout, most limits) ([]sortRef, error) {
	b.Reset()
	cells := layout.Cells != NoCells
	if len(refs) == len(l.refs) && l.scattered {
		l.touchRest()
		l.plain = !slices.ContainsFunc(l.spans, func(s span) bool { return !s.isPlain() })
	}
	if l.scattered && l.plain {
		return b.gatherPlain(l.spans, refs, cells, most), nil
	}
	var buffer []byte
	for len(refs) > 0 && !b.reaches(most) {
		s := &l.spans[refs[0].span]
		i := int(refs[0].index)
		if !l.scattered && !s.packed.present && (cells || len(s.cells.data) == 0) {
			to := s.fitting(i, s.to, most.less(b.Len(), b.bytes()))
			b.extend(s.Block, &s.numbers, i, to)
			refs = refs[to-i:]
			continue
		}
		var own []byte
		if cells {
			var err error
			own, err = s.cellsAt(&buffer, i)
			if err != nil {
				return nil, err
			}
		}
		b.push(Row{s.Block, i}, own)
		refs = refs[1:]
	}
	return refs, nil
}

// isPlain reports whether the entries are as rows that were just read usually are: one row
// each, with no number, no position and no packed values.
func (b *Block) isPlain() bool {
	return b.single() && b.numbers.allZero() && b.positions.allZero() && !b.packed.present
}

func (c *ints) allZero() bool { return len(c.list) == 0 && c.first == 0 && c.step == 0 }

// gatherPlain is gather for an empty block and entries that are plain.
func (b *Block) gatherPlain(spans []span, refs []sortRef, withCells bool, most limits) []sortRef {
	n := min(len(refs), most.entries)
	keys := b.keys.data
	cells := b.cells.data
	keyEnds := slices.Grow(b.keys.bounds.list, n+1)[:n+1]
	cellEnds := slices.Grow(b.cells.bounds.list, n+1)[:n+1]
	sums := slices.Grow(b.sums, n)[:n]
	keyEnds[0] = 0
	cellEnds[0] = 0
	for at, ref := range refs[:n] {
		src := spans[ref.span].Block
		i := int(ref.index)
		keys = append(keys, src.keys.at(i)...)
		if withCells {
			cells = append(cells, src.cells.at(i)...)
		}
		keyEnds[at+1] = uint64(len(keys))
		cellEnds[at+1] = uint64(len(cells))
		sums[at] = src.sums[i]
		if len(keys)+len(cells) >= most.bytes {
			n = at + 1
			break
		}
	}
	b.keys = strs{keys, intsOf(keyEnds[:n+1])}
	b.cells = strs{cells, intsOf(cellEnds[:n+1])}
	b.sums = sums[:n]
	b.numbers.n = n
	b.positions.n = n
	b.counts.n = n
	b.counts.first = 1
	return refs[n:]
}

// intsOf returns a column of at least two numbers, in the memory of list.
func intsOf(list []uint64) ints {
	c := ints{n: len(list), first: list[0], step: list[1] - list[0], list: list[:0]}
	for i, v := range list {
		if v != c.at(i) {
			c.list = list
			break
		}
	}
	return c
}

// touchRest is touch for what sorting did not read.
func (l *listing) touchRest() {
	l.touchSums()
	for _, s := range l.spans {
		l.touch(s.cells.span(s.from, s.to))
	}
}

// fitting returns the end of the entries between from and to that a block has room
// for. As in [Writer.Append], the entry that fills it is its last.
func (b *Block) fitting(from, to int, room limits) int {
	most := min(to-from, room.entries)
	return from + 1 + sort.Search(most-1, func(n int) bool { return b.bytesOf(from, from+1+n) >= room.bytes })
}

// bytesOf returns the size of some entries' keys and cells.
func (b *Block) bytesOf(from, to int) int {
	return len(b.keys.span(from, to)) + len(b.cells.span(from, to))
}

// extend adds some entries of a block whose cells are not packed, under the given numbers.
func (b *Block) extend(src *Block, numbers *ints, from, to int) {
	b.keys.extend(&src.keys, from, to)
	b.cells.extend(&src.cells, from, to)
	b.numbers.extend(numbers, from, to, 0)
	b.counts.extend(&src.counts, from, to, 0)
	b.positions.extend(&src.positions, from, to, 0)
	b.sums = append(b.sums, src.sums[from:to]...)
}

// push adds r with the given cells.
func (b *Block) push(r Row, cells []byte) {
	b.keys.push(r.Key())
	b.cells.push(cells)
	b.numbers.push(r.Number())
	b.counts.push(r.Count())
	b.positions.push(r.Position())
	b.sums = append(b.sums, *r.Sum())
}

// gathered streams the chains of a cutter's one side, folded, a range of keys on each core.
func gathered(c *cutter, l Layout) Stream {
	lender := &lender{encodings: c.scratch.allowance() / encodingBytes}
	ranges := newPipeline(c, func(r *keyRange, blocks *[]*Block) error {
		*blocks = (*blocks)[:0]
		entries, err := r.folded(0, l, c.scratch.budget)
		for refs := entries.refs; len(refs) > 0 && err == nil; {
			b := lender.lend()
			*blocks = append(*blocks, b)
			refs, err = b.gather(entries, refs, l, storedBlock)
		}
		return err
	})
	var (
		current *Block
		ready   []*Block
	)
	return func() (*Block, error) {
		if current != nil {
			current.giveBack()
			current = nil
		}
		for len(ready) == 0 {
			blocks, err := ranges.next()
			if blocks == nil {
				lender.close()
				return nil, err
			}
			ready = *blocks
		}
		current = ready[0]
		ready = ready[1:]
		return current, nil
	}
}
