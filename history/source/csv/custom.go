package csv

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// A custom syntax has an escape, another quote or a longer delimiter. It is read a
// byte at a time, and so costs the usual syntax nothing.
type custom struct {
	separator []byte
	// quote and escape are zero if there is none.
	quote, escape byte
	// anywhere lets the escape work outside quotes too.
	anywhere bool
	// letters, codes and bareCR are the exporter's.
	letters       map[byte]byte
	codes, bareCR bool
	// keepsCRLF keeps a line break within quotes as it is written.
	keepsCRLF bool
	// nulls are spelt with their escapes: \N is null, and \\N is text.
	nulls []string
}

// A span is a cell as it is written.
type span struct {
	// start and end leave out its quotes. The separator or line feed after it is at next.
	start, end, next int
	quoted, escaped  bool
	// stray marks an opening quote that is text, and unclosed one that more data may close.
	stray, unclosed bool
}

// span finds the cell that starts at data[start].
func (c *custom) span(data []byte, start int) span {
	if c.quote == 0 || start == len(data) || data[start] != c.quote {
		return c.bareSpan(data, start)
	}
	end := c.closing(data, start)
	if end < len(data) {
		next := end + 1
		if next < len(data) && data[next] == '\r' && (next+1 == len(data) || data[next+1] == '\n') {
			next++
		}
		if next == len(data) || data[next] == '\n' || bytes.HasPrefix(data[next:], c.separator) {
			return span{start: start + 1, end: end, next: next, quoted: true}
		}
	}
	s := c.bareSpan(data, start)
	s.stray, s.unclosed = true, end == len(data)
	return s
}

// closing returns the first quote after data[open] that is neither escaped nor
// doubled, or the end of the data.
func (c *custom) closing(data []byte, open int) int {
	for i := open + 1; i < len(data); i++ {
		switch b := data[i]; {
		case b == c.escape && b != 0, b == c.quote && i+1 < len(data) && data[i+1] == b:
			i++
		case b == c.quote:
			return i
		}
	}
	return len(data)
}

func (c *custom) bareSpan(data []byte, start int) span {
	s := span{start: start, next: len(data)}
	escape, first := c.escape, c.separator[0]
	text := start // all before it is text, even a CR
	for i := start; i < len(data); i++ {
		b := data[i]
		if b == '\n' || b == first && bytes.HasPrefix(data[i:], c.separator) {
			s.next = i
			break
		}
		if b == escape && b != 0 && c.anywhere {
			i++
			s.escaped, text = true, i+1
		}
	}
	s.end = s.next
	endsRow := s.next == len(data) || data[s.next] == '\n'
	if endsRow && s.end > text && data[s.end-1] == '\r' && !c.bareCR {
		s.end--
	}
	return s
}

// cut is a [text.Cut].
func (c *custom) cut(data []byte, final, spaced bool) (int, error) {
	if c.quote == 0 && final {
		return len(data), nil
	}
	if c.quote == 0 {
		return c.lastBreak(data), nil
	}
	if !final {
		data = data[:bytes.LastIndexByte(data, '\n')+1]
	}
	n := 0
	for start := 0; ; {
		s := c.span(data, start)
		switch {
		case s.unclosed && final && n == 0:
			return 0, errUnclosed
		case s.unclosed, s.next == len(data) && !final:
			return n, nil
		case s.next == len(data):
			return len(data), nil
		case data[s.next] == '\n':
			n = s.next + 1
			start = n
		default:
			start = c.after(data, s.next, spaced)
		}
	}
}

// lastBreak returns the position after the last line feed that is not escaped.
func (c *custom) lastBreak(data []byte) int {
	for end := len(data); ; {
		end = bytes.LastIndexByte(data[:end], '\n')
		if end < 0 {
			return 0
		}
		run := end
		for c.escape != 0 && run > 0 && data[run-1] == c.escape {
			run--
		}
		if (end-run)%2 == 0 {
			return end + 1
		}
	}
}

// after returns the start of the cell that follows the separator at data[i].
func (c *custom) after(data []byte, i int, spaced bool) int {
	i += len(c.separator)
	if spaced && i < len(data) && data[i] == ' ' {
		i++
	}
	return i
}

// customRow is [scanner.row] for a custom syntax.
func (s *scanner) customRow(cells []record.Cell) int {
	c, data := s.custom, s.data
	for n, start := 0, s.pos; ; n++ {
		at := c.span(data, start)
		s.stray = s.stray || at.stray
		cell := record.Cell{Start: uint32(at.start), End: uint32(at.end), Tag: record.Text}
		written := data[at.start:at.end]
		if at.quoted || at.escaped && !slices.Contains(c.nulls, string(written)) {
			s.line += int64(bytes.Count(written, []byte{'\n'}))
			cell.End = cell.Start + uint32(c.unescape(written, at.quoted))
			cell.Tag = s.quoted
		}
		if n < len(cells) {
			cells[n] = cell
		} else if cell.End > cell.Start {
			s.spilled = true
		}
		if at.next == len(data) || data[at.next] == '\n' {
			s.pos = at.next + 1
			s.line++
			return n + 1
		}
		start = c.after(data, at.next, s.spaced)
	}
}

// unescape rewrites a cell where it lies, and returns its new length.
func (c *custom) unescape(cell []byte, quoted bool) int {
	n := 0
	for i := 0; i < len(cell); n++ {
		b, size := cell[i], 1
		switch {
		case i+1 == len(cell):
		case b == c.escape && b != 0:
			b, size = c.escaped(cell[i:])
		case quoted && b == c.quote:
			size = 2
		case quoted && b == '\r' && cell[i+1] == '\n' && !c.keepsCRLF:
			b, size = '\n', 2
		}
		cell[n] = b
		i += size
	}
	return n
}

// escaped returns the byte for the escape that text starts with, and its length.
// An escape that means nothing is text: dropping it would make a\b equal to ab.
func (c *custom) escaped(text []byte) (byte, int) {
	next := text[1]
	switch {
	case next == c.escape, next == c.quote && next != 0:
		return next, 2
	case c.anywhere && (next == c.separator[0] || bytes.IndexByte([]byte("\r\n\"'"), next) >= 0):
		return next, 2
	}
	if control, ok := c.letters[next]; ok {
		return control, 2
	}
	if !c.codes {
		return c.escape, 1
	}
	first, base := 1, 8
	if next == 'x' {
		first, base = 2, 16
	}
	for end := min(len(text), len(`\000`)); end > first; end-- {
		if code, err := strconv.ParseUint(string(text[first:end]), base, 8); err == nil {
			return byte(code), end
		}
	}
	return c.escape, 1
}
