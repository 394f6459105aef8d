package csv

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source/internal/grid"
)

// A sampleMemory holds the rows of a layout. A folder of small files is nearly all
// sample, so it serves one file after another. Its slices are used again, but never its strings.
type sampleMemory struct {
	scanner scanner
	cells   []record.Cell
	// written is the sample before the scanner unescaped any of it.
	written string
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
	m.written = string(data)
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

// texts returns the cells of the row that was just scanned from start.
func (m *sampleMemory) texts(cells []record.Cell, start int) []string {
	row := m.scanner.since(start)
	if string(row) != m.written[start:start+len(row)] {
		return texts(m.scanner.data, cells)
	}
	first := len(m.strings)
	for _, c := range cells {
		m.strings = append(m.strings, m.written[c.Start:c.End])
	}
	return slices.Clip(m.strings[first:])
}

func (m *sampleMemory) add(row grid.Row, marks rowMarks) {
	m.rows = append(m.rows, row)
	at := int(row.Line - m.firstLine)
	m.marks = slices.Grow(m.marks, at+1-len(m.marks))[:at+1]
	m.marks[at] = marks
}

func (m *sampleMemory) marksOf(row grid.Row) rowMarks { return m.marks[row.Line-m.firstLine] }

// detach returns cells that hold on to no more memory than their own, and outlast the sample.
func detach(cells []string) []string {
	own := make([]string, len(cells))
	for i, cell := range cells {
		own[i] = strings.Clone(cell)
	}
	return own
}
