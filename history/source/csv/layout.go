package csv

import (
	"bytes"
	"regexp"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source/internal/grid"
)

// A layout is the start of a file as one syntax reads it.
type layout struct {
	syntax
	grid.Sample
	*sampleMemory
	// pattern, if it is set, matches the rows that are no data.
	pattern *regexp.Regexp
	// whole is set if the rows go on to the end of the file.
	whole bool
}

type rowMarks struct {
	end            int // an offset in the sample
	stray, matches bool
}

// read fills l.Rows, and finds out whether every delimiter has a space after it.
func (l *layout) read(data []byte, final bool, line int64, maySpace bool) error {
	if maySpace && l.delimiter != '\t' && l.delimiter != ' ' && bytes.Contains(data, []byte{l.delimiter, ' '}) {
		l.spaced = true
		if spaces, err := l.split(data, final, line); spaces && err == nil {
			return nil
		}
		l.spaced = false
	}
	_, err := l.split(data, final, line)
	return err
}

// split reads the rows. A spaced syntax stops at an unquoted cell without its
// space, and at a first row that has none.
func (l *layout) split(data []byte, final bool, line int64) (spaces bool, err error) {
	l.Rows = nil
	n, err := l.cut(data, final)
	if err != nil {
		return false, err
	}
	m := l.sampleMemory
	s, cells := m.start(l.syntax, data[:n], line)
	for afterBlank := false; s.more() && len(m.rows) < grid.SampleRows; {
		line := s.line
		count, matches := s.rowMatching(l.pattern, cells)
		stored := cells[:min(count, len(cells))]
		row := grid.NewRow(m.texts(stored), line)
		row.Cells = count
		row.AfterBlank = afterBlank
		if l.spaced {
			with, without := spacesBefore(data, stored)
			spaces = spaces || with
			if without || !spaces && row.Filled() > 1 {
				return false, nil
			}
		}
		afterBlank = row.Filled() == 0 && !s.spilled
		if !afterBlank {
			m.add(row, rowMarks{end: min(s.pos, n), stray: s.stray, matches: matches})
			l.Rows = m.rows
		}
	}
	if final && n < len(data) && len(l.Rows) == 0 {
		return false, errUnclosed
	}
	l.whole = final && s.pos >= len(data)
	return spaces, nil
}

// spacesBefore reports whether any cell but the first has a space before it, and
// whether an unquoted one has none.
func spacesBefore(data []byte, cells []record.Cell) (with, without bool) {
	for _, c := range cells[1:] {
		quoted := c.Tag == quotedTag
		switch {
		case c.End == c.Start:
		case data[int(c.Start)-1-one(quoted)] == ' ':
			with = true
		case !quoted:
			without = true
		}
	}
	return with, without
}

// texts copies a row's cells into one string.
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

// omit takes out the rows that f declares to be no data, so that they mislead no detection.
func (l *layout) omit(f *Format) {
	if l.whole {
		l.Rows = l.Rows[:max(len(l.Rows)-f.SkipFooter, 1)]
	}
	if l.pattern == nil {
		return
	}
	header := l.Rows[0].Line
	if f.HeaderHas == "" {
		header = 0
	}
	matches := func(row grid.Row) bool { return l.marksOf(row).matches && row.Line != header }
	l.Omit(matches, !f.NoHeader && f.HeaderHas == "")
}

// fit returns the share of rows that fit the likeliest header. Stray quotes halve a row's part.
func (l *layout) fit() float64 {
	rows, fields := l.Rows[max(l.Header, l.Doubt):], l.Fields()
	halves := 0
	for _, row := range rows {
		if row.Cells == rows[0].Cells || row.Cells == fields && l.Doubt == 0 {
			halves += 2 - one(l.marksOf(row).stray)
		}
	}
	return float64(halves) / float64(2*len(rows))
}

// score is fit, less what it takes on trust about title rows.
func (l *layout) score() float64 {
	switch {
	case l.Doubt > 0:
		return 0.5 * l.fit()
	case l.Header > 0 && !l.Rows[l.Header].AfterBlank:
		return 0.75 * l.fit()
	}
	return l.fit()
}

// mostRagged reports whether most of the rows below the header do not fit it.
func (l *layout) mostRagged() bool {
	ragged, fields := 0, l.Fields()
	for _, row := range l.Below() {
		ragged += one(row.Cells != l.Rows[l.Header].Cells && row.Cells != fields)
	}
	return 2*ragged > len(l.Below())
}
