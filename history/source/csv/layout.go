package csv

import (
	"bytes"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

const (
	sampleRows = 1000
	// maxTitles is how many rows with text may stand above a header that is detected.
	maxTitles = 50
)

// A layout is the start of a file as one dialect reads it.
type layout struct {
	dialect
	rows   []sampleRow // without the blank ones
	header int         // an index of rows
	// doubt, if not zero, is another row that could be the header.
	doubt int
}

type sampleRow struct {
	text  []string // short of cells only past the limit on columns
	cells int
	// filled counts the cells with text, and reach is the position of the last.
	filled, reach int
	line          int64
	end           int  // an offset in the sample
	afterBlank    bool // a blank row comes just before
	stray         bool
}

// read fills l.rows, and finds out whether every delimiter has a space after it.
func (l *layout) read(data []byte, final bool, line int64) error {
	if l.delimiter != '\t' && l.delimiter != ' ' && bytes.Contains(data, []byte{l.delimiter, ' '}) {
		l.spaced = true
		if spaces, err := l.split(data, final, line); spaces && err == nil {
			return nil
		}
		l.spaced = false
	}
	_, err := l.split(data, final, line)
	return err
}

// split reads the rows. A spaced dialect stops at an unquoted cell without its
// space, and at a first row that has none.
func (l *layout) split(data []byte, final bool, line int64) (spaces bool, err error) {
	l.rows = nil
	n, err := l.cut(data, final)
	if err != nil {
		return false, err
	}
	var s scanner
	s.reset(l.dialect, bytes.Clone(data[:n]), line)
	s.quoted = quotedTag
	cells := make([]record.Cell, min(bytes.Count(data[:n], []byte{l.delimiter})+1, record.MaxColumns)+1)
	for afterBlank := false; s.more() && len(l.rows) < sampleRows; {
		row := sampleRow{line: s.line, afterBlank: afterBlank}
		row.cells = s.row(cells)
		row.end, row.stray = min(s.pos, n), s.stray
		row.text = texts(s.data, cells[:min(row.cells, len(cells))])
		for i := range row.text {
			c := cells[i]
			if !blank(row.text[i]) {
				row.filled, row.reach = row.filled+1, i+1
			}
			if l.spaced && i > 0 && c.End > c.Start {
				quoted := c.Tag == quotedTag
				if data[int(c.Start)-1-one(quoted)] == ' ' {
					spaces = true
				} else if !quoted {
					return false, nil
				}
			}
		}
		if l.spaced && !spaces && row.filled > 1 {
			return false, nil
		}
		if afterBlank = row.filled == 0 && !s.spilled; !afterBlank {
			l.rows = append(l.rows, row)
		}
	}
	if final && n < len(data) && len(l.rows) == 0 {
		return false, errUnclosed
	}
	return spaces, nil
}

// texts copies a row's cells into one string, since a folder of small files is
// nearly all sample.
func texts(data []byte, cells []record.Cell) []string {
	start, end := uint32(len(data)), uint32(0)
	for _, c := range cells {
		start, end = min(start, c.Start), max(end, c.End)
	}
	row, out := string(data[min(start, end):end]), make([]string, len(cells))
	for i, c := range cells {
		out[i] = row[c.Start-start : c.End-start]
	}
	return out
}

// findHeader looks below the first row for a header that fits the table better.
// It skips rows only on evidence that they are not part of the table, and
// otherwise leaves the first row as the header, in doubt or not.
func (l *layout) findHeader() {
	first, cells := l.rows[0], l.commonCells()
	if first.cells > cells {
		return
	}
	most := first.filled // in any row above the candidate
	for i := 1; i < min(len(l.rows), maxTitles+1); i++ {
		row := l.rows[i]
		if row.cells != cells || row.filled <= most || row.filled < l.commonFilled(i) {
			most = max(most, row.filled)
			continue
		}
		below := l.rows[i+1:]
		if first.cells == cells {
			// A spreadsheet pads its titles, but a header too may lack a name or two.
			if unnamed := row.filled - first.filled; unnamed < first.filled || unnamed < 2 && !row.afterBlank {
				return
			}
		} else if first.cells > 1 && slices.ContainsFunc(below, func(r sampleRow) bool { return r.cells == first.cells }) {
			return
		}
		named := row.couldName()
		typed := named && numbersBelow(row, below)
		single := most == 1 && !blank(first.text[0])
		switch {
		case named && row.afterBlank && (single || typed), single && typed:
			l.header = i
		case row.afterBlank, named && len(below) > 0:
			l.doubt = i
		}
		return
	}
}

// commonCells returns the commonest number of cells below the first row. A tie
// goes to the first row's own number, and then to the larger.
func (l *layout) commonCells() int {
	votes, own := map[int]int{}, l.rows[0].cells
	for _, row := range l.rows[1:] {
		votes[row.cells]++
	}
	best := own
	for cells, n := range votes {
		if n > votes[best] || n == votes[best] && best != own && cells > best {
			best = cells
		}
	}
	return best
}

// commonFilled returns the median number of cells with text, from row i on.
func (l *layout) commonFilled(i int) int {
	var filled []int
	for _, row := range l.rows[i:] {
		filled = append(filled, row.filled)
	}
	slices.Sort(filled)
	return filled[len(filled)/2]
}

// couldName reports whether the row's cells are distinct words, but for an unnamed index.
func (r sampleRow) couldName() bool {
	seen := map[string]bool{}
	for i, name := range r.text[:r.reach] {
		if seen[name] || numeric(name) || blank(name) && i > 0 {
			return false
		}
		seen[name] = true
	}
	return true
}

// numbersBelow reports whether a column that head names holds only numbers or dates.
func numbersBelow(head sampleRow, below []sampleRow) bool {
	for i, name := range head.text[:head.reach] {
		numbers, words := 0, 0
		for _, row := range below {
			switch {
			case i >= len(row.text) || blank(row.text[i]):
			case numeric(row.text[i]):
				numbers++
			default:
				words++
			}
		}
		if numbers > 0 && words == 0 && !blank(name) {
			return true
		}
	}
	return false
}

func numeric(cell string) bool {
	cell = strings.TrimLeft(cell, " +-.$€£")
	return cell != "" && cell[0] >= '0' && cell[0] <= '9' && strings.Trim(cell, "0123456789.,:/+-% eETZ") == ""
}

func blank(cell string) bool {
	for i := range len(cell) {
		if cell[i] != ' ' && cell[i] != '\t' {
			return false
		}
	}
	return true
}

// width returns the number of columns, without those at the end that have
// neither a name nor, in the sample, any data.
func (l *layout) width() int {
	head := l.rows[l.header]
	width := max(head.reach, 1)
	for _, row := range l.rows[l.header+1:] {
		for i := width; i < len(row.text) && row.cells <= head.cells; i++ {
			if row.text[i] != "" {
				width = i + 1
			}
		}
	}
	return width
}

// fields returns the number of cells that a row may have: as many as the header,
// or more if every row ends in the same surplus delimiters. Were it only some
// rows, their cells might have shifted.
func (l *layout) fields() int {
	head, below := l.rows[l.header], l.rows[l.header+1:]
	if len(below) < 2 || slices.ContainsFunc(below, func(r sampleRow) bool { return r.cells != below[0].cells || r.reach > head.cells }) {
		return head.cells
	}
	return max(head.cells, below[0].cells)
}

// fit returns the share of rows that fit the likeliest header. Stray quotes halve a row's part.
func (l *layout) fit() float64 {
	rows, fields := l.rows[max(l.header, l.doubt):], l.fields()
	halves := 0
	for _, row := range rows {
		if row.cells == rows[0].cells || row.cells == fields && l.doubt == 0 {
			halves += 2 - one(row.stray)
		}
	}
	return float64(halves) / float64(2*len(rows))
}

// score is fit, less what it takes on trust about title rows.
func (l *layout) score() float64 {
	switch {
	case l.doubt > 0:
		return 0.5 * l.fit()
	case l.header > 0 && !l.rows[l.header].afterBlank:
		return 0.75 * l.fit()
	}
	return l.fit()
}
