package csv

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/grid"
	"github.com/pipewhy/pwhist/history/source/internal/text"
)

const (
	noteBlank     = "skipped a blank row"
	noteEmptyCell = "read a blank line as a row, as the table has one column"
	noteStray     = "kept a cell's opening quote as text, as no quote ends the cell"
	notePadded    = "padded a short row with empty cells"
	noteTrimmed   = "dropped empty cells from the end of a long row"
	noteSkipped   = "skipped a row with too few or too many cells"
	noteCut       = "the last row is short and has no line break, so the file may have been cut off"
	noteBareCR    = "kept a CR at the end of a line as text, as other lines have none"
)

// scanners keep their indexes from one chunk, and one file, to the next.
var scanners sync.Pool

type chunk struct {
	*reader
	claim *text.Claim
	// piece is set once the claim has been taken.
	piece text.Piece
	// footer is where the footer starts, or -1.
	footer int
}

func (c chunk) Decode(b *source.Batch) {
	c.piece = c.claim.Give(b, c.origin)
	s, _ := scanners.Get().(*scanner)
	if s == nil {
		s = new(scanner)
	}
	defer scanners.Put(s)
	s.reset(c.syntax, b.Data, c.piece.Line)
	nulls := c.format.Null
	if len(nulls) > 0 {
		s.quoted = quotedTag
	}
	custom := c.syntax.custom
	// Most chunks show at once that none of their rows needs checking.
	suspect := len(b.Data) > record.MaxCellBytes || !s.index.ValidUTF8(b.Data) || custom != nil && custom.codes
	omits := c.footer >= 0 || c.format.SkipMatching != nil

	width, headerLengths := len(c.header.Columns), c.headerLengths
	for s.more() {
		start, line, used := s.pos, s.line, len(b.Cells)
		if cap(b.Cells)-used < c.fields {
			b.Cells = slices.Grow(b.Cells, c.fields)
		}
		row := b.Cells[used : used+c.fields]
		var n int
		if !omits {
			n = s.row(row)
		} else if n = c.rowUnlessOmitted(b, s, row); n == 0 {
			continue
		}
		first := row[0].End - row[0].Start
		if (n != width || first == 0) && !c.fit(b, s, row, n, start, line) {
			continue
		}
		row = row[:width]
		if suspect {
			if err := checkRow(b.Data, row); err != nil {
				b.Fail(line, err)
				continue
			}
		}
		if s.stray || custom != nil {
			c.noteOddities(b, s, start, line)
		}
		if headerLengths>>(first%64)&1 != 0 && c.isHeaderRow(b, row) {
			b.Advise(line, c.recurring())
		}
		if len(nulls) > 0 {
			markNulls(b.Data, row, nulls)
		}
		b.Cells = b.Cells[:used+width]
		b.EndRow(line)
	}
	c.adviseOnTotal(b)
}

// rowUnlessOmitted is [scanner.row], but returns 0 for a row that is declared to be no data.
func (c chunk) rowUnlessOmitted(b *source.Batch, s *scanner, row []record.Cell) int {
	line, inFooter := s.line, c.footer >= 0 && s.pos >= c.footer
	n, matches := s.rowMatching(c.format.SkipMatching, row)
	switch {
	case inFooter && s.blank(row, n):
	case inFooter:
		b.Omit(line, grid.NoteFooter)
	case matches:
		b.Omit(line, grid.NoteMatching)
	default:
		return n
	}
	return 0
}

func (c chunk) noteOddities(b *source.Batch, s *scanner, start int, line int64) {
	written := s.since(start)
	if s.custom != nil && s.custom.bareCR && bytes.HasSuffix(written, []byte("\r\n")) {
		b.Note(line, noteBareCR)
	}
	if !s.stray {
		return
	}
	b.Note(line, noteStray)
	if advice := c.rowAdvice(written); advice != nil && advice != c.cause {
		b.Advise(line, *advice)
	}
}

