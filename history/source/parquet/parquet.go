// Package parquet reads Apache Parquet files as tables. Every type is either
// given an exact value or refused, and a damaged page loses only its row group.
//
// Give [Format] to package files or s3.
package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/ahead"
	"github.com/pipewhy/pwhist/history/source/internal/coltype"
)

// Format is the [source.Format] of Parquet files. Shares divide a file by row group.
type Format struct{}

// Dataset returns the table in obj.
func (Format) Dataset(obj source.Object) source.Dataset {
	return source.Dataset{Split: source.ByShare, Open: func(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
		stream, err := obj.Open(ctx)
		if err != nil {
			return nil, err
		}
		r := &reader{name: obj.Name(), stream: stream, opts: opts, ticket: ahead.From(ctx), memory: budget{limit: opts.Held()}}
		if p, ok := obj.(coltype.Projected); ok {
			r.projection = p.Projection()
		}
		if err := guard(r.open); err != nil {
			return nil, errors.Join(err, stream.Close())
		}
		return r, nil
	}}
}

type reader struct {
	name   string
	stream source.Stream
	opts   source.ReadOptions
	file   io.ReaderAt
	footer *footer
	ticket *ahead.Ticket
	schema *schema
	codecs codecs
	leaves []leafReader
	memory budget
	// readSize is how much of a column to read at once.
	readSize int
	// cores is how many the lookahead may use, if there is to be one. That is nil until it is needed.
	cores     int
	lookahead *lookahead
	// projection is set for a file of a table that keeps its schema elsewhere.
	projection *coltype.Projection

	group    int   // the next row group
	row, end int64 // the rows passed so far, and at the end of the current group
}

func (r *reader) open() error {
	file, err := r.stream.Random(r.opts.TempDir)
	if err != nil {
		return err
	}
	r.file = concurrent(r.stream, file)
	if r.footer, err = readFooter(file, r.opts, r.ticket); err != nil {
		return err
	}
	if r.schema, err = newSchema(r.footer.Schema); err != nil {
		return err
	}
	if err := r.footer.check(r.schema.leaves); err != nil {
		return err
	}
	if r.projection != nil {
		if err := r.schema.project(r.projection); err != nil {
			return err
		}
	}
	// Long reads spare a remote file round trips, but all columns are open at once.
	r.readSize = min(max(int(min(16<<20, r.memory.limit/12))/len(r.schema.leaves), 1<<10), 1<<20)
	r.leaves = make([]leafReader, len(r.schema.leaves))
	for i, l := range r.schema.leaves {
		in := window{file: r.file, memory: &r.memory, ahead: r.readSize}
		r.leaves[i].pages = pageReader{decoder: decoder{leaf: l, codecs: &r.codecs}, memory: &r.memory, in: in}
	}
	if err := r.checkMemory(); err != nil {
		return err
	}
	r.planLookahead()
	return nil
}

func (r *reader) Header() source.Header {
	h := source.Header{Ordered: true, WellFormed: true}
	if r.projection != nil {
		for _, f := range r.projection.Fields {
			h.Columns = append(h.Columns, f.Column())
		}
		return h
	}
	for _, n := range r.schema.columns {
		h.Columns = append(h.Columns, record.Column{Name: n.name, Tag: n.tag(), Native: n.native()})
	}
	return h
}

// OnlyNulls reports whether the footer says that a column has no value. A table
// of many parts then does not go by its type.
func (r *reader) OnlyNulls(column int) bool {
	n := r.schema.columns[column]
	if n.shape == scalarShape && n.leaf.untyped {
		return true
	}
	for _, g := range r.footer.RowGroups {
		if g.NumRows > 0 && (n.shape != scalarShape || g.Columns[n.from].MetaData.Statistics.NullCount != g.NumRows) {
			return false
		}
	}
	return true
}

// Version adds the stream's stamp, if it has one, because an edit that keeps
// every size and extreme leaves the footer as it was.
func (r *reader) Version() string {
	if s, ok := r.stream.(interface{ Stamp() string }); ok {
		return r.footer.digest + " " + s.Stamp()
	}
	return r.footer.digest
}

func (r *reader) Close() error {
	r.letGo()
	r.codecs.close()
	return r.stream.Close()
}

// letGo gives up the pages, which chunks may still share.
func (r *reader) letGo() {
	r.stopLookahead()
	for i := range r.leaves {
		r.leaves[i].dropPage()
		r.leaves[i].pages.dropDictionary()
	}
	r.leaves = nil
}

