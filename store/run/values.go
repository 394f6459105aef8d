package run

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// Kept values are stored column by column, since a column's values resemble each
// other far more than a row's do. Most columns either have few distinct values or
// are short and all different, and for both, searching for matches as zstd does
// takes several times as long as coding the bytes, and saves nothing.
const (
	columnDictionary = 0 // the distinct cells, then an index for each row
	columnPlain      = 1 // what all payloads start and end with, then tags, lengths and the rest

	// emptyPayload, in the tag of a plain column's cell, says that it has not even the affixes.
	emptyPayload = 0x80

	maxDistinct = 1024
	// Past shortRest bytes a cell on average, matches are worth looking for.
	shortRest = 10
)

// A valueEncoder holds the memory that encoding one column after another reuses.
type valueEncoder struct {
	data   []byte
	starts []uint32 // of each cell, row after row, and then the end
	width  int

	slots               [4 * maxDistinct]uint16 // one more than an index into distinct
	distinct            []distinctCell
	tags, lengths, rest []byte
}

// A distinctCell has a cell's first and last eight bytes, which settle whether a short one is equal.
type distinctCell struct {
	head, tail  uint64
	start, size uint32
}

func (e *valueEncoder) append(dst, cells []byte, width int) []byte {
	// The padding lets a short cell be loaded as whole words.
	e.data = slices.Grow(cells, wideCopy)[:len(cells)+wideCopy]
	e.width, e.starts = width, e.starts[:0]
	for at := 0; at < len(cells); {
		e.starts = append(e.starts, uint32(at))
		if size := int(cells[at+1]); size < 0x80 {
			at += 2 + size
		} else {
			_, size = cellExtent(cells[at:])
			at += size
		}
	}
	e.starts = append(e.starts, uint32(len(cells)))
	for column := range width {
		if e.index(column) {
			dst = e.appendDictionary(dst)
		} else {
			dst = e.appendPlain(dst, column)
		}
	}
	e.data = nil
	return dst
}

// index finds a column's distinct cells, and leaves the two bytes of each row's
// index in tags and lengths. It gives up as soon as they look too many.
func (e *valueEncoder) index(column int) bool {
	data, starts, rows := e.data, e.starts, (len(e.starts)-1)/e.width
	low, high := slices.Grow(e.tags[:0], rows)[:rows], slices.Grow(e.lengths[:0], rows)[:rows]
	e.tags, e.lengths, e.distinct = low, high, e.distinct[:0]
	clear(e.slots[:])
	for row := range low {
		start := starts[row*e.width+column]
		c := distinctCell{head: binary.LittleEndian.Uint64(data[start:]), start: start, size: starts[row*e.width+column+1] - start}
		if c.size < 8 {
			c.head &= 1<<(8*c.size) - 1
		} else {
			c.tail = binary.LittleEndian.Uint64(data[start+c.size-8:])
		}
		slot := (c.head*0x9e3779b97f4a7c15 + c.tail) * 0xd1b54a32d192ed03 >> 52
		for probes := 0; e.slots[slot] != 0; slot, probes = (slot+1)%uint64(len(e.slots)), probes+1 {
			d := &e.distinct[e.slots[slot]-1]
			if d.head == c.head && d.tail == c.tail && d.size == c.size &&
				(c.size <= 16 || bytes.Equal(data[d.start:][:c.size], data[start:][:c.size])) {
				break
			} else if probes > 32 {
				return false
			}
		}
		if e.slots[slot] == 0 {
			if n := len(e.distinct); n >= min(maxDistinct, rows/4) || row >= 256 && n > row-row/16 {
				return false
			}
			e.distinct = append(e.distinct, c)
			e.slots[slot] = uint16(len(e.distinct))
		}
		index := e.slots[slot] - 1
		low[row], high[row] = byte(index), byte(index>>8)
	}
	return rows > 0
}

func (e *valueEncoder) appendDictionary(dst []byte) []byte {
	e.rest = e.rest[:0]
	for _, c := range e.distinct {
		e.rest = append(e.rest, e.data[c.start:][:c.size]...)
	}
	dst = AppendBytes(append(dst, columnDictionary), e.rest, Compressed)
	return appendSymbols(appendSymbols(dst, e.tags), e.lengths)
}

// payload returns where the nth cell's payload lies in data.
func (e *valueEncoder) payload(n int) (start, end int) {
	start, end = int(e.starts[n])+2, int(e.starts[n+1])
	for e.data[start-1] >= 0x80 {
		start++
	}
	return start, end
}

// affixes returns what the payloads of a column start and end with, if they are not empty.
func (e *valueEncoder) affixes(column int) (prefix, suffix []byte) {
	shortest := -1
	for n := column; n < len(e.starts)-1; n += e.width {
		start, end := e.payload(n)
		p := e.data[start:end]
		switch {
		case len(p) == 0:
			continue
		case shortest < 0:
			prefix, suffix, shortest = p, p, len(p)
		case len(prefix)+len(suffix) == 0:
			return nil, nil
		}
		if len(prefix) > 0 && !bytes.HasPrefix(p, prefix) {
			prefix = prefix[:commonPrefix(p, prefix)]
		}
		for len(suffix) > 0 && !bytes.HasSuffix(p, suffix) {
			suffix = suffix[len(suffix)-commonSuffix(p, suffix):]
		}
		shortest = min(shortest, len(p))
	}
	// In the shortest payload the two may overlap, and then the suffix gives way.
	overlap := max(len(prefix)+len(suffix)-max(shortest, 0), 0)
	return prefix, suffix[overlap:]
}

func commonSuffix(a, b []byte) (n int) {
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

func (e *valueEncoder) appendPlain(dst []byte, column int) []byte {
	prefix, suffix := e.affixes(column)
	data, tags, lengths, rest := e.data, e.tags, e.lengths[:0], e.rest[:0]
	for row := range tags {
		n := row*e.width + column
		start, end := e.payload(n)
		tags[row] = data[e.starts[n]]
		if start == end {
			tags[row] |= emptyPayload
		} else {
			start, end = start+len(prefix), end-len(suffix)
		}
		if size, at := end-start, len(rest); size <= 16 && at+16 <= cap(rest) {
			*(*[16]byte)(rest[at : at+16]) = [16]byte(data[start:])
			lengths, rest = append(lengths, byte(size)), rest[:at+size]
		} else {
			lengths, rest = binary.AppendUvarint(lengths, uint64(size)), append(rest, data[start:end]...)
		}
	}
	e.lengths, e.rest = lengths, rest
	dst = AppendBytes(AppendBytes(append(dst, columnPlain), prefix, Compressed), suffix, Compressed)
	dst = appendSymbols(appendSymbols(dst, tags), lengths)
	if len(rest) > shortRest*len(tags) {
		return AppendBytes(dst, rest, Compressed)
	}
	return appendSymbols(dst, rest)
}
