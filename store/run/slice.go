package run

import (
	"bytes"
	"slices"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// Copy returns runs that no longer depend on where the given ones lie. Their
// blocks stay encoded: in up to half of s's memory, and the rest in its files.
func (s *Scratch) Copy(runs []*Run) ([]*Run, error) {
	copies := make([]*Run, len(runs))
	for i, r := range runs {
		var err error
		if copies[i], err = s.copyRun(r); err != nil {
			return nil, err
		}
	}
	return copies, nil
}

func (s *Scratch) copyRun(r *Run) (*Run, error) {
	var (
		copied  [][]byte
		extents []filed
		spare   []byte
	)
	for n := range r.Blocks() {
		block, err := r.Read(spare[:0], n)
		if err != nil {
			return nil, err
		}
		if len(extents) == 0 && s.reserve(cap(block)) {
			copied = append(copied, block)
			continue
		}
		at, err := s.put(0, block)
		if err != nil {
			return nil, err
		}
		extents = append(extents, at)
		spare = block
	}
	return &Run{Index: r.Index, Read: func(dst []byte, n int) ([]byte, error) {
		if n < len(copied) {
			return append(dst, copied[n]...), nil
		}
		at := extents[n-len(copied)]
		return at.read(dst, at.file)
	}}, s.flush()
}

// reserve counts bytes as used, if that leaves half of the memory.
func (s *Scratch) reserve(bytes int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.used+bytes > s.limit/2 {
		return false
	}
	s.used += bytes
	return true
}

// Peak returns the memory that reading the run's largest block takes.
func (x *Index) Peak() int { return x.peak }

// A Slicer cuts a base run, and the entries that lie over it, into slices that can
// be decoded on several cores. It decodes only the entries above, which are few.
type Slicer struct {
	base *Run
	over *Overlay
	// more says that over stands on an entry that no slice has yet.
	started, more bool
	block         int
	// after is where the last slice ended, if that was within a block of the base.
	after []byte
	entry Entry
}

// NewSlicer returns a slicer of base, which may be nil, under over.
func NewSlicer(base *Run, over *Overlay) *Slicer {
	if base == nil {
		base = new(Run)
	}
	return &Slicer{base: base, over: over}
}

// A Slice is a range of keys: at most a block of the base, and a block of the
// entries over it. Its zero value is ready for [Slicer.Next], and it keeps its memory.
type Slice struct {
	base reader
	// The base's entries count from above after, and up to through, where those are set.
	after, through []byte
	over           Block

	// Rows has the slice's rows in the order of their keys, once it is decoded.
	Rows record.Rows
	// Positions has that of each row's entry.
	Positions []uint64

	spare []record.Cell
	parts []record.Value
}

// Next makes s the next slice, and reports whether there is one.
func (c *Slicer) Next(s *Slice) (bool, error) {
	if !c.started {
		c.started = true
		c.more = c.over.Next()
	}
	inBase := c.block < c.base.Blocks()
	if !inBase && !c.more {
		return false, c.over.Err()
	}
	s.base.run = c.base
	s.base.n = c.block
	s.after = c.after
	s.through = nil
	s.over.Reset()
	for c.more && (!inBase || bytes.Compare(c.over.Key(), c.base.last.at(c.block)) <= 0) {
		if s.over.full() {
			c.after = bytes.Clone(s.over.keys.at(s.over.Len() - 1))
			s.through = c.after
			return true, nil
		}
		if err := c.over.Load(&c.entry, c.over.Live()); err != nil {
			return false, err
		}
		s.over.Append(&c.entry)
		c.more = c.over.Next()
	}
	c.after = nil
	c.block++
	return true, c.over.Err()
}

// A Shape says where in a row the parts of a key, and the kept cells, go.
type Shape struct{ Key, Kept []int }

// Decode fills in the slice's Rows and Positions. The runs must have kept their values.
func (s *Slice) Decode(shape Shape) error {
	s.Rows = record.Rows{Width: len(shape.Key) + len(shape.Kept), Data: s.Rows.Data[:0], Cells: s.Rows.Cells[:0]}
	s.Positions = s.Positions[:0]
	base, err := s.base.next()
	if err != nil {
		return err
	}
	if base == nil {
		base = new(Block)
	}
	if err := s.appendBlock(base, shape); err != nil {
		return err
	}
	// Most slices have nothing over them, and then the base's rows stand as they are.
	alone := s.over.Len() == 0 && s.after == nil
	if alone {
		s.appendPositions(base, 0, base.Len())
		return nil
	}
	baseCells := len(s.Rows.Cells)
	if err := s.appendBlock(&s.over, shape); err != nil {
		return err
	}
	s.merge(base, s.Rows.Cells[:baseCells], s.Rows.Cells[baseCells:])
	return nil
}

// merge leaves the rows of the entries that are in range and not hidden.
func (s *Slice) merge(base *Block, baseCells, overCells []record.Cell) {
	merged := s.spare[:0]
	pass := func(b *Block, i int, cells []record.Cell, keep bool) []record.Cell {
		n := int(b.counts.at(i)) * s.Rows.Width
		if keep {
			merged = append(merged, cells[:n]...)
			s.appendPositions(b, i, i+1)
		}
		return cells[n:]
	}
	next := 0
	for i := range base.Len() {
		key := base.keys.at(i)
		keep := (s.after == nil || bytes.Compare(key, s.after) > 0) && (s.through == nil || bytes.Compare(key, s.through) <= 0)
		for ; next < s.over.Len(); next++ {
			order := bytes.Compare(s.over.keys.at(next), key)
			if order > 0 {
				break
			}
			keep = keep && order < 0
			overCells = pass(&s.over, next, overCells, true)
		}
		baseCells = pass(base, i, baseCells, keep)
	}
	for ; next < s.over.Len(); next++ {
		overCells = pass(&s.over, next, overCells, true)
	}
	s.spare = s.Rows.Cells
	s.Rows.Cells = merged
}

func (s *Slice) appendPositions(b *Block, from, to int) {
	for i := from; i < to; i++ {
		for range b.counts.at(i) {
			s.Positions = append(s.Positions, b.positions.at(i))
		}
	}
}

// appendBlock adds every row of a block to s.Rows.
func (s *Slice) appendBlock(b *Block, shape Shape) error {
	width := s.Rows.Width
	rows := uint64(0)
	for i := range b.Len() {
		rows += min(b.counts.at(i), maxUnpacked)
	}
	if rows*uint64(len(shape.Kept)) > maxEntryBytes || rows > maxUnpacked/uint64(width) {
		return corrupt("a block has the wrong number of cells")
	}
	start := len(s.Rows.Cells)
	s.Rows.Cells = slices.Grow(s.Rows.Cells, int(rows)*width)[:start+int(rows)*width]
	cells := s.Rows.Cells[start:]
	if err := s.placeKeys(b, shape.Key, cells); err != nil {
		return err
	}
	if !b.packed.present {
		return s.placeCells(b, shape.Kept, cells)
	}
	if b.packed.width != len(shape.Kept) {
		return corrupt("a block has the wrong number of columns")
	}
	if err := b.packed.unpack(b); err != nil {
		return err
	}
	for i := 0; i < len(shape.Kept) && rows > 0; i++ {
		if err := b.packed.columns[i].place(&s.Rows, cells[shape.Kept[i]:]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Slice) placeKeys(b *Block, columns []int, cells []record.Cell) (err error) {
	width := s.Rows.Width
	for i := 0; i < b.Len() && len(columns) > 0; i++ {
		own := cells[:int(b.counts.at(i))*width]
		cells = cells[len(own):]
		if len(own) == 0 {
			continue
		}
		if err := s.placeKey(b.keys.at(i), columns, own); err != nil {
			return err
		}
		for row := own[width:]; len(row) > 0; row = row[width:] {
			copy(row, own[:width])
		}
	}
	return nil
}

// placeCells reads the cells of a block that has them entry by entry.
func (s *Slice) placeCells(b *Block, columns []int, cells []record.Cell) error {
	end := len(s.Rows.Data) + len(b.cells.data)
	s.Rows.Data = append(s.Rows.Data, b.cells.data...)
	rest := b.cells.data
	for ; len(cells) > 0; cells = cells[s.Rows.Width:] {
		for _, column := range columns {
			head, size := cellExtent(rest)
			if head == 0 {
				return corrupt("a cell is cut short")
			}
			at := end - len(rest)
			cells[column] = record.Cell{Start: uint32(at + head), End: uint32(at + size), Tag: record.Tag(rest[0])}
			rest = rest[size:]
		}
	}
	return nil
}
