package files

import (
	"fmt"
	"slices"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/direct"
	"github.com/pipewhy/pwhist/history/source"
)

// A partChunk gives a part's rows the table's columns.
type partChunk struct {
	*part
	inner source.Chunk
}

func (c partChunk) Decode(b *source.Batch) {
	defer c.pending.Add(-1)
	b.Width = c.width
	c.inner.Decode(b)
	if c.asIs {
		return
	}
	if len(c.repeated)+len(c.vacant) > 0 {
		c.dropContradictions(b)
	}
	row := make([]record.Cell, len(c.columns))
	for i, v := range c.fromPath {
		row[c.width+i] = record.Cell{Tag: v.Tag, Start: uint32(len(b.Data)), End: uint32(len(b.Data) + len(v.Data))}
		b.Data = append(b.Data, v.Data...)
	}
	// Rows only grow, so they can be rewritten in place from the last.
	rows := len(b.Lines)
	b.Width = len(c.from)
	b.Cells = slices.Grow(b.Cells, rows*(b.Width-c.width))[:rows*b.Width]
	for i := rows - 1; i >= 0; i-- {
		copy(row[:c.width], b.Cells[i*c.width:])
		out := b.Row(i)
		for at, from := range c.from {
			switch {
			case from.column < 0:
				out[at] = record.Cell{Tag: from.absent}
			case from.toNumber:
				out[at] = asNumber(b, row[from.column])
			default:
				out[at] = row[from.column]
			}
		}
	}
}

func (c partChunk) Inner() (source.Chunk, []direct.Column) {
	if c.asIs {
		return c.inner, nil
	}
	columns := c.plainColumns()
	if columns == nil {
		return nil, nil
	}
	return c.inner, columns
}

func (c partChunk) Finish(*source.Batch) { c.pending.Add(-1) }

// findPlainColumns returns where the table's columns come from, or nil if any of
// the part's values must be checked or respelled.
func (p *part) findPlainColumns() []direct.Column {
	if len(p.repeated)+len(p.vacant) > 0 {
		return nil
	}
	columns := make([]direct.Column, len(p.from))
	for at, from := range p.from {
		switch {
		case from.column < 0:
			columns[at] = direct.Column{From: direct.Constant, Value: record.Value{Tag: from.absent}}
		case from.toNumber:
			return nil
		case from.column >= p.width:
			columns[at] = direct.Column{From: direct.Constant, Value: p.fromPath[from.column-p.width]}
		default:
			columns[at] = direct.Column{From: from.column}
		}
	}
	return columns
}

// asNumber respells an integer, a decimal or a float as the number that it is.
func asNumber(b *source.Batch, c record.Cell) record.Cell {
	if c.Tag == record.Null {
		return c
	}
	data, ok := record.AppendNumber(b.Data, b.Value(c).Data)
	if !ok {
		return c // the profile rejects it, with its position
	}
	number := record.Cell{Tag: record.Number, Start: uint32(len(b.Data)), End: uint32(len(data))}
	b.Data = data
	return number
}

// dropContradictions loses the rows that disagree with their folder or with their
// file's footer, since some readers would believe the one and some the other.
func (p *part) dropContradictions(b *source.Batch) {
	cells, lines, lost := b.Cells, b.Lines, b.Lost
	b.Cells, b.Lines, b.Lost = cells[:0], lines[:0], nil
	for i, line := range lines {
		for ; len(lost) > 0 && lost[0].Before <= i; lost = lost[1:] {
			b.Fail(lost[0].Line, lost[0].Err)
		}
		row := cells[i*p.width : (i+1)*p.width]
		if err := p.contradiction(b, row); err != nil {
			b.Fail(line, err)
			continue
		}
		b.Cells = append(b.Cells, row...)
		b.EndRow(line)
	}
	for _, loss := range lost {
		b.Fail(loss.Line, loss.Err)
	}
}

func (p *part) contradiction(b *source.Batch, row []record.Cell) error {
	for _, at := range p.vacant {
		if row[at].Tag != record.Null {
			return fmt.Errorf("column %q has a value, though the file says that it has none", p.columns[at].Name)
		}
	}
	first := -1
	for at, pt := range p.repeated {
		if (first < 0 || at < first) && pt.contradicts(b.Value(row[at])) {
			first = at
		}
	}
	if first >= 0 {
		return fmt.Errorf("column %q disagrees with its partition folder", p.columns[first].Name)
	}
	return nil
}
