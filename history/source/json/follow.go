package json

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// followPattern adds the rows from here on that fit the pattern.
func (d *decoder) followPattern() {
	p := &d.pattern
	if len(p.steps) == 0 || d.place != afterElement {
		return
	}
	b := d.batch
	width := len(d.header.Columns)
	line := d.line + lines(d.data[d.start:d.pos])
	pos := d.pos
	before := len(b.Lines)
	for {
		used := len(b.Cells)
		text := len(b.Data)
		b.Cells = slices.Grow(b.Cells, width)
		row := b.Cells[used : used+width]
		d.nestedBreaks = 0
		end := d.fit(row, pos)
		if end < 0 {
			b.Data = b.Data[:text]
			break
		}
		for _, column := range p.gaps {
			row[column] = record.Cell{Tag: record.Missing}
		}
		b.Cells = b.Cells[:used+width]
		line += p.lead
		if p.leftOut {
			b.Note(line, leftOutNote)
		}
		b.EndRow(line)
		line += p.breaks + d.nestedBreaks
		pos = end
	}
	if len(b.Lines) > before+1 {
		p.nextPause = 0
		p.pause = 1 // one odd row should not cost a pattern that serves
	}
	d.pos = pos
	d.start = pos
	d.line = line
}

// fit fills a row from the text at pos, and returns where it ends, or -1 if it does not fit.
func (d *decoder) fit(row []record.Cell, pos int) int {
	data := d.data
	steps := d.pattern.steps
	for i := range steps {
		s := &steps[i]
		start := pos + len(s.text)
		if start+literalBytes > len(data) || !s.starts((*[literalBytes]byte)(data[pos:])) {
			return -1
		}
		if len(s.text) > literalBytes && string(data[pos:start]) != string(s.text) {
			return -1
		}
		var cell record.Cell
		switch first := binary.LittleEndian.Uint64(data[start:]); {
		case byte(first) == '"':
			end := skipASCII(data, start+1)
			cell = record.Cell{Start: uint32(start + 1), End: uint32(end), Tag: record.Text}
			pos = end + 1
			if end == len(data) || data[end] != '"' {
				cell, pos = d.anyValue(start, s.column)
			}
		case byte(first)-'1' < 9:
			pos = skipWideDigits(data, start)
			if pos+1 < len(data) && data[pos] == '.' && data[pos+1]-'0' < 10 {
				pos = skipWideDigits(data, pos+1)
			}
			cell = record.Cell{Start: uint32(start), End: uint32(pos), Tag: record.Decimal}
			if pos == len(data) || data[pos]|0x20 == 'e' {
				cell, pos = d.anyValue(start, s.column)
			}
		case uint32(first) == 'n'|'u'<<8|'l'<<16|'l'<<24:
			cell = record.Cell{Start: uint32(start), End: uint32(start), Tag: record.Null}
			pos = start + len("null")
		default:
			cell, pos = d.anyValue(start, s.column)
		}
		if pos < 0 {
			return -1
		}
		if s.column >= 0 {
			row[s.column] = cell
		}
	}
	end := pos + len(d.pattern.end.text)
	if end+literalBytes > len(data) || !d.pattern.end.starts((*[literalBytes]byte)(data[pos:])) || end-pos > literalBytes {
		return -1
	}
	return end
}

// anyValue returns the cell for the value at start and where that ends, or -1 if it is not sound.
func (d *decoder) anyValue(start, column int) (cell record.Cell, end int) {
	p := parser{data: d.data, pos: start}
	var v span
	p.value(&v)
	text := d.data[v.start:v.end]
	if p.err != nil || v.start != start || !utf8.Valid(text) {
		return cell, -1
	}
	if column >= 0 && d.store(&cell, &v) != nil {
		return cell, -1
	}
	if v.tag == record.Nested {
		d.nestedBreaks += lines(text)
	}
	return cell, v.end
}

const (
	ones = 0x0101010101010101
	tops = 0x80 * ones
)

// skipASCII is [skipPlain], but also stops at what is not ASCII. Near the end of data, it returns that.
func skipASCII(data []byte, i int) int {
	for ; i+8 <= len(data); i += 8 {
		w := binary.LittleEndian.Uint64(data[i : i+8])
		// Flipping one bit makes a quote the least of the bytes that are no control characters.
		marks := (((w ^ 2*ones) - 0x21*ones) | ((w ^ '\\'*ones) - ones) | w) & tops
		if marks != 0 {
			return i + bits.TrailingZeros64(marks)>>3
		}
	}
	return len(data)
}

// skipWideDigits is [skipDigits], a word at a time. Near the end of data, it returns that.
func skipWideDigits(data []byte, i int) int {
	for ; i+8 <= len(data); i += 8 {
		w := binary.LittleEndian.Uint64(data[i:i+8]) ^ '0'*ones
		marks := ((w + (0x80-10)*ones) | w) & tops
		if marks != 0 {
			return i + bits.TrailingZeros64(marks)>>3
		}
	}
	return len(data)
}