// adviseOnTotal points out a total at the end of the file.
func (c chunk) adviseOnTotal(b *source.Batch) {
	last := len(b.Lines) - 1
	if !c.piece.Last || last < 0 || c.footer >= 0 || b.Width == 1 {
		return
	}
	if advice, ok := grid.TotalAdvice(b.Value(b.Row(last)[0]).String()); ok {
		b.Advise(b.Lines[last], advice)
	}
}

// Files that were joined may each have kept a byte-order mark.
const byteOrderMark = "\ufeff"

// watchForHeader prepares to notice a row that repeats the header.
func (r *reader) watchForHeader() {
	if len(r.written) == 0 {
		return
	}
	first := len(r.written[0])
	r.headerLengths = 1<<(first%64) | 1<<((first+len(byteOrderMark))%64)
	r.recurring = sync.OnceValue(func() source.Advice { return grid.RecurringAdvice(r.written, r.syntax.separator()) })
}

// isHeaderRow turns down nearly every row by one length.
func (r *reader) isHeaderRow(b *source.Batch, row []record.Cell) bool {
	last := row[len(row)-1]
	return (len(row) == 1 || int(last.End-last.Start) == len(r.written[len(row)-1])) && r.spellsHeader(b, row)
}

func (r *reader) spellsHeader(b *source.Batch, row []record.Cell) bool {
	for i, cell := range row {
		if string(bytes.TrimPrefix(b.Value(cell).Data, []byte(byteOrderMark))) != r.written[i] {
			return false
		}
	}
	return true
}

// fit deals with a row of n cells that may be blank or ragged, and reports
// whether to keep it.
func (c chunk) fit(b *source.Batch, s *scanner, row []record.Cell, n, start int, line int64) bool {
	width, stored := len(c.header.Columns), row[:min(n, len(row))]
	if s.blank(row, n) {
		// An export writes a row of nulls just as a spreadsheet writes a gap.
		switch declared := c.format.Dialect != "" || slices.Contains(c.format.Null, ""); {
		case n == width && declared:
		case width > 1:
			b.Note(line, noteBlank)
			return false
		default:
			b.Note(line, noteEmptyCell)
		}
	}
	harmless := n >= width && !s.spilled && empty(stored[width:])
	// Only a file's last chunk can end without a line break.
	cut := n < width && !s.more() && !strings.ContainsRune("\r\n", rune(b.Data[len(b.Data)-1]))
	if cut && c.format.Ragged != RaggedFail {
		b.Note(line, noteCut)
	}
	switch ragged := c.format.Ragged; {
	case harmless && n <= c.fields:
	case ragged == RaggedPad && harmless:
		b.Note(line, noteTrimmed)
	case ragged == RaggedPad && n < width:
		for i := n; i < width; i++ {
			row[i] = record.Cell{Tag: record.Text}
		}
		b.Note(line, notePadded)
	case ragged == RaggedSkip:
		b.Skip(line, noteSkipped)
		return false
	default:
		const footerBytes = 200
		last := c.piece.Last && len(b.Data)-s.pos < footerBytes && bytes.Count(s.data[min(s.pos, len(s.data)):], []byte{'\n'}) < 3
		b.Fail(line, raggedError{reader: c.reader, cells: n, lines: s.line - line, cut: cut, last: last, advice: c.rowAdvice(s.since(start))})
		return false
	}
	return true
}

func empty(cells []record.Cell) bool {
	return !slices.ContainsFunc(cells, func(c record.Cell) bool { return c.End > c.Start })
}

func checkRow(data []byte, row []record.Cell) error {
	for _, c := range row {
		if !utf8.Valid(data[c.Start:c.End]) {
			return text.ErrEncoding
		}
	}
	return text.CheckCells(row)
}

func markNulls(data []byte, row []record.Cell, nulls []string) {
	for i, c := range row {
		if c.Tag == quotedTag {
			row[i].Tag = record.Text
			continue
		}
		for _, null := range nulls {
			if string(data[c.Start:c.End]) == null {
				row[i] = record.Cell{Tag: record.Null}
			}
		}
	}
}
