package csv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/text"
)

// sampleBytes is how much text the dialect is judged by, unless that holds too few rows.
const sampleBytes = 64 << 10

// open settles the dialect and the columns, and stops before the first data row.
func (r *reader) open(ctx context.Context) (err error) {
	if r.in, err = text.Open(ctx, r.stream, r.stream.Unchanged, r.format.Encoding); err != nil {
		return err
	}
	r.header = source.Header{Ordered: true, WellFormed: true, Spelling: r.format.spelling(), Notes: r.in.Notes}
	if err := r.preamble(ctx); err != nil {
		return err
	}
	l, err := r.detect(ctx)
	if err != nil {
		return err
	}
	if err := r.name(l); err != nil {
		return err
	}
	r.dialect, r.doubtHeader = l.dialect, l.fit() < 0.5 && r.format.SkipRows == nil
	if r.format.Ragged == RaggedPad {
		r.size = text.SparseChunk(r.size, r.fields)
	}
	if !r.format.NoHeader {
		r.in.Discard(l.rows[l.header].end)
	}
	return nil
}

func (r *reader) note(format string, args ...any) {
	r.header.Notes = append(r.header.Notes, fmt.Sprintf(format, args...))
}

// preamble deals with CR line endings, Excel's sep= line and SkipRows.
func (r *reader) preamble(ctx context.Context) error {
	data, final, err := r.in.Peek(ctx, sampleBytes)
	if err != nil {
		return err
	}
	if endsInCR(data, final) {
		r.note("detected CR line endings")
		r.in.Filter(toLF{})
		if data, _, err = r.in.Peek(ctx, sampleBytes); err != nil {
			return err
		}
	}
	first, _, ended := bytes.Cut(data, []byte{'\n'})
	if d, ok := sepLine(string(first)); ok && ended {
		r.note("skipped the sep= line, which names the delimiter %q", d)
		r.in.Discard(len(first) + 1)
		if r.format.Delimiter == 0 {
			r.format.Delimiter = d
		}
	}
	if r.format.SkipRows == nil || *r.format.SkipRows == 0 {
		return nil
	}
	skip := *r.format.SkipRows
	for r.in.Line() <= int64(skip) {
		if data, _, err = r.in.Peek(ctx, 4096); err != nil {
			return err
		}
		if len(data) == 0 {
			return fmt.Errorf("the file ends within the %s of --skip-rows", count(skip, "line"))
		}
		if i := bytes.IndexByte(data, '\n'); i >= 0 {
			data = data[:i+1]
		}
		r.in.Discard(len(data))
	}
	r.note("skipped the first %s, as --skip-rows says", count(skip, "line"))
	return nil
}

// sepLine reads "sep=;", which may be quoted, or padded with its delimiter.
func sepLine(line string) (rune, bool) {
	line = strings.ReplaceAll(strings.TrimSuffix(line, "\r"), `"`, "")
	if len(line) < 5 || !strings.EqualFold(line[:4], "sep=") {
		return 0, false
	}
	d := rune(line[4])
	return d, validDelimiter(d) && strings.Trim(line[5:], line[4:5]) == ""
}

// detect widens the sample until it has a first row and, if it can, some below.
func (r *reader) detect(ctx context.Context) (*layout, error) {
	for size := sampleBytes; ; size *= 4 {
		data, final, err := r.in.Peek(ctx, size)
		if err != nil {
			return nil, err
		}
		layouts, err := r.layouts(data, final)
		enough := len(layouts) > 0 && (len(layouts[0].rows) > 2 || size >= 16*sampleBytes)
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
	head := l.rows[l.header]
	if head.cells > record.MaxColumns {
		return source.Refuse("line %d has %d columns, and the limit is %d", head.line, head.cells, record.MaxColumns)
	}
	names := make([]string, head.cells)
	r.fields = head.cells
	if !r.format.NoHeader {
		r.fields = min(l.fields(), record.MaxColumns)
		names = head.text[:l.width()]
		r.noteHeader(l, names)
	}
	taken := make(map[string]bool, len(names))
	for _, name := range names {
		switch {
		case strings.Contains(name, "\x00"):
			return source.Refuse("the header on line %d has NUL bytes: the file is not text, or needs --encoding", head.line)
		case !utf8.ValidString(name):
			return source.Refuse("the header on line %d: %w", head.line, text.ErrEncoding)
		case taken[name] && !blank(name):
			return source.Refuse("the header on line %d has the column %q twice: rename one, "+
				"or use --skip-rows or --no-header if that line is not the header", head.line, name)
		}
		taken[name] = true
	}
	for i, name := range names {
		if blank(name) {
			for name = "column_" + strconv.Itoa(i+1); taken[name]; {
				name += "_"
			}
			if !r.format.NoHeader {
				r.note("column %d has no name, and is read as %s", i+1, name)
			}
		}
		r.header.Columns = append(r.header.Columns, record.Column{Name: name, Tag: record.Text})
	}
	return nil
}

func (r *reader) noteHeader(l *layout, names []string) {
	line := l.rows[l.header].line
	switch above := count(int(line-r.in.Line()), "line"); {
	case l.header > 0:
		r.note("skipped %s of titles above the header on line %d; --skip-rows overrides this", above, line)
	case line > r.in.Line():
		r.note("skipped %s with nothing in them above the header on line %d", above, line)
	}
	if extra := r.fields - len(names); extra > 0 {
		r.note("ignored %s at the end of each row", count(extra, "empty column"))
	}
	if numeric(names[0]) {
		r.note("read line %d as the header, though it starts with a number; if it is data, use --no-header", line)
	}
}
