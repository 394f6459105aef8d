// Package sqldb reads the result of a query on a caller's own *sql.DB, whatever
// its driver. It links no driver itself.
//
// It knows less than the packages postgres, mysql and sqlite: it finds no key,
// leaves the session's settings alone, and runs the query as it is given.
package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/database"
)

// Query returns a source of one dataset, the result of a query. The query and
// its arguments are the source's selection, so they must hold no secret, and
// other arguments make another scope. The rows are ordered if the query has an
// ORDER BY of its own.
//
// Each value is converted as in a [source.Table], after the column's type has
// told text, decimals, dates, zoneless timestamps, UUIDs and JSON apart.
func Query(db *sql.DB, query string, args ...any) source.Source {
	return &result{db: db, query: query, args: args}
}

type result struct {
	db    *sql.DB
	query string
	args  []any
}

func (q *result) Selection() []string {
	selection := []string{"query=" + strings.TrimSpace(q.query)}
	for i, arg := range q.args {
		name := fmt.Sprint(i + 1)
		if named, ok := arg.(sql.NamedArg); ok {
			name, arg = named.Name, named.Value
		}
		selection = append(selection, "argument="+name+":"+spell(arg))
	}
	return selection
}

// spell writes an argument by its value, never by its address.
func spell(arg any) string {
	if value, err := driver.DefaultParameterConverter.ConvertValue(arg); err == nil {
		arg = value
	}
	switch v := arg.(type) {
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case string, []byte:
		return fmt.Sprintf("%q", v)
	}
	if text, err := json.Marshal(arg); err == nil {
		return string(text)
	}
	return fmt.Sprint(arg)
}

func (q *result) Discover(context.Context) (*source.Inventory, error) {
	if q.db == nil {
		return nil, source.Refuse("the query has no database")
	}
	return &source.Inventory{Datasets: []source.Dataset{{Name: "query", Open: q.open}}}, nil
}

func (q *result) open(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
	cursor, err := database.Start(ctx, func(ctx context.Context) (*sql.Rows, error) {
		return q.db.QueryContext(ctx, q.query, q.args...)
	})
	if err != nil {
		return nil, withhold(err)
	}
	r := &reader{cursor: cursor, ordered: opts.Ordered && database.Sorted(q.query)}
	if r.Reader, err = openTable(ctx, cursor, opts); err != nil {
		return nil, errors.Join(err, cursor.Close())
	}
	return r, nil
}

func openTable(ctx context.Context, cursor *database.Cursor, opts source.ReadOptions) (source.Reader, error) {
	types, err := cursor.ColumnTypes()
	if err != nil {
		return nil, err
	}
	var table source.Table
	row, targets := make([]any, len(types)), make([]any, len(types))
	for i, t := range types {
		table.Columns = append(table.Columns, t.Name())
		targets[i] = &cell{tag: declaredTag(t.DatabaseTypeName()), value: &row[i]}
	}
	table.Stream = func(yield func([]any, error) bool) {
		for cursor.Next() {
			if err := cursor.Scan(targets...); !yield(row, withhold(err)) {
				return
			}
		}
		if err := cursor.Err(); err != nil {
			yield(nil, withhold(err))
		}
	}
	inventory, err := table.Discover(ctx)
	if err != nil {
		return nil, err
	}
	return inventory.Datasets[0].Open(ctx, opts)
}

type reader struct {
	source.Reader
	cursor  *database.Cursor
	ordered bool
	ended   bool
}

func (r *reader) Header() source.Header {
	header := r.Reader.Header()
	header.Ordered = r.ordered
	return header
}

func (r *reader) Next(ctx context.Context) (source.Chunk, error) {
	defer context.AfterFunc(ctx, r.cursor.Cancel)()
	chunk, err := r.Reader.Next(ctx)
	r.ended = errors.Is(err, io.EOF)
	return chunk, database.Blame(ctx, err)
}

func (r *reader) Close() error {
	if !r.ended {
		r.cursor.Cancel() // or the driver would wait for the remaining rows
	}
	_ = r.cursor.Close() // Next has reported any error that concerns rows which were asked for
	return r.Reader.Close()
}

// A driverError keeps a driver's message, which may quote a cell or a password,
// out of the text that a capture stores.
type driverError struct{ err error }

func withhold(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return driverError{err}
}

func (e driverError) Unwrap() error { return e.err }

func (e driverError) Error() string {
	cause := fmt.Sprintf("%T", e.err)
	if coded, ok := errors.AsType[interface {
		error
		SQLState() string
	}](e.err); ok {
		cause = "SQLSTATE " + coded.SQLState()
	}
	return "the query failed with " + cause + ", whose message may quote data: run the query yourself to see it"
}
