package run

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// packedValues are the values of a decoded block. Most readers want only keys
// and digests, so they are unpacked on first use, and a row is put together only
// when it is asked for.
type packedValues struct {
	present, unpacked bool
	// asked is true once a row has been asked for.
	asked   bool
	width   int
	encoded []byte
	// damage, if it is set, stands in for values that could not be copied.
	damage error
	// located is true once [Row.Value] has found the columns, and size counts
	// the bytes of those that it has unpacked.
	located bool
	size    int

	columns  []packedColumn
	firstRow ints // of each entry, and then the number of rows
	out      []byte
}

// A packedColumn has the streams that values.go describes.
type packedColumn struct {
	// encoded is set while the column is located and not yet unpacked.
	encoded []byte
	payload []byte

	dictionary     bool
	prefix, suffix []byte
	// tags and lengths are the low and high bytes of a dictionary's indices.
	tags, lengths []byte
	// starts bounds the cells of a dictionary in data, or the rest of each row's payload.
	data   []byte
	starts []uint32
}

func (p *packedValues) reset() {
	p.present = false
	p.unpacked = false
	p.asked = false
	p.located = false
	p.encoded = nil
	p.damage = nil
}

func (p *packedValues) entry(b *Block, i int) ([]byte, error) {
	p.asked = true
	if !p.unpacked {
		if err := p.unpack(b); err != nil {
			return nil, err
		}
	}
	var err error
	p.out, err = p.appendEntry(p.out[:0], i)
	return p.out, err
}

// appendEntry appends the cells of an entry, once they are unpacked. It changes nothing in p.
func (p *packedValues) appendEntry(out []byte, i int) ([]byte, error) {
	for row := int(p.firstRow.at(i)); row < int(p.firstRow.at(i+1)); row++ {
		for c := range p.columns {
			out = p.columns[c].appendCell(out, row)
		}
		if len(out) > 2*maxEntryBytes {
			return nil, corrupt("an entry's values are too long")
		}
	}
	return out, nil
}

func (c *packedColumn) index(row int) int { return int(c.tags[row]) | int(c.lengths[row])<<8 }

func (c *packedColumn) appendCell(dst []byte, row int) []byte {
	if c.dictionary {
		i := c.index(row)
		return append(dst, c.data[c.starts[i]:c.starts[i+1]]...)
	}
	if c.tags[row]&emptyPayload != 0 {
		return append(dst, c.tags[row]&^emptyPayload, 0)
	}
	rest := c.data[c.starts[row]:c.starts[row+1]]
	dst = binary.AppendUvarint(append(dst, c.tags[row]), uint64(len(c.prefix)+len(rest)+len(c.suffix)))
	return append(append(append(dst, c.prefix...), rest...), c.suffix...)
}

// countRows fills in firstRow.
func (p *packedValues) countRows(b *Block) (rows uint64, err error) {
	if p.damage != nil {
		return 0, p.damage
	}
	p.firstRow.reset()
	for i := range b.Len() {
		p.firstRow.push(rows)
		rows += min(b.counts.at(i), maxUnpacked)
	}
	p.firstRow.push(rows)
	if rows > maxEntryBytes/uint64(p.width) || p.width > len(p.encoded) {
		return 0, corrupt("a block has the wrong number of cells")
	}
	return rows, nil
}

func (p *packedValues) unpack(b *Block) error {
	rows, err := p.countRows(b)
	if err != nil {
		return err
	}
	d, size := Decoder{rest: p.encoded}, 0
	p.columns = slices.Grow(p.columns[:0], p.width)[:p.width]
	for i := 0; i < p.width && d.err == nil; i++ {
		c := &p.columns[i]
		if !c.unpack(&d, int(rows)) {
			d.fail("a column's cells do not add up")
		}
		size += len(c.prefix) + len(c.suffix) + len(c.data)
		if size > maxUnpacked {
			d.fail("a block's values are too long")
		}
	}
	err = d.Close()
	p.unpacked = err == nil
	return err
}

func (c *packedColumn) unpack(d *Decoder, rows int) bool {
	kind := d.Uvarint()
	c.dictionary = kind == columnDictionary
	if c.dictionary {
		c.data = d.appendBytes(c.data[:0])
	} else {
		c.prefix, c.suffix = d.appendBytes(c.prefix[:0]), d.appendBytes(c.suffix[:0])
	}
	c.tags, c.lengths = d.appendBytes(c.tags[:0]), d.appendBytes(c.lengths[:0])
	switch {
	case kind > columnPlain || len(c.tags) != rows || len(c.lengths) < rows:
		return false
	case c.dictionary:
		return c.findCells(rows)
	}
	c.data = d.appendBytes(c.data[:0])
	return c.findRests(rows)
}

func (c *packedColumn) findCells(rows int) bool {
	c.starts = append(c.starts[:0], 0)
	for at := 0; at < len(c.data); {
		_, size := cellExtent(c.data[at:])
		if size == 0 || len(c.starts) > maxDistinct {
			return false
		}
		at += size
		c.starts = append(c.starts, uint32(at))
	}
	return c.indicesBelow(len(c.starts)-1, rows)
}

func (c *packedColumn) indicesBelow(limit, rows int) bool {
	// Most dictionaries are small, and then the low bytes are the indices.
	if rows > 0 && limit <= 0x80 && bytes.Count(c.lengths[:rows], []byte{0}) == rows {
		return allBelow(c.tags, byte(limit))
	}
	highest := 0
	for row := range rows {
		highest = max(highest, c.index(row))
	}
	return highest < limit
}

// allBelow reports whether every byte is below limit, which is at most 0x80. It looks at eight at a time.
func allBelow(data []byte, limit byte) bool {
	const ones = 0x0101010101010101
	raise := ones * uint64(0x80-limit)
	var high uint64
	for ; len(data) >= 8; data = data[8:] {
		word := binary.LittleEndian.Uint64(data)
		high |= word | (word + raise)
	}
	return high&(0x80*ones) == 0 && (len(data) == 0 || slices.Max(data) < limit)
}

func (c *packedColumn) findRests(rows int) bool {
	c.starts = slices.Grow(c.starts[:0], rows+1)[:rows+1]
	if len(c.lengths) == rows && allBelow(c.lengths, 0x80) {
		end := uint64(0)
		starts := c.starts[:rows]
		for row, length := range c.lengths {
			starts[row] = uint32(end)
			end += uint64(length)
		}
		c.starts[rows] = uint32(end)
		return end == uint64(len(c.data))
	}
	lengths, at := c.lengths, uint64(0)
	for row := range rows {
		c.starts[row] = uint32(at)
		if len(lengths) > 0 && lengths[0] < 0x80 {
			at, lengths = at+uint64(lengths[0]), lengths[1:]
			continue
		}
		size, n := binary.Uvarint(lengths)
		if n <= 0 || size > maxUnpacked {
			return false
		}
		at, lengths = at+size, lengths[n:]
	}
	c.starts[rows] = uint32(at)
	return at == uint64(len(c.data)) && len(lengths) == 0
}
