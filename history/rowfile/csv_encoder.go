package rowfile

import (
	"bytes"
	"slices"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/internal/byteindex"
)

type csvEncoder struct {
	*csvDialect
	textEncoder
	// crlf marks the columns with CR LF in a cell.
	crlf []bool
	// blankRows says that a row had only empty cells, which readers pass over unless told of null.
	blankRows bool
	// plain has, for each column, the tags whose payloads are written as they are
	// unless they need quotes. Those take the fast paths.
	plain []tagSet
	// nullSizes has a bit for the length of each null.
	nullSizes uint64
	// index finds the bytes of syntax: first in the payloads, and then in the text.
	index byteindex.Index
}

func newCSVEncoder(r *history.Restored, d *csvDialect) *csvEncoder {
	width := len(r.Columns)
	e := &csvEncoder{csvDialect: d, textEncoder: newTextEncoder(r), crlf: make([]bool, width), plain: make([]tagSet, width)}
	for _, null := range d.nulls {
		e.nullSizes |= 1 << (len(null) % 64)
	}
	for column := range e.plain {
		if e.spellers[column] == nil && !d.spreadsheet && width > 1 {
			e.plain[column] = ^(nothing | 1<<record.Bytes)
		}
	}
	return e
}

// shortCell is the size up to which a payload is copied in one move, with whatever follows it.
const shortCell = 32

// copyShort moves halves, since the compiler calls memmove for anything larger that may overlap.
func copyShort(dst, src *[shortCell]byte) {
	const half = shortCell / 2
	*(*[half]byte)(dst[:]) = [half]byte(src[:])
	*(*[half]byte)(dst[half:]) = [half]byte(src[half:])
}

// mayBeNull reports whether text of some size has to be compared with the spellings of null.
func (e *csvEncoder) mayBeNull(size int) bool { return e.nullSizes>>(uint(size)%64)&1 != 0 }

func (e *csvEncoder) Encode(rows *record.Rows) ([]byte, *record.Rows, error) {
	rows.Data = slices.Grow(rows.Data, shortCell)
	e.index.Build(rows.Data, e.syntax)
	text := e.back.Data[:0]
	for row := range slices.Chunk(rows.Cells, rows.Width) {
		text = e.appendRow(text, rows.Data[:len(rows.Data)+shortCell], row)
	}
	if e.spreadsheet { // which is altered on purpose
		e.back.Data = text
		return text, rows, nil
	}
	e.startReading(text, rows)
	return text, &e.back, e.readBack(text)
}

// appendRow needs shortCell bytes to spare at the end of data.
func (e *csvEncoder) appendRow(text, data []byte, row []record.Cell) []byte {
	seen, plain := e.seen[:len(row)], e.plain[:len(row)]
	filled := 0
	for column, cell := range row {
		tag := tagSet(1) << (cell.Tag & 31)
		seen[column] |= tag
		size := int(cell.End - cell.Start)
		filled |= size
		payload := data[cell.Start:]
		at := len(text)
		direct := plain[column]&tag != 0 && cap(text)-at > size+shortCell && payload[0] != ' ' && (!e.mayBeNull(size) || !e.isNull(payload[:size]))
		if direct && !e.index.Any(uint(cell.Start), uint(cell.End)) {
			if size <= shortCell {
				copyShort((*[shortCell]byte)(text[at:cap(text)]), (*[shortCell]byte)(payload))
			} else {
				copy(text[at:at+size], payload)
			}
			text = text[:at+size+1]
			text[at+size] = e.delimiter
			continue
		}
		text = append(e.appendCell(text, column, record.Value{Tag: cell.Tag, Data: payload[:size]}), e.delimiter)
	}
	text[len(text)-1] = '\n'
	e.blankRows = e.blankRows || filled == 0 && len(row) > 1
	return text
}

func (e *csvEncoder) appendCell(dst []byte, column int, v record.Value) []byte {
	switch {
	case nothing.has(v.Tag) && e.blankIsNull[column]:
		return dst
	case nothing.has(v.Tag):
		return append(dst, e.nulls[0]...)
	}
	text := e.spell(column, v)
	if e.spreadsheet {
		text = []byte(Inert(string(text)))
	}
	if !e.needsQuotes(text) {
		return append(dst, text...)
	}
	if bytes.Contains(text, []byte("\r\n")) {
		e.crlf[column] = true
	}
	return appendQuoted(dst, text)
}

// readBack parses text by RFC 4180, and points the cells of e.back at what it finds.
func (e *csvEncoder) readBack(text []byte) error {
	e.index.Build(text, e.syntax)
	at := 0
	for row := range slices.Chunk(e.back.Cells, e.back.Width) {
		closer := e.delimiter
		for column := range row {
			if column == len(row)-1 {
				closer = '\n'
			}
			cell := &row[column]
			end := int(e.index.Next(uint(at)))
			bare := end < len(text) && text[end] == closer && (!e.mayBeNull(end-at) || !e.isNull(text[at:end]))
			if bare && e.plain[column].has(cell.Tag) {
				cell.Start = uint32(at)
				cell.End = uint32(end)
			} else {
				var err error
				end, err = e.readCell(text, at, column, cell)
				if err != nil || end >= len(text) || text[end] != closer {
					return errReadBack
				}
			}
			at = end + 1
		}
	}
	if at != len(text) {
		return errReadBack
	}
	return nil
}

func (e *csvEncoder) readCell(text []byte, start, column int, cell *record.Cell) (end int, err error) {
	if start < len(text) && text[start] == '"' {
		end = e.readQuoted(text, start, cell)
	} else {
		for end = start; end < len(text) && !e.special[text[end]]; end++ {
		}
		cell.Start = uint32(start)
		cell.End = uint32(end)
		if e.isNull(text[start:end]) || e.blankIsNull[column] && end == start {
			cell.End = cell.Start
			if cell.Tag != record.Missing {
				cell.Tag = record.Null
			}
			return end, nil
		}
	}
	if nothing.has(cell.Tag) {
		return end, errReadBack
	}
	return end, e.unspell(column, cell)
}

// readQuoted returns where a quoted cell ends.
func (e *csvEncoder) readQuoted(text []byte, start int, cell *record.Cell) int {
	data := e.back.Data
	for at := start + 1; ; {
		quote := bytes.IndexByte(text[at:], '"')
		if quote < 0 {
			return len(text)
		}
		data = append(data, text[at:at+quote]...)
		at += quote + 1
		if at == len(text) || text[at] != '"' {
			e.replace(cell, data)
			return at
		}
		data = append(data, '"')
		at++
	}
}
