package csv

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/grid"
	"github.com/pipewhy/pwhist/history/source/internal/text"
)

// sampleBytes is how much text the syntax is judged by, unless that holds too few rows.
const sampleBytes = 64 << 10

// open settles the syntax and the columns, and stops before the first data row.
func (r *reader) open(ctx context.Context) (err error) {
	if r.in, err = text.Open(ctx, r.stream, r.stream.Unchanged, r.format.Encoding); err != nil {
		return err
	}
	r.header = source.Header{Ordered: true, WellFormed: true, Spelling: r.format.spelling(), Notes: r.in.Notes}
	if err := r.preamble(ctx); err != nil {
		return err
	}
	sample, _, err := r.in.Peek(ctx, sampleBytes)
	if err != nil {
		return err
	}
	r.adviseOnSyntax(sample)
	l, err := r.detect(ctx)
	if err == nil {
		defer l.release()
		err = r.name(l)
	}
	if err != nil && r.cause != nil {
		return fmt.Errorf("%w; %w", err, *r.cause)
	} else if err != nil {
		return err
	}
	r.syntax, r.mostRagged = l.syntax, l.mostRagged()
	r.watchForHeader()
	r.adviseOnDeclared(l)
	r.adviseOnHeader(l)
	if r.format.Ragged == RaggedPad {
		r.size = text.SparseChunk(r.size, r.fields)
	}
	if !r.format.NoHeader {
		r.in.Discard(l.marksOf(l.Rows[l.Header]).end)
	}
	return nil
}

func (r *reader) note(format string, args ...any) {
	r.header.Notes = append(r.header.Notes, fmt.Sprintf(format, args...))
}

// detect widens the sample until it has a first row and, if it can, some below.
func (r *reader) detect(ctx context.Context) (*layout, error) {
	for size := sampleBytes; ; size *= 4 {
		data, final, err := r.in.Peek(ctx, size)
		if err != nil {
			return nil, err
		}
		layouts, err := r.layouts(data, final)
		enough := len(layouts) > 0 && (len(layouts[0].Rows) > 2 || size >= 16*sampleBytes)
		switch {
		case !enough && !final && size < record.MaxRowBytes:
			continue
		case len(layouts) > 0:
			return r.choose(layouts)
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", r.in.Line(), err)
		case !final:
			return nil, source.Refuse("found no first row: %w", text.ErrLongRow)
		case len(data) == 0 && r.in.Line() == 1:
			return nil, text.ErrEmpty
		}
		return nil, errors.New("the file is empty but for blank or skipped lines")
	}
}

// name makes the columns.
func (r *reader) name(l *layout) error {
	head := l.Rows[l.Header]
	if head.Cells > record.MaxColumns {
		return source.Refuse("line %d has %d columns, and the limit is %d", head.Line, head.Cells, record.MaxColumns)
	}
	var (
		names []string
		err   error
	)
	switch {
	case len(r.format.Names) > 0:
		names, err = r.declaredNames(l)
	case r.format.NoHeader:
		names, _ = grid.Names(make([]string, head.Cells))
		r.fields = head.Cells
	default:
		names, err = r.headerNames(l)
	}
	for _, name := range names {
		r.header.Columns = append(r.header.Columns, record.Column{Name: name, Tag: record.Text})
	}
	return err
}

func (r *reader) declaredNames(l *layout) ([]string, error) {
	names := r.format.Names
	r.written, r.fields = names, len(names)
	fits := func(row grid.Row) bool { return row.Cells == len(names) }
	if !slices.ContainsFunc(l.Rows, fits) && r.format.Ragged != RaggedPad {
		return nil, source.Refuse("--names gives %s, and line %d has %s", count(len(names), "name"), l.Rows[0].Line, count(l.Rows[0].Cells, "cell"))
	}
	return names, nil
}

func (r *reader) headerNames(l *layout) ([]string, error) {
	head := l.Rows[l.Header]
	r.written = detach(head.Text[:l.Width()])
	r.fields = min(l.Fields(), record.MaxColumns)
	for _, name := range r.written {
		switch {
		case strings.Contains(name, "\x00"):
			return nil, source.Refuse("the header on line %d has NUL bytes: the file is not text, or needs --encoding", head.Line)
		case !utf8.ValidString(name):
			return nil, source.Refuse("the header on line %d: %w", head.Line, text.ErrEncoding)
		}
	}
	switch above := count(int(head.Line-r.in.Line()), "line"); {
	case l.Header > 0:
		r.note("skipped %s of titles above the header on line %d; --skip-rows overrides this", above, head.Line)
	case head.Line == r.in.Line():
	case l.pattern != nil:
		r.note("skipped %s above the header on line %d", above, head.Line)
	default:
		r.note("skipped %s with nothing in them above the header on line %d", above, head.Line)
	}
	if extra := r.fields - len(r.written); extra > 0 {
		r.note("ignored %s at the end of each row", count(extra, "empty column"))
	}
	names, notes := grid.Names(r.written)
	r.header.Notes = append(r.header.Notes, notes...)
	return names, nil
}
