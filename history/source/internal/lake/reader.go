package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/builtin"
	"github.com/pipewhy/pwhist/history/internal/direct"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/ahead"
	"github.com/pipewhy/pwhist/history/source/internal/coltype"
	"github.com/pipewhy/pwhist/history/source/parquet"
)

// A reader reads its share of a table's files in turn. A file that cannot be read
// is a loss, and the others are still read.
type reader struct {
	ctx     context.Context // of Open, because a file's stream outlives a call to Next
	table   *Table
	opts    source.ReadOptions
	files   []File
	queue   ahead.Queue[source.Reader]
	next    int
	current *openFile
	// increment is set if files has only those that came.
	increment *source.Increment
}

func (t *Table) read(ctx context.Context, files []File, opts source.ReadOptions) *reader {
	r := &reader{ctx: ctx, table: t, files: files, opts: opts}
	r.queue = ahead.Queue[source.Reader]{
		Count: len(files), Open: r.openRows, Limit: opts.Held() / 4,
		Early:   func(i int) bool { return opts.Share.Owns(i) && builtin.Is(files[i].FS) },
		Discard: func(rows source.Reader) { _ = rows.Close() }, // it was only read
	}
	return r
}

func (r *reader) Header() source.Header {
	h := r.table.header()
	h.Increment = r.increment
	return h
}

func (r *reader) Version() string { return r.table.stamp() }

// Close may come while chunks are in use: those of a Parquet file hold their own pages.
func (r *reader) Close() error {
	r.queue.Close()
	return r.closeFile()
}

func (r *reader) closeFile() error {
	if r.current == nil {
		return nil
	}
	err := r.current.rows.Close()
	r.current = nil
	return err
}

func (r *reader) Next(ctx context.Context) (source.Chunk, error) {
	for {
		chunk, err := r.nextOfFile(ctx)
		if err == nil {
			return chunk, nil
		}
		_ = r.closeFile() // it was only read
		if ended := cmp.Or(ctx.Err(), r.ctx.Err()); ended != nil {
			return nil, ended
		}
		if !errors.Is(err, io.EOF) {
			return lostFile{name: r.files[r.next-1].Name(), err: err}, nil
		}
		if r.next == len(r.files) {
			return nil, io.EOF
		}
	}
}

// nextOfFile opens the next file if none is open. It returns io.EOF at the end of a file.
func (r *reader) nextOfFile(ctx context.Context) (source.Chunk, error) {
	if r.current == nil {
		if r.next == len(r.files) {
			return nil, io.EOF
		}
		i := r.next
		r.next++
		if !r.opts.Share.Owns(i) {
			return nil, io.EOF
		}
		var err error
		r.current, err = r.open(i)
		if errors.Is(err, io.EOF) { // which must not pass for the end of its rows
			return nil, errors.New(err.Error())
		}
		if err != nil {
			return nil, err
		}
	}
	chunk, err := r.current.rows.Next(ctx)
	if err != nil {
		return nil, err
	}
	return fileChunk{openFile: r.current, inner: chunk}, nil
}

type openFile struct {
	rows    source.Reader
	deleted Deleted
	// extra counts the columns that follow the table's.
	extra int
}

func (r *reader) open(i int) (*openFile, error) {
	f := &r.files[i]
	file := &openFile{extra: len(f.Extra)}
	var err error
	if f.Deletes != nil {
		file.deleted, err = f.Deletes(r.ctx, r.wholeFile())
		if err != nil {
			return nil, fmt.Errorf("its deleted rows are not known: %w", err)
		}
	}
	file.rows, err = r.queue.Take(r.ctx, i)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (r *reader) openRows(ctx context.Context, i int) (source.Reader, error) {
	f := &r.files[i]
	projection := coltype.Projection{Fields: slices.Concat(r.table.Fields, f.Extra), ByID: r.table.ByID, Constants: f.Partition}
	return openParquet(ctx, f.Location, projection, r.wholeFile())
}

// wholeFile returns the options for one file, since shares divide a table by its files.
func (r *reader) wholeFile() source.ReadOptions {
	opts := r.opts
	opts.Share = source.Share{}
	return opts
}

type projected struct {
	Location
	projection coltype.Projection
}

func (p *projected) Projection() *coltype.Projection { return &p.projection }

func openParquet(ctx context.Context, file Location, p coltype.Projection, opts source.ReadOptions) (source.Reader, error) {
	return parquet.Format{}.Dataset(&projected{Location: file, projection: p}).Open(ctx, opts)
}

type fileChunk struct {
	*openFile
	inner source.Chunk
}

func (c fileChunk) Decode(b *source.Batch) {
	width := b.Width
	stored := width + c.extra
	b.Width = stored
	c.inner.Decode(b)
	b.Width = width
	if c.asIs() {
		return
	}
	cells := b.Cells
	lines := b.Lines
	lost := b.Lost
	b.Cells = cells[:0]
	b.Lines = lines[:0]
	b.Lost = nil
	values := make([]record.Value, stored)
	for i, line := range lines {
		for ; len(lost) > 0 && lost[0].Before <= i; lost = lost[1:] {
			b.Fail(lost[0].Line, lost[0].Err)
		}
		row := cells[i*stored : (i+1)*stored]
		if c.deleted.Positions != nil && c.deleted.Positions.Contains(uint64(line-1)) {
			continue
		}
		if c.deleted.Match != nil && c.deleted.Match(valuesOf(b, row, values)) {
			continue
		}
		b.Cells = append(b.Cells, row[:width]...)
		b.EndRow(line)
	}
	for _, loss := range lost {
		b.Fail(loss.Line, loss.Err)
	}
}

// asIs reports whether the file's rows are the table's.
func (f *openFile) asIs() bool {
	return f.extra == 0 && f.deleted.Positions == nil && f.deleted.Match == nil
}

func (c fileChunk) Inner() (source.Chunk, []direct.Column) {
	if !c.asIs() {
		return nil, nil
	}
	return c.inner, nil
}

func (fileChunk) Finish(*source.Batch) {}

func valuesOf(b *source.Batch, row []record.Cell, into []record.Value) []record.Value {
	for i, cell := range row {
		into[i] = b.Value(cell)
	}
	return into
}

// A lostFile is the chunk for what is left of a file that cannot be read.
type lostFile struct {
	name string
	err  error
}

func (l lostFile) Decode(b *source.Batch) {
	b.Origin = l.name
	b.Fail(0, naming(l.name, l.err))
}

func naming(file string, err error) error {
	if strings.Contains(err.Error(), file) {
		return err
	}
	return fmt.Errorf("%s: %w", file, err)
}

// Scan calls visit with each row of a Parquet file that belongs to a log, such as
// a checkpoint or a list of deletes. A row is valid only during the call, and
// one that cannot be read is an error.
func Scan(ctx context.Context, file Location, p coltype.Projection, opts source.ReadOptions, visit func(row []record.Value) error) error {
	opts.Share = source.Share{}
	rows, err := openParquet(ctx, file, p, opts)
	if err != nil {
		return naming(file.Name(), err)
	}
	defer func() { _ = rows.Close() }() // it was only read
	var b source.Batch
	values := make([]record.Value, len(p.Fields))
	for {
		chunk, err := rows.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return naming(file.Name(), err)
		}
		b.Reset(len(p.Fields))
		chunk.Decode(&b)
		if len(b.Lost) > 0 {
			return naming(file.Name(), b.Lost[0].Err)
		}
		for i := range b.Lines {
			if err := visit(valuesOf(&b, b.Row(i), values)); err != nil {
				return naming(file.Name(), err)
			}
		}
	}
}
