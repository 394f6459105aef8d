package csv

import (
	"bytes"
	"context"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/text"
)

func (d syntax) grammar() text.Grammar {
	return text.Grammar{Cut: d.cut, Guess: d.guess, Whole: d.endsRow, StartFrom: d.startFrom}
}

// guess returns the first line that is certainly a row: the next undoubled quote
// does not end a cell, so the line is within none. Failing that, it returns one
// that no such quote follows in the window.
func (d syntax) guess(window []byte) int {
	lines := window[:bytes.LastIndexByte(window, '\n')+1]
	if d.custom != nil || !d.quotes {
		return len(lines)
	}
	for from := 0; from < len(lines); {
		line := from + bytes.IndexByte(lines[from:], '\n') + 1
		quote := closing(lines, line-1)
		if quote < 0 || !d.ends(lines, quote+1) {
			return line
		}
		from = quote + 1
	}
	return 0
}

func (d syntax) endsRow(data []byte) bool {
	n, _ := d.cut(data, false) // only final data can fail
	return n == len(data)
}

// startFrom returns the first start of a row at or after at, in whole rows. It hops
// from quote to quote, and looks between them for a line feed.
func (d syntax) startFrom(rows []byte, at int) int {
	for i := 0; i < len(rows); {
		open := len(rows)
		if n := bytes.IndexByte(rows[i:], '"'); n >= 0 && d.quotes {
			open = i + n
		}
		if from := max(i, at-1); from < open {
			if n := bytes.IndexByte(rows[from:open], '\n'); n >= 0 {
				return from + n + 1
			}
		}
		if open == len(rows) {
			break
		}
		// In whole rows, a quote that is not closed is text.
		i = max(d.pass(rows, open), open+1)
	}
	return len(rows)
}

// TakeShare declines where a row cannot be told from its middle, and where only the
// end of the file shows which rows are data.
func (r *reader) TakeShare(share source.Share) bool {
	return r.syntax.custom == nil && r.format.SkipFooter == 0 && r.in.TakeShare(share, r.size, r.syntax.landmark)
}

func (r *reader) LinesBefore(ctx context.Context) (int64, error) { return r.in.LinesBefore(ctx) }
func (r *reader) Span() byterange.Span                           { return r.in.Span() }

// landmark is a [text.Landmark]. It tries the first line at the offset, and then
// lines ever further back.
func (d syntax) landmark(ctx context.Context, file *byterange.File, floor, offset int64) (int64, error) {
	doubtful := file.Data.Size() + 1
	for back := int64(1); offset-back > floor; back += back/4 + 16 {
		line, err := nextLine(ctx, file, offset-back)
		if err != nil {
			return 0, err
		}
		if line < 0 {
			break
		}
		inside, err := d.mayBeQuoted(ctx, file, line, doubtful)
		if err != nil || !inside {
			return line, err
		}
		doubtful = line
	}
	return floor, nil
}

// nextLine returns the offset after the first line feed from an offset on, or -1.
func nextLine(ctx context.Context, file *byterange.File, offset int64) (int64, error) {
	for block, err := range text.Blocks(ctx, file, offset, min(file.Data.Size(), offset+record.MaxRowBytes)) {
		if err != nil {
			return 0, err
		}
		if n := bytes.IndexByte(block, '\n'); n >= 0 {
			return offset + int64(n) + 1, nil
		}
		offset += int64(len(block))
	}
	return -1, nil
}

// mayBeQuoted reports whether a line could be within a quoted cell. That takes an
// undoubled quote that ends a cell, as the next one and within the longest row. If a
// cell is left open for longer, the part in whose share it starts reports that. A later
// line, doubtful, is known to be such a one.
func (d syntax) mayBeQuoted(ctx context.Context, file *byterange.File, line, doubtful int64) (bool, error) {
	if !d.quotes {
		return false, nil
	}
	// A quote is judged by the two bytes after it, so the end of each block is kept.
	const after = 2
	data := []byte{'"'}
	end := min(file.Data.Size(), line+record.MaxRowBytes, doubtful)
	for block, err := range text.Blocks(ctx, file, line, end) {
		if err != nil {
			return false, err
		}
		data = append(data, block...)
		quote := closing(data, 0)
		switch {
		case quote < 0:
			data = data[:1]
		case quote+after < len(data):
			return d.ends(data, quote+1), nil
		default:
			data = append(data[:1], data[quote:]...)
		}
	}
	return len(data) > 1 || end == doubtful, nil
}
