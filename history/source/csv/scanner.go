package csv

import (
	"bytes"
	"math/bits"
	"regexp"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/byteindex"
	"github.com/pipewhy/pwhist/history/source/internal/grid"
)

// quotedTag marks a quoted cell until it is known whether the cell could be null.
const quotedTag = record.Dynamic

// A scanner splits whole rows into cells, and unescapes them where they lie. It
// visits only the delimiters, line feeds and quotes, by their bits in an index.
type scanner struct {
	syntax
	index byteindex.Index
	data  []byte
	pos   int   // where the next row starts
	line  int64 // of pos
	// quoted is the tag for a quoted cell.
	quoted record.Tag

	// These describe the last row.
	stray   bool // a cell starts with a quote but is not quoted
	spilled bool // a cell that did not fit was not empty
}

func (s *scanner) reset(d syntax, data []byte, line int64) {
	*s = scanner{syntax: d, index: s.index, data: data, line: line, quoted: record.Text}
	members := []byte{d.delimiter, '\n'}
	if d.custom != nil {
		members = members[1:] // the index is only to check the encoding
	} else if d.quotes {
		members = append(members, '"')
	}
	s.index.Build(data, byteindex.NewSet(members...))
}

func (s *scanner) more() bool { return s.pos < len(s.data) }

// since returns the text from start to the next row. Quoted cells in it may have been rewritten.
func (s *scanner) since(start int) []byte { return s.data[start:min(s.pos, len(s.data))] }

// blank reports whether the last row, which had n cells, has nothing in it.
func (s *scanner) blank(cells []record.Cell, n int) bool {
	if n == 1 {
		return len(bytes.Trim(s.data[cells[0].Start:cells[0].End], " \t")) == 0
	}
	return !s.spilled && empty(cells[:min(n, len(cells))])
}

// rowMatching is row, and also reports whether the row matches a pattern, if there is one.
func (s *scanner) rowMatching(pattern *regexp.Regexp, cells []record.Cell) (n int, matches bool) {
	if pattern == nil {
		return s.row(cells), false
	}
	line, _, _ := bytes.Cut(s.data[s.pos:], []byte{'\n'})
	matches = pattern.Match(bytes.TrimSuffix(line, []byte{'\r'}))
	asWritten := s.custom == nil && !s.spaced && bytes.IndexByte(line, '"') < 0
	n = s.row(cells)
	if matches || asWritten || n > len(cells) {
		return n, matches
	}
	return n, grid.Matches(pattern, texts(s.data, cells[:n]), s.separator())
}

// row stores as many of the next row's cells as fit, and returns how many it has.
func (s *scanner) row(cells []record.Cell) int {
	s.stray, s.spilled = false, false
	if s.custom != nil {
		return s.customRow(cells)
	}
	data, n := s.data, 0
	for start := s.pos; ; n++ {
		var at int
		if !s.spaced {
			if start < len(data) && data[start] == '"' {
				n, start = s.plainQuoted(cells, n, start)
			}
			n, start, at = s.plain(cells, n, start)
		} else {
			if n > 0 && start < len(data) && data[start] == ' ' {
				start++
			}
			at = s.find(start)
		}
		cell, end := s.cell(start, at)
		if n < len(cells) {
			cells[n] = cell
		} else if cell.End > cell.Start {
			s.spilled = true
		}
		start = end + 1
		if end == len(data) || data[end] == '\n' {
			s.pos = start
			s.line++
			return n + 1
		}
	}
}

// plain is the inner loop. From cells[n] and data[start] on, it stores the cells
// that have no quote and end at a delimiter. It returns the number, start and
// first marked byte of the cell that stopped it.
func (s *scanner) plain(cells []record.Cell, n, start int) (int, int, int) {
	data, found, delimiter := s.data, s.index.Found, s.delimiter
	from := ^uint64(0) << (start & 63)
	for w := uint(start) / 64; w < uint(len(found)); w, from = w+1, ^uint64(0) {
		for marks := found[w] & from; marks != 0; marks &= marks - 1 {
			at := int(w)*64 + bits.TrailingZeros64(marks)
			if data[at] != delimiter || uint(n) >= uint(len(cells)) {
				return n, start, at
			}
			cells[n] = record.Cell{Start: uint32(start), End: uint32(at), Tag: record.Text}
			n, start = n+1, at+1
		}
	}
	return n, start, len(data)
}

// plainQuoted is plain for a file that quotes every cell, as long as they hold
// nothing that is marked.
func (s *scanner) plainQuoted(cells []record.Cell, n, start int) (int, int) {
	for data := s.data; n < len(cells) && start < len(data) && data[start] == '"'; n++ {
		end := s.find(start + 1)
		if end+1 >= len(data) || data[end] != '"' || data[end+1] != s.delimiter {
			break
		}
		cells[n] = record.Cell{Start: uint32(start + 1), End: uint32(end), Tag: s.quoted}
		start = end + 2
	}
	return n, start
}

// find returns the first marked byte from data[i] on, or the end of the data.
func (s *scanner) find(i int) int {
	from := ^uint64(0) << (i & 63)
	for w := i >> 6; w < len(s.index.Found); w, from = w+1, ^uint64(0) {
		if marks := s.index.Found[w] & from; marks != 0 {
			return w*64 + bits.TrailingZeros64(marks)
		}
	}
	return len(s.data)
}

// cell reads the cell at start, whose first marked byte is given, and returns
// the position of the delimiter or line feed after it.
func (s *scanner) cell(start, at int) (record.Cell, int) {
	data := s.data
	if at == start && at < len(data) && data[at] == '"' {
		if cell, end, ok := s.quotedCell(start); ok {
			return cell, end
		}
		s.stray = true
	}
	for at < len(data) && data[at] == '"' {
		at = s.find(at + 1)
	}
	end := at
	if end > start && data[end-1] == '\r' && (at == len(data) || data[at] == '\n') {
		end--
	}
	return record.Cell{Start: uint32(start), End: uint32(end), Tag: record.Text}, at
}

func (s *scanner) quotedCell(open int) (cell record.Cell, next int, ok bool) {
	data, escaped, lines := s.data, false, int64(0)
	end := s.find(open + 1)
	for ; end < len(data); end = s.find(end + 1) {
		if data[end] == '\n' {
			escaped = escaped || data[end-1] == '\r'
			lines++
		} else if data[end] == '"' {
			if end+1 == len(data) || data[end+1] != '"' {
				break
			}
			escaped = true
			end++
		}
	}
	// Chunks are never cut inside a quoted cell, so one that runs off the end is none.
	if end == len(data) || !s.ends(data, end+1) {
		return cell, 0, false
	}
	next = end + 1
	if next < len(data) && data[next] == '\r' {
		next++
	}
	if escaped {
		end = open + 1 + unescape(data[open+1:end])
	}
	s.line += lines
	return record.Cell{Start: uint32(open + 1), End: uint32(end), Tag: s.quoted}, next, true
}

// unescape halves doubled quotes and turns CR LF into LF, and returns the new length.
func unescape(cell []byte) int {
	n := 0
	for i := 0; i < len(cell); i, n = i+1, n+1 {
		if cell[i] == '"' || cell[i] == '\r' && i+1 < len(cell) && cell[i+1] == '\n' {
			i++
		}
		cell[n] = cell[i]
	}
	return n
}
