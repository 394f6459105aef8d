package parquet

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
)

// A chunk is a run of rows, as spans of the pages of each leaf.
type chunk struct {
	name   string
	schema *schema
	first  int64 // row number
	rows   int
	cost   int
	spans  [][]span
	lists  *[][]span     // which holds spans
	lost   map[int]error // by row

	mu      sync.Mutex
	settled atomic.Bool   // it has been decoded, and holds no pages
	early   *source.Batch // its rows, if that was before Decode
}

// spareSpans holds the lists of chunks that have let go, since Next has no time to allocate.
var spareSpans = sync.Pool{New: func() any { return new([][]span) }}

func newChunk(name string, s *schema, first int64) *chunk {
	lists := spareSpans.Get().(*[][]span)
	*lists = slices.Grow((*lists)[:0], len(s.leaves))[:len(s.leaves)]
	return &chunk{name: name, schema: s, first: first, spans: *lists, lists: lists}
}

// letGo gives up the chunk's share of its pages.
func (c *chunk) letGo() {
	if c.settled.Load() {
		return
	}
	for i, spans := range c.spans {
		for _, s := range spans {
			s.release()
		}
		clear(spans)
		c.spans[i] = spans[:0]
	}
	spareSpans.Put(c.lists)
	c.spans = nil
	c.settled.Store(true)
}

func (c *chunk) Decode(b *source.Batch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.early != nil {
		*b = *c.early
		return
	}
	c.decode(b)
}

// decode works column by column, so that each loop sees one type.
func (c *chunk) decode(b *source.Batch) {
	defer c.letGo()
	w := workspaces.Get().(*workspace)
	defer w.free()
	b.Origin = c.name
	b.Cells = slices.Grow(b.Cells, c.rows*b.Width)[:c.rows*b.Width]
	for i, n := range c.schema.columns {
		v, ready := c.readyVector(n, w)
		switch {
		case ready && v.longest <= longestGathered:
			v.gather(&b.Rows, i)
		case n.shape == constantShape:
			c.constants(b, i, n.constant)
		default:
			c.oneByOne(b, i, n)
		}
	}
	if len(c.lost) == 0 && len(b.Data) <= record.MaxCellBytes {
		for row := range c.rows {
			b.EndRow(c.first + int64(row))
		}
		return
	}
	cells := b.Cells
	b.Cells = cells[:0]
	for row := range c.rows {
		own := cells[row*b.Width : (row+1)*b.Width]
		c.checkSize(row, own)
		if c.lost[row] != nil {
			b.Fail(c.first+int64(row), c.lost[row])
			continue
		}
		b.Cells = append(b.Cells, own...)
		b.EndRow(c.first + int64(row))
	}
}

// longestGathered is the length from which a value is better copied once than twice.
const longestGathered = 64

// A speller appends the text of a column's next value.
type speller func(dst []byte) ([]byte, record.Tag, error)

func (c *chunk) speller(n *node) speller {
	if n.shape != scalarShape {
		return newAssembler(c, n).row
	}
	l := n.leaf
	rest := c.spans[n.from]
	var s span
	return func(dst []byte) ([]byte, record.Tag, error) {
		if s.from == s.to {
			s = rest[0]
			rest = rest[1:]
		}
		s.from++
		if s.def != nil && s.def[s.from-1] != l.maxDef {
			return dst, record.Null, nil
		}
		s.value++
		dst, err := s.append(dst, l, s.value-1)
		return dst, l.tag, err
	}
}

func (c *chunk) constants(b *source.Batch, column int, v record.Value) {
	cell := record.Cell{Tag: v.Tag, Start: uint32(len(b.Data)), End: uint32(len(b.Data) + len(v.Data))}
	b.Data = append(b.Data, v.Data...)
	for row := range c.rows {
		b.Cells[row*b.Width+column] = cell
	}
}

func (c *chunk) oneByOne(b *source.Batch, column int, n *node) {
	next := c.speller(n)
	for row := range c.rows {
		start := len(b.Data)
		data, tag, err := next(b.Data)
		if err == nil && n.shape != scalarShape && len(data) > maxSpelledBytes {
			err = errRowSize // escapes were no part of the chunk's cost
		}
		if err != nil {
			c.lose(row, n, err)
			data = data[:start]
		}
		b.Data, b.Cells[row*b.Width+column] = data, record.Cell{Tag: tag, Start: uint32(start), End: uint32(len(data))}
	}
}

func (c *chunk) checkSize(row int, cells []record.Cell) {
	total := 0
	for i, cell := range cells {
		size := int(cell.End - cell.Start)
		total += size
		if size > record.MaxCellBytes {
			c.lose(row, c.schema.columns[i], errCellSize)
		} else if total > record.MaxRowBytes {
			c.lose(row, c.schema.columns[i], errRowSize)
		}
	}
}

// lose keeps the first reason why a row cannot be read.
func (c *chunk) lose(row int, column *node, err error) {
	if c.lost == nil {
		c.lost = map[int]error{}
	}
	if c.lost[row] == nil {
		c.lost[row] = fmt.Errorf("column %q: %w", column.name, err)
	}
}

// lostRows is the chunk for the rest of a damaged row group.
type lostRows struct {
	name  string
	first int64
	err   error
}

func (l lostRows) Decode(b *source.Batch) {
	b.Origin = l.name
	b.Fail(l.first, l.err)
}
