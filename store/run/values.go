package run

import (
	"encoding/binary"
	"slices"
)

// groupBytes is the least that is worth a zstd frame of its own. Narrower
// columns share one.
const groupBytes = 4 << 10

// A valueColumn collects the cells of one column of a block.
type valueColumn struct{ cells []byte }

// values appends the cells of b column by column, since a column's values
// resemble each other far more than a row's do.
func (e *encoder) values(dst []byte, b *Block, width int) []byte {
	e.columns = slices.Grow(e.columns[:0], width)[:width]
	for i := range e.columns {
		e.columns[i].cells = e.columns[i].cells[:0]
	}
	for rest := b.cells.data; len(rest) > 0; {
		for i := range e.columns {
			column := &e.columns[i]
			size, at := 2+int(rest[1]), len(column.cells)
			if size <= wideCopy && cap(rest) >= wideCopy && at+wideCopy <= cap(column.cells) {
				copyWide((*[wideCopy]byte)(column.cells[at:at+wideCopy]), (*[wideCopy]byte)(rest[:wideCopy]))
				column.cells = column.cells[:at+size]
			} else {
				_, size = cellExtent(rest)
				column.cells = append(column.cells, rest[:size]...)
			}
			rest = rest[size:]
		}
	}
	group := e.buf[:0]
	for i := range e.columns {
		group = append(group, e.columns[i].cells...)
		if len(group) >= groupBytes || i == width-1 {
			dst, group = AppendBytes(dst, group, Compressed), group[:0]
		}
	}
	e.buf = group
	return dst
}

// packedValues are the values of a decoded block. Most readers want only keys
// and digests, so they are unpacked on first use.
type packedValues struct {
	present, unpacked bool
	width             int
	encoded           []byte

	data     []byte
	starts   []uint32 // of each cell in data, column after column, and then the end
	firstRow ints     // of each entry, and then the number of rows
	out      []byte
}

func (p *packedValues) reset() { p.present, p.unpacked, p.encoded = false, false, nil }

func (p *packedValues) entry(b *Block, i int) ([]byte, error) {
	if !p.unpacked {
		if err := p.unpack(b); err != nil {
			return nil, err
		}
	}
	rows, out := int(p.firstRow.at(b.Len())), p.out[:0]
	for row := int(p.firstRow.at(i)); row < int(p.firstRow.at(i+1)); row++ {
		for cell := row; cell < rows*p.width; cell += rows {
			out = append(out, p.data[p.starts[cell]:p.starts[cell+1]]...)
		}
	}
	p.out = out
	return out, nil
}

func (p *packedValues) unpack(b *Block) error {
	d := Decoder{rest: p.encoded}
	for p.data = p.data[:0]; len(d.rest) > 0 && len(p.data) < maxUnpacked; {
		p.data = d.appendBytes(p.data)
	}
	if err := d.Close(); err != nil {
		return err
	}
	p.firstRow.reset()
	rows := uint64(0)
	for i := range b.Len() {
		p.firstRow.push(rows)
		rows += min(b.counts.at(i), maxUnpacked)
	}
	p.firstRow.push(rows)
	if rows > uint64(len(p.data)/2/p.width) {
		return corrupt("a block has too few cells")
	}
	cells := int(rows) * p.width
	p.starts = slices.Grow(p.starts[:0], cells+1)[:cells+1]
	at, data := 0, p.data
	for i := range cells {
		if at+2 > len(data) {
			return corrupt("a block has too few cells")
		}
		p.starts[i] = uint32(at)
		size, head := uint64(data[at+1]), 1
		if size >= 0x80 {
			if size, head = binary.Uvarint(data[at+1:]); head <= 0 || size > maxUnpacked {
				return corrupt("a cell is cut short")
			}
		}
		at += 1 + head + int(size)
	}
	if at != len(data) {
		return corrupt("a block's cells do not add up")
	}
	p.starts[cells], p.unpacked = uint32(at), true
	return nil
}