func (r *reader) Next(ctx context.Context) (source.Chunk, error) {
	if err := ctx.Err(); err != nil {
		r.stopLookahead() // since the stream may now be closed
		return nil, err
	}
	for r.row == r.end {
		if r.group == len(r.footer.RowGroups) {
			return nil, r.finish()
		}
		r.enter(&r.footer.RowGroups[r.group])
	}
	c := newChunk(r.name, r.schema, r.row+1)
	err := guard(func() error { return r.fill(c) })
	r.memory.filling = false
	r.memory.pinned = 0
	if err != nil {
		r.stopLookahead()
		c.letGo()
	}
	if over, ok := errors.AsType[overBudget](err); ok {
		return nil, r.tooLarge(max(int64(over), r.firstPages(&r.footer.RowGroups[r.group-1])))
	}
	if _, unreachable := errors.AsType[readError](err); unreachable {
		return nil, cmp.Or(r.stream.Unchanged(), err)
	}
	if err != nil {
		r.row = r.end
		return lostRows{name: r.name, first: c.first, err: fmt.Errorf("rows %d to %d cannot be read: %w", c.first, r.end, err)}, nil
	}
	r.row += int64(c.rows)
	r.memory.handOut(c)
	return c, nil
}

// enter starts a row group, or passes over one of another share.
func (r *reader) enter(g *rowGroup) {
	r.end += g.NumRows
	if !r.opts.Share.Owns(r.group) || g.NumRows == 0 {
		r.row = r.end
		r.group++
		return
	}
	tracks := r.tracks()
	r.group++
	for i := range r.leaves {
		r.leaves[i].start(&g.Columns[i].MetaData, tracks[i])
	}
}

// fill gives c the next rows of the group. It takes them in steps so small that
// even the longest values of the current pages cannot overshoot by much. Steps
// that are sure to be taken are taken as one.
func (r *reader) fill(c *chunk) error {
	const stepRows = 256
	target := min(r.opts.Chunk(), record.MaxRowBytes)
	left := r.end - r.row
	for c.cost < target && left > 0 {
		if c.rows > 0 && r.atEndOfLargePages() {
			break // so that no chunk needs both the old page and the new
		}
		inPages := int(min(left, maxPageValues))
		worst := 0
		for i := range r.leaves {
			l := &r.leaves[i]
			if err := l.ready(); err != nil {
				return l.fault(err)
			}
			inPages = min(inPages, l.rows)
			worst += l.page.worstRow
		}
		step := max(min(stepRows, inPages, target/worst), 1)
		if step == stepRows {
			// A value's length adds at most a quarter to its worst cost.
			sure := (target-c.cost-1)/(stepRows*(worst+worst/4+1)) + 1
			step *= min(sure, inPages/stepRows)
		}
		r.memory.filling = true
		for i := range r.leaves {
			n, err := r.leaves[i].take(step, &c.spans[i])
			c.cost += n
			if err == nil && c.cost > maxChunkBytes {
				err = errRowSize
			}
			if err != nil {
				return r.leaves[i].fault(err)
			}
		}
		c.rows, left = c.rows+step, left-int64(step)
	}
	for i := 0; left == 0 && i < len(r.leaves); i++ {
		if l := &r.leaves[i]; !l.exhausted() {
			return l.fault(errors.New("it has more rows than the footer says"))
		}
	}
	return nil
}

// atEndOfLargePages does not go by the budget, since every machine must cut the same chunks.
func (r *reader) atEndOfLargePages() bool {
	const large = 8 << 20
	var (
		size  int64
		ended bool
	)
	for i := range r.leaves {
		size += r.leaves[i].pages.pageBytes
		ended = ended || r.leaves[i].atPageEnd()
	}
	return ended && size > large
}

func (r *reader) finish() error {
	r.letGo() // their buffers need not wait for Close
	if err := r.stream.Unchanged(); err != nil {
		return err
	}
	if r.row != r.footer.NumRows {
		return fmt.Errorf("its row groups hold %d rows, but its footer says %d", r.row, r.footer.NumRows)
	}
	return io.EOF
}

// guard turns a panic into an error, since the decoders trust their input more
// than a damaged file deserves.
func guard(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the file is damaged: %v", p)
		}
	}()
	return f()
}
