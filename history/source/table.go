package source

import (
	"context"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// A Table is a [Source] of one dataset whose rows are Go values, in the order
// given. Each cell takes its tag from its own value:
//
//	nil, and a nil pointer, slice or map    Null
//	string                                  Text
//	[]byte, and an array of bytes           Bytes
//	bool                                    Bool
//	every integer type, *big.Int            Integer
//	float32, float64                        Float
//	json.Number                             Decimal
//	time.Time                               Instant
//	json.RawMessage, maps, other slices     Nested
//	record.Value                            its own
//
// A pointer stands for what it points to, a [database/sql/driver.Valuer] for
// its value, and a named type for its underlying one. A row with anything else,
// or with text that is not UTF-8, is reported as lost.
type Table struct {
	Columns []string
	// Key names the columns that identify a row, if any do.
	Key []string
	// Rows must not be modified while the table is read.
	Rows [][]any
	// Stream, if set, yields more rows after Rows, and may reuse its slice. An
	// error ends the dataset as read in part. A capture that is cancelled waits
	// for the next row, so a stream that can block should watch the context too.
	Stream iter.Seq2[[]any, error]
}

// Selection is empty: the whole table is read.
func (t Table) Selection() []string { return nil }

// Discover returns the one dataset, or refuses a table that has no columns or
// whose key is not among them.
func (t Table) Discover(context.Context) (*Inventory, error) {
	if len(t.Columns) == 0 {
		return nil, Refuse("the table has no columns")
	}
	for _, name := range t.Key {
		if !slices.Contains(t.Columns, name) {
			return nil, Refuse("the key %q is not among the table's columns", name)
		}
	}
	return &Inventory{Datasets: []Dataset{{Name: "table", Open: t.open}}}, nil
}

func (t Table) open(_ context.Context, opts ReadOptions) (Reader, error) {
	r := &tableReader{header: Header{Key: t.Key, Ordered: true}, rows: t.Rows, size: opts.Chunk()}
	for _, name := range t.Columns {
		r.header.Columns = append(r.header.Columns, record.Column{Name: name, Tag: record.Dynamic})
	}
	if t.Stream != nil {
		r.pull, r.stop = iter.Pull2(t.Stream)
	}
	return r, nil
}

type tableReader struct {
	header Header
	size   int
	rows   [][]any
	pull   func() ([]any, error, bool)
	stop   func()
	line   int64
	err    error // what to return once the rows before it are delivered
}

func (r *tableReader) Header() Header  { return r.header }
func (r *tableReader) Version() string { return "" }

func (r *tableReader) Close() error {
	if r.stop != nil {
		r.stop()
	}
	return nil
}

// Next converts the values itself, since a stream may reuse them.
func (r *tableReader) Next(ctx context.Context) (Chunk, error) {
	var chunk tableChunk
	b := &chunk.batch
	b.Reset(len(r.header.Columns))
	for cells := 0; r.err == nil && len(b.Data)+cells < r.size; cells += b.Width {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var row []any
		row, r.err = r.nextRow()
		if r.err != nil {
			break
		}
		r.line++
		if err := r.add(b, row); err != nil {
			b.Fail(r.line, err)
		} else {
			b.EndRow(r.line)
		}
	}
	if len(b.Lines)+len(b.Lost) == 0 {
		return nil, r.err
	}
	return &chunk, nil
}

func (r *tableReader) nextRow() ([]any, error) {
	if len(r.rows) > 0 {
		row := r.rows[0]
		r.rows = r.rows[1:]
		return row, nil
	}
	if r.pull == nil {
		return nil, io.EOF
	}
	switch row, err, ok := r.pull(); {
	case !ok:
		return nil, io.EOF
	case err != nil:
		// Wrapped, so that a stream's own io.EOF cannot pass for its end.
		return nil, fmt.Errorf("after row %d: %w", r.line, err)
	default:
		return row, nil
	}
}

func (r *tableReader) add(b *Batch, row []any) error {
	if len(row) != b.Width {
		return fmt.Errorf("the row has %d values for %d columns", len(row), b.Width)
	}
	start := len(b.Data)
	for i, v := range row {
		data, tag, err := appendGoValue(b.Data, v, 0)
		switch {
		case err != nil:
			return fmt.Errorf("column %q: %w", r.header.Columns[i].Name, err)
		case len(data)-len(b.Data) > record.MaxCellBytes:
			return fmt.Errorf("column %q: the value is over %d MiB", r.header.Columns[i].Name, record.MaxCellBytes>>20)
		case len(data)-start > record.MaxRowBytes:
			return fmt.Errorf("the row is over %d MiB", record.MaxRowBytes>>20)
		}
		b.Extend(tag, data)
	}
	return nil
}

type tableChunk struct{ batch Batch }

func (c *tableChunk) Decode(b *Batch) { *b = c.batch }
