package csv

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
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
)

type chunk struct {
	*reader
	piece text.Piece
}

func (c chunk) Decode(b *source.Batch) {
	c.piece.Give(b, c.origin)
	s, _ := c.scanners.Get().(*scanner)
	if s == nil {
		s = new(scanner)
	}
	defer c.scanners.Put(s)
	s.reset(c.dialect, b.Data, c.piece.Line)
	nulls := c.format.Null
	if len(nulls) > 0 {
		s.quoted = quotedTag
	}
	// Most chunks show at once that none of their rows needs checking.
	suspect := len(b.Data) > record.MaxCellBytes || !s.index.ValidUTF8(b.Data)

	width := len(c.header.Columns)
	for s.more() {
		line, used := s.line, len(b.Cells)
		if cap(b.Cells)-used < c.fields {
			b.Cells = slices.Grow(b.Cells, c.fields)
		}
		row := b.Cells[used : used+c.fields]
		n := s.row(row)
		if (n != width || row[0].Start == row[0].End) && !c.fit(b, s, row, n, line) {
			continue
		}
		row = row[:width]
		if suspect {
			if err := checkRow(b.Data, row); err != nil {
				b.Fail(line, err)
				continue
			}
		}
		if s.stray {
			b.Note(line, noteStray)
		}
		if len(nulls) > 0 {
			markNulls(b.Data, row, nulls)
		}
		b.Cells = b.Cells[:used+width]
		b.EndRow(line)
	}
}

// fit deals with a row of n cells that may be blank or ragged, and reports
// whether to keep it.
func (r *reader) fit(b *source.Batch, s *scanner, row []record.Cell, n int, line int64) bool {
	width, stored := len(r.header.Columns), row[:min(n, len(row))]
	if !s.spilled && empty(stored) || n == 1 && len(bytes.Trim(b.Value(row[0]).Data, " \t")) == 0 {
		// An export writes a row of nulls just as a spreadsheet writes a gap.
		switch declared := slices.Contains(r.format.Null, ""); {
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
	if cut && r.format.Ragged != RaggedFail {
		b.Note(line, noteCut)
	}
	switch ragged := r.format.Ragged; {
	case harmless && n <= r.fields:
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
		b.Fail(line, raggedError{cells: n, width: width, fields: r.fields, lines: s.line - line, doubtHeader: r.doubtHeader, cut: cut})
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

// A raggedError is formatted late, as only the first few of many are shown.
type raggedError struct {
	cells, width, fields int
	lines                int64
	doubtHeader, cut     bool
}

func (e raggedError) Error() string {
	msg := fmt.Sprintf("the row has %s where the table has %d: ", count(e.cells, "cell"), e.width)
	switch {
	case e.cut:
		msg += "the file ends within it, and was probably cut off; only if the file is whole, use --ragged pad or --ragged skip"
	case e.cells < e.width:
		msg += "--ragged pad fills such rows and --ragged skip leaves them out"
	case e.cells <= e.fields:
		msg = "the row has data in a column with no name, which the first rows leave empty: name it in the header, or use --ragged skip"
	case e.width == 1:
		msg += "name another --delimiter, or leave such rows out with --ragged skip"
	default:
		msg += "--ragged skip leaves such rows out"
	}
	if e.lines > 1 {
		msg += fmt.Sprintf("; quotes join %d lines here, so if they are ordinary text use --no-quotes", e.lines)
	}
	if e.doubtHeader {
		msg += "; if the header is further down, use --skip-rows"
	}
	return msg
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
