package csv

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source/internal/grid"
)

// A sampleMemory holds the rows of a layout. A folder of small files is nearly all
// sample, so it serves one file after another. The rows' cells point into it, so
// whatever outlasts the opening of a file must be a copy.
type sampleMemory struct {
	scanner scanner
	cells   []record.Cell
	rows    []grid.Row
	strings []string
	// marks has more about each row, by its line from the first on.
	marks     []rowMarks
	firstLine int64
}

var sampleMemories = sync.Pool{New: func() any { return new(sampleMemory) }}

// release ends the use of the rows.
func (m *sampleMemory) release() {
	if cap(m.scanner.data) <= 2*sampleBytes {
		sampleMemories.Put(m)
	}
}

// start returns a scanner of a copy of data, and room for the cells of any row.
func (m *sampleMemory) start(d syntax, data []byte, line int64) (*scanner, []record.Cell) {
	m.rows = m.rows[:0]
	m.strings = m.strings[:0]
	m.marks = m.marks[:0]
	m.firstLine = line
	m.scanner.reset(d, append(m.scanner.data[:0], data...), line)
	m.scanner.quoted = quotedTag
	most := min(bytes.Count(data, []byte{d.delimiter})+1, record.MaxColumns) + 1
	m.cells = slices.Grow(m.cells[:0], most)[:most]
	return &m.scanner, m.cells
}

// texts returns the cells of the row that was just scanned. The scanner changes no earlier row.
func (m *sampleMemory) texts(cells []record.Cell) []string {
	data := m.scanner.data
	text := unsafe.String(unsafe.SliceData(data), len(data))
	first := len(m.strings)
	m.strings = slices.Grow(m.strings, len(cells))[:first+len(cells)]
	row := slices.Clip(m.strings[first:])
	for i, c := range cells {
		row[i] = text[c.Start:c.End]
	}
	return row
}

func (m *sampleMemory) add(row grid.Row, marks rowMarks) {
	m.rows = append(m.rows, row)
	at := int(row.Line - m.firstLine)
	m.marks = slices.Grow(m.marks, at+1-len(m.marks))[:at+1]
	m.marks[at] = marks
}

func (m *sampleMemory) marksOf(row grid.Row) rowMarks { return m.marks[row.Line-m.firstLine] }

// detach returns copies of cells, which outlast the sample.
func detach(cells []string) []string {
	own := make([]string, len(cells))
	for i, cell := range cells {
		own[i] = strings.Clone(cell)
	}
	return own
}
